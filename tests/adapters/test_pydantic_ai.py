from functools import partial

import pytest
from pydantic import BaseModel
from pydantic_ai import (
    Agent,
    Choice,
    Choices,
    ModelRetry,
    PromptedOutput,
    RunContext,
    TextOutput,
    ToolOutput,
    UnexpectedModelBehavior,
)
from typing_extensions import TypedDict

from examples.frameworks.scripted_model import call
from passdown.adapters.pydantic_ai import UnsupportedSetup
from tests.adapters.stage import LIMIT, REQUEST, RULES, TASK
from tests.adapters.teams.base import Member

pytestmark = pytest.mark.needs(only="pydantic_ai", modes=["async"])


class Refund(BaseModel):
    amount: float


class Fields(TypedDict):
    amount: float


def rebuild(team, name="triage", **options):
    team.agents[name] = Agent(team.agents[name].model, name=name, capabilities=[team.guard.capability()], **options)
    return team.agents[name]


def refunding(stage, shape):
    """The shop's `issue_refund`, with its amount declared in one of the ways that Pydantic AI allows."""
    pay = stage.shop.tools[-1]

    def lone(amount: float):
        return pay(amount)

    def several(amount: float, note: str = ""):
        return pay(amount)

    def model(refund: Refund):
        return pay(refund.amount)

    def typed_dict(refund: Fields):
        return pay(refund["amount"])

    function = locals()[shape]
    function.__name__ = "issue_refund"
    return function


def outcomes(stage):
    return [(each.tool, each.args["amount"], each.outcome) for each in stage.entries("call")]


DENIED_THEN_RUN = [("issue_refund", 450, "denied"), ("issue_refund", 20, "ok")]
any_shape = pytest.mark.parametrize("shape", ["lone", "several", "model", "typed_dict"])


@any_shape
def test_a_rule_names_a_tools_arguments_as_the_model_does(stage, shape):
    team = stage.team()
    rebuild(team, tools=[refunding(stage, shape)])
    stage.script(triage=[call("issue_refund", amount=450), call("issue_refund", amount=20)])
    team.say(REQUEST)
    assert (stage.shop.ran, outcomes(stage)) == (["issue_refund 20"], DENIED_THEN_RUN)


@any_shape
@pytest.mark.parametrize("prompted", [False, True])
@pytest.mark.filterwarnings("error::passdown.adapters.pydantic_ai.CoverageWarning")
def test_an_output_function_passes_the_gate(stage, shape, prompted):
    team, function = stage.team(), refunding(stage, shape)
    rebuild(team, output_type=PromptedOutput(function) if prompted else function)
    stage.script(triage=[f'{{"amount": {n}}}' if prompted else call("final_result", amount=n) for n in (450, 20)])

    assert team.say(REQUEST) == "refund RF-77 issued"
    assert (stage.shop.ran, outcomes(stage)) == (["issue_refund 20"], DENIED_THEN_RUN)
    assert stage.requests()[1].text.count(LIMIT) == 2
    assert team.guard.coverage().guarded == {"triage": ("issue_refund",)}


def refund_choices(stage):
    return Choices({f"pay {n}": Choice("Refund.", value=partial(stage.shop.tools[-1], n)) for n in (450, 20)})


@pytest.mark.parametrize("for_one_run", [False, True])
def test_the_action_of_a_choice_passes_the_gate(stage, for_one_run):
    team, output = stage.team(), {"output_type": refund_choices(stage)}
    agent = rebuild(team, **({} if for_one_run else output))
    stage.script(triage=[call("final_result", response=f"pay {n}") for n in (450, 20)])
    team.wait(agent.run(REQUEST, conversation_id="chat", **(output if for_one_run else {})))
    assert (stage.shop.ran, outcomes(stage)) == (["issue_refund 20"], DENIED_THEN_RUN)


def test_an_action_that_cannot_be_told_from_other_outputs_stops_the_run(stage):
    team = stage.team()
    rebuild(team, output_type=PromptedOutput([refund_choices(stage), Refund]))
    stage.script(triage=['{"result": {"kind": "Choices", "data": {"response": "pay 450"}}}'])
    with pytest.raises(UnsupportedSetup, match="ToolOutput"):
        team.say(REQUEST)
    assert stage.shop.ran == []


def test_a_text_output_function_passes_the_gate(stage):
    def issue_refund(reply: str):
        stage.shop.ran.append(reply)
        return reply

    rules = stage.folder / "rules.toml"
    rules.write_text(RULES.read_text().replace("args.amount > 200", "args.text.contains('450')"))
    team = stage.team(rules=rules)
    rebuild(team, output_type=TextOutput(issue_refund))
    stage.script(triage=["Refund 450", "Refund 20"])
    assert [team.say(REQUEST)] == stage.shop.ran == ["Refund 20"]


def test_a_receiver_whose_output_is_denied_keeps_the_handoff_until_it_answers(stage):
    team, hand_over = stage.pair("delegate")
    rebuild(team, "refunds", output_type=[ToolOutput(refunding(stage, "lone"), name="pay"), str])
    stage.script(triage=[hand_over], refunds=[call("pay", amount=450), "It is in review."])
    team.say(REQUEST)

    assert [stage.run.report(each).text for each in stage.run.ledger()] == ["It is in review."]
    assert (stage.shop.ran, [each.kind for each in stage.run.escalations()]) == ([], ["denied"])


def test_a_model_that_insists_on_a_denied_output_runs_out_of_retries(stage):
    team = stage.team()
    rebuild(team, output_type=refunding(stage, "lone"))
    stage.script(triage=lambda body: call("final_result", amount=450))
    with pytest.raises(UnexpectedModelBehavior):
        team.say(REQUEST)
    assert stage.shop.ran == []


@pytest.mark.parametrize("amount", [20, 450])
def test_a_streamed_output_function_is_checked_on_each_draft_and_recorded_once(stage, amount):
    def issue_refund(ctx: RunContext, amount: float):
        seen.append(ctx.partial_output)
        return "refunded"

    async def stream():
        async with team.guard.conversation("chat"), agent.run_stream(REQUEST) as result:
            return [each async for each in result.stream_output(debounce_by=None)][-1]

    team, seen = stage.team(), []
    team.mode = "stream"
    team.build()
    agent = rebuild(team, output_type=issue_refund)
    stage.script(triage=lambda body: call("final_result", amount=amount))
    if amount == 20:
        assert team.wait(stream()) == "refunded"
        assert (set(seen), outcomes(stage)) == ({True, False}, DENIED_THEN_RUN[1:])
        assert [each.text for each in stage.entries("message")] == ["refunded"]
    else:
        with pytest.raises(UnexpectedModelBehavior):
            team.wait(stream())
        assert (seen, outcomes(stage)) == ([], DENIED_THEN_RUN[:1])


def test_an_output_function_that_cannot_be_told_from_the_others_stops_the_run(stage):
    team = stage.team()
    rebuild(team, output_type=PromptedOutput([refunding(stage, "lone"), Refund]))
    stage.script(triage=['{"result": {"kind": "issue_refund", "data": {"amount": 450}}}'])
    with pytest.raises(UnsupportedSetup, match="ToolOutput"):
        team.say(REQUEST)
    assert stage.shop.ran == []


def test_an_agent_that_an_output_function_runs_is_handed_the_work(stage):
    async def ask_refunds(task: str):
        return (await team.agents["refunds"].run(task)).output

    team, _ = stage.pair("delegate")
    rebuild(team, output_type=ask_refunds)
    stage.script(triage=[call("final_result", task=TASK)], refunds=["It is in review."])
    assert team.say(REQUEST) == "It is in review."
    assert [(each.sender, each.task, each.status) for each in stage.run.ledger()] == [("triage", TASK, "done")]


def test_an_output_that_a_validator_turns_down_is_not_the_result(stage):
    team, hand_over = stage.pair("delegate")

    @rebuild(team, "refunds").output_validator
    def polite(text: str):
        if text == "No.":
            raise ModelRetry("Say why.")
        return text

    stage.script(triage=[hand_over], refunds=["No.", "It is in review."])
    team.say(REQUEST)
    assert [stage.run.report(each).text for each in stage.run.ledger()] == ["It is in review."]


def test_a_structured_output_is_the_result(stage):
    team, hand_over = stage.pair("delegate")
    model = team.agents["refunds"].model
    team.agents["refunds"] = Agent(model, name="refunds", output_type=int, capabilities=[team.guard.capability()])
    stage.script(triage=[hand_over], refunds=[call("final_result", response=20)])
    team.say(REQUEST)
    assert stage.run.report(stage.run.ledger()[0]).text == '{"response":20}'


def test_agents_that_ask_each_other_for_ever_are_refused(stage):
    members = Member("triage", stage.shop.tools, delegates_to=["refunds"]), Member("refunds", delegates_to=["triage"])
    team = stage.team(*members, delegating_tools=["ask_refunds", "ask_triage"])
    stage.script(triage=[team.delegate("refunds", TASK), "I give up."], refunds=[team.delegate("triage", TASK)])
    assert team.say(REQUEST) == "I give up."
    assert "Not sent" in stage.requests("refunds")[1].results[0]
    assert [each.kind for each in stage.run.escalations()] == ["loop"]
