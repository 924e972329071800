"""A task goes from one framework's process to another's, with nothing between them but the store."""

import subprocess
import sys

import passdown
from examples.frameworks.scripted_model import call
from tests.adapters.stage import LIMIT, REQUEST, RULES, SAID_RULE, TASK, Request

SENDER = """
import sys
from agents import Agent, OpenAIResponsesModel, Runner, function_tool
from openai import AsyncOpenAI
from passdown.adapters.openai_agents import Passdown

url, store, rules, request = sys.argv[1:]

@function_tool
def lookup_order(order_id: str) -> dict:
    return {"total": 450, "warehouse": "Tromso"}

@function_tool
def queue_refund(task: str) -> str:
    return guard.current_agent().hand_off("refunds", task).id

model = OpenAIResponsesModel("triage", AsyncOpenAI(base_url=url))
triage = Agent("triage", model=model, tools=[lookup_order, queue_refund])
guard = Passdown(triage, store=store, rules=rules)
with guard.conversation("chat"):
    Runner.run_sync(triage, request, run_config=guard.run_config())
assert "langgraph" not in sys.modules
"""
RECEIVER = """
import sys
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from passdown.adapters.langchain import Passdown

url, store = sys.argv[1:]

def issue_refund(amount: float) -> str:
    "Refund an order."
    print(amount)
    return "refunded"

guard = Passdown(store=store)  # It has no rules file.
model = ChatOpenAI(model="refunds", base_url=url)
refunds = create_agent(model, [issue_refund], name="refunds", middleware=[guard.middleware()])
delivery = guard.store.claim("refunds")
with guard.receive(delivery):
    refunds.invoke({"messages": [("user", delivery.handoff.task)]})
assert "agents" not in sys.modules
"""


def python(program, *args):
    done = subprocess.run([sys.executable, "-c", program, *map(str, args)], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_rule_from_an_openai_agents_process_blocks_in_a_langgraph_process(model, tmp_path):
    model.scripts["triage"] = [call("lookup_order", order_id="A-1001"), call("queue_refund", task=TASK)]
    model.scripts["refunds"] = [call("issue_refund", amount=450), call("issue_refund", amount=20), "Refunded $20."]
    path = tmp_path / "store.db"

    python(SENDER, model.url, path, RULES, REQUEST)
    assert python(RECEIVER, model.url, path).split() == ["20.0"]

    first, second, _ = (Request(body) for body in model.requests if body["model"] == "refunds")
    assert first.text.count(LIMIT) == 1
    assert SAID_RULE in first.text
    assert "Tromso" in first.text
    assert "Denied" in second.results[0]
    with passdown.connect(path) as store:
        run = store.find("chat")
        assert [report.text for report in run.agent("triage").inbox()] == ["Refunded $20."]
        assert run.receipt(run.ledger()[0]).brief_digest == run.shown(run.ledger()[0]).digest
        assert [entry.text for entry in run.entries() if entry.kind == "request"] == [REQUEST]
