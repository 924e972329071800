"""A Deep Agent and its sub-agent. It also needs langchain-openai."""

from langchain_openai import ChatOpenAI
from scripted_model import call
from shop import REFUNDS, REQUEST, RULES, TRIAGE, issue_refund, lookup_order, model_name, report

from passdown.adapters.deepagents import Passdown

model = ChatOpenAI(model=model_name(call("task", subagent_type="refunds", description="Refund order A-1001")))
refunds = {"name": "refunds", "description": "Refunds orders.", "system_prompt": REFUNDS}

guard = Passdown(rules=RULES)
agent = guard.create_deep_agent(
    model, [lookup_order, issue_refund], name="triage", system_prompt=TRIAGE, subagents=[refunds]
)
with guard.conversation() as chat:
    state = agent.invoke({"messages": [("user", REQUEST)]})
report(state["messages"][-1].text, chat.run)
