"""A block of work on one run."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, Self

from passdown.adapters.shared.errors import NoConversation
from passdown.adapters.shared.scope import CURRENT, Scope
from passdown.runs import Delivery, Run
from passdown.runs.values.threads import in_thread


class Conversation:
    """Whatever a guarded agent does inside `with` or `async with` belongs to `run`."""

    def __init__(self, open_scope: Callable[[], Scope], delivery: Delivery | None = None) -> None:
        self._open_scope = open_scope
        self._delivery = delivery
        self._scope: Scope | None = None
        self._outer: Scope | None = None
        self._lease = ExitStack()

    @property
    def run(self) -> Run:
        if self._scope is None:
            raise NoConversation
        return self._scope.run

    def __enter__(self) -> Self:
        self._open()
        return self._make_current()

    async def __aenter__(self) -> Self:
        await in_thread(self._open)
        return self._make_current()

    def __exit__(self, *raised: Any) -> None:
        CURRENT.set(self._outer)
        self._close(raised)

    async def __aexit__(self, *raised: Any) -> None:
        CURRENT.set(self._outer)
        await in_thread(lambda: self._close(raised))

    def _open(self) -> None:
        self._scope = self._open_scope()
        self._scope.begin_block()
        if self._delivery:
            self._lease.enter_context(self._delivery)

    def _make_current(self) -> Self:
        self._outer = CURRENT.get()
        CURRENT.set(self._scope)
        return self

    def _close(self, raised: tuple[Any, ...]) -> None:
        scope, error = self._scope, raised[1]
        try:
            if scope:
                scope.in_block = False
                scope.end(error)
        finally:
            self._lease.__exit__(*raised)
