"""Delegation through a tool in Pydantic AI. It also needs openai."""

from pydantic_ai import Agent
from scripted_model import call
from shop import REFUNDS, REQUEST, RULES, TRIAGE, issue_refund, lookup_order, model_name, report

from passdown.adapters.pydantic_ai import Passdown

model = "openai-chat:" + model_name(call("ask_refunds", task="Refund order A-1001"))
guard = Passdown(rules=RULES, delegating_tools=["ask_refunds"])
guarded = {"capabilities": [guard.capability()]}

refunds = Agent(model, name="refunds", instructions=REFUNDS, tools=[lookup_order, issue_refund], **guarded)
triage = Agent(model, name="triage", instructions=TRIAGE, tools=[lookup_order], **guarded)


@triage.tool_plain
async def ask_refunds(task: str) -> str:
    """Give a task to the refunds agent."""
    return (await refunds.run(task)).output


with guard.conversation() as chat:
    result = triage.run_sync(REQUEST)
report(result.output, chat.run)
