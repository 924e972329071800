import re

import pytest
import yaml

from passdown.interchange import InterchangeError, export_files, read_files

TYPED = """\
meta:
  written_by: night-shift
  written_at: 2026-03-01T09:00:00
completed_tasks:
  - {id: 1, summary: Upgrade to 1.10}
pending_tasks:
  - {id: 2, description: Ship it, status: blocked, priority: high}
  - {id: 3, description: Write the test, status: In Progress}
rules:
  - Never push to main
next_session:
  first_actions:
    - Fix: the café parser in src/parse.py
    - Write the test
  context_needed: no
decisions:
  - what: use a queue
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_typed_file_is_read_as_it_was_meant(tmp_path, store, encoding):
    (tmp_path / "state.yml").write_text(TYPED, encoding=encoding)
    imported = read_files(tmp_path / "state.yml")
    assert [(each.kind, each.text, getattr(each, "status", None)) for each in imported.entries] == [
        ("rule", "Never push to main", None),
        ("step", "Fix: the café parser in src/parse.py", "pending"),
        ("step", "Write the test", "in_progress"),
        ("step", "Ship it (blocked)", "pending"),
        ("step", "Upgrade to 1.10", "done"),
        ("finding", "no", None),
        ("message", "decisions: what: use a queue", None),
    ]
    delivery = imported.start(store).agent("night-shift").delegate("day-shift", "Carry on")
    delivery.accept()
    assert delivery.receipt.first_actions[:2] == ("Fix: the café parser in src/parse.py", "Write the test")


def test_a_models_code_fence_is_ignored(tmp_path):
    (tmp_path / "plain.yaml").write_text(TYPED)
    (tmp_path / "fenced.yaml").write_text(f"```yaml\n{TYPED}```\n")
    assert read_files(tmp_path / "fenced.yaml") == read_files(tmp_path / "plain.yaml")


def test_a_folder_gets_a_file_with_the_usual_name_and_fields(run, tmp_path):
    (path,) = export_files(run, "yaml", tmp_path).files
    assert re.fullmatch(r"state_passdown_\d{8}_\d{6}\.yaml", path.name)
    upcoming = yaml.safe_load(path.read_text())["next_session"]
    assert upcoming["first_actions"][0] == "Book the pickup"
    assert upcoming["context_needed"][0].startswith("Rule: Never refund more than $200")


def test_a_tag_builds_no_object(tmp_path):
    (tmp_path / "state.yaml").write_text("next_session:\n  first_actions: !!python/object/apply:os.mkdir [made]\n")
    assert [each.text for each in read_files(tmp_path / "state.yaml").entries] == ["made"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("meta: {}", "next_session is missing"),
        ("next_session: {context_needed: []}", "next_session.first_actions is missing"),
        ("next_session:\n\tfirst_actions: []", "not valid YAML.*line 2"),
        ("", "the file is empty"),
        ("next_session:\n  first_actions: []\n  rules: [Never deploy]", "move it to the top level"),
        ("Rules: []\nrules: []", "'rules' is given twice"),
        ("a: &a [x]\nb: [*a, *a]", "line 2 has an alias"),
        ("next_session: {first_actions: [a], first_actions: [b]}", "'first_actions' is given twice"),
        ("next_session: {first_actions: []}\npending_tasks: none yet", "pending_tasks must be a list"),
        ("next_session: {first_actions: []}\nfindings: [{text: a, confidence: 60}]", r"\[0\].confidence must be"),
    ],
)
def test_a_bad_file_is_named(tmp_path, text, words):
    (tmp_path / "state.yaml").write_text(text)
    with pytest.raises(InterchangeError, match=words):
        read_files(tmp_path / "state.yaml")


BOUND = """\
rules:
  - text: Never deploy on Friday.
    prerequisite: it is not Friday
    authority: manager
    fallback: wait
    consequence: no deploy
    blocks: deploy
next_session:
  first_actions:
    - Run the tests
"""


def saved(tmp_path, text):
    path = tmp_path / "typed.yaml"
    path.write_text(text, encoding="utf-8")
    return read_files(path)


@pytest.mark.parametrize(
    "changes",
    [
        {"rules": "Rules", "text": "Text", "blocks": "BLOCKS"},
        {"next_session": "Next session", "first_actions": "first-actions"},
        {"  ": "\u00a0\u00a0", ": ": ":\u00a0", "- ": "-\u00a0"},
    ],
)
def test_how_the_keys_were_typed_makes_no_difference(tmp_path, changes):
    text = BOUND
    for old, new in changes.items():
        text = text.replace(old, new)
    assert saved(tmp_path, text) == saved(tmp_path, BOUND)


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ("blocks: deploy", "blocks: deploy, release", "rule r1: blocks: 'deploy, release' has ','"),
        ("blocks: deploy", "blocks: “deploy”", "left double quotation mark"),
        ("rules:", "rule:", "did you mean 'rules'"),
        ("on Friday.", "from #general.", "line 2: '#general' starts a comment"),
    ],
)
def test_a_slip_that_changes_a_rule_gives_a_warning(tmp_path, old, new, says):
    [warning] = saved(tmp_path, BOUND.replace(old, new)).warnings
    assert says in warning


def test_the_export_ends_as_the_convention_does(run, tmp_path):
    [path] = export_files(run, "yaml", tmp_path / "state.yaml").files
    keys = list(yaml.safe_load(path.read_text("utf-8")))
    assert (keys[0], keys[-3:]) == ("meta", ["completed_tasks", "pending_tasks", "next_session"])
