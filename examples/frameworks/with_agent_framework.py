"""A handoff workflow in Microsoft Agent Framework. It also needs the framework's openai and orchestrations packages."""

import asyncio

from agent_framework import Agent
from agent_framework.openai import OpenAIChatCompletionClient
from agent_framework.orchestrations import HandoffBuilder
from scripted_model import call
from shop import REFUNDS, REQUEST, RULES, TRIAGE, issue_refund, lookup_order, model_name, report

from passdown.adapters.agent_framework import Passdown

client = OpenAIChatCompletionClient(model=model_name(call("handoff_to_refunds")))
for_handoffs = {"require_per_service_call_history_persistence": True}
triage = Agent(client, TRIAGE, name="triage", tools=[lookup_order], **for_handoffs)
refunds = Agent(client, REFUNDS, name="refunds", tools=[lookup_order, issue_refund], **for_handoffs)

guard = Passdown(triage, refunds, rules=RULES)
workflow = HandoffBuilder(participants=[triage, refunds]).with_start_agent(triage).build()


async def main():
    async with guard.conversation() as chat:
        result = await workflow.run(REQUEST)
    report(result.get_outputs()[-1].text, chat.run)


asyncio.run(main())
