"""Delegation to a coworker in CrewAI."""

from crewai import LLM, Agent, Crew, Task
from crewai.tools import tool
from scripted_model import call
from shop import REFUNDS, REQUEST, RULES, TRIAGE, issue_refund, lookup_order, model_name, report

from passdown.adapters.crewai import Passdown

delegation = call("delegate_work_to_coworker", coworker="refunds", task="Refund order A-1001", context="It is damaged.")
llm = LLM(model=model_name(delegation), provider="openai")
tools = [tool(lookup_order), tool(issue_refund)]
triage = Agent(role="triage", goal="Help.", backstory=TRIAGE, llm=llm, tools=tools[:1], allow_delegation=True)
refunds = Agent(role="refunds", goal="Help.", backstory=REFUNDS, llm=llm, tools=tools)
crew = Crew(agents=[triage, refunds], tasks=[Task(description=REQUEST, expected_output="A reply.", agent=triage)])

guard = Passdown(crew, rules=RULES)
with guard.conversation() as chat:
    output = crew.kickoff()
report(output.raw, chat.run)
