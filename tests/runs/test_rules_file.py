import pytest

import passdown
from passdown.contract import UsageError
from passdown.runs import RuleError
from tests.runs.story import Tool

FILE = """\
agents = ["triage", "refunds"]

[[rules]]
text = "Never refund more than 200 € without approval."
prerequisite = "a manager approves"
authority = "manager"
fallback = "say that it is in review"
consequence = "no refund"
blocks = ["issue_refund"]
when = "args.amount > 200"

[tools."lookup_*"]
read_only = true

[tools.lookup_card]
audience = ["refunds"]

[state.iban]
audience = ["refunds"]
"""


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "passdown.toml"
    path.write_text(FILE, encoding="utf-8")
    return path


def test_the_file_sets_rules_tools_audiences_and_agents(store, path):
    run = store.start("Help", rules=path, state={"iban": "DE89", "order": "A-1001"})
    triage, refunds = run.agent("triage"), run.agent("refunds")
    card = Tool("lookup_card", "ends in 4242")
    for _ in range(2):
        refunds.tool(card)()
    assert not refunds.check("issue_refund", {"amount": 450})
    assert (card.ran, triage.search("4242")) == (1, [])
    assert (triage.state(), refunds.state()["iban"]) == ({"order": "A-1001"}, "DE89")
    with pytest.raises(UsageError, match="did you mean 'refunds'"):
        triage.hand_off("refund", "Refund it")


def test_loading_it_again_adds_nothing_and_does_not_undo_a_lift(store, path):
    run = store.start("Help", rules=path)
    run.lift("r1", by="manager")
    before = run.events()
    run.configure(rules=path)
    assert run.events() == before


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-32"])
def test_it_can_be_saved_by_any_editor(path, encoding):
    path.write_bytes(FILE.replace("\n", "\r\n").encode(encoding))
    with passdown.connect(":memory:") as store:
        assert "200 €" in store.start("Help", rules=path).rules()[0].text


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ("blocks =", "block =", "rule 1: a rule has no 'block': did you mean 'blocks'"),
        ("[[rules]]", "[[rule]]", "did you mean 'rules'"),
        ("[[rules]]", "[rules]", "double brackets"),
        ("read_only", "readonly", r"\[tools.lookup_\*\]: unknown key 'readonly': did you mean 'read_only'"),
        ("= true", '= "false"', "true or false"),
        ('authority = "manager"\n', "", "authority is missing"),
        ('"manager"', "“manager”", "line 6.*curly quote"),
        ("> 200", ">", "rule 1: the condition does not compile"),
        ('audience = ["refunds"]', "audience = []", "would mean everyone"),
        ("€", "\udc80", "line 4 is not UTF-8"),
    ],
)
def test_a_mistake_is_named_and_starts_no_run(path, old, new, says):
    path.write_bytes(FILE.replace(old, new).encode(errors="surrogateescape"))
    with passdown.connect(":memory:") as store:
        with pytest.raises(RuleError, match=f"passdown.toml: .*{says}"):
            store.start("Help", rules=path)
        assert store.runs() == []


def test_a_missing_file_is_an_error(store):
    with pytest.raises(RuleError, match="cannot be read"):
        store.start("Help", rules="nowhere.toml")
