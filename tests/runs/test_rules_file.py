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
        ('"manager"', '""', "authority is missing"),
        ('"manager"', "“manager”", "line 6.*curly quote"),
        ("> 200", ">", "rule 1: the condition does not compile"),
        ('audience = ["refunds"]', "audience = []", "would mean everyone"),
        ('"issue_refund"', '"issue_refund, pay"', "blocks: 'issue_refund, pay' has ','"),
        ('"issue_refund"', '"Bash(git push:*)"', "list each tool's name on its own"),
        ('"issue_refund"', '"issue_.*"', r"with \* for any text"),
        ('"issue_refund"', '"issue–refund"', "en dash"),
        ('["issue_refund"]', "[]", "would stop nothing"),
        ("lookup_*", "lookup|find", r"\[tools\]: 'lookup\|find'"),
        ("when =", 'until = "check_*"\nwhen =', "whole name"),
        ("when =", 'applies_to = "Refunds"\nwhen =', "not one of agents: did you mean 'refunds'"),
        ('agents = ["triage", "refunds"]\n\n[[rules]]', '[[rules]]\napplies_to = "*"', "leave the key out to mean all"),
        ("args.amount > 200", "args.to.contains('git\u00a0push')", "no-break space"),
        ("args.amount > 200", "args.to == ‘x’", "left single quotation mark"),
        ("args.amount > 200", r"args.to.matches('\brm')", "control character"),
        ("args.amount > 200", r"args.to.matches('\\brm')", "control character"),
        ("read_only = true", "fresh_for = " + "9" * 5000, "not valid TOML"),
        (FILE, "\n", "the file is empty"),
        ("€", "\udc80", "line 4 is not UTF-8"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_is_named_and_starts_no_run(path, old, new, says):
    path.write_bytes(FILE.replace(old, new).encode(errors="surrogateescape"))
    with passdown.connect(":memory:") as store:
        with pytest.raises(RuleError, match=f"passdown.toml: .*{says}"):
            store.start("Help", rules=path)
        assert store.runs() == []


def test_a_pattern_written_as_the_message_says_stops_the_call(store, path):
    path.write_text(FILE.replace('"args.amount > 200"', r"'''args.x.matches(r'\brm\b')'''"), encoding="utf-8")
    agent = store.start("Help", rules=path).agent("refunds")
    assert [agent.check("issue_refund", {"x": x}).allowed for x in ("rm a", "form")] == [False, True]


def test_a_comment_ends_at_any_line_end(store, path):
    path.write_text(f"# Ours\n{FILE}".replace("\n", "\u2028"), encoding="utf-8")
    assert len(store.start("Help", rules=path).rules()) == 1


@pytest.mark.parametrize("name", ["nowhere.toml", "~nobody-at-all/passdown.toml", "a\0b"])
def test_a_missing_file_is_an_error(store, name):
    with pytest.raises(RuleError, match="cannot be read"):
        store.start("Help", rules=name)


def limit(amount):
    return f'[[rules]]\ntext = "Large refunds need a manager."\nblocks = "refund"\nwhen = "args.amount > {amount}"\n'


def test_the_next_call_follows_each_edit_and_the_record_says_so(url, clock, store, path):
    path.write_text(limit(20))
    run = store.start("Help", rules=path)
    with passdown.connect(url, clock=clock) as other:
        agent = other.run(run.id).agent("a")
        for text, allowed in ((limit(20), [0, 0]), (limit(200), [1, 0]), ("# None", [1, 1]), (limit(200), [1, 0])):
            path.write_text(text)
            assert [agent.check("refund", {"amount": amount}).allowed for amount in (100, 300)] == allowed
    assert [event.data["rule"] for event in run.events() if event.type == "lifted"] == ["r1", "r2"]
    assert [each.about for each in run.escalations()] == ["c4"]


def test_a_broken_file_stops_calls_and_a_missing_one_lifts_nothing(store, path):
    path.write_text(limit(20))
    agent = store.start("Help", rules=path).agent("a")
    path.write_text("[[rules")
    with pytest.raises(RuleError, match="not valid TOML"):
        agent.check("anything")
    path.unlink()
    assert not agent.check("refund", {"amount": 100})


def test_a_second_file_adds_to_the_first_unless_it_replaces_it(store, path, tmp_path):
    (second := tmp_path / "more.toml").write_text(limit(20))
    run = store.start("Help", rules=path)
    run.rule("Set in code.")
    run.configure(rules=second)
    run.agent("refunds").record_call("lookup_card", {}, "4242")
    assert (len(run.rules()), run.agent("triage").search("4242")) == (3, [])
    run.configure(rules=second, replace=True)
    assert [rule.text for rule in run.rules()] == ["Set in code.", "Large refunds need a manager."]


def test_only_the_text_is_required_and_the_customer_is_no_authority(store, path):
    path.write_text('[[rules]]\ntext = "Never force-push."\ncommands = ["git push -f"]\n')
    run = store.start("Help", rules=path)
    agent, push = run.agent("a"), {"command": "git push -f"}
    with pytest.raises(passdown.runs.NotAuthorized, match="only owner"):
        run.approve(agent.check("execute", push), by="user")
    edit = {"command": f"echo > {path}"}
    run.approve(agent.check("execute", edit), by="owner")
    assert [agent.check("execute", edit).allowed for _ in range(2)] == [True, False]


@pytest.mark.parametrize(
    ("lines", "says"),
    [
        ('blocks = "all"', r'write "\*" for every tool'),
        ('blocks = "git push --force"', "list it under commands"),
        ('blocks = "t"\napplies_to = "everybody"', "leave the key out"),
        ('commands = "git push -f && ls"', "not one plain command"),
        ('commands = "git push -f, rm -rf"', "seems to be several"),
        ('commands = "Bash(git push:*)"', "not one plain command"),
        ('commands = "git push.*--force"', "another syntax"),
        ('commands = "git push –force"', "en dash"),
        ("commands = []", "would stop nothing"),
        ('protect = "^vault/.*$"', "not a path pattern"),
        ('blocks = "t"\nsame = "id"', "same needs until"),
        ('commands = "git push -f"\nmust_stop = ["git push +main"]', "must_stop: it allows 'git push \\+main'"),
        ('blocks = "t"\nwhen = "args.n > 1"\nmust_allow = [{m = 1}]', "must_allow: it stops.*`args.n` is missing"),
        ('id = "a"\n[[rules]]\ntext = "x"\nid = "a"', "another rule has the id"),
        ("[tools.t]\nonce = true\nidempotent = true", "may not repeat"),
        ('[define]\nbig = "args.n >"', r"\[define\] big: the condition does not compile"),
    ],
    ids=lambda value: value[:30],
)
def test_a_rule_that_would_not_do_as_meant_is_refused(path, lines, says):
    path.write_text(f'[[rules]]\ntext = "No."\n{lines}\n', encoding="utf-8")
    with pytest.raises(RuleError, match=says):
        passdown.connect(":memory:").start(rules=path)


def test_an_imported_run_reads_no_file_until_it_is_given_one(store, path):
    with passdown.connect(":memory:") as elsewhere:
        exported = list(elsewhere.start("Help", rules=path).export())
    run = store.import_run(exported)
    refunds = run.agent("refunds")
    for local in ("not = [rules", "# No rules.", FILE.replace("> 200", "> 900")):
        path.write_text(local, encoding="utf-8")
        assert not refunds.check("issue_refund", {"amount": 450}, dry_run=True).allowed
        assert list(run.export()) == exported

    path.write_text(FILE, encoding="utf-8")
    run.configure(rules=path)
    store.import_run(exported)
    path.write_text(FILE.replace("> 200", "> 900"), encoding="utf-8")
    assert refunds.check("issue_refund", {"amount": 450}).allowed


def test_an_imported_run_protects_its_paths_without_looking_at_their_checkout(store, path, monkeypatch):
    path.write_text('[[rules]]\ntext = "Leave the keys."\nprotect = "config/keys"\n', encoding="utf-8")
    with passdown.connect(":memory:") as elsewhere:
        run = store.import_run(list(elsewhere.start("Help", rules=path).export()))
    monkeypatch.setattr("passdown.rules.policy.checkouts", pytest.fail)
    assert not run.agent("coder").check("write_file", {"path": str(path.parent / "config/keys")}).allowed


def test_an_audience_that_comes_too_late_says_how_to_go_on(store, path):
    triage = store.start("Help", rules=path).agent("triage")
    triage.record_call("read_mail", {}, "Dear Sir")
    path.write_text(f'{FILE}\n[tools.read_mail]\naudience = ["refunds"]\n', encoding="utf-8")
    with pytest.raises(RuleError, match=r"passdown\.toml: \[tools\.read_mail\].* c1 .*undo that change.*a new run"):
        triage.check("lookup_order")
    assert store.start("Help", rules=path).agent("triage").check("lookup_order").allowed
    path.write_text(FILE, encoding="utf-8")
    assert triage.check("lookup_order").allowed
