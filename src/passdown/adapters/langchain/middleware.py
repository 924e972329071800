"""The hooks around each model call and tool call in a graph."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, StructuredTool
from langgraph.config import get_config
from langgraph.errors import ParentCommand
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.types import Command

from passdown.adapters import shared
from passdown.adapters.langchain.messages import DIALECT, history_for, messages_in, reply_of
from passdown.adapters.shared import Answer, Options, Router, Seat, ToolCall

_DESTINATION = "__handoff_destination"
"""The metadata key by which langgraph-swarm and langgraph-supervisor know a handoff tool."""


class GraphRouter(Router):
    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self.tools: list[BaseTool] = [
            StructuredTool(
                name=tool.name, description=tool.description, args_schema=tool.schema(), func=shared.outside_the_gate
            )
            for tool in self.record_tools.values()
        ]
        self.held_back: WeakKeyDictionary[Seat, Command[Any]] = WeakKeyDictionary()
        """Each jump to another agent that waits for the calls beside it."""


class Middleware(AgentMiddleware[Any, Any, Any]):
    def __init__(self, router: GraphRouter, agent: str | None = None, *, returns: bool = False) -> None:
        self.tools = list(router.tools)
        self._router, self._agent, self._returns = router, agent, returns

    @property
    def name(self) -> str:
        return "Passdown"

    def agent_name(self) -> str:
        return self._agent or get_config().get("metadata", {}).get("lc_agent_name") or "agent"

    def wrap_model_call(self, request: ModelRequest[Any], handler: Callable[[Any], ModelResponse[Any]]) -> Any:
        seat = self._router.seat(self.agent_name(), thread_of(get_config()))
        request = self._prepared(seat, request)
        response = handler(request.override(messages=seat.prompt(request.messages, DIALECT)))
        seat.replied(**reply_of(seat, response.result[0], response.structured_response))
        return response

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[Any], Awaitable[ModelResponse[Any]]]
    ) -> Any:
        seat = await self._router.aseat(self.agent_name(), thread_of(get_config()))
        request = self._prepared(seat, request)
        response = await handler(request.override(messages=await seat.aprompt(request.messages, DIALECT)))
        await seat.areplied(**reply_of(seat, response.result[0], response.structured_response))
        return response

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Any]) -> Any:
        seat = self._router.seat(self.agent_name(), thread_of(request.runtime.config))
        call = self._call(seat, request)
        if destination_of(request.tool):
            result = self._second(seat, request) or seat.check(call.tool, call.args) or handler(request)
        else:
            result = call.run(lambda: handler(request), _ending)
        if receiver := self._receiver(request, result):
            result = seat.transfer(receiver, call.tool, call.args, returns=self._returns, checked=True) or result
        return self._result(seat, request, result)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Any]]
    ) -> Any:
        seat = await self._router.aseat(self.agent_name(), thread_of(request.runtime.config))
        call = self._call(seat, request)
        if destination_of(request.tool):
            stopped = self._second(seat, request) or await shared.in_thread(lambda: seat.check(call.tool, call.args))
            result = stopped or await handler(request)
        else:
            result = await call.arun(lambda: handler(request), _ending)
        if receiver := self._receiver(request, result):
            result = await seat.atransfer(receiver, call.tool, call.args, returns=self._returns, checked=True) or result
        return self._result(seat, request, result)

    def _call(self, seat: Seat, request: ToolCallRequest) -> ToolCall:
        # The record holds a result's content, and not the artifact that goes with it.
        reusable = getattr(request.tool, "response_format", "content") == "content"
        return ToolCall(seat, request.tool_call["name"], request.tool_call["args"], reusable=reusable)

    def _prepared(self, seat: Seat, request: ModelRequest[Any]) -> ModelRequest[Any]:
        if command := self._router.held_back.pop(seat, None):
            raise ParentCommand(replace(command, update={**command.update, "messages": request.state["messages"]}))  # type: ignore[dict-item]
        local = [tool.name for tool in request.tools if isinstance(tool, BaseTool)]
        hosted = [str(tool.get("name") or tool.get("type")) for tool in request.tools if isinstance(tool, dict)]
        self._router.roster.add(seat.name, local, hosted)
        tools = [tool for tool in request.tools if isinstance(tool, dict) or seat.offers(tool.name)]
        return request.override(messages=history_for(seat, request.messages), tools=tools)

    def _second(self, seat: Seat, request: ToolCallRequest) -> Answer | None:
        """Calls run in threads, so which handoff came first is read from the model's reply."""
        if self._returns:
            return None
        destinations = {tool.name: destination_of(tool) for tool in request.runtime.tools}
        for call in _calls_beside(request):
            if first := destinations.get(call["name"]):
                seat.leaves_for(first)
        return seat.leaves_for(destination_of(request.tool) or "")

    def _receiver(self, request: ToolCallRequest, result: Any) -> str | None:
        if not isinstance(result, Command) or not result.goto:
            return None
        first = result.goto[0] if isinstance(result.goto, list | tuple) else result.goto
        node = str(getattr(first, "node", first))
        # Within one graph, a tool may as well be jumping to a node that is not an agent.
        is_agent = result.graph == Command.PARENT or node in self._router.roster
        return destination_of(request.tool) or (node if is_agent and node != "__end__" else None)

    def _result(self, seat: Seat, request: ToolCallRequest, result: Any) -> Any:
        call = request.tool_call
        if isinstance(result, Answer):
            status = "error" if result.refused else "success"
            return ToolMessage(result.text, tool_call_id=call["id"], name=call["name"], status=status)
        leaves = isinstance(result, Command) and result.graph == Command.PARENT and isinstance(result.goto, str)
        if leaves and not self._agent and len(_calls_beside(request)) > 1 and (own := _message_in(result)):
            # Leaving now would discard the other calls' results, so the jump is made in place of the next model call.
            self._router.held_back[seat] = result
            return own
        return result


def thread_of(config: RunnableConfig) -> str | None:
    thread = config.get("configurable", {}).get("thread_id")
    return None if thread is None else str(thread)


def destination_of(tool: Any) -> str | None:
    return (getattr(tool, "metadata", None) or {}).get(_DESTINATION)


def _calls_beside(request: ToolCallRequest) -> list[Any]:
    return next((each.tool_calls for each in reversed(messages_in(request.state)) if isinstance(each, AIMessage)), [])


def _message_in(command: Command[Any]) -> ToolMessage | None:
    last = messages_in(command.update)[-1:]
    return last[0] if last and isinstance(last[0], ToolMessage) and isinstance(command.update, dict) else None


def _ending(result: Any) -> tuple[object, str | None]:
    message = _message_in(result) if isinstance(result, Command) else result
    if not isinstance(message, ToolMessage):
        return "The graph's state was updated.", None
    if message.status == "error":
        return None, message.text or "the tool reported an error"
    only_text = all(isinstance(block, dict) and block.get("type") == "text" for block in message.content)
    return message.text if message.content and only_text else message.content, None
