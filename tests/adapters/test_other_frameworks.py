"""Set-ups that belong to one framework."""

import pytest

from examples.frameworks.scripted_model import call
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
