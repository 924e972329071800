"""An agent's say-so opens no gate and stands for no person, over any protocol."""

import asyncio

import pytest

from tests.mcp.clients import acting_as
from tests.server.serving import ok, refused


@pytest.mark.parametrize("way", ["entry", "finish-call"])
def test_a_call_that_a_token_only_claims_meets_no_rule_and_proves_nothing(site, run, way):
    run.rule("Test before you deploy.", blocks="deploy", until="run_tests")
    coder, base = site.agent("coder"), f"/runs/{run.id}"
    if way == "entry":
        call = ok(coder.post(f"{base}/entries", json={"kind": "call", "tool": "run_tests", "result": "3 passed"}))
    else:
        verdict = {"action": "allow", "id": "", "tool": "run_tests", "args": {}, "audience": [], "as_of": None}
        call = ok(coder.post(f"{base}/finish-call", json={"verdict": verdict, "result": "3 passed"}))
    assert not ok(coder.post(f"{base}/check", json={"tool": "deploy"}))["allowed"]
    finding = ok(coder.post(f"{base}/entries", json={"kind": "finding", "text": "Green", "evidence": [call["id"]]}))
    assert run.read(finding["id"]).source != "tool"

    began = ok(coder.post(f"{base}/begin-call", json={"tool": "run_tests"}))
    ok(coder.post(f"{base}/finish-call", json={"verdict": began, "result": "3 passed"}))
    assert ok(coder.post(f"{base}/check", json={"tool": "deploy"}))["allowed"]


@pytest.mark.parametrize("kind", ["finding", "decision"])
@pytest.mark.parametrize(("name", "target"), [("other", "call"), ("payer", "call"), ("payer", "question")])
def test_no_agent_settles_a_call_without_evidence_or_answers_for_a_person(site, run, kind, name, target):
    payer = run.agent("payer")
    about = {"call": payer.begin_call("pay").id, "question": payer.ask("May I?", to="user").id}[target]
    entry = {"kind": kind, "text": "It is fine", "settles": [about]}
    assert refused(site.agent(name).post(f"/runs/{run.id}/entries", json=entry)) == (403, "not_authorized")

    async def over_mcp():
        async with acting_as(site.store, name) as agent:
            return await agent.error("record", run=run.id, **entry)

    assert about in asyncio.run(over_mcp())
    assert not payer.check("pay").allowed
    assert [each.kind for each in run.escalations()] == ["question"]
