"""The hooks around each model call and tool call in a graph."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, NotRequired

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
from langchain.agents.middleware.types import PrivateStateAttr
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, StructuredTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.channels import UntrackedValue
from langgraph.config import get_config
from langgraph.errors import ParentCommand
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.types import Command

from passdown.adapters import core
from passdown.adapters.core import Answer, Options, Request, Router, Seat
from passdown.adapters.langchain.approvals import Pauses, as_edited, calls_beside, rejected_in
from passdown.adapters.langchain.messages import DIALECT, messages_in, reply_of
from passdown.adapters.langchain.steps import Gated, GraphCall, Steps, adrive, drive, message_in

MARKER = "passdown"
"""A channel by which a guarded agent's graph is known."""
_DESTINATION = "__handoff_destination"
"""The metadata key by which langgraph-swarm and langgraph-supervisor know a handoff tool."""


class GraphRouter(Router):
    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self.tools: list[BaseTool] = [
            StructuredTool(
                name=tool.name, description=tool.description, args_schema=tool.schema(), func=core.outside_the_gate
            )
            for tool in self.record_tools.values()
        ]
        self.held_back: dict[object, Command[Any]] = {}
        """Each jump to another agent that waits for the calls beside it."""

    def seat(self, name: str, config: RunnableConfig, *, is_a_node: bool = False) -> Seat:
        """A run of an agent is a namespace, whose tasks are its model calls and tool calls."""
        thread, metadata = config.get("configurable", {}).get("thread_id"), config.get("metadata", {})
        task = str(metadata.get("langgraph_checkpoint_ns", ""))
        sent = is_a_node and "__pregel_push" in metadata.get("langgraph_path", ())
        return Seat(self, name, None if thread is None else str(thread), task if sent else task.rpartition("|")[0])


def prompting(seat: Seat, messages: list[Any], stored: list[Any] | None, config: RunnableConfig) -> Steps[Request[Any]]:
    for call in rejected_in(messages):
        yield seat.call_rejected(call["id"], call["name"], call["args"])
    # A run that starts from a chosen checkpoint has left the later ones behind.
    forked = bool(config.get("configurable", {}).get("__pregel_replay_state")) or None
    request: Request[Any] = yield seat.prompt(messages, DIALECT, stored=stored, kept=forked, work=str(seat.line))
    return request


class _State(AgentState[Any]):
    passdown: NotRequired[Annotated[bool, UntrackedValue, PrivateStateAttr]]


class Middleware(AgentMiddleware[Any, Any, Any]):
    state_schema = _State

    def __init__(self, router: GraphRouter, agent: str | None = None, *, returns: bool = False) -> None:
        self._pauses = Pauses()
        self._router, self._agent, self._returns = router, agent, returns

    @property
    def tools(self) -> list[BaseTool]:  # type: ignore[override]
        if self._router.settings.approver:
            self._pauses.learn(self)
        return list(self._router.tools)

    @property
    def name(self) -> str:
        return "Passdown"

    def agent_name(self) -> str:
        return self._agent or get_config().get("metadata", {}).get("lc_agent_name") or "agent"

    def wrap_model_call(self, request: ModelRequest[Any], handler: Callable[[Any], ModelResponse[Any]]) -> Any:
        return drive(self._model_call(request), handler)

    async def awrap_model_call(self, request: ModelRequest[Any], handler: Callable[[Any], Awaitable[Any]]) -> Any:
        return await adrive(self._model_call(request), handler)

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Any]) -> Any:
        return drive(self._tool_call(request), handler)

    async def awrap_tool_call(self, request: ToolCallRequest, handler: Callable[[Any], Awaitable[Any]]) -> Any:
        return await adrive(self._tool_call(request), handler)

    def _model_call(self, request: ModelRequest[Any]) -> Steps[Any]:
        router, config, stored = self._router, get_config(), messages_in(request.state)
        seat = router.seat(self.agent_name(), config)
        if command := router.held_back.pop((seat.scope, seat.name, seat.line), None):
            raise ParentCommand(replace(command, update={**command.update, "messages": stored}))  # type: ignore[dict-item]
        local = [tool.name for tool in request.tools if isinstance(tool, BaseTool)]
        hosted = [str(tool.get("name") or tool.get("type")) for tool in request.tools if isinstance(tool, dict)]
        router.roster.add(seat.name, local, hosted)
        for tool in (each for each in request.tools if isinstance(each, BaseTool)):
            router.roster.describe(tool.name, partial(_parameters, tool))
        made = yield from prompting(seat, request.messages, stored, config)
        if router.restores:
            tools = [tool for tool in request.tools if isinstance(tool, dict) or made.offers(tool.name)]
            request = request.override(messages=made.messages, tools=tools)
        try:
            response = yield request
        except Exception:
            yield seat.stopped()
            raise
        yield reply_of(seat, response.result[0], response.structured_response)
        return response

    def _tool_call(self, request: ToolCallRequest) -> Steps[Any]:
        seat = self._router.seat(self.agent_name(), request.runtime.config)
        destinations = {tool.name: destination_of(tool) for tool in request.runtime.tools}
        handoffs = [call for call in calls_beside(request) if destinations.get(call["name"])]
        if self._returns and self._router.restores and len(handoffs) > 1 and destination_of(request.tool):
            return (yield from self._fan_out(seat, request, handoffs))
        if handoffs and not self._returns and destination_of(request.tool):
            # Calls run in threads, so which handoff came first is read from the model's reply.
            yield seat.first_to_leave(destinations[handoffs[0]["name"]] or "")
        result = yield from self._one_call(seat, request)
        if isinstance(result, Answer):
            return _message(request, result)
        if getattr(request.tool, "return_direct", False):
            yield seat.stopped(may_have_ended=True)
        leaves = isinstance(result, Command) and result.graph == Command.PARENT and isinstance(result.goto, str)
        beside = self._router.restores and not self._agent and len(calls_beside(request)) > 1
        if leaves and beside and (own := message_in(result)):
            # Leaving now would discard the other calls' results, so the jump is made in place of the next model call.
            self._router.held_back[seat.scope, seat.name, seat.line] = result
            return own
        return result

    def _one_call(self, seat: Seat, request: ToolCallRequest) -> Steps[Any]:
        (name, args), approved = as_edited(request), self._pauses.approved(seat.name, request)
        if destination := destination_of(request.tool):
            second = None if self._returns else (yield seat.first_to_leave(destination))
            result = second or (yield seat.check(name, args, approved=approved)) or (yield request)
        else:
            result = yield Gated(GraphCall(seat, name, args, approved=approved, **self._details(request)), request)
        if receiver := self._receiver(request, result):
            how = {"returns": self._returns, "checked": True, "passes_history": True}
            result = (yield seat.transfer(receiver, name, args, **how)) or result
        return result

    def _fan_out(self, seat: Seat, request: ToolCallRequest, handoffs: list[Any]) -> Steps[Any]:
        """Each call is a task of its own, and the first to leave the graph ends the others. So one sends them all."""
        if request.tool_call["id"] != handoffs[0]["id"]:
            return _message(request, Answer("Sent, unless the first handoff's result says otherwise."))
        tools, results = {tool.name: tool for tool in request.runtime.tools}, []
        for call in handoffs:
            runtime = replace(request.runtime, tool_call_id=call["id"])
            results.append(
                (
                    yield from self._one_call(
                        seat, replace(request, tool_call=call, tool=tools[call["name"]], runtime=runtime)
                    )
                )
            )
        commands = [each for each in results if isinstance(each, Command) and isinstance(each.goto, list)]
        if not commands:
            return _message(request, results[0]) if isinstance(results[0], Answer) else results[0]
        return replace(commands[0], goto=[_alone(send) for each in commands for send in each.goto])  # type: ignore[union-attr]

    def _details(self, request: ToolCallRequest) -> dict[str, Any]:
        # The record holds a result's content, and not the artifact that goes with it.
        reusable = getattr(request.tool, "response_format", "content") == "content"
        return {"id": request.tool_call["id"], "reusable": reusable}

    def _receiver(self, request: ToolCallRequest, result: Any) -> str | None:
        if not isinstance(result, Command) or not result.goto:
            return None
        first = result.goto[0] if isinstance(result.goto, list | tuple) else result.goto
        node = str(getattr(first, "node", first))
        # Within one graph, a tool may as well be jumping to a node that is not an agent.
        is_agent = result.graph == Command.PARENT or node in self._router.roster
        return destination_of(request.tool) or (node if is_agent and node != "__end__" else None)


def _alone(send: Any) -> Any:
    """The supervisor gives each agent its own call, but leaves the others among the Responses API's content blocks."""
    for message in messages_in(send.arg)[-2:]:
        if isinstance(message, AIMessage) and isinstance(message.content, list):
            own = {None, *(call["id"] for call in message.tool_calls)}
            message.content = [each for each in message.content if isinstance(each, str) or each.get("call_id") in own]
    return send


def _parameters(tool: BaseTool) -> Any:
    return convert_to_openai_tool(tool)["function"].get("parameters")


def destination_of(tool: Any) -> str | None:
    return (getattr(tool, "metadata", None) or {}).get(_DESTINATION)


def _message(request: ToolCallRequest, answer: Answer) -> ToolMessage:
    call, status = request.tool_call, "error" if answer.refused else "success"
    text = core.FOR_THE_USER if answer.refused and getattr(request.tool, "return_direct", False) else answer.text
    return ToolMessage(text, tool_call_id=call["id"], name=call["name"], status=status)
