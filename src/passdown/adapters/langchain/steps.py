"""Running a hook in a sync or an async graph, and running one tool behind the gate."""

from collections.abc import Awaitable, Callable, Generator
from contextvars import ContextVar
from typing import Any, TypeVar

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool
from langchain_core.tracers.context import register_configure_hook
from langgraph.errors import GraphInterrupt
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.types import Command

from passdown.adapters.core import Ending, Job, ToolCall
from passdown.adapters.langchain.messages import messages_in

T = TypeVar("T")

Steps = Generator[Any, Any, T]
"""A hook written once for sync and async graphs. It yields each `Job`, `Gated` call or request for the handler."""


def drive(steps: Steps[T], handler: Callable[[Any], Any]) -> T:
    try:
        step = next(steps)
        while True:
            try:
                done = (
                    step.now()
                    if isinstance(step, Job)
                    else step.do(handler)
                    if isinstance(step, Gated)
                    else handler(step)
                )
            except Exception as error:
                step = steps.throw(error)
            else:
                step = steps.send(done)
    except StopIteration as stop:
        return stop.value  # type: ignore[no-any-return]


async def adrive(steps: Steps[T], handler: Callable[[Any], Awaitable[Any]]) -> T:
    try:
        step = next(steps)
        while True:
            try:
                done = await (
                    step if isinstance(step, Job) else step.ado(handler) if isinstance(step, Gated) else handler(step)
                )
            except Exception as error:
                step = steps.throw(error)
            else:
                step = steps.send(done)
    except StopIteration as stop:
        return stop.value  # type: ignore[no-any-return]


class GraphCall(ToolCall):
    pauses = (GraphInterrupt,)


class Gated(BaseCallbackHandler):
    """A call, and whether its tool started: middleware further in may answer in the tool's place."""

    run_inline = True

    def __init__(self, call: ToolCall, request: ToolCallRequest) -> None:
        self._call, self._request = call, request
        kind = type(request.tool)
        reports_its_start = (
            getattr(kind, "run", None) is BaseTool.run and getattr(kind, "invoke", None) is BaseTool.invoke
        )
        self._started = not reports_its_start
        self._error: BaseException | None = None

    def on_tool_start(self, *_: object, **__: object) -> None:
        self._started = True

    def on_tool_error(self, error: BaseException, **_: object) -> None:
        self._error = error

    def on_tool_end(self, *_: object, **__: object) -> None:
        self._error = None

    def do(self, handler: Callable[[ToolCallRequest], Any]) -> Any:
        token = _watching.set(self)
        try:
            return self._call.run(lambda: handler(self._request), self._ending)
        finally:
            _watching.reset(token)

    async def ado(self, handler: Callable[[ToolCallRequest], Awaitable[Any]]) -> Any:
        token = _watching.set(self)
        try:
            return await self._call.arun(lambda: handler(self._request), self._ending)
        finally:
            _watching.reset(token)

    def _ending(self, result: Any) -> Ending:
        message = message_in(result) if isinstance(result, Command) else result
        if self._error and not isinstance(result, Command):  # The graph may have turned it into a message.
            return None, self._error
        if isinstance(message, ToolMessage) and message.status == "error":
            return None, message.text or "the tool reported an error"
        if not self._started:
            return None
        if not isinstance(message, ToolMessage):
            return "The graph's state was updated.", None
        only_text = all(isinstance(block, dict) and block.get("type") == "text" for block in message.content)
        return message.text if message.content and only_text else message.content, None


_watching: ContextVar[Any] = ContextVar("passdown_tool_start", default=None)
register_configure_hook(_watching, inheritable=False)


def message_in(command: Command[Any]) -> ToolMessage | None:
    last = messages_in(command.update)[-1:]
    return last[0] if last and isinstance(last[0], ToolMessage) and isinstance(command.update, dict) else None
