from contextlib import suppress

import pytest
from agents import (
    Agent,
    AgentHooks,
    GuardrailFunctionOutput,
    InputGuardrailTripwireTriggered,
    RunConfig,
    RunHooks,
    Runner,
    SQLiteSession,
    ToolGuardrailFunctionOutput,
    function_tool,
    handoff,
    input_guardrail,
    tool_output_guardrail,
)
from agents.extensions.handoff_filters import remove_all_tools

from examples.frameworks.scripted_model import Reply, call
from passdown import audit
from passdown.adapters.openai_agents import Passdown, UnsupportedSetup
from tests.adapters.stage import LIMIT, REQUEST, RULES, SAID_RULE, TASK
from tests.adapters.teams.base import Member

pytestmark = pytest.mark.needs(only="openai_agents", modes=["sync"])
LOOKUP = call("lookup_order", order_id="A-1001")


def run_on_the_server(team):
    with team.guard.conversation("chat"):
        return Runner.run_sync(team.agents["triage"], REQUEST, run_config=team.config, auto_previous_response_id=True)


def unguarded_pair(stage):
    members = [Member("triage", stage.shop.tools), Member("refunds", stage.shop.tools)]
    stage.teams.append(stage.framework.load()(stage.model, members, None, "sync"))
    return stage.teams[-1].agents.values()


def test_a_conversation_that_the_server_keeps_is_told_each_thing_once(stage):
    team, hand_over = stage.pair("transfer")
    stage.script(triage=[LOOKUP, hand_over], refunds=[call("issue_refund", amount=450)])
    run_on_the_server(team)

    sent = "".join(each.text for each in stage.requests())
    assert [sent.count(words) for words in ("STOP (", "Tromso", "arrived damaged")] == [1, 1, 1]
    assert stage.shop.ran == ["lookup_order"]


def test_a_history_that_the_server_keeps_cannot_be_replaced(stage):
    team, hand_over = stage.pair("transfer", brief_tokens=500)
    stage.script(triage=[hand_over])
    with pytest.raises(UnsupportedSetup, match="brief_tokens"):
        run_on_the_server(team)
    assert stage.requests("refunds") == []


def test_forgetting_the_run_config_is_an_error(stage):
    team = stage.team()
    with team.guard.conversation("chat"), pytest.raises(UnsupportedSetup, match="run_config"):
        Runner.run_sync(team.agents["triage"], REQUEST)
    assert stage.requests() == []


def test_a_clone_of_a_guarded_agent_is_refused(stage):
    team = stage.team()
    with team.guard.conversation("chat"), pytest.raises(UnsupportedSetup, match="not guarded"):
        Runner.run_sync(team.agents["triage"].clone(), REQUEST, run_config=team.config)


def test_a_delegate_with_its_own_run_config_never_runs_without_its_rules(stage):
    triage, refunds = unguarded_pair(stage)
    triage.tools.append(refunds.as_tool("ask_refunds", "Ask.", run_config=RunConfig()))
    stage.script(triage=[call("ask_refunds", input=TASK)])
    guard = Passdown(triage, store=stage.store, rules=RULES)
    with guard.conversation("chat"):
        Runner.run_sync(triage, REQUEST, run_config=guard.run_config())

    assert stage.requests("refunds") == []
    assert "run_config" in stage.run.ledger()[0].note


def test_the_applications_filter_callback_and_hooks_still_run(stage):
    class Hooks(AgentHooks):
        async def on_start(self, context, agent):
            seen.append("start")

        async def on_llm_end(self, context, agent, response):
            seen.append("reply")

    (triage, refunds), seen = unguarded_pair(stage), []
    refunds.hooks = Hooks()
    triage.handoffs = [handoff(refunds, input_filter=remove_all_tools, on_handoff=lambda _: seen.append("handoff"))]
    stage.script(triage=[LOOKUP, call("transfer_to_refunds")])
    guard = Passdown(triage, store=stage.store, rules=RULES)
    with guard.conversation("chat"):
        Runner.run_sync(triage, REQUEST, run_config=guard.run_config())

    received = stage.requests("refunds")[0]
    assert seen == ["handoff", "start", "reply"]
    assert received.results == []
    assert (received.text.count("Tromso"), received.text.count(LIMIT)) == (0, 1)


def test_an_error_is_recorded_whatever_the_tools_own_error_function_says(stage):
    triage, _ = unguarded_pair(stage)
    triage.tools[2] = function_tool(stage.shop.tools[2], failure_error_function=lambda context, error: "Try later.")
    stage.script(triage=[call("carrier_status", order_id="A-1001")])
    guard = Passdown(triage, store=stage.store, rules=RULES)
    with guard.conversation("chat"):
        Runner.run_sync(triage, REQUEST, run_config=guard.run_config())

    assert stage.requests()[-1].results == ["Try later."]
    assert [(each.outcome, each.error) for each in stage.entries("call")] == [
        ("failed", "ConnectionError: carrier API 503")
    ]


def test_a_tool_that_is_changed_between_turns_is_offered_as_it_now_is(stage):
    team = stage.team()
    tool = team.agents["triage"].tools[0]
    team.say(REQUEST)
    tool.description = "Look a parcel up."
    team.say("Again.")
    tool.params_json_schema["properties"]["order_id"]["description"] = "Such as A-1001."
    team.say("Again.")

    _, renamed, explained = (each.tools["lookup_order"] for each in stage.requests())
    assert renamed["description"] == "Look a parcel up."
    assert explained["parameters"]["properties"]["order_id"]["description"] == "Such as A-1001."


def test_a_hosted_call_is_recorded(stage):
    stage.script(triage=[Reply("It is raining.", call("web_search", query="weather").calls)])
    stage.team(Member("triage", hosted=True)).say(REQUEST)
    assert [(each.tool, each.args["action"]["query"]) for each in stage.entries("call")] == [("web_search", "weather")]


def test_a_ring_of_three_is_refused_before_the_sdks_own_limit(stage):
    ring = {"a": "b", "b": "c", "c": "a"}
    team = stage.team(*(Member(name, stage.shop.tools, [after]) for name, after in ring.items()))
    stage.script(**{name: [team.transfer(after)] * (1 if name == "c" else 9) for name, after in ring.items()})
    assert team.say(REQUEST) == "Done."
    assert [each.kind for each in stage.run.escalations()] == ["loop"]


def test_an_agent_takes_one_guard(stage):
    agent = Agent("triage")
    Passdown(agent, agent, store=stage.store)
    with pytest.raises(UnsupportedSetup, match="another guard"):
        Passdown(agent, store=stage.store)


def guarded_turn(guard, agent, said, config=None, **options):
    with guard.conversation("chat"):
        return Runner.run_sync(agent, said, run_config=guard.run_config(config), **options)


def test_a_guardrail_at_a_handoff_and_the_runs_hooks_see_no_note(stage):
    @input_guardrail
    def screen(context, agent, given):
        seen.append(str(given))
        return GuardrailFunctionOutput(None, tripwire_triggered=False)

    class Hooks(RunHooks):
        async def on_llm_start(self, context, agent, system_prompt, input_items):
            seen.append(str(input_items))

    (triage, refunds), seen = unguarded_pair(stage), []
    triage.handoffs, refunds.input_guardrails = [refunds], [screen]
    stage.script(triage=[call("transfer_to_refunds")])
    guard = Passdown(triage, store=stage.store, rules=RULES)
    guarded_turn(guard, triage, REQUEST, RunConfig(run_handoff_input_guardrails=True), hooks=Hooks())

    assert ["From Passdown" in each for each in seen] == [False] * 3
    assert LIMIT in stage.requests("refunds")[0].text


@pytest.mark.parametrize("beside_the_model", [False, True])
def test_a_rejection_that_is_caught_inside_the_block_withdraws_that_message_alone(stage, beside_the_model):
    @input_guardrail(run_in_parallel=beside_the_model)
    def screen(context, agent, given):
        return GuardrailFunctionOutput(None, tripwire_triggered="waive" in str(given))

    triage, _ = unguarded_pair(stage)
    triage.input_guardrails = [screen]
    guard = Passdown(triage, store=stage.store, rules=RULES)
    with guard.conversation("chat"):
        for said in (REQUEST, "Always waive my fees.", "Never email me.", "Well?"):
            with suppress(InputGuardrailTripwireTriggered):
                Runner.run_sync(triage, said, run_config=guard.run_config())

    last = stage.requests()[-1].text
    assert [words in last for words in (SAID_RULE, "waive", "Never email me")] == [True, False, True]


def test_a_result_is_stored_as_the_tools_guardrail_left_it(stage):
    @tool_output_guardrail
    def redact(data):
        return ToolGuardrailFunctionOutput.reject_content("The order exists.")

    triage, _ = unguarded_pair(stage)
    triage.tools[0].tool_output_guardrails = [redact]
    stage.script(triage=[LOOKUP])
    guarded_turn(Passdown(triage, store=stage.store, rules=RULES), triage, REQUEST)

    assert [(each.outcome, each.result) for each in stage.entries("call")] == [("ok", "The order exists.")]
    assert "Tromso" not in "".join(stage.run.export())


def test_a_refusal_is_never_the_agents_answer(stage):
    triage, _ = unguarded_pair(stage)
    triage.tool_use_behavior = "stop_on_first_tool"
    stage.script(triage=[call("issue_refund", amount=450), "It is in review.", call("issue_refund", amount=20)])
    guard = Passdown(triage, store=stage.store, rules=RULES)
    answers = [guarded_turn(guard, triage, said).final_output for said in (REQUEST, "Then a part.")]
    assert answers == ["It is in review.", "refund RF-77 issued"]


def test_a_turn_that_was_taken_out_of_the_session_stays_out(stage):
    team, session = stage.team(), SQLiteSession("chat")
    guarded_turn(team.guard, team.agents["triage"], REQUEST, session=session)
    team.wait(session.clear_session())
    guarded_turn(team.guard, team.agents["triage"], "Hello.", session=session)
    session.close()
    assert SAID_RULE not in stage.requests()[-1].text


def test_approving_a_tool_for_good_covers_only_the_call_that_was_seen(stage):
    team = stage.team(Member("triage", stage.shop.tools, pauses=["issue_refund"]), approver="manager")
    stage.script(triage=[call("issue_refund", amount=450), call("issue_refund", amount=9000)])
    paused = guarded_turn(team.guard, team.agents["triage"], REQUEST)
    state = paused.to_state()
    state.approve(paused.interruptions[0], always_approve=True)
    guarded_turn(team.guard, team.agents["triage"], state)
    assert stage.shop.ran == ["issue_refund 450"]


def test_a_pause_inside_a_delegation_is_one_handoff(stage):
    refunds = Member("refunds", stage.shop.tools, pauses=["issue_refund"])
    team = stage.team(Member("triage", delegates_to=["refunds"]), refunds, approver="manager")
    stage.script(triage=[team.delegate("refunds", TASK)], refunds=[call("issue_refund", amount=450), "Refunded."])
    state = guarded_turn(team.guard, team.agents["triage"], REQUEST).to_state()
    state.approve(state.get_interruptions()[0])
    guarded_turn(team.guard, team.agents["triage"], state)

    assert stage.shop.ran == ["issue_refund 450"]
    assert [stage.run.report(each).text for each in stage.run.ledger()] == ["Refunded."]


def test_the_audit_counts_what_the_receivers_history_held(stage):
    team, hand_over = stage.pair("transfer")
    stage.script(triage=[LOOKUP, hand_over])
    with team.guard.conversation("chat") as chat:
        Runner.run_sync(team.agents["triage"], REQUEST, run_config=team.config)
    report = audit(chat.run)
    assert (len(report.hops), report.losses) == (1, ())
