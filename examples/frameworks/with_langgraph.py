"""A LangGraph swarm. It also needs langgraph-swarm and langchain-openai."""

from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from langgraph_swarm import create_handoff_tool, create_swarm
from scripted_model import call
from shop import REFUNDS, REQUEST, RULES, TRIAGE, issue_refund, lookup_order, model_name, report

from passdown.adapters.langchain import Passdown

model = ChatOpenAI(model=model_name(call("transfer_to_refunds")))
guard = Passdown(rules=RULES)
middleware = [guard.middleware()]

to_refunds = create_handoff_tool(agent_name="refunds")
triage = create_agent(model, [lookup_order, to_refunds], name="triage", system_prompt=TRIAGE, middleware=middleware)
refunds = create_agent(
    model, [lookup_order, issue_refund], name="refunds", system_prompt=REFUNDS, middleware=middleware
)
swarm = create_swarm([triage, refunds], default_active_agent="triage").compile()

with guard.conversation() as chat:
    state = swarm.invoke({"messages": [("user", REQUEST)]})
report(state["messages"][-1].text, chat.run)
