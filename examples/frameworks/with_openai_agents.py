"""A handoff in the OpenAI Agents SDK."""

from agents import Agent, Runner, function_tool
from scripted_model import call
from shop import REFUNDS, REQUEST, RULES, TRIAGE, issue_refund, lookup_order, model_name, report

from passdown.adapters.openai_agents import Passdown

model = model_name(call("transfer_to_refunds"))
tools = [function_tool(lookup_order), function_tool(issue_refund)]
refunds = Agent("refunds", instructions=REFUNDS, model=model, tools=tools)
triage = Agent("triage", instructions=TRIAGE, model=model, tools=tools[:1], handoffs=[refunds])

guard = Passdown(triage, rules=RULES)
with guard.conversation() as chat:
    result = Runner.run_sync(triage, REQUEST, run_config=guard.run_config())
report(result.final_output, chat.run)
