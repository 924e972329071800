"""The async API. Each method sends one whole transaction to a thread; only waiting is natively async."""

import asyncio
import functools
import inspect
from collections.abc import Callable, Coroutine, Generator
from datetime import timedelta
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from passdown.contract import Handoff, Receipt
from passdown.contract.inputs import Ref, Refs
from passdown.gate.cancelling import begun_in_thread
from passdown.handoffs.queue import DEFAULT_LEASE
from passdown.handoffs.results import Report
from passdown.rules.verdict import Verdict
from passdown.runs.agent import Agent, Delivery
from passdown.runs.handle import Handle
from passdown.runs.run import Run
from passdown.runs.store import Store, connect
from passdown.storage.threads import AsyncFace, in_thread, threaded, threaded_as
from passdown.storage.waiting import wait_async

P = ParamSpec("P")
H = TypeVar("H", bound=Handle, covariant=True)


class _AsyncHandle(AsyncFace[H]):
    entries = threaded(Handle.entries)
    read = threaded(Handle.read)
    content = threaded(Handle.content)
    search = threaded(Handle.search)
    rules = threaded(Handle.rules)
    state = threaded(Handle.state)
    ledger = threaded(Handle.ledger)
    delegation = threaded(Handle.delegation)
    report = threaded(Handle.report)

    def __init__(self, sync: H) -> None:
        super().__init__(sync)
        self.run_id = sync.run_id

    async def wait(self, handoffs: Refs, *, timeout: float | None = None) -> list[Report]:
        return self.sync._waited(await wait_async(self.sync._waiting(handoffs, timeout)), timeout)


def _beginning(
    method: Callable[Concatenate[Agent, P], Verdict],
) -> Callable[Concatenate[AsyncFace[Agent], P], Coroutine[Any, Any, Verdict]]:
    async def begin(self: AsyncFace[Agent], /, *args: P.args, **kwargs: P.kwargs) -> Verdict:
        return await begun_in_thread(lambda: method(self.sync, *args, **kwargs), self.sync._abandon)

    functools.update_wrapper(begin, method)
    return begin


class AsyncAgent(_AsyncHandle[Agent]):
    find = threaded(Agent.find)
    decide = threaded(Agent.decide)
    dead_end = threaded(Agent.dead_end)
    assume = threaded(Agent.assume)
    ask = threaded(Agent.ask)
    answer = threaded(Agent.answer)
    step = threaded(Agent.step)
    say = threaded(Agent.say)
    attach = threaded(Agent.attach)
    rule = threaded(Agent.rule)
    update_state = threaded(Agent.update_state)
    check = threaded(Agent.check)
    begin_call = _beginning(Agent.begin_call)
    finish_call = threaded(Agent.finish_call)
    record_call = threaded(Agent.record_call)
    hand_off = threaded(Agent.hand_off)
    fan_out = threaded(Agent.fan_out)
    delegate = threaded_as(Agent.delegate, lambda delivery: AsyncDelivery(delivery))
    inbox = threaded(Agent.inbox)
    review = threaded(Agent.review)
    cancel = threaded(Agent.cancel)
    reminder = threaded(Agent.reminder)
    brief = threaded(Agent.brief)
    budget = threaded(Agent.budget)
    spend = threaded(Agent.spend)

    def __init__(self, sync: Agent) -> None:
        super().__init__(sync)
        self.name = sync.name
        self.tool = sync.tool


class AsyncDelivery(AsyncFace[Delivery]):
    accept = threaded_as(Delivery.accept, AsyncAgent)
    changes = threaded(Delivery.changes)
    renew = threaded(Delivery.renew)
    done = threaded(Delivery.done)
    fail = threaded(Delivery.fail)
    reject = threaded(Delivery.reject)
    ask = threaded(Delivery.ask)
    pass_on = threaded(Delivery.pass_on)

    def __init__(self, sync: Delivery) -> None:
        super().__init__(sync)
        self.id, self.run_id, self.attempt = sync.id, sync.run_id, sync.attempt
        self.brief, self.agent = sync.brief, AsyncAgent(sync.agent)

    @property
    def handoff(self) -> Handoff:
        return self.sync.handoff

    @property
    def receipt(self) -> Receipt | None:
        return self.sync.receipt

    @property
    def acknowledgement(self) -> str:
        return self.sync.acknowledgement

    async def __aenter__(self) -> Self:
        # Renewal stays in a thread, so a tool that blocks the event loop does not cost the lease.
        self.sync.__enter__()
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        await in_thread(lambda: self.sync.__exit__(kind, error, traceback))


class AsyncRun(_AsyncHandle[Run]):
    request = threaded(Run.request)
    rule = threaded(Run.rule)
    configure = threaded(Run.configure)
    lift = threaded(Run.lift)
    approve = threaded(Run.approve)
    settle = threaded(Run.settle)
    answer = threaded(Run.answer)
    retry = threaded(Run.retry)
    cancel = threaded(Run.cancel)
    finish = threaded(Run.finish)
    summary = threaded(Run.summary)
    escalations = threaded(Run.escalations)
    dismiss = threaded(Run.dismiss)
    handoff = threaded(Run.handoff)
    shown = threaded(Run.shown)
    receipt = threaded(Run.receipt)
    trail = threaded(Run.trail)
    events = threaded(Run.events)
    export = threaded(Run.export)

    def __init__(self, sync: Run) -> None:
        super().__init__(sync)
        self.id = sync.id

    def agent(self, name: str) -> AsyncAgent:
        return AsyncAgent(self.sync.agent(name))


class AsyncStore(AsyncFace[Store]):
    start = threaded_as(Store.start, AsyncRun)
    start_from = threaded_as(Store.start_from, AsyncRun)
    run = threaded_as(Store.run, AsyncRun)
    find = threaded_as(Store.find, lambda run: None if run is None else AsyncRun(run))
    run_of = threaded_as(Store.run_of, AsyncRun)
    runs = threaded(Store.runs)
    delivery = threaded_as(Store.delivery, AsyncDelivery)
    handoffs = threaded(Store.handoffs)
    escalations = threaded(Store.escalations)
    sweep = threaded(Store.sweep)
    verify = threaded(Store.verify)
    import_run = threaded_as(Store.import_run, AsyncRun)
    delete = threaded(Store.delete)
    prune = threaded(Store.prune)
    close = threaded(Store.close)

    def __init__(self, sync: Store) -> None:
        super().__init__(sync)
        self.location = sync.location

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def claim(
        self,
        receiver: str,
        *,
        lease: float | timedelta = DEFAULT_LEASE,
        wait: float | None = 0,
        run: Ref | None = None,
        handoff: Ref | None = None,
        worker: str = "",
    ) -> AsyncDelivery | None:
        claiming = await in_thread(lambda: self.sync._claiming(receiver, lease, wait, run, handoff, worker))
        delivery = await wait_async(claiming)
        return None if delivery is None else AsyncDelivery(delivery)


class Connecting:
    """Await it, or use it in `async with`."""

    def __init__(self, open_store: Callable[[], Store]) -> None:
        self._open_store = open_store

    def __await__(self) -> Generator[Any, None, AsyncStore]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> AsyncStore:
        self._store = AsyncStore(await in_thread(self._open_store))
        engine, loop = self._store.sync._engine, asyncio.get_running_loop()
        if inspect.iscoroutinefunction(callback := engine.on_escalation):
            engine.on_escalation = lambda escalation: asyncio.run_coroutine_threadsafe(callback(escalation), loop)
        return self._store

    async def __aexit__(self, *_: object) -> None:
        await self._store.close()


def _connecting(open_store: Callable[P, Store]) -> Callable[P, Connecting]:
    @functools.wraps(open_store, assigned=("__doc__",))
    def connect_async(*args: P.args, **kwargs: P.kwargs) -> Connecting:
        return Connecting(lambda: open_store(*args, **kwargs))

    return connect_async


connect_async = _connecting(connect)
