"""One tool call, from the gate to its outcome. An agent that runs inside it has been delegated to."""

import json
from collections.abc import Awaitable, Callable, Mapping
from functools import cached_property
from typing import Any, TypeAlias, TypeVar

from passdown.adapters.shared.answers import Answer, fault, log, refusal
from passdown.adapters.shared.prompts.history import read_content
from passdown.adapters.shared.scope import CURRENT, Scope
from passdown.adapters.shared.seat import Seat
from passdown.contract import Json
from passdown.runs import DuplicateTask, HandoffRefused, Verdict
from passdown.runs.values.threads import in_thread

T = TypeVar("T")

Ending: TypeAlias = tuple[object, BaseException | str | None]
"""A tool's result, and its error if it failed."""


def arguments(given: object) -> dict[str, Json]:
    """A call's arguments as a mapping. What is not a JSON object meets no rule's condition, so such a rule denies."""
    if isinstance(given, str):
        try:
            given = json.loads(given or "{}")
        except (ValueError, RecursionError):
            return {"input": given}
    return dict(given) if isinstance(given, Mapping) else {"input": given}


def _plain(result: object) -> Ending:
    return result, None


class ToolCall:
    """Use `run` or `arun`. Where a framework has separate hooks, use `begin`, `enter`, `leave` and `finish`."""

    def __init__(
        self,
        seat: Seat,
        tool: str,
        args: Mapping[str, Json],
        *,
        receiver: str | None = None,
        task: str = "",
        delegates: bool = False,
        reusable: bool = True,
    ) -> None:
        """`delegates` says that the tool does nothing but run an agent, and `receiver` names it if that is known."""
        self.seat = seat
        self.tool = tool
        self.args = args
        self._receiver = receiver
        self._task = task
        self._delegates = delegates or receiver is not None or tool in seat.scope.router.delegating_tools
        self._reusable = reusable
        self._verdict: Verdict | None = None
        self._refusal: Answer | None = None
        self._delegated = False
        self._outer: Scope | None = None

    @cached_property
    def scope(self) -> Scope:
        return Scope(self.seat.scope.router, self.seat.scope.run, self)

    @property
    def task(self) -> str:
        return self._task.strip() or read_content(self.args)[0].strip() or f"Do what {self.tool} is for."

    def run(self, work: Callable[[], T], ending: Callable[[T], Ending] = _plain) -> T | Answer:
        if answer := self.begin():
            return answer
        self.enter()
        try:
            result = work()
        except BaseException as error:
            if answer := self.finish(None, error):
                return answer
            raise
        finally:
            self.leave()
        return self.finish(*ending(result)) or result

    async def arun(self, work: Callable[[], Awaitable[T]], ending: Callable[[T], Ending] = _plain) -> T | Answer:
        if answer := await in_thread(self.begin):
            return answer
        self.enter()
        try:
            result = await work()
        except BaseException as error:
            if answer := await self.afinish(None, error):
                return answer
            raise
        finally:
            self.leave()
        return await self.afinish(*ending(result)) or result

    def begin(self) -> Answer | None:
        """None if the tool is to run. It never raises, because some frameworks run the tool when a hook does."""
        try:
            return self._begin()
        except Exception as error:
            return self._refusal or fault(self.tool, error)

    def enter(self) -> None:
        self._outer = CURRENT.get()
        CURRENT.set(self.scope)

    def leave(self) -> None:
        CURRENT.set(self._outer)

    def finish(self, result: object, error: BaseException | str | None = None) -> Answer | None:
        """Record the outcome. If a delegation inside it was refused, that is the answer to give instead."""
        if self._refusal:
            result, error = None, self._refusal.text
        try:
            if error is None:
                self.scope.close("", result="" if result is None else result)
            else:
                self.scope.close(error if isinstance(error, str) else f"{type(error).__name__}: {error}")
            if self._verdict:
                self.seat.agent.finish_call(self._verdict, result, error=error)
            elif not (self._delegated or self._refusal):
                self.seat.agent.record_call(self.tool, self.args, result, error=error)
            self.seat.latest_result = str(result) if error is None else None
        except Exception:
            # The tool has run. Its call stays unknown in the record, which holds back a repeat.
            log.exception("the outcome of %s could not be recorded", self.tool)
        return self._refusal

    async def afinish(self, result: object, error: BaseException | str | None = None) -> Answer | None:
        return await in_thread(lambda: self.finish(result, error))

    def delegate(self, receiver: str, task: str) -> None:
        """Send the handoff. A refusal is raised, to stop the receiver, and kept, to tell the sender."""
        seat = self.seat
        try:
            sent = seat.send(receiver, task, into=self.scope)
            if sent.duplicate:
                report = seat.agent.report(sent)
                # A denied call may have been approved since.
                if not any(call.outcome == "denied" for call in report.calls):
                    self._refusal = seat.refused(self.tool, f"Not sent: {DuplicateTask(sent)}. It said: {report.text}")
                    raise DuplicateTask(sent)
                seat.send(receiver, task, into=self.scope, force=True)
        except HandoffRefused as error:
            self._refusal = seat.refused(self.tool, error)
            raise
        self._delegated = True

    def enclosing(self) -> set[str]:
        """The ids of this call and those that it is running inside."""
        outer = self.seat.scope.call
        return {*([self._verdict.id] if self._verdict else []), *(outer.enclosing() if outer else ())}

    def _begin(self) -> Answer | None:
        agent = self.seat.agent
        if own := self.seat.scope.router.record_tools.get(self.tool):
            return own.answer(agent, self.args)
        if self._delegates:
            # The handoff is its record. As a call, it would count as a write and spoil every reusable result.
            if denial := self.seat.check(self.tool, self.args):
                return denial
            if self._receiver:
                self.delegate(self._receiver, self.task)
            return None
        options: dict[str, Any] = {} if self._reusable else {"fresh_for": 0}
        verdict = agent.begin_call(self.tool, self.args, **options)
        if not verdict.should_run:
            return Answer(verdict.result) if verdict.action == "reuse" else refusal(verdict.message)
        if verdict.action == "warn" and not verdict.rules:
            self.seat.notices.append(f"{self.tool}: {verdict.message}")
        self._verdict = verdict
        return None
