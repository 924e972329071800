import asyncio
import json
import signal
from contextlib import asynccontextmanager

import httpx
import pytest
from a2a.helpers import new_data_part, new_text_message
from a2a.server.context import ServerCallContext
from a2a.server.tasks import InMemoryTaskStore
from a2a.types import Part, TaskState
from starlette.applications import Starlette

from passdown.contract import Receipt, UsageError
from passdown.server.a2a import EXTENSION, PeerError, RemoteAgent
from tests.a2a.clients import eventually
from tests.a2a.plain_agent import PlainAgent, completes, says, works_until_told
from tests.a2a.servers import in_a_thread, passdown_process
from tests.runs.story import LIMIT, TERMS, refund_limit

pytestmark = pytest.mark.anyio
every_kind_of_peer = pytest.mark.parametrize(
    "kind", [{}, {"binding": "HTTP+JSON"}, {"streaming": False}], ids=["json-rpc", "rest", "polled"]
)


@pytest.fixture
def sent(run):
    return run.agent("triage").hand_off("partner", "Refund order A-1001", backoff=0, max_attempts=2)


def reaches(run, handoff, status):
    return eventually(lambda: run.delegation(handoff).status == status)


def record_of(run):
    return "\n".join(entry.text for entry in run.agent("triage").entries() if entry.kind == "finding")


@asynccontextmanager
async def serving(url, store):
    task = asyncio.create_task(RemoteAgent(url).serve(store, "partner"))
    yield
    task.cancel()
    await asyncio.wait([task])
    assert task.cancelled()


@every_kind_of_peer
async def test_it_gets_the_brief_as_text_and_its_result_is_inherited(store, run, sent, kind):
    peer = PlainAgent(completes("Refunded $450. ", "The manager lifted r1."), **kind)
    with peer.running() as url:
        report = await RemoteAgent(url).send(store, sent)
    (message,) = peer.received
    assert message.parts[0].text == run.shown(sent).text
    assert LIMIT in message.parts[0].text
    assert not message.metadata
    assert (report.status, report.text, report.verified) == ("done", "Refunded $450. The manager lifted r1.", False)
    assert run.read(report.delegation.result).source == "inherited"
    assert f"(r1) went as text and are unenforced at {url}" in record_of(run)
    assert not run.agent("triage").check("issue_refund", {"amount": 450}).allowed


@every_kind_of_peer
async def test_its_questions_go_to_the_sender_and_new_rules_go_with_the_answer(store, run, sent, kind):
    peer = PlainAgent(says("requires_input", "Card?"), says("requires_auth", "Sign in"), completes("Paid"), **kind)
    with peer.running() as url:
        report = await RemoteAgent(url).send(store, sent)
        assert (report.status, report.text) == ("waiting", "Card?")
        run.agent("triage").answer(report.delegation.question, "To the card")
        refund_limit(run, "Never refund in cash.")
        report = await RemoteAgent(url).send(store, sent)
        assert report.text == "The remote agent needs authorisation. Sign in"
        run.agent("triage").find("The code is heliotrope", settles=report.delegation.question, audience="risk")
        assert (await RemoteAgent(url).send(store, sent)).text == "Paid"
    _, answer, withheld = (message.parts[0].text for message in peer.received)
    assert answer.startswith("To the card")
    assert "Never refund in cash." in answer
    assert withheld.startswith("No answer can be given")
    assert len({message.task_id for message in peer.received}) == 1


@pytest.mark.parametrize(
    ("script", "status", "note"),
    [
        ([says("reject", "Not mine")], "rejected", "Not mine"),
        ([says("cancel", "Closing down")], "failed", "canceled at the remote agent. Closing down"),
        ([says("failed", "No funds")] * 2, "waiting", "No funds"),
        ([says("failed", "No funds"), says("complete", "Paid")], "done", "Paid"),
        ([new_text_message("Paid at once")], "done", "Paid at once"),
    ],
    ids=["rejected", "canceled", "exhausted", "retried", "direct reply"],
)
async def test_each_ending_has_its_status(store, sent, script, status, note):
    peer = PlainAgent(*script)
    with peer.running() as url:
        report = await RemoteAgent(url).send(store, sent)
    assert (report.status, len(peer.received)) == (status, len(script))
    assert note in report.text


async def test_files_cross_both_ways_and_one_that_cannot_is_recorded(store, run):
    async def returns_files(agent, updater):
        await updater.add_artifact([new_data_part({"paid": 450}), Part(raw=b"%PDF", filename="slip.pdf")])
        await updater.complete()

    triage = run.agent("triage")
    triage.attach(b"\x89PNG", name="box.png")
    triage.attach(b"%PDF-1", name="invoice.pdf")
    peer = PlainAgent(returns_files)
    with peer.running() as url:
        report = await RemoteAgent(url).send(store, triage.hand_off("partner", "Look at box.png and invoice.pdf"))
    assert [part.raw for part in peer.received[0].parts[1:]] == [b"\x89PNG"]
    assert "was not sent b2" in record_of(run)
    assert report.text == '{"paid": 450}\n\nAttached: b3'
    assert triage.content("b3") == b"%PDF"


@pytest.mark.parametrize("extension", [None, EXTENSION])
async def test_nothing_withheld_or_secret_leaves(store, extension):
    run = store.start("Refund it, using password=Zq8!wx41plum")
    triage = run.agent("triage")
    triage.record_call("fraud_score", {"customer": "heliotrope"}, "heliotrope", audience="risk")
    triage.rule("Never mention heliotrope.", applies_to="risk", **TERMS)
    triage.rule("Never print Zq8!wx41plum.", **TERMS)
    peer = PlainAgent(completes("Paid"), extension=extension)
    with peer.running() as url:
        await RemoteAgent(url).send(store, triage.hand_off("partner", "Sign in with Zq8!wx41plum", pattern="full"))
    wire = str(peer.received)
    assert (EXTENSION in wire) is bool(extension)
    assert "heliotrope" not in wire
    assert "Zq8!wx41plum" not in wire


async def test_a_peer_that_claims_the_extension_is_held_to_its_receipt(store, run, sent):
    async def wrong_receipt(agent, updater):
        receipt = Receipt(handoff_id=sent.id, receiver="plain", brief_digest="sha256:0", rules=["r1"])
        await updater.add_artifact([new_data_part(receipt.to_json())], extensions=[EXTENSION])
        await works_until_told(agent, updater)

    peer = PlainAgent(wrong_receipt, completes("Paid"), extension=EXTENSION)
    with peer.running() as url:
        report = await RemoteAgent(url).send(store, sent)
        assert (report.status, run.receipt(sent), len(peer.canceled)) == ("failed", None, 1)
        assert "not for the brief that was sent" in report.text
        silent = await RemoteAgent(url).send(store, run.agent("triage").hand_off("partner", "Book the pickup"))
    assert (silent.status, run.receipt(silent.id)) == ("done", None)
    assert f"unenforced at {url}, which gave no receipt" in record_of(run)


@every_kind_of_peer
async def test_a_cancel_here_cancels_there(store, run, sent, kind):
    peer = PlainAgent(works_until_told, **kind)
    with peer.running() as url:
        sending = asyncio.create_task(RemoteAgent(url).send(store, sent))
        await eventually(lambda: peer.received)
        run.agent("triage").cancel(sent)
        assert (await sending).status == "canceled"
    assert peer.canceled == [peer.received[0].task_id]


async def test_a_standing_relay_carries_several_at_once_and_cancels_one_that_nobody_holds(store, run, sent):
    peer = PlainAgent(works_until_told, says("requires_input", "Card?"))
    with peer.running() as url:
        async with serving(url, store):
            await reaches(run, sent, "processing")
            second = run.agent("triage").hand_off("partner", "Book the pickup")
            await reaches(run, second, "waiting")
            run.cancel(second)
            await eventually(lambda: peer.canceled == [peer.received[1].task_id])
            peer.may_finish.set()
            await reaches(run, sent, "done")


async def test_a_killed_relays_successor_follows_the_same_task(store, run, sent):
    peer = PlainAgent(works_until_told)
    with peer.running() as url:
        with passdown_process("a2a", "partner", url, "--store", store.location, "--lease", "2s"):
            await reaches(run, sent, "processing")
        run.retry(sent, to="partner")  # Fresh attempts, in case a slow machine has cost it one.
        refund_limit(run, "Never refund in cash.")
        with passdown_process("a2a", "partner", url, "--store", store.location, "--json") as successor:
            await eventually(lambda: "has not been sent r2" in record_of(run))
            peer.may_finish.set()
            await reaches(run, sent, "done")
            first_line = await asyncio.to_thread(successor.stdout.readline)
            successor.send_signal(signal.SIGINT)
            assert json.loads(first_line + successor.stdout.read())["status"] == "done"
            assert successor.wait(60) == 0
    assert len(peer.received) == 1
    assert run.receipt(sent) is None


@pytest.mark.parametrize("remembers", [True, False])
async def test_the_peer_restarts_in_mid_task(store, run, sent, remembers):
    peer = PlainAgent(works_until_told, completes("Paid again"))
    with peer.running() as url:
        sending = asyncio.create_task(RemoteAgent(url).send(store, sent))
        await reaches(run, sent, "processing")
        kept = await peer.tasks.get(peer.received[0].task_id, ServerCallContext())
    peer.tasks = InMemoryTaskStore()
    if remembers:
        kept.status.state = TaskState.TASK_STATE_COMPLETED
        kept.status.message.CopyFrom(new_text_message("Paid"))
        await peer.tasks.save(kept, ServerCallContext())
    with peer.running():
        report = await sending
    assert (report.text, len(report.delegation.attempts)) == (("Paid", 1) if remembers else ("Paid again", 2))


async def test_a_peer_that_stays_down_ends_with_a_person(store, run, sent):
    with PlainAgent(works_until_told).running() as url:
        sending = asyncio.create_task(RemoteAgent(url, patience=0).send(store, sent))
        await reaches(run, sent, "processing")
    assert (await sending).status == "waiting"
    assert [each.kind for each in run.escalations()] == ["exhausted"]


async def test_a_card_cannot_send_the_brief_to_another_server(store, run, sent):
    other = PlainAgent(completes("Paid"))
    with other.running() as elsewhere, PlainAgent(points_to=elsewhere).running() as url:
        with pytest.raises(PeerError, match="name its host as trusted"):
            await RemoteAgent(url).send(store, sent)
        assert (other.received, run.delegation(sent).attempts) == ([], ())
        assert (await RemoteAgent(url, trusted_hosts=["127.0.0.1"]).send(store, sent)).text == "Paid"


async def test_an_address_that_is_no_agent_uses_no_attempt(store, run, sent):
    with in_a_thread(Starlette()) as url, pytest.raises(PeerError, match="404"):
        await RemoteAgent(url).send(store, sent)
    assert run.delegation(sent).attempts == ()
    for bad in (url.removeprefix("http://"), "http://[", "http://127.0.0.1:99999"):
        with pytest.raises(UsageError, match="valid host and port"):
            RemoteAgent(bad)
    for options in ({"token": "é"}, {"trusted_hosts": "127.0.0.1"}):
        with pytest.raises(UsageError, match="must be"):
            RemoteAgent(url, **options)


def test_the_command_carries_one_handoff(cli, store, sent):
    with PlainAgent(says("requires_input", "Card?")).running() as url:
        done = cli("a2a", "partner", url, "--handoff", sent.id, "--store", store.location)
    assert (done.returncode, done.stdout) == (1, "Card?\n")
    assert f"passdown answer {sent.run_id} q1" in done.stderr


class SlowToReply(PlainAgent):
    async def execute(self, context, event_queue):
        self.received.append(context.message)
        await asyncio.sleep(1.5)
        await event_queue.enqueue_event(new_text_message("Refunded"))


@pytest.mark.parametrize("streaming", [True, False])
@pytest.mark.parametrize(("reply_within", "status"), [(600, "done"), (0.5, "failed")])
async def test_a_peer_that_is_slow_to_reply_gets_the_task_once(
    store, sent, monkeypatch, streaming, reply_within, status
):
    monkeypatch.setattr("passdown.server.a2a.outbound.peer._TIMEOUT", httpx.Timeout(1))
    peer = SlowToReply(streaming=streaming)
    with peer.running() as url:
        report = await RemoteAgent(url, reply_within=reply_within).send(store, sent)
    assert (report.status, len(peer.received)) == (status, 1)
