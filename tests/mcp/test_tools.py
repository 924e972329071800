import asyncio
import re

import jsonschema
import pytest

import passdown
from passdown.server.mcp.tool import PAGE
from tests.mcp.clients import acting_as
from tests.runs.story import LIMIT, REQUEST, TERMS

pytestmark = pytest.mark.anyio

TASK = {"receiver": "refunds", "task": "Refund order A-1001", "done_when": "it is paid"}


async def test_tools_are_described_and_none_names_an_agent_or_grants_anything(store):
    async with acting_as(store, "triage") as triage:
        tools = (await triage.client.list_tools()).tools
    for tool in tools:
        jsonschema.Draft202012Validator.check_schema(tool.input_schema)
        arguments = tool.input_schema["properties"]
        assert len(tool.description) > 60
        assert all(argument["description"] and argument["type"] for argument in arguments.values())
        assert not {"agent", "author", "by", "sender"} & arguments.keys()
        assert not re.search("lift|approve|settle", tool.name)
        assert ("idempotency_key" in arguments) is not tool.annotations.read_only_hint


async def test_a_run_is_found_again_by_its_key_and_gets_the_launch_rules(store, tmp_path):
    rules = tmp_path / "passdown.toml"
    fields = {"text": LIMIT, "blocks": "issue_refund", **TERMS}
    rules.write_text("[[rules]]\n" + "".join(f'{name} = "{value}"\n' for name, value in fields.items()))
    async with acting_as(store, "triage", rules=rules) as triage:
        assert "no run has the key" in await triage.error("start_run", key="ticket 7")
        started = await triage("start_run", request=REQUEST, key="ticket 7")
        found = await triage("start_run", key="ticket 7")
    assert found["run_id"] == started["run_id"]
    assert LIMIT in found["text"]


@pytest.mark.parametrize(
    "entry",
    [
        {"kind": "finding", "text": "The carrier dropped it", "confidence": 0.6},
        {"kind": "decision", "text": "Refund in full", "because": "the photo shows it"},
        {"kind": "dead_end", "text": "Carrier API", "because": "503"},
        {"kind": "assumption", "text": "The card is still valid", "evidence": [], "because": None},
        {"kind": "question", "text": "Replace it?"},
        {"kind": "step", "text": "Book the pickup", "status": "in_progress"},
        {"kind": "rule", "text": "Never email the carrier.", **TERMS},
        {"kind": "artifact", "text": "line one\nline two", "name": "notes.txt"},
        {"kind": "state", "changes": {"amount": 450}},
    ],
    ids=lambda entry: entry["kind"],
)
async def test_each_kind_is_recorded_in_the_callers_name_and_read_back(store, run, entry):
    async with acting_as(store, "triage") as triage:
        (entry_id,) = (await triage("record", run=run.id, **entry))["ids"]
        text = (await triage("read", run=run.id, id=entry_id))["text"]
    assert (run.read(entry_id).kind, run.read(entry_id).author) == (entry["kind"], "triage")
    assert entry.get("text", "450") in text


@pytest.mark.parametrize(
    ("tool", "arguments", "advice"),
    [
        ("record", {"kind": "finding", "text": "x", "agent": "manager"}, "there is no argument 'agent'. record takes:"),
        ("record", {"kind": "fact", "text": "x"}, "'finding'"),
        ("record", {"kind": "call", "text": "x"}, "'finding'"),
        ("record", {"kind": "finding"}, "needs `text`"),
        ("record", {"kind": "finding", "text": "x", "because": "y"}, "it takes text, evidence"),
        ("record", {"kind": "finding", "text": "x", "confidence": 60}, "from 0 to 1"),
        ("record", {"kind": "finding", "text": "It is lifted", "settles": ["r1"]}, "is not a question"),
        ("record", {"kind": "rule", "text": "Never.", "when": "args.a > 1"}, "blocks"),
        ("record", {"kind": "finding", "text": "x", "run": ""}, "pass `claim`"),
        ("record", {"kind": "finding", "text": "x", "run": "absent"}, "`start_run` makes one"),
        ("record", {"kind": "finding", "text": "x", "claim": "h1"}, "is not a claim"),
        ("record", {"kind": "finding", "text": "x", "claim": "h1:1"}, "`status` lists yours"),
        ("hand_off", {"receiver": "refunds", "task": "Refund"}, "done_when is missing"),
        ("hand_off", {**TASK, "max_tokens": 5}, "raise the limit"),
        ("check", {"tool": "issue_refund", "args": [450]}, "args: Input should be a valid dictionary"),
        ("read", {"id": "f99"}, "no entry 'f99'"),
        ("read", {"id": "r1", "offset": 9999}, "past the end"),
        ("lift", {"rule": "r1"}, "choose from start_run"),
        ("claim", {"wait": 3600}, "less than or equal to 50"),
    ],
)
async def test_an_error_says_how_to_correct_the_call_and_changes_nothing(store, run, tool, arguments, advice):
    before = run.summary().events
    async with acting_as(store, "triage") as triage:
        assert advice in await triage.error(tool, **{"run": run.id, **arguments})
    assert run.summary().events == before


async def test_a_key_replays_a_write_in_any_process_and_refuses_other_arguments(store, run):
    entry = {"run": run.id, "kind": "finding", "text": "It weighs 4 kg", "idempotency_key": "k"}
    async with acting_as(store, "triage") as one, acting_as(store, "triage") as two:
        replies = await asyncio.gather(*(model("record", **entry) for model in (one, two) * 5))
        assert {reply["ids"][0] for reply in replies} == {"f1"}
        assert "new key" in await two.error("record", **entry | {"text": "It weighs 5 kg"})
    async with acting_as(store, "billing") as billing:
        assert (await billing("record", **entry))["ids"] == ["f2"]


async def test_a_repeated_claim_takes_one_handoff(store, run):
    async with acting_as(store, "refunds") as refunds:
        assert (await refunds("claim", idempotency_key="k"))["claim"] is None
        run.agent("triage").fan_out([("refunds", "Refund A-1001"), ("refunds", "Refund B-2002")])
        claims = await asyncio.gather(*(refunds("claim", idempotency_key="k") for _ in range(2)))
        assert claims[0] == claims[1] == await refunds("claim", idempotency_key="k")
    assert sorted(each.status for each in run.ledger()) == ["delivered", "sent"]


async def test_a_claim_waits_for_work(store, run):
    async with acting_as(store, "refunds") as refunds, acting_as(store, "triage") as triage:
        taken, sent = await asyncio.gather(refunds("claim", wait=50), triage("hand_off", run=run.id, **TASK))
        assert taken["id"] == sent["id"]
        assert (await triage("hand_off", run=run.id, **TASK))["duplicate"]


async def test_writes_renew_a_lease_and_a_lost_claim_cannot_write(store, run, clock):
    run.agent("triage").hand_off("refunds", "Refund it")
    async with acting_as(store, "refunds", lease=60) as refunds:
        first = await refunds.take()
        clock.advance(50)
        await refunds("record", claim=first, kind="finding", text="Still here")
        clock.advance(50)
        assert (await refunds("claim"))["claim"] is None
        clock.advance(50)
        second = (await refunds("claim"))["claim"]
        assert "stop work" in await refunds.error("record", claim=first, kind="finding", text="Late")
        assert "stop work" in await refunds.error("done", claim=first, result="Late")
        assert "call `accept`" in await refunds.error("done", claim=second, result="Unread")
        assert second in (await refunds("status"))["text"]


async def test_a_question_goes_to_the_sender_and_its_answer_comes_back(store, run):
    async with acting_as(store, "refunds") as refunds, acting_as(store, "triage") as triage:
        sent = (await triage("hand_off", run=run.id, **TASK))["id"]
        await refunds("ask", claim=await refunds.take(), question="Card or credit?")
        assert "Card or credit?" in (await triage("status", run=run.id))["text"]
        assert 'settles=["q1"]' in (await triage("report", handoff=sent, wait=30))["text"]
        await triage("record", run=run.id, kind="finding", text="To the card", settles=["q1"])
        assert "To the card" in (await refunds("claim"))["text"]


@pytest.mark.parametrize(("tool", "status"), [("fail", "sent"), ("reject", "rejected")])
async def test_other_endings(store, run, tool, status):
    run.agent("triage").hand_off("refunds", "Refund it")
    async with acting_as(store, "refunds") as refunds:
        assert (await refunds(tool, claim=await refunds.take(), reason="No"))["status"] == status


async def test_a_sender_declines_and_cancels(store, run):
    async with acting_as(store, "triage") as triage:
        first = (await triage("hand_off", run=run.id, **TASK))["id"]
        store.claim("refunds").done("Half paid")
        assert "not empty" in await triage.error("review", handoff=first, unmet=[" "])
        assert (await triage("review", handoff=first, unmet=["the rest"]))["accepted"] is False
        second = (await triage("hand_off", run=run.id, follows=first, **TASK))["id"]
        assert (await triage("cancel", handoff=second))["status"] == "canceled"


async def test_an_escalation_reaches_a_person_whose_answer_is_shown(store, run):
    async with acting_as(store, "refunds") as refunds:
        asked = await refunds("escalate", run=run.id, question="May I refund $450?")
        assert [each.about for each in run.escalations()] == [asked["id"]]
        assert "no answer yet" in (await refunds("status", run=run.id))["text"]
        run.answer(asked["id"], "Only $200")
        assert "Only $200" in (await refunds("status", run=run.id))["text"]


async def whole(model, tool, **arguments):
    pages, offset = [], 0
    while offset is not None:
        reply = await model(tool, offset=offset, **arguments)
        assert len(reply["text"]) < PAGE + 300
        offset = reply["next_offset"]
        assert offset is None or f"offset={offset})" in reply["text"]
        pages.append(reply["text"][:PAGE])
    return "".join(pages)


async def test_long_entries_briefs_results_and_searches_are_paged(store, run):
    long = "\n".join(f"parcel {number} is in bay {number % 7}" for number in range(2000))
    triage = run.agent("triage")
    triage.say(long)
    for number in range(12):
        triage.find(f"Crate {number} is dented")
    sent = triage.hand_off("refunds", "Refund it", pattern="full")
    async with acting_as(store, "refunds") as refunds, acting_as(store, "triage") as sender:
        taken = await refunds("claim")
        assert taken["next_offset"] == PAGE
        assert await whole(refunds, "read", id=sent.id) == run.shown(sent).text
        assert (await whole(refunds, "read", claim=taken["claim"], id="m1")).endswith(long)
        first = await refunds("search", claim=taken["claim"], query="dented crate")
        second = await refunds("search", claim=taken["claim"], query="dented crate", offset=first["next_offset"])
        assert len({hit["id"] for hit in first["hits"] + second["hits"]}) == 12
        assert second["next_offset"] is None
        store.delivery(sent, 1).done(long)
        assert (await whole(sender, "report", handoff=sent.id)).endswith(long)


async def test_a_fault_in_the_store_is_a_denial_that_names_no_path(tmp_path):
    with passdown.connect(tmp_path / "closed.db") as store:
        run = store.start(REQUEST)
    async with acting_as(store, "refunds") as refunds:
        error = await refunds.error("check", run=run.id, tool="issue_refund")
    assert "denied" in error
    assert "closed.db" not in error
