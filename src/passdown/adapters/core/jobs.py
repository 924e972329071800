"""One piece of an adapter's work on the record, for sync and async hooks alike."""

from collections.abc import Callable, Generator
from contextlib import suppress
from typing import Any, Generic, Literal, TypeAlias, TypeVar

from passdown.adapters.core.clerks import PATIENCE, Clerk
from passdown.adapters.core.recording.scope import Session
from passdown.contract import PassdownError

T = TypeVar("T")

Pace: TypeAlias = Literal["with_the_next", "now", "settled"]
"""`with_the_next` is for a job that stores nothing, and so is not worth a trip to a thread. For `settled`, the
application waits even for an observer."""


class Job(Generic[T]):
    """Do it with `now`, or await it. It gives `otherwise` where the work is left for later."""

    def __init__(self, clerk: Clerk, session: Session, work: Callable[[], T], otherwise: T, pace: Pace = "now"):
        self._clerk, self._session, self._work, self._otherwise, self._pace = clerk, session, work, otherwise, pace

    def now(self) -> T:
        result = None if self._put_off() else self._clerk.do(self._locked)
        if self._pace == "settled":
            self._clerk.settle(PATIENCE)
        return self._otherwise if result is None else result

    def __await__(self) -> Generator[Any, None, T]:
        return self._later().__await__()

    async def _later(self) -> T:
        result = None if self._put_off() else await self._clerk.ado(self._locked)
        if self._pace == "settled":
            await self._clerk.asettle(PATIENCE)
        return self._otherwise if result is None else result

    def _put_off(self) -> bool:
        if waits := self._pace == "with_the_next" and not self._clerk.queues:
            self._session.put_off.append(self._work)
        return waits

    def _locked(self) -> T:
        session = self._session
        with session.lock:
            try:
                while session.put_off:
                    session.put_off.popleft()()
                return self._work()
            finally:
                with suppress(PassdownError):  # A lost mark costs a cache miss, and must not hide the job's result.
                    session.save()
