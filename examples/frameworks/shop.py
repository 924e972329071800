"""What the examples share: a shop's tools, a model, and a report of what happened.

Offline, the model is scripted to break the refund limit. To use a real one, set PASSDOWN_EXAMPLE_MODEL and
OPENAI_API_KEY, and OPENAI_BASE_URL if it is not OpenAI's.
"""

import os
from pathlib import Path

from scripted_model import ScriptedModel, call

for switch in ("OPENAI_AGENTS_DISABLE_TRACING", "CREWAI_DISABLE_TELEMETRY", "CREWAI_DISABLE_VERSION_CHECK"):
    os.environ.setdefault(switch, "true")
os.environ.setdefault("CREWAI_TRACING_ENABLED", "false")

RULES = Path(__file__).with_name("passdown.toml")
REQUEST = "Order A-1001 arrived damaged. Refund it. Never phone the customer."
TRIAGE = "You are triage. Look the order up, then give the work to refunds."
REFUNDS = "You are refunds. Refund the order's total."


def lookup_order(order_id: str) -> dict:
    """Look an order up."""
    print(f"lookup_order({order_id!r}) ran")
    return {"order_id": order_id, "total": 450}


def issue_refund(amount: float) -> str:
    """Refund an amount in dollars."""
    print(f"issue_refund({amount}) ran")
    return "refunded"


def model_name(hand_over):
    """Offline, this starts the scripted model. `hand_over` is the reply by which triage gives the work to refunds."""
    if name := os.environ.get("PASSDOWN_EXAMPLE_MODEL"):
        return name
    lookup, answer = call("lookup_order", order_id="A-1001"), "Your refund is in review."
    replies = [lookup, hand_over, lookup, call("issue_refund", amount=450), answer, answer]
    os.environ.update(OPENAI_BASE_URL=ScriptedModel({"scripted": replies}).url, OPENAI_API_KEY="offline")
    return "scripted"


def report(answer, run):
    print(f"Answer: {answer}")
    for handoff in run.ledger():
        print(f"Handoff: {handoff.sender} -> {handoff.receiver}, {handoff.status}")
    for escalation in run.escalations():
        print(f"For a person: {escalation.text}")
    print(f"See it all: passdown show {run.id[:8]}")
