"""The HTTP API and the MCP tools take what the Python API takes, under the same names."""

import asyncio
from inspect import Parameter, signature
from typing import get_args

import pytest

from passdown.runs import Agent, Delivery, Store
from passdown.server.api import claims, entries, gate, handoffs, runs
from passdown.server.api.new_entries import NewEntry
from passdown.server.mcp.handlers import TOOLS
from passdown.server.mcp.tool import ADDRESSING
from tests.mcp.clients import acting_as
from tests.server.serving import ok

BODIES = {
    runs.NewRun: Store.start,
    gate.Check: Agent.check,
    gate.CallStart: Agent.begin_call,
    entries.BriefWanted: Agent.brief,
    entries.Spending: Agent.spend,
    handoffs.NewHandoff: Agent.hand_off,
    handoffs.FanOut: Agent.fan_out,
    claims.Acceptance: Delivery.accept,
    claims.Renewal: Delivery.renew,
    claims.Result: Delivery.done,
    claims.Failure: Delivery.fail,
    claims.Rejection: Delivery.reject,
    claims.Asking: Delivery.ask,
    claims.Onward: Delivery.pass_on,
    **{body: getattr(Agent, body.method) for body in get_args(get_args(NewEntry)[0])},
}
METHODS = {
    "start_run": Store.start,
    "claim": Store.claim,
    **{name: getattr(Agent, name) for name in ("hand_off", "review", "cancel", "check")},
    **{name: getattr(Delivery, name) for name in ("accept", "done", "fail", "reject", "ask")},
}


def arguments_of(method):
    names = set()
    for name, parameter in signature(method).parameters.items():
        is_options = parameter.kind is Parameter.VAR_KEYWORD
        names |= set(get_args(parameter.annotation)[0].__annotations__) if is_options else {name}
    return names - {"self", "happened"}  # That one would let a token set every limit aside.


@pytest.mark.parametrize("body", BODIES, ids=lambda body: body.__name__)
def test_a_body_has_its_methods_arguments(body):
    assert set(body.model_fields) - {"kind"} == arguments_of(BODIES[body])


@pytest.mark.parametrize("tool", METHODS)
def test_a_tools_arguments_are_among_its_methods(tool):
    assert set(TOOLS[tool].model_fields) - ADDRESSING <= arguments_of(METHODS[tool])


def test_a_claim_is_the_same_over_http_mcp_and_the_command_line(site, run, cli):
    sent = run.agent("triage").hand_off("refunds", "Refund it")
    claim = ok(site.agent("refunds").post("/claims"))["claim"]

    async def accept():
        async with acting_as(site.store, "refunds") as refunds:
            await refunds("accept", claim=claim, readback="r1")

    asyncio.run(accept())
    assert cli("done", claim, "Refunded", "--store", site.store.location).returncode == 0
    assert run.report(sent).text == "Refunded"
