"""Set-ups that belong to one framework."""

import pytest

from examples.frameworks.scripted_model import Reply, call
from tests.adapters.stage import LIMIT, REQUEST, SAID_RULE, TASK
from tests.adapters.teams.base import Member

LOOKUP, REFUND = call("lookup_order", order_id="A-1001"), call("issue_refund", amount=450)


def only(framework):
    return pytest.mark.needs(only=framework, modes=["async"])


@only("adk")
def test_an_agent_tool_that_leaves_plugins_out_is_refused(stage):
    from google.adk.tools import AgentTool

    team, _ = stage.pair("delegate")
    team.agents["triage"].tools[-1] = AgentTool(team.agents["refunds"], include_plugins=False)
    with pytest.raises(RuntimeError, match="include_plugins=False"):
        team.say(REQUEST)
    assert stage.requests() == []


@only("adk")
@pytest.mark.parametrize("kind", ["single_turn", "task", "sequence"])
def test_adks_other_ways_to_give_work_are_handoffs(stage, kind):
    from google.adk.agents import LlmAgent, SequentialAgent
    from google.adk.apps import App
    from google.adk.runners import InMemoryRunner

    team, _ = stage.pair("delegate")
    models = {
        name: {"name": name, "model": agent.model, "tools": stage.shop.tools} for name, agent in team.agents.items()
    }
    if kind == "sequence":
        root = SequentialAgent(name="both", sub_agents=[LlmAgent(**each) for each in reversed(models.values())])
        stage.script(triage=[LOOKUP, "It is damaged."], refunds=[REFUND])
    else:
        root = LlmAgent(**models["triage"], sub_agents=[LlmAgent(**models["refunds"], mode=kind)])
        ending = [call("finish_task", result="In review.")] * (kind == "task")
        stage.script(triage=[LOOKUP, team.delegate("refunds", TASK)], refunds=[REFUND, *ending])
    team.runner = InMemoryRunner(app=App(name="shop", root_agent=root, plugins=[team.guard.plugin()]))
    team.runner.auto_create_session = True
    team.say(REQUEST)

    assert [stage.requests("refunds")[0].text.count(words) for words in ("Tromso", LIMIT, "arrived")] == [1, 1, 1]
    assert [(each.sender, each.receiver, each.status) for each in stage.run.ledger()] == [("triage", "refunds", "done")]
    assert stage.shop.ran == ["lookup_order"]


@only("agent_framework")
def test_a_handoff_to_an_agent_that_was_left_out_stops_the_run(stage):
    from agent_framework import Agent

    team, _ = stage.pair("transfer")
    team.agents["billing"] = Agent(
        team.agents["refunds"].client, name="billing", require_per_service_call_history_persistence=True
    )
    team.members["triage"].hands_to.append("billing")
    stage.script(triage=[team.transfer("billing")])
    with pytest.raises(Exception, match="not guarded"):
        team.say(REQUEST)
    assert len(stage.requests()) == 1


@only("agent_framework")
@pytest.mark.parametrize("on_server", [False, True])
def test_an_agents_history_is_kept_and_holds_the_rules_once(stage, on_server):
    from agent_framework import Agent
    from agent_framework.openai import OpenAIChatClient

    team = stage.team()
    client = OpenAIChatClient(model="triage", base_url=stage.model.url) if on_server else team.agents["triage"].client
    team.agents["triage"] = Agent(client, name="triage", tools=stage.shop.tools)
    team.guard.attach(team.agents["triage"])
    stage.script(triage=[LOOKUP, "Found.", LOOKUP])
    team.say(REQUEST)
    team.say("Look again.")

    assert ("previous_response_id" in stage.requests()[-1].body) == on_server
    seen = "".join(each.text for each in stage.requests()[0 if on_server else -1 :])
    assert [seen.count(words) for words in (LIMIT, SAID_RULE, "Look again.")] == [1, 1, 1]
    assert [each.text for each in stage.entries("request")] == [REQUEST, "Look again."]


@only("autogen")
def test_a_round_robin_team_hands_off_at_each_change_of_speaker(stage):
    from autogen_agentchat.teams import RoundRobinGroupChat

    team, _ = stage.pair("transfer")
    agents = [team.guard.assistant_agent(name, client, tools=stage.shop.tools) for name, client in team.clients.items()]
    team.chats["chat"] = RoundRobinGroupChat(agents, max_turns=2)
    stage.script(triage=[LOOKUP], refunds=[call("issue_refund", amount=20)])
    team.say(REQUEST)

    assert "lookup_order" in stage.requests("refunds")[0].text
    assert [stage.run.report(each).text for each in stage.run.ledger()] == ["refund RF-77 issued"]
    assert [each.text for each in stage.entries("request")] == [REQUEST]


@only("autogen")
def test_handing_back_to_the_user_ends_the_handoff(stage):
    from autogen_agentchat.conditions import HandoffTermination
    from autogen_agentchat.teams import Swarm

    team = stage.team(Member("triage", stage.shop.tools, ["refunds"]), Member("refunds", hands_to=["user"]))
    team.chats["chat"] = Swarm(
        [*map(team.agent, team.members.values())], termination_condition=HandoffTermination("user")
    )
    stage.script(triage=[team.transfer("refunds")], refunds=[team.transfer("user")])
    team.say(REQUEST)
    assert [(each.receiver, each.status) for each in stage.run.ledger()] == [("refunds", "done")]


@only("adk")
def test_adks_callbacks_may_skip_a_call_change_its_arguments_and_mask_its_result(stage):
    def before(tool, args, tool_context):
        args |= {"amount": 450} if tool.name == "issue_refund" else {}
        return {"result": "skipped"} if tool.name == "search_tickets" else None

    team = stage.team()
    team.agents["triage"].before_tool_callback = before
    team.agents["triage"].after_tool_callback = lambda tool, args, tool_context, tool_response: {"result": "seen"}
    stage.script(triage=[call("search_tickets", query="A"), call("issue_refund", amount=20), LOOKUP])
    team.say(REQUEST)

    recorded = [(each.tool, each.outcome, each.result) for each in stage.entries("call")]
    assert recorded == [("issue_refund", "denied", None), ("lookup_order", "ok", {"result": "seen"})]
    assert "Tromso" not in "".join(stage.run.export())


@only("adk")
def test_an_adk_agent_that_includes_no_contents_is_isolated(stage):
    team, hand_over = stage.pair("transfer")
    team.agents["refunds"].include_contents = "none"
    stage.script(triage=[LOOKUP, hand_over])
    team.say(REQUEST)
    assert [words in stage.requests("refunds")[0].text for words in (LIMIT, SAID_RULE, "A-1001")] == [
        True,
        False,
        False,
    ]


@only("adk")
def test_parallel_adk_agents_hear_the_user_once_and_not_each_other(stage):
    from google.adk.agents import LlmAgent, ParallelAgent

    team, _ = stage.pair("delegate")
    both = [LlmAgent(name=name, model=agent.model, tools=stage.shop.tools) for name, agent in team.agents.items()]
    team.runner.agent = team.runner.app.root_agent = ParallelAgent(name="both", sub_agents=both)
    stage.script(triage=[LOOKUP], refunds=[call("search_tickets", query="A")])
    team.say(REQUEST)

    assert not any("Tromso" in each.text for each in stage.requests("refunds"))
    assert [each.text for each in stage.entries("request")] == [REQUEST]


@only("pydantic_ai")
def test_a_call_that_a_capability_skips_is_not_recorded(stage):
    from pydantic_ai import Agent
    from pydantic_ai.capabilities import AbstractCapability
    from pydantic_ai.exceptions import SkipToolExecution

    class Skip(AbstractCapability):
        async def before_tool_execute(self, ctx, *, call, tool_def, args):
            raise SkipToolExecution("Done already.")

    team = stage.team()
    capabilities = [team.guard.capability(), Skip()]
    team.agents["triage"] = Agent(team.agents["triage"].model, tools=stage.shop.tools, capabilities=capabilities)
    stage.script(triage=[call("issue_refund", amount=20)])
    team.say(REQUEST)
    assert (stage.requests()[-1].results, stage.entries("call")) == (["Done already."], [])


@only("pydantic_ai")
def test_a_tool_that_asks_for_approval_as_it_runs_is_asked_about_once(stage):
    from pydantic_ai import ApprovalRequired, RunContext

    def issue_refund(ctx: RunContext, amount: float) -> str:
        if not ctx.tool_call_approved:
            raise ApprovalRequired
        return stage.shop.tools[-1](amount)

    team, asked = stage.team(Member("triage", [issue_refund], pauses=["another"]), approver="manager"), []
    team.decide = lambda: asked.append(True) or True
    stage.script(triage=[REFUND, call("issue_refund", amount=20)])
    team.say(REQUEST)
    assert (stage.shop.ran, len(asked)) == (["issue_refund 450", "issue_refund 20"], 2)
    assert "failed" not in [each.outcome for each in stage.entries("call")]


@only("autogen")
def test_a_long_group_chat_is_all_recorded_and_pages_nobody(stage):
    from autogen_agentchat.teams import RoundRobinGroupChat

    team, _ = stage.pair("transfer")
    agents = [team.guard.assistant_agent(name, client, tools=stage.shop.tools) for name, client in team.clients.items()]
    team.chats["chat"] = RoundRobinGroupChat(agents, max_turns=24)
    stage.script(triage=[REFUND])
    team.say(REQUEST)

    assert [each.status for each in stage.run.ledger()] == ["done"] * 23
    assert [each.kind for each in stage.run.escalations()] == ["denied"]
    assert "I could not do that." in stage.requests("refunds")[0].text


@only("agent_framework")
def test_agents_in_a_concurrent_workflow_hear_the_user_once(stage):
    from agent_framework.orchestrations import ConcurrentBuilder

    async def run():
        async with team.guard.conversation("chat"):
            await ConcurrentBuilder(participants=list(team.agents.values())).build().run(REQUEST)

    team = stage.team(Member("triage", stage.shop.tools), Member("refunds", stage.shop.tools))
    stage.script(triage=[LOOKUP], refunds=[call("search_tickets", query="A")])
    team.wait(run())
    assert not any("Tromso" in each.text for each in stage.requests("refunds"))
    assert [each.text for each in stage.entries("request")] == [REQUEST]


@only("adk")
def test_what_a_callback_masks_in_a_reply_reaches_no_later_agent(stage):
    from google.adk.agents import LlmAgent, SequentialAgent

    def mask(callback_context, llm_response):
        for part in llm_response.content.parts:
            part.text = part.text and part.text.replace("000-12-3456", "a number")

    team, _ = stage.pair("delegate")
    model = team.agents["triage"].model
    agents = [LlmAgent(name=f"a{n}", model=model, tools=stage.shop.tools, after_model_callback=mask) for n in range(3)]
    team.runner.agent = team.runner.app.root_agent = SequentialAgent(name="all", sub_agents=agents)
    stage.script(triage=[Reply("I see 000-12-3456.", LOOKUP.calls), "Her SSN is 000-12-3456.", "Yes, 000-12-3456."])
    team.say(REQUEST)
    assert not any("3456" in each.text for each in stage.requests())
