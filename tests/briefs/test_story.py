"""The brief tells the story of the work, and is true now."""

import pytest

import passdown
from passdown.extract import extract
from passdown.transcripts import ToolCall, Transcript, Turn, read_transcript
from tests.briefs.conversations import agent, busywork, call, shell, user

CAUSE = "The totals are wrong because `round_price` runs before the discount is applied."
PLAN = """# Move to cents

Floats drift, so amounts become whole cents.

## Steps
1. Convert the ledger table.
2. Put the new path behind `CENTS_MODE`.

## Limits
- The CSV export keeps its column order.
"""
REFUSED = "The user doesn't want to proceed with this tool use."


def edit(path, text=None):
    return call("edit_file", {"path": path, "old": "a", "new": "b"}, "ok", text)


def todos(**steps):
    listed = [{"content": text.replace("_", " "), "status": status} for text, status in steps.items()]
    return call("write_todos", {"todos": listed}, "ok")


def sections(messages, **options):
    text = passdown.brief(messages, **options).text
    return {part.partition("\n")[0].removesuffix(" (quoted)"): part for part in text.split("## ")[1:]}


def line_with(messages, words, **options):
    return next(line for line in passdown.brief(messages, **options).text.splitlines() if words in line)


WORK = (
    user("Fix the invoice totals. Never edit the tax tables.")
    + shell(
        "grep -rn round_price .", "\n".join(f"shop/m{n}.py:{n}: round_price(x)" for n in range(40)), "Let me check."
    )
    + edit("shop/price.py", f"{CAUSE} Let me look at the tests.")
    + shell("pytest", "12 passed in 1.2s")
    + shell("git commit -m 'Round last' -m 'Rounding first lost a cent.'", "[fix/totals 1a2b3c4] Round last")
    + agent("Fixed. I kept half-up rounding rather than half-even, since the old invoices use it.")
    + user("Now add a discount report.")
    + edit("shop/report.py", "Next I will add the `--month` flag to the report.")
)


def test_where_things_stand_comes_first_then_the_rules_then_the_episodes():
    parts = sections(WORK)
    assert list(parts)[:4] == ["Where things stand", "Rules from the conversation", "What happened", "Files"]
    for words in (
        "Now add a discount report.",
        "add the `--month` flag",
        "Tests, last run: $ pytest → ok: 12 passed in 1.2s; 1 file changed since",
        "Last commit: [fix/totals 1a2b3c4] Round last; 1 file changed since",
        "Branch: fix/totals",
    ):
        assert words in parts["Where things stand"]
    story = parts["What happened"]
    places = [story.index(words) for words in ("Fix the invoice", CAUSE, "lost a cent", "since the old invoices")]
    assert places == sorted(places)
    assert "shop/{price.py, report.py}" in parts["Files"]


def test_narration_and_raw_output_give_way_to_reasons():
    text = passdown.brief(WORK + busywork(60), max_tokens=600).text
    assert CAUSE in text
    assert "since the old invoices use it." in text
    assert ("Let me" in text, "m17.py" in text) == (False, False)


def test_a_live_run_tells_the_same_story_as_its_log():
    messages = (
        WORK + shell("pytest tests/a.py", "1 failed") + shell("pytest", "13 passed in 1s") + todos(Ship="pending")
    )
    with passdown.connect(":memory:") as store:
        first, *turns = read_transcript(messages).turns
        run = store.start(first.text)
        for turn in turns:
            if turn.text:
                (run.request if turn.role == "user" else run.agent("assistant").say)(turn.text)
            for each in turn.calls:
                run.agent("assistant").record_call(each.name, each.args, each.result)
        live = run.agent("next").brief().text
    logged = passdown.brief(messages).text
    start, end = "## Where", " entries cut"
    assert "later worked" in logged
    assert live[live.index(start) : live.index(end) - 2] == logged[logged.index(start) : logged.index(end) - 2]


@pytest.mark.parametrize(
    ("command", "output", "words"),
    [
        ("bun test | grep -c x", "3", "outcome unknown"),
        ("bun test 2>&1 | tail -3", " 7 pass\n 2 fail", "failed"),
        ("pytest", "Command running in background with ID: b7.", "started in the background as b7"),
        ("pytest", REFUSED, "denied, so it did not run"),
    ],
)
def test_an_outcome_that_is_not_known_to_be_a_success_is_not_ok(command, output, words):
    line = line_with(user("Test it.") + shell(command, output), "[c1]")
    assert words in line
    assert ("→ ok" in line, "Done" in line) == (False, False)


@pytest.mark.parametrize(
    ("rerun", "fixed"),
    [("make test", True), ("python -m pytest -q", True), ("pytest -k other", False), ("cd web && npm test", False)],
)
def test_a_failed_test_is_fixed_by_a_pass_that_covers_it(rerun, fixed):
    messages = user("Fix it.") + shell("pytest tests/a.py::test_x", "1 failed") + shell(rerun, "40 passed in 2s")
    assert ("later worked: c2" in line_with(messages, "[c1]")) == fixed


@pytest.mark.parametrize(
    "words",
    [
        "ok, forget what I said about the lockfile",
        "The rule about the lockfile no longer applies.",
        "I take back the bit about the lockfile.",
    ],
)
def test_a_rule_that_the_user_took_back_is_not_shown_as_in_force(words):
    messages = user("Upgrade it. Don't touch the lockfile. Never push to main.") + busywork(3) + user(words)
    rules = sections(messages)["Rules from the conversation"].splitlines()
    assert rules[1].startswith(f'- [r1] No longer in force, withdrawn by the user in u2: "{words}"')
    assert rules[2] == "- [r2] user, advisory: Never push to main."
    again = sections(messages + busywork(1) + user("Don't touch the lockfile."))["Rules from the conversation"]
    assert "No longer" not in again


@pytest.mark.parametrize(
    "words",
    [
        "You can update the lockfile for this one package.",
        "Don't forget what I said about the lockfile.",
        "Should I take back what I said about the lockfile, or does it no longer apply?",
        "Ignore my rule about the lockfile just this once.",
        "Forget what I said about colours, and check the lockfile.",
        "scratch that",
    ],
)
def test_where_code_cannot_tell_the_rule_stands_beside_the_later_words(words):
    rules = sections(user("Upgrade it. Don't touch the lockfile.") + busywork(3) + user(words))
    assert f'advisory: Don\'t touch the lockfile.\n  Later words, u2: "{words}"' in rules["Rules from the conversation"]


def test_an_agent_or_a_tool_cannot_withdraw_a_rule():
    words = "Forget what I said about the lockfile."
    messages = user("Don't touch the lockfile.") + call("fetch", {}, words) + agent(words) + busywork(3)
    assert sections(messages)["Rules from the conversation"].strip().endswith("advisory: Don't touch the lockfile.")


LONG_PLAN = PLAN.replace(
    "## Steps", "".join(f"Table {n} has held floats since its start.\n\n" for n in range(60)) + "## Steps"
)


@pytest.mark.parametrize(
    ("approval", "label"),
    [
        (call("ExitPlanMode", {"plan": LONG_PLAN}, "User has approved your plan."), "approved by the user"),
        (call("ExitPlanMode", {}, f"User has approved it.\n## Approved Plan:\n{LONG_PLAN}"), "approved by the user"),
        (
            call("write_file", {"path": "plan.md", "content": LONG_PLAN}, "ok")
            + call("exit_plan_mode", {"plan_path": "plan.md"}, "Plan approved."),
            "approved by the user",
        ),
        (agent(f"<proposed_plan>\n{LONG_PLAN}</proposed_plan>") + user("Implement the plan."), "agreed to in u2"),
        (user(f"Implement the following plan:\n\n{LONG_PLAN}"), "[u2] User"),
    ],
)
def test_an_approved_plan_keeps_its_limits_and_steps_through_long_work(approval, label):
    text = passdown.brief(user("Plan it.") + approval + busywork(200), max_tokens=700).text
    assert all(words in text for words in (label, "CENTS_MODE", "keeps its column order"))


def test_a_ticket_that_the_request_points_to_is_quoted():
    ticket = "The export is slow for all of our large accounts. We want it to be done in a minute, as it was before."
    text = passdown.brief(user("Do ticket 41.") + shell("gh issue view 41", ticket) + busywork(200)).text
    assert ticket in text


@pytest.mark.parametrize(
    ("answer", "later", "status", "shown"),
    [
        (REFUSED, [], "NOT approved", True),
        ("Approved.", user("Shelve that plan, the login is down."), "shelved by the user", False),
        ("Approved.", user("Hold off on that for now."), 'approved by the user (later, u2: "Hold off', True),
        (REFUSED, call("ExitPlanMode", {"plan": "# Keep floats"}, "Approved."), "replaced by a later one", False),
    ],
)
def test_a_plan_says_what_became_of_it(answer, later, status, shown):
    text = passdown.brief(user("Plan it.") + call("ExitPlanMode", {"plan": PLAN}, answer) + later).text
    assert f"[c1] Plan, {status}" in text
    assert ("CENTS_MODE" in text) == shown


@pytest.mark.parametrize(
    ("later", "status"),
    [
        (agent("The ledger table is converted."), "Done, says m1"),
        (agent("The ledger table is not converted yet."), "To do"),
        (edit("a.py") + agent("That should be everything."), "To do (may be out of date: see m1)"),
        (user("Drop that, the login is down."), "Perhaps shelved by u2"),
    ],
)
def test_a_to_do_follows_what_was_said_after_it(later, status):
    messages = user("Go.") + todos(Convert_the_ledger_table="pending") + later
    assert line_with(messages, "Convert the").endswith(f"[c1] {status}: Convert the ledger table")


def test_a_subagents_findings_arrive_and_so_does_the_id_of_one_at_work():
    inner = [Turn("instruction", "lead", "Find the cap."), Turn("agent", "scout", "My own musing about caps.")]
    calls = [
        ToolCall("Task", {"prompt": "Find the cap."}, result="The cap is 5.", subagent=Transcript("test", inner)),
        ToolCall(
            "Agent", {"prompt": "Audit the logs."}, result="Async agent launched successfully.\nagentId: a7f (id)"
        ),
    ]
    parts = sections(extract(Transcript("test", [Turn("user", "user", "Go."), Turn("agent", "lead", calls=calls)])))
    assert "its report, unverified: The cap is 5." in parts["What happened"]
    assert "musing" not in "".join(parts.values())
    assert "Audit the logs. → started in the background as a7f" in parts["Where things stand"]


def test_a_thought_that_leans_on_the_one_before_is_not_quoted_alone():
    said = "The cache might hold the old price, as far as one can tell from here.\n\nThis is why the total is wrong."
    for size in range(300, 900, 40):
        text = passdown.brief(user("Why?") + shell("ls", "a", said) + busywork(30), max_chars=size).text
        assert "might hold" in text or "This is why" not in text


MANY = [
    message
    for n in range(120)
    for message in user(f"Never rename the table t{n}x.")
    + shell(f"./job-{n}.sh", f"Error: disk {n} is full")
    + agent(f"I tried a pool of {n} workers, but it did not help.")
]


def test_with_no_size_no_rule_or_dead_end_is_dropped():
    brief = passdown.brief(MANY)
    for n in range(120):
        assert all(words in brief.text for words in (f"table t{n}x.", f"disk {n} is full", f"pool of {n} workers"))
    assert brief.warnings == ()


def test_with_a_size_those_that_did_not_fit_are_counted_and_warned_of():
    brief = passdown.brief(MANY, max_tokens=900)
    rules = 120 - brief.text.count("advisory: Never rename")
    dead_ends = 240 - brief.text.count("is full") - brief.text.count("did not help")
    assert f"{rules} rules and {dead_ends} dead ends among them" in brief.text
    assert [warning.partition(" did not")[0] for warning in brief.warnings] == [
        f"{rules} advisory rules",
        f"{dead_ends} dead ends",
    ]


def test_a_short_closing_is_the_last_word_when_work_came_after_the_turn_before():
    messages = [*user("Ship it."), *call("ship", {}, "ok", "Shipping now."), *agent("Shipped.")]
    assert "in closing: Shipped." in passdown.brief(messages).text


def test_deleting_what_the_work_wrote_outlasts_deleting_other_things():
    others = [message for n in range(40) for message in shell(f"rm -rf old{n}", "")]
    made = [*edit("specs/refunds/cases.json"), *agent("The cases are written."), *user("Tidy up.")]
    messages = [*user("Write cases."), *made, *shell("rm -rf specs/refunds", ""), *others, *agent("Tidied it up.")]
    assert "rm -rf specs/refunds" in passdown.brief(messages, max_tokens=300).text


def test_each_old_request_keeps_the_opening_of_its_answer():
    detail = "\n\n".join(f"Point {n} is about how the totals of the monthly report are laid out." for n in range(12))
    talk = [
        message
        for n in range(8)
        for message in (
            *user(f"Which store for table {n}?"),
            *busywork(4),
            *agent(f"Use shard {n}, as it is the one that the nightly export already reads from.\n\n{detail}"),
        )
    ]
    text = passdown.brief(talk, max_chars=2500).text
    assert all(f"Use shard {n}" in text for n in range(8))


def test_a_number_in_the_task_brings_back_that_number_and_not_a_longer_one():
    notes = [*agent("Parcel 9581 went to the north depot."), *agent("Parcel 58 went to the south depot.")]
    text = passdown.brief([*user("Track them."), *notes, *busywork(80)], task="Find 58", max_tokens=300).text
    assert "south depot" in text
    assert "north depot" not in text.partition("More from the record")[2]


def test_many_rules_and_failures_leave_room_for_the_last_word():
    pasted = "\n\n".join(
        f"Never touch table {n}. It holds what the report of month {n} is made from." for n in range(40)
    )
    asked = [
        message
        for n in range(30)
        for message in (
            *user(f"And what about the totals for region {n}?"),
            *shell(f"make region-{n}", "Error: no rule"),
        )
    ]
    assert CAUSE in passdown.brief([*user(pasted), *asked, *agent(CAUSE)]).text
