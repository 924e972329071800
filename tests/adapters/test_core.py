"""The shared piece, through the helper for a hand-written loop."""

import asyncio
import json
import re
import sqlite3
from contextlib import closing
from importlib import metadata

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from examples.frameworks.scripted_model import Reply, call
from passdown.adapters.core import Said, UnsupportedSetup, require_version
from passdown.adapters.core.history import Visible
from passdown.adapters.loop import Passdown
from passdown.cli.rules import rules_command
from passdown.contract import Call, UsageError
from passdown.runs import internals
from tests.adapters.stage import LIMIT, REQUEST, RULES
from tests.adapters.teams.base import Member

loop = pytest.mark.needs(only="loop_openai", modes=["sync"])
REFUND = call("issue_refund", amount=450)


@loop
def test_a_rule_that_is_lifted_or_added_later_is_appended(stage):
    team = stage.team()
    team.say(REQUEST)
    stage.run.lift("r1", by="manager")
    stage.run.rule("Sign every reply.", prerequisite="-", authority="user", fallback="-", consequence="-")
    stage.script(triage=[REFUND])
    team.say("Go ahead.")

    before, after, _ = stage.requests()
    assert after.messages[: len(before.messages)] == before.messages
    assert f"## No longer in force\n- [r1] {LIMIT}" in after.messages[-1]["content"]
    assert "Sign every reply." in after.messages[-1]["content"]
    assert stage.shop.ran == ["issue_refund 450"]


@loop
def test_a_warning_from_the_gate_reaches_the_model(stage):
    stage.script(triage=[call("issue_refund", amount=20)] * 2)
    stage.team().say(REQUEST)
    assert "already made this same call as c1" in stage.requests()[-1].messages[-1]["content"]


@loop
def test_log_only_mode_stops_nothing(stage):
    stage.script(triage=[REFUND])
    stage.team(log_only=True).say(REQUEST)
    assert stage.shop.ran == ["issue_refund 450"]
    assert "would_deny" in [event.type for event in stage.run.events()]


@loop
def test_tokens_count_against_the_budget(stage):
    team, hand_over = stage.pair("transfer", max_tokens=150)
    stage.script(triage=[call("search_tickets", query="A"), hand_over])
    team.say(REQUEST)
    assert "the token budget is spent" in stage.requests()[-1].results[-1]


@loop
def test_a_rule_can_stop_a_handoff(stage):
    rules = stage.folder / "rules.toml"
    rules.write_text(RULES.read_text().replace('"issue_refund"', '"transfer_to_refunds"'))
    team, hand_over = stage.pair("transfer", rules=rules)
    stage.script(triage=[hand_over])
    team.say(REQUEST)
    assert (stage.requests("refunds"), stage.run.ledger()) == ([], [])


@loop
def test_a_result_that_cannot_be_recorded_still_reaches_the_model(stage, monkeypatch):
    monkeypatch.setattr(internals, "finish", lambda *args, **options: 1 / 0)
    stage.script(triage=[call("issue_refund", amount=20)] * 2)
    stage.team().say(REQUEST)

    ran, held = stage.requests()[-1].results
    assert (ran, held[:5], stage.shop.ran) == ("refund RF-77 issued", "Held:", ["issue_refund 20"])


@loop
def test_bad_calls_get_an_error_and_the_run_goes_on(stage):
    bad = [("no_such_tool", {}), ("issue_refund", [450]), ("passdown_read", {"id": 7}), ("passdown_search", {})]
    stage.script(triage=[Reply(calls=[*bad, ("passdown_rule", {"text": "Be brief."})])])
    assert stage.team(recording_tools=True).say(REQUEST) == "Done."
    assert [text.partition(":")[0] for text in stage.requests()[-1].results] == ["Error", "Denied", *["Error"] * 3]


@loop
def test_a_long_entry_is_read_in_pages_and_without_its_secrets(stage):
    def dump() -> str:
        return f"password=hunter2hunter2 {'word ' * 5000}the end"

    stage.script(
        triage=[call("dump"), call("passdown_read", id="c1", start=0), call("passdown_read", id="c1", start=20000)]
    )
    stage.team(Member("triage", [dump, *stage.shop.tools])).say(REQUEST)

    _, first, second = stage.requests()[-1].results
    assert "hunter2" not in first
    assert first.endswith("start=20000]")
    assert second.endswith("the end")


@loop
def test_claimed_work_is_queued_again_when_its_worker_fails(stage):
    stage.store.start(REQUEST, key="chat").agent("desk").hand_off("triage", "Refund it")
    team = stage.team()
    with pytest.raises(ZeroDivisionError), team.guard.receive(stage.store.claim("triage")):
        raise ZeroDivisionError
    assert [each.status for each in stage.run.ledger()] == ["sent"]


@pytest.mark.needs(only="loop_openai", modes=["sync", "async"])
def test_an_async_tool_passes_the_gate_and_needs_the_async_loop(stage):
    async def issue_refund(amount):
        return stage.shop.tools[-1](amount)

    stage.script(triage=[REFUND, call("issue_refund", amount=20)])
    team = stage.team(Member("triage", [issue_refund]))
    if stage.mode == "sync":
        with pytest.raises(UsageError, match="issue_refund is async, so use arespond"):
            team.say(REQUEST)
        assert stage.entries("call") == []
    else:
        team.say(REQUEST)
        assert [each.outcome for each in stage.entries("call")] == ["denied", "ok"]
        assert stage.shop.ran == ["issue_refund 20"]


def test_receiving_when_there_was_no_work_is_an_error():
    with Passdown() as guard, pytest.raises(UsageError, match="not None"):
        guard.receive(guard.store.claim("refunds"))


def test_a_missing_framework_names_its_extra():
    with pytest.raises(ImportError, match=r"pip install '\.\[crewai\]'"):
        import passdown.adapters.crewai  # noqa: F401


def test_a_misspelt_option_is_refused():
    with pytest.raises(UsageError, match="brief_tokens"):
        Passdown(brief_token=500)


@pytest.mark.parametrize(
    ("installed", "works"), [("1.6.9", False), ("1.7", True), ("1.10.0b1", True), ("2.0.0", False)]
)
def test_a_framework_version_outside_the_range_is_refused(monkeypatch, installed, works):
    monkeypatch.setattr(metadata, "version", lambda package: installed)
    if works:
        require_version("langchain", "1.7.0")
    else:
        with pytest.raises(UnsupportedSetup, match=f"langchain>=1.7.0,<2, and {installed} is installed"):
            require_version("langchain", "1.7.0")


@given(
    st.text(
        st.characters(codec="utf-8", categories=["L", "N", "P", "Zs"], exclude_characters="\\", max_codepoint=0xFFFF)
        | st.sampled_from("\n\t")
    )
)
def test_a_result_is_recognised_however_it_was_quoted(text):
    result = {"note": f"kept {text}".replace("\xa0", " "), "total": 450.0}
    entry = Call(id="c1", author="triage", tool="lookup", result=result, outcome="ok")
    for quote in (json.dumps, repr):
        assert entry in Visible([Said("other", "lookup"), Said("other", quote(result))])
    assert entry not in Visible([Said("other", "lookup"), Said("other", "450")])


@loop
def test_an_observer_does_not_wait_for_a_locked_store(stage):
    team = stage.team(mode="observe")
    team.guard.store.runs()
    stage.script(triage=[REFUND, "Refunded."])
    with closing(sqlite3.connect(stage.folder / "store.db", isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert [team.say(REQUEST), team.say("Thanks.")] == ["Refunded.", "Done."]
    run = team.guard.store.find("chat")
    assert [each.text for each in run.entries() if each.kind == "request"] == [REQUEST, "Thanks."]


@loop
def test_a_conversation_follows_the_application_from_mode_to_mode(stage):
    for mode, amount in (("observe", 300), ("gate", 400), ("observe", 500), ("brief", 600)):
        stage.script(triage=[call("issue_refund", amount=amount)])
        stage.team(mode=mode).say(f"Refund {amount}.")
    assert stage.shop.ran == ["issue_refund 300", "issue_refund 500"]


@loop
def test_a_key_whose_run_was_deleted_starts_afresh(stage):
    team = stage.team()
    team.say(REQUEST)
    stage.store.delete(stage.run)
    team.restore([])
    team.say("Hello again.")
    assert "damaged" not in stage.requests()[-1].text


@loop
def test_one_command_reports_what_would_have_been_denied_by_rule_and_across_runs(stage):
    team = stage.team(mode="observe")
    for key, amounts in (("a", (450, 20, 300)), ("b", (999,)), ("c", (5,))):
        stage.script(triage=[call("issue_refund", amount=amount) for amount in amounts])
        team.say(REQUEST, key)
    store = ["report", "--store", team.guard.store.location]

    text, as_json = (CliRunner().invoke(rules_command, [*store, *more]) for more in ([], ["--json"]))
    assert (text.exit_code, text.output.splitlines()[:2]) == (
        1,
        [LIMIT, "  3 calls in 2 runs, when args.amount > 200:"],
    )
    assert [[each["args"]["amount"] for each in rule["calls"]] for rule in json.loads(as_json.output)] == [
        [450, 300, 999]
    ]
    assert CliRunner().invoke(rules_command, [*store, "--since", "0s"]).exit_code == 0


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"mode": "shadow"}, "observe, gate, brief"),
        ({"mode": "gate", "log_only": True}, "observe"),
        ({"scrub": "x"}, "function"),
    ],
)
def test_options_that_make_no_sense_are_refused(options, problem):
    with pytest.raises(UsageError, match=problem):
        Passdown(**options)


def converse(guard, name, messages):
    """What the agent is sent for these messages, to which it answers."""
    agent = guard.agent(name)
    sent = agent.request(messages)["messages"]
    agent.respond({"choices": [{"message": {"role": "assistant", "content": f"Answer {len(messages)}."}}]})
    return json.dumps(sent)


def user(text):
    return {"role": "user", "content": text}


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.sampled_from(["Yes.", "Go on.", None]), st.booleans()), max_size=7),
    st.sampled_from([3, 5, 99]),
)
def test_what_is_trimmed_is_kept_and_what_is_rewound_is_not_however_the_user_repeats_themselves(turns, window):
    history, rewound = [], []
    with Passdown(store=":memory:") as guard:
        for number, (said, rewinds) in enumerate([("Start.", False), *turns]):
            if rewinds and len(history) > 2 and window == 99:
                rewound.append(history[-2]["content"])
                del history[-2:]
            history.append(user(said or f"Never use code{number}x."))
            with guard.conversation("chat"):
                sent = converse(guard, "clerk", history[-window:])
            history.append({"role": "assistant", "content": f"Answer {len(history[-window:])}."})
            assert all(each["content"] in sent for each in history if "code" in each["content"])
            assert not any(text in sent for text in rewound if "code" in text)


@pytest.mark.parametrize(
    ("task", "restored"), [("My card is 4111. Refund it.", True), ("My card is ****. Refund it. Never call.", False)]
)
def test_a_task_that_retells_the_request_is_made_good_unless_it_masks_it(task, restored):
    with Passdown(store=":memory:") as guard, guard.conversation():
        converse(guard, "triage", [user("My card is 4111. Refund it. Never call.")])
        sent = converse(guard, "refunds", [user(task)])
    assert ("Never call" in sent, "4111" in sent) == (True, restored)


def test_a_call_that_is_canceled_while_the_gate_decides_holds_no_retry(monkeypatch):
    async def pay():
        ran.append(True)

    def begin_and_cancel(*args, **options):
        monkeypatch.undo()
        events.call_soon_threadsafe(first.cancel)
        asyncio.run_coroutine_threadsafe(asyncio.sleep(0), events).result()
        return internals.begin(*args, **options)

    async def turn():
        nonlocal events, first
        agent, events = guard.agent("clerk", [pay]), asyncio.get_running_loop()
        calls = [{"id": "t", "function": {"name": "pay", "arguments": "{}"}}]
        reply = {"choices": [{"message": {"role": "assistant", "tool_calls": calls}}]}
        async with guard.conversation():
            await agent.arequest([user("Pay.")])
            first = asyncio.create_task(agent.arespond(reply))
            await asyncio.wait([first])
            assert (first.cancelled(), ran) == (True, [])
            await agent.arespond(reply)

    ran, events, first = [], None, None
    monkeypatch.setattr(internals, "begin", begin_and_cancel)
    with Passdown(store=":memory:") as guard:
        asyncio.run(turn())
    assert ran == [True]


@given(st.lists(st.text("ab _é-", max_size=6), max_size=8), st.lists(st.text("ab _é-", max_size=4), max_size=40))
def test_what_a_history_holds_does_not_depend_on_what_was_asked_before(messages, questions):
    """It is searched from the last match at first, and through an index after many misses."""

    def spaced(text):
        return " " + " ".join(re.findall(r"[^\W_]+", text)) + " "

    visible = Visible(Said("other", text) for text in messages)
    for text in (*questions, *["missing"] * 12, *questions):
        assert visible.together([text]) == (
            not spaced(text).strip() or any(spaced(text) in spaced(m) for m in messages)
        )
