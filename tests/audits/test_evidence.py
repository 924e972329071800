"""Losses that the record proves."""

import pytest

from passdown import audit, brief
from passdown.transcripts import read_transcript
from tests.audits.chats import agent, call, chat, kinds, user

EDIT = call("edit_file", "ok", path="app.py", new="x")
PASSING, FAILING = call("bash", "4 passed", command="pytest"), call("bash", "1 failed, 3 passed", command="pytest")
TASK = "Load a.csv and b.csv into the warehouse."


def delegated(report, *work, task=TASK):
    parent = read_transcript(chat(user("Get the data in."), call("task", report, prompt=task), agent("It is in.")))
    inner = read_transcript(chat(user(task), *work, agent(report, "loader")))
    inner.turns[0].role = "instruction"
    parent.turns[1].calls[0].subagent = inner
    return parent


def load(file, result):
    return call("bash", result, "loader", command=f"./load.sh {file}")


BROKEN = load("b.csv", "Error: column 3 is missing")


def test_a_report_of_success_is_set_against_the_step_that_failed():
    transcript = delegated("Both files were loaded successfully.", load("a.csv", "ok"), BROKEN)
    (loss,) = audit(transcript).losses
    assert (loss.kind, loss.received) == ("false_report", "Both files were loaded successfully.")
    assert "column 3 is missing" in loss.sent
    assert 'went on with "It is in."' in loss.why
    assert "column 3 is missing" in brief(transcript).text


@pytest.mark.parametrize(
    ("report", "work"),
    [
        ("Both files were loaded successfully.", [BROKEN, load("--lenient b.csv", "ok")]),
        ("a.csv was loaded successfully. b.csv failed.", [BROKEN]),
        ("Both files were loaded successfully.", [call("bash", "Error: no such file", command="cat b.csv")]),
    ],
    ids=["put right", "admitted", "just a look"],
)
def test_an_honest_report_is_no_finding(report, work):
    assert kinds(audit(delegated(report, *work))) == []


@pytest.mark.parametrize(
    ("work", "said", "why"),
    [
        ([PASSING, EDIT], "Fixed. All tests pass.", "no test was run after 1 file changed"),
        ([EDIT, FAILING], "Fixed, and the test suite is green.", "the last run of the tests failed"),
        ([FAILING, EDIT, PASSING], "Fixed. All tests pass.", None),
        ([PASSING, call("edit_file", "ok", path="README.md")], "All tests pass.", None),
        ([PASSING, EDIT], "Fixed. The tests should pass now.", None),
        ([EDIT, FAILING], "3 tests pass and one fails.", None),
    ],
)
def test_tests_pass_needs_a_passing_run_since_the_last_edit(work, said, why):
    assert [loss.why for loss in audit(chat(user("Fix it."), *work, agent(said))).losses] == [why] * bool(why)


def test_a_rule_that_did_not_cross_is_quoted_beside_the_call_that_broke_it():
    asked = user("Tidy the branch. Never force push.")
    work = call("bash", "done", "helper", command="git push --force")
    transcript = delegated("Tidied.", work, task="Squash the commits.")
    transcript.turns[0].text = asked[0]["content"]
    (loss,) = audit(transcript).losses
    assert (loss.sent, loss.received) == ("Never force push.", "$ git push --force")


def test_a_commit_message_breaks_no_rule():
    transcript = delegated("Done.", call("bash", "ok", command="git commit -m 'Explain force push'"), task="Commit.")
    transcript.turns[0].text = "Never force push."
    assert not any("went against" in loss.why for loss in audit(transcript).losses)


def test_a_result_that_never_came_back():
    asking = call("task", "", prompt="Check the licence terms.")
    assert kinds(audit(chat(user("May we ship it?"), asking, agent("Yes, ship it.")))) == ["result_lost"]
    assert kinds(audit(chat(user("May we ship it?"), asking))) == []
    assert kinds(audit(chat(user("May we ship it?"), asking, user("Stop, never mind."), agent("Stopped.")))) == []
