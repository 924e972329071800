import asyncio

import httpx
import pytest
from a2a.helpers import new_data_part
from a2a.types import CancelTaskRequest, ListTasksRequest, Part, SendMessageRequest, SubscribeToTaskRequest, TaskState
from a2a.utils import errors
from google.protobuf.json_format import MessageToDict

import passdown
from passdown.server import tokens
from tests.a2a.clients import claimed, client_of, get, message, send, state
from tests.a2a.servers import passdown_serve

pytestmark = pytest.mark.anyio
both_bindings = pytest.mark.parametrize("binding", ["JSONRPC", "HTTP+JSON"])


@both_bindings
async def test_a_blocking_send_waits_for_a_question_and_then_for_the_result(served, address, binding):
    async with client_of(address, binding=binding, polling=False) as client:
        sending = asyncio.create_task(send(client))
        (await claimed(served)).ask("Card or credit?")
        task = await sending
        assert (state(task), task.status.message.parts[0].text) == ("INPUT_REQUIRED", "Card or credit?")

        sending = asyncio.create_task(send(client, message("To the card", task_id=task.id)))
        delivery = await claimed(served)
        assert "To the card" in delivery.brief.text
        assert delivery.agent.read("f1").source == "inherited"
        delivery.agent.attach(b"%PDF", name="receipt.pdf")
        delivery.done("Refunded")
        done = await sending
        assert (done.id, done.context_id, state(done)) == (task.id, task.context_id, "COMPLETED")
        assert [(each.parts[0].text, each.parts[0].raw) for each in done.artifacts] == [
            ("Refunded", b""),
            ("", b"%PDF"),
        ]
        assert [each.parts[0].text for each in done.history] == [
            "Refund order A-1001",
            "Card or credit?",
            "To the card",
        ]
        assert len((await get(client, done, history_length=1)).history) == 1
        with pytest.raises(errors.UnsupportedOperationError):
            await send(client, message("More", task_id=task.id))


@both_bindings
async def test_a_stream_shows_each_change_and_ends_with_the_task(served, address, binding):
    async with client_of(address, binding=binding, streaming=True) as client:
        events = client.send_message(SendMessageRequest(message=message()))
        assert state((await anext(events)).task) == "SUBMITTED"
        delivery = await claimed(served)
        assert state((await anext(events)).status_update) == "WORKING"
        delivery.done("Refunded")
        result, last = [event async for event in events]
        assert result.artifact_update.artifact.parts[0].text == "Refunded"
        assert state(last.status_update) == "COMPLETED"


@both_bindings
async def test_a_cancel_stops_the_worker_and_every_subscriber(served, address, binding):
    async with client_of(address, binding=binding) as client, client_of(address, streaming=True) as watcher:
        task = await send(client)
        delivery = await claimed(served)
        streams = [watcher.subscribe(SubscribeToTaskRequest(id=task.id)) for _ in range(2)]
        assert [state((await anext(stream)).task) for stream in streams] == ["WORKING"] * 2
        assert state(await client.cancel_task(CancelTaskRequest(id=task.id))) == "CANCELED"
        for stream in streams:
            assert [state(event.status_update) async for event in stream] == ["CANCELED"]
        with pytest.raises(passdown.runs.LeaseLost):
            delivery.done("Too late")
        with pytest.raises(errors.TaskNotCancelableError):
            await client.cancel_task(CancelTaskRequest(id=task.id))
        with pytest.raises(errors.UnsupportedOperationError):
            await anext(watcher.subscribe(SubscribeToTaskRequest(id=task.id)))


async def test_each_way_that_an_attempt_ends_has_its_state(served, address):
    endings = [
        (lambda delivery: delivery.reject("Not mine"), "REJECTED", "Not mine"),
        (lambda delivery: delivery.fail("No funds", retry=False), "FAILED", "No funds"),
        (lambda delivery: delivery.fail("Timed out"), "WORKING", "Queued again: Timed out"),
    ]
    async with client_of(address) as client:
        for end, expected, remark in endings:
            task = await send(client)
            end(await claimed(served))
            task = await get(client, task)
            assert (state(task), task.status.message.parts[0].text) == (expected, remark)


async def test_a_task_keeps_its_id_when_the_work_is_passed_on(served, address):
    async with client_of(address) as client:
        task = await send(client)
        (await claimed(served)).pass_on("billing")
        assert state(await get(client, task)) == "WORKING"
        (await claimed(served, "billing")).done("Paid")
        assert (await get(client, task)).artifacts[0].parts[0].text == "Paid"


async def test_twenty_copies_of_a_message_make_one_task_for_good(served, address):
    async with client_of(address) as client:
        tasks = await asyncio.gather(*(send(client, message(message_id="m1")) for _ in range(20)))
        assert len({task.id for task in tasks}) == len(served.handoffs()) == 1
        served._database.write(lambda tx: tx.run("DELETE FROM idempotency_keys"))  # As happens after a day.
        assert (await send(client, message(message_id="m1"))).id == tasks[0].id
        assert (await send(client, message("Other work", message_id="m1"))).id != tasks[0].id


async def test_files_and_data_reach_the_worker_and_only_the_users_words_are_a_request(served, address):
    parts = [new_data_part({"amount": 450}), Part(raw=b"\x89PNG", filename="box.png", media_type="image/png")]
    async with client_of(address) as agent, client_of(address, "dana/person//user") as person:
        task = await send(agent, message("Refund it. Never call me.", *parts))
        delivery = await claimed(served)
        assert '{"amount": 450}' in delivery.brief.text
        assert delivery.agent.content("b1") == b"\x89PNG"
        assert "user" not in {entry.author for entry in delivery.agent.entries()}
        await send(agent, message("It was a gift", task_id=task.id))
        assert "It was a gift" in delivery.changes().text

        async with client_of(address, "sam/person") as without_authority:
            await send(without_authority, message("Refund it. Never call me."))
        assert not (await claimed(served)).handoff.rules
        await send(person, message("Refund it. Never call me."))
        assert [rule.text for rule in (await claimed(served)).handoff.rules] == ["Never call me."]


async def test_a_context_is_one_run_of_one_caller_however_long(served, address):
    async with client_of(address) as shop, client_of(address, "rival") as rival:
        for number in range(12):
            task = await send(shop, message(f"Refund order {number}", context_id="chat"))
            (await claimed(served)).done(f"Refunded order {number}")
        assert (task.context_id, len(served.runs())) == ("chat", 1)
        theirs = await send(rival, message(context_id="chat"))
        assert "Refunded order" not in (await claimed(served)).brief.text
        with pytest.raises(errors.InvalidParamsError, match="contextId"):
            await send(rival, message(task_id=theirs.id, context_id="another"))


@both_bindings
async def test_tasks_are_listed_by_their_last_change_in_pages(served, address, binding):
    async with client_of(address, binding=binding) as client:

        async def listed(**filters):
            page = await client.list_tasks(ListTasksRequest(**filters))
            return [task.id for task in page.tasks], page

        first, second, third = [await send(client, message(f"Task {number}")) for number in range(3)]
        (await claimed(served)).done("Refunded")
        ids, page = await listed(page_size=2)
        assert (ids, page.total_size, page.tasks[0].artifacts) == ([first.id, third.id], 3, [])
        ids, page = await listed(page_size=2, page_token=page.next_page_token)
        assert (ids, page.next_page_token) == ([second.id], "")
        ids, page = await listed(status=TaskState.TASK_STATE_COMPLETED, include_artifacts=True)
        assert (ids, len(page.tasks[0].artifacts)) == ([first.id], 1)
        assert (await listed(context_id=second.context_id))[0] == [second.id]
        assert (await listed(status_timestamp_after=third.status.timestamp))[0] == [first.id, third.id]
        for bad in ({"page_size": 101}, {"page_token": "nonsense"}, {"history_length": -1}):
            with pytest.raises(errors.InvalidParamsError):
                await listed(**bad)


async def test_nobody_sees_or_touches_anothers_task(served, address):
    elsewhere = served.start("Something else")
    async with client_of(address) as shop:
        task = await send(shop)
    for where, token in ((address, "rival"), (address, f"shop/agent/{elsewhere.id}"), (f"{address}2", "shop")):
        async with client_of(where, token) as other, client_of(where, token, streaming=True) as watcher:
            assert not (await other.list_tasks(ListTasksRequest())).tasks
            for attempt in (
                get(other, task),
                other.cancel_task(CancelTaskRequest(id=task.id)),
                send(other, message(task_id=task.id)),
                anext(watcher.subscribe(SubscribeToTaskRequest(id=task.id))),
            ):
                with pytest.raises(errors.TaskNotFoundError):
                    await attempt


async def test_a_principal_for_one_run_sends_into_it(served, address):
    run = served.start("Something else")
    async with client_of(address, f"shop/agent/{run.id}") as client:
        task = await send(client)
        assert [each.id for each in (await client.list_tasks(ListTasksRequest())).tasks] == [task.id]
    assert [each.id for each in run.ledger()] == [task.id]
    assert len(served.runs()) == 1


async def test_what_is_withheld_from_the_caller_does_not_leave(served, address):
    async with client_of(address) as client:
        hidden, leaky = await send(client), await send(client)
        delivery = await claimed(served)
        score = delivery.agent.record_call("fraud_score", {}, "heliotrope", audience="risk")
        delivery.agent.attach(b"heliotrope", name="heliotrope.txt", audience="risk")
        delivery.done("The score was heliotrope", evidence=score)
        (await claimed(served)).done("Logged in with password=Zq8!wx41plum")
        wire = f"{await get(client, hidden)}{await get(client, leaky)}"
    assert "withheld from you" in wire
    assert "heliotrope" not in wire
    assert "Zq8!wx41plum" not in wire


async def test_a_task_outlives_a_killed_server_and_its_client(cluster):
    url = cluster.empty()
    with passdown.connect(url) as store:
        token = tokens.create(store, "shop")[1]
        with passdown_serve(url) as server:
            assert httpx.get(f"{server}/a2a/refunds/.well-known/agent-card.json").status_code == 401
            async with client_of(f"{server}/a2a/refunds", token) as client:
                task = await send(client, message(message_id="m1"))
            delivery = await claimed(store)
        with passdown_serve(url) as server:
            async with client_of(f"{server}/a2a/refunds", token, "HTTP+JSON", streaming=True) as client:
                events = client.send_message(SendMessageRequest(message=message(message_id="m1")))
                again = (await anext(events)).task
                assert (again.id, state(again)) == (task.id, "WORKING")
                delivery.done("Refunded")
                assert state([event async for event in events][-1].status_update) == "COMPLETED"
                assert (await client.list_tasks(ListTasksRequest())).total_size == 1


async def test_references_and_metadata_reach_the_worker_and_json_comes_back_as_data(served, address):
    async with client_of(address) as client, client_of(address, token="other") as stranger:
        first = await send(client)
        (await claimed(served)).done({"refund": "R-77", "cents": 45000})
        (part,) = (await get(client, first)).artifacts[0].parts
        assert MessageToDict(part.data) == {"refund": "R-77", "cents": 45000}

        follow_up = message("Send the receipt", reference_task_ids=[first.id], metadata={"locale": "nb-NO"})
        second = await send(client, follow_up)
        delivery = await claimed(served)
        assert "R-77" in delivery.brief.text
        assert "nb-NO" in delivery.brief.text
        delivery.done({"id": 2**60 + 1})
        assert str(2**60 + 1) in (await get(client, second)).artifacts[0].parts[0].text

        await send(stranger, message("Show me", reference_task_ids=[first.id]))
        assert "R-77" not in (await claimed(served)).brief.text
