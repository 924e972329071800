import pytest
from mcp import MCPError, types

from tests.mcp.clients import acting_as
from tests.runs.story import LIMIT

pytestmark = pytest.mark.anyio


async def resource(model, uri):
    return (await model.client.read_resource(uri)).contents[0].text


async def test_what_is_withheld_is_in_no_tool_or_resource(store, run):
    triage = run.agent("triage")
    hidden = triage.find("The fraud score is heliotrope", audience="risk")
    triage.record_call("login", {"password": "Zq8!wx41plum"}, "ok")
    triage.hand_off("refunds", "Refund it", pattern="full")
    async with acting_as(store, "refunds") as refunds:
        taken = await refunds("claim")
        seen = [
            taken,
            await refunds("status", run=run.id),
            await refunds("search", run=run.id, query="fraud score login"),
            await refunds("read", run=run.id, id="c1"),
            await refunds.error("read", run=run.id, id=hidden.id),
            await resource(refunds, f"passdown://runs/{run.id}/brief"),
            await resource(refunds, f"passdown://handoffs/{taken['id']}/brief"),
        ]
    assert "heliotrope" not in str(seen)
    assert "Zq8!wx41plum" not in str(seen)


async def test_briefs_are_resources_of_their_receiver_alone(store, run):
    sent = run.agent("triage").hand_off("refunds", "Refund it")
    async with acting_as(store, "refunds") as refunds, acting_as(store, "triage") as triage:
        await refunds("claim")
        (listed,) = (await refunds.client.list_resources()).resources
        assert await resource(refunds, listed.uri) == run.shown(sent).text
        assert LIMIT in await resource(triage, f"passdown://runs/{run.id}/brief")
        template = (await refunds.client.list_resource_templates()).resource_templates[0].uri_template
        reference = types.ResourceTemplateReference(uri=template)
        assert (await refunds.client.complete(reference, {"name": "handoff", "value": "h"})).completion.values == [
            sent.id
        ]

        assert (await triage.client.list_resources()).resources == []
        for uri, cause in ((listed.uri, "receiver alone"), ("file:///notes.txt", "no such resource")):
            with pytest.raises(MCPError, match=cause):
                await resource(triage, uri)


async def test_nobody_uses_anothers_claim_or_result(store, run):
    sent = run.agent("triage").hand_off("refunds", "Refund it")
    async with acting_as(store, "refunds") as refunds, acting_as(store, "billing") as billing:
        assert (await billing("claim", handoff=sent.id))["claim"] is None
        claim = await refunds.take()
        assert "does not have the claim" in await billing.error("done", claim=claim, result="Done")
        assert "does not have the claim" in await billing.error("search", claim=claim, query="refund")
        assert "did not send" in await billing.error("report", handoff=sent.id)
        assert "did not send" in await billing.error("cancel", handoff=sent.id)
        assert sent.id not in (await billing("status"))["text"]
    assert run.delegation(sent).status == "processing"


async def test_a_principal_for_one_run_stays_in_it(store, run):
    other = store.start("Something else", key="other")
    elsewhere = other.agent("triage").hand_off("refunds", "Other work")
    here = run.agent("triage").hand_off("refunds", "Refund it")
    async with acting_as(store, "refunds", run=run.id) as refunds:
        assert "limited to the run" in await refunds.error("start_run", key="other")
        assert "limited to the run" in await refunds.error("search", run=other.id, query="something")
        assert "no handoff" in await refunds.error("claim", handoff=elsewhere.id)
        assert (await refunds("claim"))["id"] == here.id
        assert (await refunds("claim"))["claim"] is None
        store.claim("refunds")
        assert "no handoff" in await refunds.error("done", claim=f"{elsewhere.id}:1", result="Done")
        assert [each.name for each in (await refunds.client.list_resources()).resources] == [here.id]
        assert not (await refunds("check", tool="issue_refund", args={"amount": 450}))["allowed"]
