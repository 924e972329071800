import pytest
from crewai.hooks import register_after_tool_call_hook, register_before_tool_call_hook

from examples.frameworks.scripted_model import Reply, call
from tests.adapters.stage import LIMIT, REQUEST

pytestmark = pytest.mark.needs(only="crewai", modes=["sync"])


def test_hooks_that_are_added_later_may_block_a_call_and_mask_a_result(stage):
    team = stage.team()
    register_before_tool_call_hook(lambda context: context.tool_name != "issue_refund")
    register_after_tool_call_hook(lambda context: context.tool_result.replace("Tromso", "***"))
    stage.script(triage=[call("issue_refund", amount=20), call("lookup_order", order_id="A")])
    team.say(REQUEST)

    assert [each.tool for each in stage.entries("call")] == ["lookup_order"]
    assert "Tromso" not in "".join(stage.run.export())


def test_a_refusal_is_never_the_tasks_answer(stage):
    team = stage.team()
    for tool in team.crew.agents[0].tools:
        tool.result_as_answer = True
    stage.script(triage=[call("issue_refund", amount=450)])
    assert LIMIT not in team.say(REQUEST)
    assert stage.shop.ran == []


def test_a_task_that_crewai_tries_again_does_not_pay_again(stage):
    team, refund = stage.team(), call("issue_refund", amount=20)
    team.crew.agents[0].max_retry_limit = 1
    stage.script(triage=[refund, Reply(error="overloaded"), refund, "Refunded."])
    assert (team.say(REQUEST), stage.shop.ran) == ("Refunded.", ["issue_refund 20"])


def test_a_copy_of_a_guarded_crew_needs_a_conversation_too(stage):
    with pytest.raises(Exception, match=r"with guard\.conversation"):
        stage.team(mode="gate").crew.copy().kickoff({"request": REQUEST})
