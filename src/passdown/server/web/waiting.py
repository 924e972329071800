"""Long polls. A waiting request holds no thread and no connection, and workers that want the same work queue up."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import TypeVar

from starlette.concurrency import run_in_threadpool

from passdown.journal.tables import inbox_topic
from passdown.runs import Store
from passdown.runs.internals import database_of
from passdown.runs.overview import receivers_with_work
from passdown.storage import StoreError

T = TypeVar("T")

LOOK_EVERY = 0.25
_LAST_WORDS = 2


@dataclass
class _Line:
    """Only the request at its head looks for work, so one handoff does not wake them all."""

    receiver: str
    head: asyncio.Lock = field(default_factory=asyncio.Lock)
    woken: asyncio.Event = field(default_factory=asyncio.Event)
    length: int = 0


class Waiting:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._lines: dict[Hashable, _Line] = {}
        self._limits: set[asyncio.Timeout] = set()
        self.stopping = False

    def __len__(self) -> int:
        return sum(line.length for line in list(self._lines.values()))

    def stop(self) -> None:
        """End every wait and stream, so that a shutdown need not sit them out."""
        self.stopping = True
        for line in self._lines.values():
            line.woken.set()
        while self._limits:
            self._limits.pop().reschedule(asyncio.get_running_loop().time() + _LAST_WORDS)

    @asynccontextmanager
    async def until_stopped(self) -> AsyncIterator[None]:
        """For code that waits in its own way. It gets `TimeoutError` soon after the server begins to stop."""
        async with asyncio.timeout(None) as limit:
            self._limits.add(limit)
            try:
                yield
            finally:
                self._limits.discard(limit)

    async def for_work(
        self, receiver: str, wanted: Hashable, take: Callable[[], Awaitable[T | None]], seconds: float
    ) -> T | None:
        """`take` is never interrupted, as what it has claimed must reach the caller."""
        loop = asyncio.get_running_loop()
        deadline = loop.time() + seconds
        if (found := await take()) is not None or not seconds:
            return found
        line = self._lines.setdefault((receiver, wanted), _Line(receiver))
        line.length += 1
        try:
            async with asyncio.timeout_at(deadline):
                await line.head.acquire()
            try:
                with database_of(self._store).watching(
                    inbox_topic(receiver), lambda: loop.call_soon_threadsafe(line.woken.set)
                ):
                    while found is None and not self.stopping:
                        async with asyncio.timeout_at(deadline):
                            await line.woken.wait()
                        line.woken.clear()
                        try:
                            found = None if self.stopping else await take()
                        except BaseException:
                            line.woken.set()  # The work is still there for the next in line.
                            raise
                line.woken.set()  # There may be more.
            finally:
                line.head.release()
        except TimeoutError:
            pass
        finally:
            line.length -= 1
            if not line.length:
                del self._lines[receiver, wanted]
        return found

    async def keep_looking(self) -> None:
        """Find the work that announces nothing: an expired lease, the end of a back-off, another process on SQLite."""
        while True:
            await asyncio.sleep(LOOK_EVERY)
            if not (receivers := {line.receiver for line in self._lines.values()}):
                continue
            with suppress(StoreError):  # The sweep reports a store that is down.
                ready = set(await run_in_threadpool(receivers_with_work, self._store, receivers))
                for line in self._lines.values():
                    if line.receiver in ready:
                        line.woken.set()
