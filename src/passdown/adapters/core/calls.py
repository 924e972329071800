"""One tool call, from the gate to its outcome. An agent that runs inside it has been delegated to."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from typing import ClassVar, TypeAlias, TypedDict, TypeVar, Unpack

from passdown.adapters.core import gating
from passdown.adapters.core.answers import Answer
from passdown.adapters.core.history import text_of
from passdown.adapters.core.jobs import Job
from passdown.adapters.core.recording import outcomes
from passdown.adapters.core.recording.scope import Scope
from passdown.adapters.core.recording.shifts import Calling
from passdown.adapters.core.router import CURRENT, Place
from passdown.adapters.core.seat import Seat
from passdown.contract import Json
from passdown.contract.recordable import recordable
from passdown.runs import DuplicateTask, HandoffRefused

T = TypeVar("T")

Ending: TypeAlias = tuple[object, BaseException | str | None] | None
"""A tool's result, and its error if it failed. None if it did not run."""


class Details(TypedDict, total=False):
    """See `Calling`."""

    id: str | None
    receiver: str | None
    task: str
    delegates: bool
    reusable: bool
    approved: bool


def _plain(result: object) -> Ending:
    return result, None


class ToolCall:
    """Use `run` or `arun`. Where a framework has separate hooks, use `begin`, `enter`, `leave` and `finish`."""

    pauses: ClassVar[tuple[type[BaseException], ...]] = ()
    """What a tool raises in this framework to wait for a person, or to be skipped."""

    def __init__(self, seat: Seat, tool: str, args: Mapping[str, Json], **details: Unpack[Details]) -> None:
        self.seat, self.tool, self.args = seat, tool, args
        # An observer reads the arguments later, and the tool may have changed them by then.
        self._call = call = Calling(tool, args if seat.router.enforces else recordable(args).value, **details)
        call.delegates = call.delegates or bool(call.receiver) or tool in seat.router.settings.delegating_tools
        self._inner = Scope(seat.scope.session, outer=seat.scope, call=call)
        self._outer: Place | None = None

    def run(self, work: Callable[[], T], ending: Callable[[T], Ending] = _plain) -> T | Answer:
        if answer := self.begin().now():
            return answer
        self.enter()
        try:
            result = work()
        except BaseException as error:
            if answer := self.finish((None, error)).now():
                return answer
            raise
        finally:
            self.leave()
        return self.finish(ending(result)).now() or result

    async def arun(self, work: Callable[[], Awaitable[T]], ending: Callable[[T], Ending] = _plain) -> T | Answer:
        if answer := await self.abegin():
            return answer
        self.enter()
        try:
            result = await work()
        except BaseException as error:
            if answer := await self.finish((None, error)):
                return answer
            raise
        finally:
            self.leave()
        return await self.finish(ending(result)) or result

    def begin(self) -> Job[Answer | None]:
        """None if the tool is to run."""
        seat, call, settings = self.seat, self._call, self.seat.router.settings

        def work() -> Answer | None:
            shift = call.shift = seat.shift()
            shift.waiting = False
            if own := seat.router.record_tools.get(call.tool):
                return own.answer(shift, settings.scrub(call.args))
            task = call.task.strip() or (text_of(call.args).strip() if call.delegates else "")
            call.task = (settings.records(call.tool) and settings.scrub(task)) or f"Do what {call.tool} is for."
            try:
                return gating.admit(seat.scope, self._inner, shift, call)
            except (HandoffRefused, DuplicateTask):
                return call.refusal

        return seat.gating(self.tool, work)

    async def abegin(self) -> Answer | None:
        try:
            return await self.begin()
        except asyncio.CancelledError:
            await self.finish(None)
            raise

    def enter(self) -> None:
        self._outer = CURRENT.get()
        CURRENT.set(Place(self.seat.router, self._inner))

    def leave(self) -> None:
        CURRENT.set(self._outer)

    def finish(self, ending: Ending, *, left: object = None, may_pause_inside: bool = False) -> Job[Answer | None]:
        """Record the outcome. If a delegation inside it was refused, that is the answer to give instead.

        `left` is what the application put in the result's place. It is stored, and the real one gives the outcome.
        """
        call, inner, shown = self._call, self._inner, recordable(left).value
        if ending and not self.seat.router.enforces:
            ending = recordable(ending[0]).value, ending[1]

        def work() -> Answer | None:
            if ending is None or isinstance(ending[1], self.pauses):
                outcomes.abandoned(inner, call)
                if call.shift and ending:
                    call.shift.waiting = True
            elif may_pause_inside and ending[1] is None and inner.running():
                outcomes.abandoned(inner, call)
            else:
                outcomes.finished(inner, call, *ending, left=shown)
            return call.refusal

        # If the outcome cannot be recorded, the call stays unknown, which holds back a repeat.
        return self.seat.recording(work, None)
