"""A transfer in Google's Agent Development Kit. It also needs openai."""

import asyncio

from google.adk.agents import LlmAgent
from google.adk.apps import App
from google.adk.integrations.openai import OpenAILlm
from google.adk.runners import InMemoryRunner
from scripted_model import call
from shop import REFUNDS, REQUEST, RULES, TRIAGE, issue_refund, lookup_order, model_name, report

from passdown.adapters.adk import Passdown

model = OpenAILlm(model=model_name(call("transfer_to_agent", agent_name="refunds")))
refunds = LlmAgent(name="refunds", model=model, instruction=REFUNDS, tools=[lookup_order, issue_refund])
triage = LlmAgent(name="triage", model=model, instruction=TRIAGE, tools=[lookup_order], sub_agents=[refunds])

guard = Passdown(rules=RULES)
runner = InMemoryRunner(app=App(name="shop", root_agent=triage, plugins=[guard.plugin()]))


async def main():
    async with guard.conversation() as chat:
        events = await runner.run_debug(REQUEST, quiet=True)
    report(events[-1].content.parts[0].text, chat.run)


asyncio.run(main())
