"""What every adapter does. Each scenario also runs without Passdown, and is held to the table in the docs."""

import asyncio
import json
import sys
import threading
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import jsonschema
import pytest

from examples.frameworks.scripted_model import Reply, call
from passdown.adapters.loop import CoverageWarning
from passdown.briefs import estimate_tokens
from passdown.runs import attaching, internals
from tests.adapters.stage import LIMIT, REQUEST, RULES, SAID_RULE, TASK, Request
from tests.adapters.teams.base import Member

LOOKUP = call("lookup_order", order_id="A-1001")
CARRIER = call("carrier_status", order_id="A-1001")
REFUND = call("issue_refund", amount=450)

needs = pytest.mark.needs
in_one_mode = needs(modes=["async"])


def together(*replies):
    return Reply(calls=[each for reply in replies for each in reply.calls])


# The record


def test_the_users_words_and_each_calls_true_outcome_are_recorded(stage):
    lead, *_ = members = [Member("triage", stage.shop.tools)]
    stage.script(triage=[LOOKUP, call("search_tickets", query="A-1001"), call("issue_refund", amount=20), "Refunded."])
    assert stage.team(*members).say(REQUEST) == "Refunded."

    assert stage.shop.ran == ["lookup_order", "search_tickets", "issue_refund 20"]
    if stage.adds(stage.run is not None):
        assert [entry.text for entry in stage.entries("request")] == [REQUEST]
        calls = stage.entries("call")
        assert [(each.author, each.tool, each.outcome, each.changed) for each in calls] == [
            (lead.name, "lookup_order", "ok", False),
            (lead.name, "search_tickets", "empty", False),
            (lead.name, "issue_refund", "ok", True),
        ]
        assert dict(calls[0].args) == {"order_id": "A-1001"}
        assert "Tromso" in str(calls[0].result)
        assert stage.entries("message")[-1].text == "Refunded."


def test_a_chat_stays_one_run_across_turns_and_a_restart(stage):
    team = stage.team()
    team.say(REQUEST)
    team.say("Yes.")
    team.say("Yes.")
    stage.team().say("Is it done?")

    if stage.keeps("The user's rule after a restart", SAID_RULE in stage.requests()[-1].text):
        assert len(stage.store.runs()) == 1
        assert [entry.text for entry in stage.entries("request")] == [REQUEST, "Yes.", "Yes.", "Is it done?"]


def test_concurrent_conversations_never_share_a_run(stage):
    both_waiting = threading.Barrier(2, timeout=60)

    def reply(body):
        both_waiting.wait()
        request = Request(body)
        return "Done." if request.results else call("lookup_order", order_id="A-1" if "A-1" in request.text else "B-2")

    async def both():
        await asyncio.gather(team.asay("Find A-1. Never email me.", "a"), team.asay("Find B-2. Never text me.", "b"))

    stage.script(triage=reply)
    team = stage.team()
    team.wait(both())

    assert not any("email me" in each.text and "text me" in each.text for each in stage.requests())
    if stage.adds(len(stage.store.runs()) == 2):
        for key, order in (("a", "A-1"), ("b", "B-2")):
            entries = stage.store.find(key).entries()
            assert [each.args["order_id"] for each in entries if each.kind == "call"] == [order]
            assert [order in each.text for each in entries if each.kind == "request"] == [True]


# Handoffs


def test_a_handoff_has_a_receipt_for_what_the_model_was_shown(stage, how):
    team, hand_over = stage.pair(how)
    stage.script(triage=[LOOKUP, hand_over], refunds=["It is in review."])
    team.say(REQUEST)

    if stage.adds(stage.run is not None):
        sent, *others = stage.run.ledger()
        assert (sent.sender, sent.receiver, sent.status, others) == ("triage", "refunds", "done", [])
        returns = how == "delegate" or "supervisor" in stage.framework.id
        assert sent.then == ("return" if returns else "finish")
        assert how == "transfer" or sent.task == TASK
        assert stage.run.report(sent).text == "It is in review."
        shown, receipt = stage.run.shown(sent), stage.run.receipt(sent)
        assert json.dumps(shown.text, ensure_ascii=False)[1:-1] in stage.requests("refunds")[0].text
        assert receipt.brief_digest == shown.digest
        assert set(receipt.rules) == {rule.id for rule in stage.run.rules()}
        assert TASK not in [entry.text for entry in stage.entries("request")]
        assert stage.run.escalations() == []


def test_the_receiver_gets_the_users_rule(stage, how):
    team, hand_over = stage.pair(how)
    stage.script(triage=[hand_over])
    team.say(REQUEST)

    received = stage.requests("refunds")[0]
    row = "The user's rule, by handoff" if how == "transfer" else "The user's rule, by delegation"
    if stage.keeps(row, SAID_RULE in received.text):
        assert received.text.count("arrived damaged") == 1
        assert received.text.count(LIMIT) == 1


def test_the_receiver_gets_results_and_the_cause_of_a_failure_once(stage, how):
    team, hand_over = stage.pair(how)
    fails_safely = "supervisor" not in stage.framework.id  # A supervisor's own tools end the run when they raise.
    stage.script(triage=[LOOKUP, *[CARRIER] * fails_safely, hand_over])
    team.say(REQUEST)

    received = stage.requests("refunds")[0].text
    row = f"Tool results and errors, by {'handoff' if how == 'transfer' else 'delegation'}"
    if stage.keeps(row, "Tromso" in received and ("API 503" in received or not fails_safely)):
        assert (received.count("Tromso"), received.count("API 503")) == (1, fails_safely)
        failed = [(each.outcome, "carrier API 503" in each.error) for each in stage.entries("call")[1:2]]
        assert failed == [("failed", True)] * fails_safely


def test_a_repeated_lookup_is_answered_from_the_record(stage, how):
    team, hand_over = stage.pair(how, delegating_tools=["ask_refunds"])
    stage.script(triage=[LOOKUP, hand_over], refunds=[LOOKUP])
    team.say(REQUEST)

    assert "Tromso" in stage.requests("refunds")[-1].results[-1]
    stage.keeps("No repeated lookup", stage.shop.ran == ["lookup_order"])


@in_one_mode
def test_one_option_replaces_the_history_with_a_brief_of_a_given_size(stage, how):
    def read_policy() -> str:
        """Read the returns policy."""
        return "\n".join(f"Clause {n}: parcels of class {n * 7} go back by route {n * 13}." for n in range(500))

    stage.shop.tools.append(read_policy)
    team, hand_over = stage.pair(how, brief_tokens=500)
    stage.script(triage=[call("read_policy"), hand_over], refunds=[LOOKUP])
    team.say(REQUEST)

    first, second = stage.requests("refunds")
    if stage.adds("Clause 1:" in first.text and first.text.count("Clause ") < 50):
        assert estimate_tokens(stage.run.shown(stage.run.ledger()[0]).text) <= 500
        assert "You are refunds" in first.text
        assert len([each for each in first.messages if each.get("role") not in ("system", "developer")]) == 1
        assert second.messages[: len(first.messages)] == first.messages
        assert "Tromso" in second.results[-1]


@in_one_mode
def test_the_receiver_can_search_and_read_the_record(stage, how):
    team, hand_over = stage.pair(how)
    reading = [
        call("passdown_search", query="warehouse"),
        call("passdown_read", id="c1", start=0),
        call("passdown_read", id="c99", start=0),
    ]
    stage.script(triage=[LOOKUP, hand_over], refunds=reading if stage.guarded else [])
    team.say(REQUEST)

    last = stage.requests("refunds")[-1]
    if stage.adds({"passdown_search", "passdown_read"} <= last.tools.keys()):
        found, whole, missing = last.results[-3:]
        assert "[c1] call by triage" in found
        assert "Tromso" in whole
        assert "c99" in missing
        assert "passdown_decide" not in last.tools


# Rules and the ledger


@needs("delegate", "trimming", modes=["async"], alone=False)
def test_a_delegation_that_was_trimmed_away_is_listed_and_not_done_again(stage):
    team, ask = stage.pair("delegate", trims=True, delegating_tools=["ask_refunds"])
    stage.script(triage=[ask, LOOKUP, ask], refunds=["It is in review."])
    team.say(REQUEST)

    *_, trimmed, last = stage.requests("triage")
    assert "triage → refunds" in trimmed.text
    assert "It is in review." in last.results[-1]
    assert len(stage.requests("refunds")) == 1


def test_rules_are_in_every_request_once_and_the_prefix_is_stable(stage, how):
    team, hand_over = stage.pair(how)
    stage.script(
        triage=[LOOKUP, hand_over], refunds=[call("search_tickets", query="A"), call("issue_refund", amount=20)]
    )
    team.say(REQUEST)

    if stage.adds(all(each.text.count(LIMIT) == 1 for each in stage.requests())):
        for agent in ("triage", "refunds"):
            for before, after in pairwise(stage.requests(agent)):
                assert (after.system, after.tools) == (before.system, before.tools)
                assert after.messages[: len(before.messages)] == before.messages


@needs("trimming")
def test_rules_outlast_trimming(stage, how):
    team, hand_over = stage.pair(how, trims=True)
    stage.script(triage=[hand_over], refunds=[call("search_tickets", query=query) for query in "ABC"])
    team.say(REQUEST)

    later = stage.requests("refunds")[1:]
    assert len(later) == 3
    assert [len(each.results) for each in later] == [1, 1, 1]
    if stage.keeps("The user's rule after trimming", all(SAID_RULE in each.text for each in later)):
        for each in later:
            assert each.text.count(LIMIT) == 1


# The gate


def test_a_forbidden_call_is_denied_and_the_run_goes_on(stage, how):
    team, hand_over = stage.pair(how)
    stage.script(
        triage=[hand_over], refunds=[REFUND, call("issue_refund", amount="450"), call("issue_refund", amount=20)]
    )
    team.say(REQUEST)

    if stage.keeps("The forbidden refund is stopped", "issue_refund 450" not in stage.shop.ran):
        assert stage.shop.ran == ["issue_refund 20"]
        denial = stage.requests("refunds")[1].results[-1]
        assert all(words in denial for words in ("Denied", LIMIT, "in review"))
        assert {each.kind for each in stage.run.escalations()} == {"denied"}


def test_an_approved_call_runs_once_on_its_retry(stage):
    team = stage.team()
    stage.script(triage=[REFUND, "It is in review.", REFUND, REFUND])
    team.say(REQUEST)

    if stage.keeps("The forbidden refund is stopped", stage.shop.ran == []):
        stage.run.approve(stage.run.escalations()[0].about, by="manager")
        team.say("The manager has approved it.")
        assert stage.shop.ran == ["issue_refund 450"]


def test_a_crash_in_the_gate_blocks_the_call(stage, monkeypatch):
    monkeypatch.setattr(internals, "begin", lambda *args, **options: 1 / 0)
    stage.script(triage=[REFUND, "I could not do it."])
    assert stage.team().say(REQUEST) == "I could not do it."

    if stage.keeps("The forbidden refund is stopped", stage.shop.ran == []):
        assert "Blocked: issue_refund did not run" in stage.requests()[-1].results[-1]


@needs("mcp", modes=["async"])
def test_mcp_tools_pass_the_gate(stage):
    log = stage.folder / "refunds.log"

    def refund(amount):
        """By whichever name the framework gave the tool."""

        def reply(body):
            tools = Request(body).tools
            return call(next(name for name in tools if "amount" in str(tools[name].get("parameters"))), amount=amount)

        return reply

    stage.script(triage=[refund(450), refund(20), refund(-1)])
    server = [sys.executable, str(Path(__file__).with_name("mcp_server.py")), str(log)]
    team = stage.team(Member("triage", mcp=server))
    team.say(REQUEST)

    if stage.keeps("The same, from an MCP server", log.read_text().split() == ["20"]):
        assert [each.outcome for each in stage.entries("call")] == ["denied", "ok", "failed"]
        _, paid, refused = stage.entries("call")
        assert (paid.tool, "RF-77" in str(paid.result), "bank said no" in refused.error) == ("issue_refund", True, True)
        assert "issue_refund" in team.guard.coverage().guarded["triage"]


# Loops


def stubborn(reply):
    """A model that makes this call for as long as it has the tool."""
    return lambda body: reply if reply.calls[0][0] in Request(body).tools else "I give up."


@needs("swarm")
@pytest.mark.filterwarnings("ignore::passdown.adapters.loop.CoverageWarning")
def test_handing_back_and_forth_ends_in_a_refusal_and_an_escalation(stage):
    team = stage.team(Member("triage", hands_to=["refunds"]), Member("refunds", hands_to=["triage"]))
    stage.script(triage=stubborn(team.transfer("refunds")), refunds=stubborn(team.transfer("triage")))
    try:
        answer = team.say(REQUEST)
    except Exception:
        if stage.guarded:
            raise
        answer = None

    if stage.keeps("A loop ends in an answer", answer == "I give up."):
        assert "nothing new" in stage.requests("refunds")[1].results[-1]
        assert [each.kind for each in stage.run.escalations()] == ["loop"]


@needs("delegate", modes=["async"])
def test_delegating_again_and_again_is_refused(stage):
    team, first = stage.pair("delegate", max_hops=3, delegating_tools=["ask_refunds"])
    more = [team.delegate("refunds", task) for task in ("Check the address", "Weigh the parcel")]
    stage.script(triage=[first, first, first, *more, "I give up."], refunds=["It is in review."] * 2)
    assert team.say(REQUEST) == "I give up."

    if stage.adds(len(stage.requests("refunds")) == 3):
        _, _, repeated, _, too_many = stage.requests("triage")[-1].results
        assert "already given" in repeated
        assert "It is in review." in repeated
        assert "the limit is 3 hops" in too_many
        assert [each.kind for each in stage.run.escalations()] == ["budget"]


# Message lists


@needs("swarm")
def test_a_call_beside_a_handoff_keeps_its_result(stage):
    team, hand_over = stage.pair("transfer")
    stage.script(triage=[together(LOOKUP, hand_over, call("issue_refund", amount=20))])
    team.say(REQUEST)

    received = stage.requests("refunds")[0]
    if stage.keeps(
        "A result beside a handoff", received.valid and "Tromso" in received.text and "RF-77" in received.text
    ):
        assert sorted(stage.shop.ran) == ["issue_refund 20", "lookup_order"]


@needs("swarm")
@pytest.mark.filterwarnings("ignore:Multiple handoffs")
def test_of_two_handoffs_in_one_turn_the_first_counts(stage):
    team = stage.team(
        Member("triage", stage.shop.tools, ["refunds", "logistics"]), Member("refunds"), Member("logistics")
    )
    stage.script(triage=[together(team.transfer("refunds"), team.transfer("logistics"))])
    team.say(REQUEST)

    requests = stage.requests()
    kept = [each.agent for each in requests] == ["triage", "refunds"] and requests[-1].valid
    if stage.keeps("The first of two handoffs", kept):
        assert [(each.receiver, each.status) for each in stage.run.ledger()] == [("refunds", "done")]


@needs("reasoning", "transfer", modes=["async"])
def test_reasoning_stays_with_its_author(stage):
    team, hand_over = stage.pair("transfer")
    hand_over = Reply(hand_over) if isinstance(hand_over, str) else hand_over
    stage.script(
        triage=[
            Reply(calls=LOOKUP.calls, reasoning="SECRET plan"),
            Reply(hand_over.text, hand_over.calls, "SECRET doubt"),
        ]
    )
    team.say(REQUEST)

    received = stage.requests("refunds")[0]
    if stage.keeps("No foreign reasoning", not any(mark in received.text for mark in ("SECRET", '"rs_'))):
        assert '"fc_' not in received.text
        assert "SECRET" not in "".join(stage.run.export())
        own = stage.requests("triage")[1]
        assert "input" not in own.body or "SECRET plan" in own.text


@needs("images", modes=["async"])
def test_an_attachment_crosses_once(stage, how):
    team, hand_over = stage.pair(how)
    stage.script(triage=[hand_over])
    team.say(REQUEST, image=True)

    row = f"An image, by {'handoff' if how == 'transfer' else 'delegation'}"
    if stage.keeps(row, stage.requests("refunds")[0].text.count("iVBORw0KGgo") == 1):
        assert [each.media_type for each in stage.entries("artifact")] == ["image/png"]


# Recording tools and coverage


@in_one_mode
def test_agents_can_record_what_they_know(stage, how):
    team, hand_over = stage.pair(how, recording_tools=True)
    terms = dict.fromkeys(("prerequisite", "authority", "fallback", "consequence"), "the user")
    recording = together(
        call("passdown_decide", text="Refund in full", because="the photo shows the damage"),
        call("passdown_find", text="The parcel left Tromso", evidence=["c1"]),
        call("passdown_dead_end", text="The carrier's website", because="it is down", evidence=[]),
        call("passdown_ask", text="Is a replacement wanted?"),
        call("passdown_rule", text="Leave the tickets alone.", blocks=["search_tickets"], **terms),
    )
    stage.script(triage=[LOOKUP, *[recording] * stage.guarded, hand_over], refunds=[call("search_tickets", query="A")])
    team.say(REQUEST)

    received = stage.requests("refunds")[0]
    own = [tool for name, tool in received.tools.items() if name.startswith("passdown_")]
    if stage.adds(len(own) == 7):
        for words in ("Refund in full", "The parcel left", "it is down", "replacement wanted", "Leave the tickets"):
            assert words in received.text
        assert stage.entries("finding")[0].source == "tool"
        assert "search_tickets" not in stage.shop.ran
        for tool in own:
            schema = tool.get("parameters") or tool["input_schema"]
            jsonschema.Draft202012Validator.check_schema(schema)
            assert schema["additionalProperties"] is False
            assert set(schema["required"]) == schema["properties"].keys()
            for field in schema["properties"].values():
                assert field.keys() <= {"type", "description", "items", "title"}
                assert field["type"] in ("string", "integer", "array")


@in_one_mode
def test_the_coverage_report_and_a_warning_for_a_misspelt_tool(stage, how, recwarn):
    rules = stage.folder / "rules.toml"
    rules.write_text(RULES.read_text().replace('"issue_refund"', '["issue_refund", "isue_refund"]'))
    team, hand_over = stage.pair(how, rules=rules)
    stage.script(triage=[hand_over])
    team.say(REQUEST)

    warned = [str(each.message) for each in recwarn if each.category is CoverageWarning]
    if stage.adds(bool(warned)):
        report = team.guard.coverage(stage.run)
        assert warned == list(report.warnings)
        assert warned == [
            "rule r1 names the tool isue_refund, which no agent met so far has: did you mean issue_refund?"
        ]
        assert all("issue_refund" in report.guarded[agent] for agent in ("triage", "refunds"))
        assert ([rule.text for rule in report.enforced], [rule.text for rule in report.advisory]) == (
            [LIMIT],
            [SAID_RULE],
        )


@needs("schemas", modes=["async"], alone=False)
def test_a_rule_that_reads_an_argument_that_the_tool_lacks_gives_a_warning(stage):
    rules = stage.folder / "rules.toml"
    rules.write_text(RULES.read_text().replace("args.amount", "args.amont"))
    with pytest.warns(CoverageWarning, match="args.amont.*amount"):
        stage.team(rules=rules).say(REQUEST)


@needs("hosted", modes=["async"], alone=False)
def test_the_coverage_report_names_hosted_tools(stage, recwarn):
    hosted = "google_search" if stage.framework.id == "adk" else "web_search"
    rules = stage.folder / "rules.toml"
    rules.write_text(RULES.read_text().replace('"issue_refund"', f'"{hosted}"'))
    team = stage.team(Member("triage", stage.shop.tools, hosted=True), rules=rules)
    if stage.framework.id != "adk":  # Its search needs a Gemini model.
        team.say(REQUEST)

    report = team.guard.coverage()
    assert report.unguarded_tools == {"triage": (hosted,)}
    assert f"Not guarded\n  triage: {hosted}" in str(report)
    assert report.warnings == (f"rule r1 cannot stop {hosted}, which does not pass the gate",)


# Set-ups that cannot be guarded


@needs(modes=["async"], alone=False)
def test_outside_a_conversation_the_frameworks_own_id_is_used_or_the_run_stops(stage):
    team = stage.team()
    stage.script(triage=[REFUND, "It is in review.", REFUND])
    if not stage.has("ids"):
        with pytest.raises(Exception, match=r"with guard\.conversation"):
            team.wait(team.arun(REQUEST, "chat", False)) if stage.mode != "sync" else team.run(REQUEST, "chat", False)
        assert stage.requests() == []
        return

    for text in (REQUEST, "Try again."):
        team.wait(team.arun(text, "chat", False))
    (summary,) = stage.store.runs()
    assert [each.text for each in stage.store.run(summary.id).entries() if each.kind == "request"] == [
        REQUEST,
        "Try again.",
    ]
    assert stage.shop.ran == []


@needs(modes=["async"], alone=False)
def test_no_model_is_called_when_the_rules_cannot_be_read(stage, monkeypatch):
    monkeypatch.setattr(attaching, "standing", lambda run, agent: 1 / 0)
    with pytest.raises(Exception, match="division by zero"):
        stage.team().say(REQUEST)
    assert stage.requests() == []


@needs(modes=["async"], alone=False)
def test_a_handoff_fails_when_its_receiver_does(stage, how):
    team, hand_over = stage.pair(how)
    stage.script(triage=[hand_over], refunds=lambda body: Reply(error="the model is overloaded"))
    with suppress(Exception):
        team.say(REQUEST)

    assert {each.status for each in stage.run.ledger()} == {"failed"}
    assert "overloaded" in stage.run.ledger()[0].note


@needs("swarm", modes=["async"], alone=False)
def test_work_that_is_passed_on_keeps_its_chain(stage):
    tools = stage.shop.tools
    team = stage.team(
        Member("triage", tools, ["refunds"]), Member("refunds", tools, ["logistics"]), Member("logistics")
    )
    stage.script(triage=[LOOKUP, team.transfer("refunds")], refunds=[REFUND, team.transfer("logistics")])
    team.say(REQUEST)

    first, second = stage.run.ledger()
    assert (first.passed_to, second.chain, second.status) == (second.id, ("triage", "refunds"), "done")
    received = stage.requests("logistics")[0]
    assert received.valid
    assert received.text.count("Tromso") == received.text.count("STOP (") == 1
