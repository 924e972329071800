"""A hand-written loop on the OpenAI client."""

from openai import OpenAI
from scripted_model import call
from shop import REFUNDS, REQUEST, RULES, TRIAGE, issue_refund, lookup_order, model_name, report

from passdown.adapters.loop import Passdown


def declare(function, **types):
    schema = {"type": "object", "properties": {name: {"type": kind} for name, kind in types.items()}}
    return {
        "type": "function",
        "function": {"name": function.__name__, "description": function.__doc__, "parameters": schema},
    }


model = model_name(call("transfer_to_refunds"))
client = OpenAI()
tools = [declare(lookup_order, order_id="string"), declare(issue_refund, amount="number")]

guard = Passdown(rules=RULES)
agents = {
    "triage": (guard.agent("triage", [lookup_order], handoffs=["refunds"]), TRIAGE, tools[:1]),
    "refunds": (guard.agent("refunds", [lookup_order, issue_refund]), REFUNDS, tools),
}
name, messages = "triage", [{"role": "user", "content": REQUEST}]
with guard.conversation() as chat:
    while True:
        agent, instructions, own_tools = agents[name]
        request = agent.request([{"role": "system", "content": instructions}, *messages], own_tools)
        step = agent.respond(client.chat.completions.create(model=model, **request))
        name, messages = step.next_agent, messages + step.messages
        if step.done:
            break
report(step.text, chat.run)
