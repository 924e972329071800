"""Where an adapter's work on the store is done: in the application's own path, or out of its way."""

import atexit
import contextvars
import threading
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import TypeVar
from weakref import WeakSet

from passdown.adapters.core.answers import log
from passdown.storage.threads import in_thread

T = TypeVar("T")

PATIENCE = 1.0
"""Seconds that the end of a turn waits for its record, unless the store has already kept one waiting that long."""
_ON_CLOSING = 5.0
_MOST_WAITING = 10_000


class Clerk:
    """Does each job at once."""

    queues = False

    def do(self, job: Callable[[], T]) -> T | None:
        return job()

    async def ado(self, job: Callable[[], T]) -> T | None:
        return await in_thread(job)

    def settle(self, patience: float = _ON_CLOSING) -> None:
        """Wait for the jobs so far."""

    async def asettle(self, patience: float) -> None:
        pass


class BackgroundClerk(Clerk):
    """Does the jobs in order on a thread of its own, and gives nothing back: no result, no error and no delay."""

    queues = True

    def __init__(self) -> None:
        self._jobs: deque[Callable[[], object]] = deque()
        self._changed = threading.Condition()
        self._thread: threading.Thread | None = None
        self._given = self._done = 0
        self._stalled = self._failing = False
        _background.add(self)

    def do(self, job: Callable[[], object]) -> None:
        with self._changed:
            if len(self._jobs) >= _MOST_WAITING:
                self._report(TimeoutError("the store is too far behind"))
                return
            self._jobs.append(partial(contextvars.copy_context().run, job))
            self._given += 1
            self._changed.notify_all()
            if not (self._thread and self._thread.is_alive()):
                self._thread = threading.Thread(target=self._work, name="passdown-observe", daemon=True)
                self._thread.start()

    async def ado(self, job: Callable[[], object]) -> None:
        self.do(job)

    def settle(self, patience: float = _ON_CLOSING) -> None:
        with self._changed:
            if threading.current_thread() is not self._thread and not (self._stalled and patience <= PATIENCE):
                wanted = self._given
                self._stalled = not self._changed.wait_for(lambda: self._done >= wanted, patience)

    async def asettle(self, patience: float) -> None:
        if self._done < self._given and not self._stalled:
            await in_thread(lambda: self.settle(patience))

    def _work(self) -> None:
        while job := self._next():
            try:
                job()
            except Exception as error:
                self._report(error)
            else:
                self._failing = False
            with self._changed:
                self._done += 1
                self._changed.notify_all()

    def _next(self) -> Callable[[], object] | None:
        with self._changed:
            if self._changed.wait_for(lambda: self._jobs, _ON_CLOSING):
                return self._jobs.popleft()
            self._thread, self._stalled = None, False
            return None

    def _report(self, error: Exception) -> None:
        if not self._failing:
            log.warning("Passdown could not record this work, which goes on without it", exc_info=error)
        self._failing = True


_background: WeakSet[BackgroundClerk] = WeakSet()


@atexit.register
def _settle_all() -> None:
    for clerk in list(_background):
        clerk.settle(PATIENCE)
