import asyncio
import inspect
import threading

import pytest

import passdown
from passdown import runs
from passdown.storage.threads import in_thread
from tests.runs.story import LIMIT, refund_limit


@pytest.mark.parametrize("name", ["Store", "Run", "Agent", "Delivery"])
def test_the_async_api_has_every_method_with_the_same_parameters(name):
    sync, asynchronous = getattr(runs, name), getattr(runs, f"Async{name}")
    for method_name, method in inspect.getmembers(sync, inspect.isfunction):
        if not method_name.startswith("_") and method_name != "tool":
            twin = getattr(asynchronous, method_name)
            assert inspect.signature(twin).parameters == inspect.signature(method).parameters
            assert inspect.iscoroutinefunction(twin) or method_name == "agent"


def test_the_refund_story_with_async_tools(url):
    refunds = []

    async def issue_refund(amount):
        refunds.append(amount)
        return "sent"

    async def worker(store):
        async with await store.claim("refunds", wait=100) as delivery:
            assert LIMIT in delivery.brief.text
            refund = (await delivery.accept()).tool(issue_refund)
            with pytest.raises(passdown.Denied):
                await refund(450)
            await delivery.done(await refund(150))

    async def main():
        async with passdown.connect_async(url) as store:
            working = asyncio.create_task(worker(store))
            run = await store.start("Refund it")
            await refund_limit(run)
            triage = run.agent("triage")
            (report,) = await triage.wait(await triage.hand_off("refunds", "Refund it"), timeout=100)
            await working
            return report

    report = asyncio.run(main())
    assert (report.text, refunds, [call.outcome for call in report.calls]) == ("sent", [150], ["denied", "ok"])


def test_an_escalation_callback_can_be_async(tmp_path):
    async def main():
        told = asyncio.Queue()
        async with passdown.connect_async(tmp_path / "store.db", on_escalation=told.put) as store:
            await (await store.start("Help")).agent("a").ask("Which card?", to="user")
            return await asyncio.wait_for(told.get(), 100)

    assert asyncio.run(main()).text == "a asks: Which card?"


def test_many_waiting_workers_need_no_thread_each(url):
    async def main():
        store = await passdown.connect_async(url)
        before = threading.active_count()
        workers = [asyncio.create_task(store.claim(f"w{number}", wait=100)) for number in range(100)]
        await (await store.start("Work")).agent("lead").hand_off("w99", "Go")
        delivery, added = await workers[-1], threading.active_count() - before
        for worker in workers:
            worker.cancel()
        await asyncio.gather(*workers, return_exceptions=True)
        await store.close()
        return delivery, added

    delivery, added = asyncio.run(main())
    assert delivery.handoff.task == "Go"
    assert added < 40


def test_a_cancelled_write_ends_before_the_cancellation_is_passed_on():
    started, release, ended = threading.Event(), threading.Event(), []

    async def main():
        task = asyncio.create_task(in_thread(lambda: (started.set(), release.wait(), ended.append(True))))
        await asyncio.to_thread(started.wait)
        task.cancel()
        asyncio.get_running_loop().call_later(0.05, release.set)
        with pytest.raises(asyncio.CancelledError):
            await task
        assert ended

    asyncio.run(main())


def test_a_cancelled_side_effect_is_left_unknown(run):
    async def main():
        paying = asyncio.Event()

        async def pay():
            paying.set()
            await asyncio.Event().wait()

        task = asyncio.create_task(run.agent("a").tool(pay)())
        await paying.wait()
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)

    asyncio.run(main())
    assert (run.read("c1").outcome, run.read("c1").error) == ("unknown", "CancelledError")


def test_a_function_that_returns_a_coroutine_is_recorded_when_that_ends(run):
    assert asyncio.run(run.agent("a").tool(lambda: asyncio.sleep(0, "late"), name="pay")()) == "late"
    assert run.read("c1").result == "late"
