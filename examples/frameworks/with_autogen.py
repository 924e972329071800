"""A swarm in AutoGen. It also needs autogen-ext[openai]."""

import asyncio

from autogen_agentchat.conditions import TextMessageTermination
from autogen_agentchat.teams import Swarm
from autogen_ext.models.openai import OpenAIChatCompletionClient
from scripted_model import call
from shop import REFUNDS, REQUEST, RULES, TRIAGE, issue_refund, lookup_order, model_name, report

from passdown.adapters.autogen import Passdown

info = {
    "function_calling": True,
    "vision": False,
    "json_output": False,
    "structured_output": False,
    "family": "unknown",
}
client = OpenAIChatCompletionClient(model=model_name(call("transfer_to_refunds")), model_info=info)

guard = Passdown(rules=RULES)
triage = guard.assistant_agent("triage", client, system_message=TRIAGE, tools=[lookup_order], handoffs=["refunds"])
refunds = guard.assistant_agent("refunds", client, system_message=REFUNDS, tools=[lookup_order, issue_refund])
team = Swarm([triage, refunds], termination_condition=TextMessageTermination("refunds"), max_turns=10)


async def main():
    async with guard.conversation() as chat:
        result = await team.run(task=REQUEST)
    report(result.messages[-1].to_text(), chat.run)


asyncio.run(main())
