"""A block of work on one run."""

from contextlib import ExitStack
from typing import Any, Self

from passdown.adapters.core.answers import log
from passdown.adapters.core.jobs import Job
from passdown.adapters.core.recording import following, outcomes
from passdown.adapters.core.recording.scope import Scope
from passdown.adapters.core.router import CURRENT, Place, Router
from passdown.runs import Delivery, Run


class Conversation:
    """Whatever a guarded agent does inside `with` or `async with` belongs to `run`."""

    def __init__(self, router: Router, key: str | None = None, delivery: Delivery | None = None) -> None:
        self._router, self._delivery = router, delivery
        session = router.session_of(delivery) if delivery else router.session(key)
        self._scope = Scope(session, in_block=True, claimed=delivery)
        self._outer: Place | None = None
        self._lease = ExitStack()

    @property
    def run(self) -> Run:
        self._router.clerk.settle()
        return self._scope.run

    def __enter__(self) -> Self:
        self._opening().now()
        return self._make_current()

    async def __aenter__(self) -> Self:
        await self._opening()
        return self._make_current()

    def __exit__(self, *raised: Any) -> None:
        CURRENT.set(self._outer)
        self._closing(raised).now()

    async def __aexit__(self, *raised: Any) -> None:
        CURRENT.set(self._outer)
        await self._closing(raised)

    def _opening(self) -> Job[None]:
        def work() -> None:
            _ = self._scope.run
            if self._delivery:
                self._lease.enter_context(self._delivery)

        return Job(self._router.clerk, self._scope.session, work, None)

    def _make_current(self) -> Self:
        self._outer = CURRENT.get()
        CURRENT.set(Place(self._router, self._scope))
        return self

    def _closing(self, raised: tuple[Any, ...]) -> Job[None]:
        def work() -> None:
            try:
                following.end_turn(self._scope, None if raised[1] is None else outcomes.described(raised[1]))
            except Exception:
                if not self._router.enforces:
                    raise
                log.exception("Passdown could not record the end of the turn")
            finally:
                self._lease.__exit__(*raised)

        return Job(self._router.clerk, self._scope.session, work, None, "settled")
