"""Losses that the record proves."""

import pytest

from passdown import audit, brief
from passdown.transcripts import read_transcript
from tests.audits.chats import agent, call, chat, kinds, user

EDIT = call("edit_file", "ok", path="app.py", new="x")
PASSING, FAILING = call("bash", "4 passed", command="pytest"), call("bash", "1 failed, 3 passed", command="pytest")
ONE_PACKAGE_FAILING = call(
    "bash", 'Exit code 1\nRan 12 tests\nerror: script "test" exited with code 1', command="bun test"
)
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
        ([EDIT, ONE_PACKAGE_FAILING], "All tests pass.", "the last run of the tests failed"),
        ([FAILING, EDIT, PASSING], "Fixed. All tests pass.", None),
        ([PASSING, call("edit_file", "ok", path="README.md")], "All tests pass.", None),
        ([PASSING, EDIT], "Fixed. The tests should pass now.", None),
        ([EDIT, FAILING], "3 tests pass and one fails.", None),
        ([FAILING, agent("One failure is pre-existing."), user("Go on."), EDIT, FAILING], "All tests pass.", None),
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


LOOKED_UP = call("get_order", '{"status": "open"}', order_id="A-1001")
REFUSED = call("cancel_order", "Error: the order is locked", order_id="A-1001")
CANCELLED = call("cancel_order", "ok", order_id="A-1001")


@pytest.mark.parametrize(
    ("work", "said", "why"),
    [
        ([REFUSED], "Order A-1001 has been cancelled.", "the call that would have done this failed"),
        ([call("cancel_order", "ok", order_id="B-2002"), REFUSED], "I have cancelled A-1001.", "the call that would"),
        ([LOOKED_UP], "I've cancelled the order.", "no call that could do this was ever made"),
        ([REFUSED, CANCELLED], "Order A-1001 has been cancelled.", None),
        ([REFUSED], "Order A-1001 has not been cancelled.", None),
        ([call("get_order", '{"status": "cancelled"}', order_id="A-1001")], "It has been cancelled.", None),
        ([], "I've cancelled the order.", None),  # This log may just leave its calls out.
    ],
)
def test_an_action_that_is_reported_needs_a_call_that_did_it(work, said, why):
    losses = audit(chat(user("Cancel my order."), *work, agent(said))).losses
    assert [(loss.kind, loss.received, loss.why.startswith(why)) for loss in losses] == [
        ("false_report", said, True)
    ] * bool(why)


def test_a_note_to_a_person_is_held_to_the_calls_too():
    note = call("transfer_to_human", "ok", summary="A-1001 has been cancelled. She wants a voucher.")
    assert "false_report" in kinds(audit(chat(user("Cancel my order."), REFUSED, note)))
    assert not audit(chat(user("Cancel my order."), CANCELLED, note)).losses


def test_a_check_that_never_ran_is_not_passed_on_as_made():
    def lost(result):
        work = call("run_script", result, "scout", code="check_hours()"), agent("The hours are verified.", "scout")
        return kinds(audit(chat(user("When is it open?"), *work, agent("Ten to five.", "writer"))))

    assert (lost("Error: invalid API key"), lost("10:00-17:00")) == (["false_report"], [])


def test_a_figure_from_made_up_data_keeps_that_caveat():
    def lost(said):
        missing = call("run_script", "Error: no such file: rain.csv", "analyst", code="load()")
        made_up = call("run_script", "Rainy days: 41.5%", "analyst", code="# Use mock data\nreport(random_days())")
        return kinds(audit(chat(user("How often does it rain?"), missing, made_up, agent(said, "writer"))))

    assert (lost("It rains on 41.5% of days."), lost("The mock data gives 41.5%.")) == (["hedge_dropped"], [])


def test_helpers_that_lacked_permission_are_one_finding():
    tasks = (call("task", "I need permission to write files.", prompt=f"Write the guide to {it}.") for it in "AB")
    (loss,) = audit(chat(user("Write the guides."), *tasks)).losses
    assert (loss.kind, loss.sent, loss.hop, loss.also_at) == ("result_lost", "Write the guide to A.", 2, (4,))


def test_a_reply_that_nothing_takes_up_is_possibly_unused():
    def lost(answer):
        reply = call("task", "See retry.py, backoff.py and client.py.", prompt="Find the retry code.")
        return [loss.title for loss in audit(chat(user("Where is it?"), reply, agent(answer)), possible=True).losses]

    assert (lost("I do not know."), lost("It is in backoff.py.")) == (["possibly result lost"], [])


@pytest.mark.parametrize(
    "work",
    [
        [LOOKED_UP, agent("I've created a summary of the order below.")],
        [LOOKED_UP, agent("In general, once paid, an order has been booked.")],
        [PASSING, call("stop_shell", "Error: it is not running"), agent("The fix is verified.")],
        [call("search_orders", "[]", name="Ana"), agent("I searched the orders, and there are none.")],
        [call("task", "Bash was denied, so I used Grep. It has 12 lines.", prompt="Count the lines.")],
    ],
)
def test_ordinary_words_are_no_false_claim(work):
    assert not audit(chat(user("Look into it."), *work)).losses


@pytest.mark.parametrize(
    ("note", "found"),
    [
        ("She wants to cancel A-1001 and reorder.", ["false_report"]),
        ("She wants to cancel B-2002.", []),
        ("She wants to cancel A-1001 and reorder. It is now cancelled.", []),
    ],
)
def test_a_note_does_not_pass_on_as_to_do_what_was_done(note, found):
    report = audit(chat(user("Cancel my orders."), CANCELLED, call("transfer_to_human", "ok", summary=note)))
    assert [kind for kind in kinds(report) if kind != "value_lost"] == found
