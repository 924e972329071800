"""Passdown for LangChain and LangGraph.

guard = Passdown(rules="passdown.toml")
agent = create_agent(model, tools, name="triage", middleware=[guard.middleware()])
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import Any, Unpack
from weakref import WeakKeyDictionary

from passdown.adapters import shared
from passdown.adapters.shared import (
    Answer,
    Conversation,
    Coverage,
    CoverageWarning,
    Dialect,
    Guard,
    NoConversation,
    Options,
    Said,
    Seat,
    ToolCall,
    UnsupportedSetup,
)
from passdown.contract.extras import needs_extra

__all__ = ["Conversation", "Coverage", "CoverageWarning", "NoConversation", "Passdown", "UnsupportedSetup"]

shared.require_version("langchain", "1.7")
shared.require_version("langgraph", "1.3")

with needs_extra("langchain"):
    from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
    from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage, convert_to_messages
    from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda
    from langchain_core.tools import BaseTool, StructuredTool
    from langgraph.config import get_config
    from langgraph.errors import ParentCommand
    from langgraph.prebuilt import ToolNode
    from langgraph.prebuilt.tool_node import ToolCallRequest
    from langgraph.types import Command

_DESTINATION = "__handoff_destination"
"""The metadata key by which langgraph-swarm and langgraph-supervisor know a handoff tool."""
_REASONING = ("reasoning", "thinking", "redacted_thinking", "reasoning_content")
_CHAT = shared.json_dialect("openai")


class Passdown(Guard):
    """The run is that of the enclosing `conversation`, or else of the graph's `thread_id`."""

    def __init__(self, **options: Unpack[Options]) -> None:
        super().__init__(**options)
        self._own_tools: list[BaseTool] = [
            StructuredTool(
                name=tool.name, description=tool.description, args_schema=tool.schema(), func=shared.outside_the_gate
            )
            for tool in self._router.record_tools.values()
        ]
        self._held_back: WeakKeyDictionary[Seat, Command[Any]] = WeakKeyDictionary()

    @property
    def tools(self) -> list[BaseTool]:
        """Passdown's own tools, for a hand-written graph to bind to its model."""
        return list(self._own_tools)

    def middleware(self) -> AgentMiddleware[Any, Any, Any]:
        """For `create_agent`. Put it last, so that it sees the messages and arguments as they are finally sent."""
        return _Middleware(self)

    def model(self, model: Runnable[Any, Any], *, agent: str) -> Runnable[Any, Any]:
        """For a hand-written graph: a chat model, with its tools bound, that takes a list of messages."""

        def invoke(messages: Any, config: RunnableConfig) -> Any:
            seat = self._router.seat(agent, _thread(config))
            reply = model.invoke(seat.prompt(self._history(seat, messages), _DIALECT), config)
            seat.replied(**_reply(seat, reply))
            return reply

        async def ainvoke(messages: Any, config: RunnableConfig) -> Any:
            seat = await self._router.aseat(agent, _thread(config))
            reply = await model.ainvoke(await seat.aprompt(self._history(seat, messages), _DIALECT), config)
            await seat.areplied(**_reply(seat, reply))
            return reply

        return RunnableLambda(invoke, ainvoke, name=agent)

    def tool_node(self, tools: Sequence[Any], *, agent: str, **options: Any) -> ToolNode:
        """For a hand-written graph: a `ToolNode` whose calls pass the gate."""
        return self._tool_node(tools, _Middleware(self, agent), options)

    def create_supervisor(self, agents: list[Any], *, tools: Sequence[Any] = (), **options: Any) -> Any:
        """`langgraph_supervisor.create_supervisor`, which takes no middleware. Its agents have their own."""
        from langgraph_supervisor import create_handoff_tool, create_supervisor

        if unsupported := options.keys() & {"pre_model_hook", "post_model_hook"}:
            raise UnsupportedSetup(f"Passdown needs the supervisor's {' and '.join(sorted(unsupported))} for itself")
        name, prefix = options.get("supervisor_name", "supervisor"), options.get("handoff_tool_prefix")
        handoffs = [
            create_handoff_tool(
                agent_name=agent.name,
                name=prefix and prefix + "_".join(agent.name.lower().split()),
                add_handoff_messages=options.get("add_handoff_messages", True),
            )
            for agent in agents
            if agent.name not in map(_destination, tools)
        ]

        def before(state: Any, config: RunnableConfig) -> dict[str, Any]:
            seat = self._router.seat(name, _thread(config))
            return {"llm_input_messages": seat.prompt(self._history(seat, _messages(state)), _DIALECT)}

        def after(state: Any, config: RunnableConfig) -> None:
            seat = self._router.seat(name, _thread(config))
            seat.replied(**_reply(seat, _messages(state)[-1]))

        for agent in agents:
            self.check(agent)
        node = self._tool_node([*tools, *handoffs], _Middleware(self, name, returns=True), {})
        graph = create_supervisor(agents, tools=node, pre_model_hook=before, post_model_hook=after, **options)
        if graph.nodes[name].runnable.nodes["tools"].bound is not node:  # type: ignore[union-attr]
            raise UnsupportedSetup("create_supervisor dropped the guarded tool node, as it does when it has no agents")
        return graph

    def check(self, graph: Any, /) -> None:
        """Add a compiled graph's agents to the coverage report. Raises if one of its tool nodes is not guarded."""
        for each in (graph, *(subgraph for _, subgraph in graph.get_subgraphs(recurse=True))):
            for node in each.nodes.values():
                if isinstance(node.bound, ToolNode):
                    if "passdown_read" not in node.bound.tools_by_name:
                        raise UnsupportedSetup(f"{each.name} has tools that are not guarded: add guard.middleware()")
                    if not isinstance(node.bound, _GuardedToolNode):
                        self._router.roster.add(
                            each.name if each.name != "LangGraph" else "agent", node.bound.tools_by_name
                        )

    def _tool_node(self, tools: Sequence[Any], hooks: "_Middleware", options: dict[str, Any]) -> ToolNode:
        node = _GuardedToolNode(
            [*tools, *self.tools], wrap_tool_call=hooks.wrap_tool_call, awrap_tool_call=hooks.awrap_tool_call, **options
        )
        self._router.roster.add(hooks.agent_name(), node.tools_by_name)
        return node

    def _history(self, seat: Seat, messages: Any) -> list[Any]:
        listed = convert_to_messages([messages] if isinstance(messages, str) else messages)
        return [_without_reasoning(each) if each.name not in (None, seat.name) else each for each in listed]


class _GuardedToolNode(ToolNode):
    """One that is on the roster already, under its agent's name."""


class _Middleware(AgentMiddleware[Any, Any, Any]):
    def __init__(self, guard: Passdown, agent: str | None = None, *, returns: bool = False) -> None:
        self.tools = guard.tools
        self._guard, self._agent, self._returns = guard, agent, returns

    @property
    def name(self) -> str:
        return "Passdown"

    def agent_name(self) -> str:
        return self._agent or get_config().get("metadata", {}).get("lc_agent_name") or "agent"

    def wrap_model_call(self, request: ModelRequest[Any], handler: Callable[[Any], ModelResponse[Any]]) -> Any:
        seat = self._guard._router.seat(self.agent_name(), _thread(get_config()))
        request = self._prepared(seat, request)
        response = handler(request.override(messages=seat.prompt(request.messages, _DIALECT)))
        seat.replied(**_reply(seat, response.result[0], response.structured_response))
        return response

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[Any], Awaitable[ModelResponse[Any]]]
    ) -> Any:
        seat = await self._guard._router.aseat(self.agent_name(), _thread(get_config()))
        request = self._prepared(seat, request)
        response = await handler(request.override(messages=await seat.aprompt(request.messages, _DIALECT)))
        await seat.areplied(**_reply(seat, response.result[0], response.structured_response))
        return response

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Any]) -> Any:
        seat = self._guard._router.seat(self.agent_name(), _thread(request.runtime.config))
        call = self._call(seat, request)
        if _destination(request.tool):
            result = self._second(seat, request) or seat.check(call.tool, call.args) or handler(request)
        else:
            result = call.run(lambda: handler(request), _ending)
        if receiver := self._receiver(request, result):
            result = seat.transfer(receiver, call.tool, call.args, returns=self._returns, checked=True) or result
        return self._result(seat, request, result)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Any]]
    ) -> Any:
        seat = await self._guard._router.aseat(self.agent_name(), _thread(request.runtime.config))
        call = self._call(seat, request)
        if _destination(request.tool):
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
        if command := self._guard._held_back.pop(seat, None):
            raise ParentCommand(replace(command, update={**command.update, "messages": request.state["messages"]}))  # type: ignore[dict-item]
        local = [tool.name for tool in request.tools if isinstance(tool, BaseTool)]
        hosted = [str(tool.get("name") or tool.get("type")) for tool in request.tools if isinstance(tool, dict)]
        self._guard._router.roster.add(seat.name, local, hosted)
        tools = [tool for tool in request.tools if isinstance(tool, dict) or seat.offers(tool.name)]
        return request.override(messages=self._guard._history(seat, request.messages), tools=tools)

    def _second(self, seat: Seat, request: ToolCallRequest) -> Answer | None:
        """Calls run in threads, so which handoff came first is read from the model's reply."""
        if self._returns:
            return None
        destinations = {tool.name: _destination(tool) for tool in request.runtime.tools}
        for call in _calls_beside(request):
            if first := destinations.get(call["name"]):
                seat.leaves_for(first)
        return seat.leaves_for(_destination(request.tool) or "")

    def _receiver(self, request: ToolCallRequest, result: Any) -> str | None:
        if not isinstance(result, Command) or not result.goto:
            return None
        first = result.goto[0] if isinstance(result.goto, list | tuple) else result.goto
        node = str(getattr(first, "node", first))
        # Within one graph, a tool may as well be jumping to a node that is not an agent.
        is_agent = result.graph == Command.PARENT or node in self._guard._router.roster
        return _destination(request.tool) or (node if is_agent and node != "__end__" else None)

    def _result(self, seat: Seat, request: ToolCallRequest, result: Any) -> Any:
        call = request.tool_call
        if isinstance(result, Answer):
            status = "error" if result.refused else "success"
            return ToolMessage(result.text, tool_call_id=call["id"], name=call["name"], status=status)
        leaves = isinstance(result, Command) and result.graph == Command.PARENT and isinstance(result.goto, str)
        if leaves and not self._agent and len(_calls_beside(request)) > 1 and (own := _message_in(result)):
            # Leaving now would discard the other calls' results, so the jump is made in place of the next model call.
            self._guard._held_back[seat] = result
            return own
        return result


def _thread(config: RunnableConfig) -> str | None:
    thread = config.get("configurable", {}).get("thread_id")
    return None if thread is None else str(thread)


def _destination(tool: Any) -> str | None:
    return (getattr(tool, "metadata", None) or {}).get(_DESTINATION)


def _messages(state: Any) -> list[Any]:
    if isinstance(state, list):
        return state
    return list(state.get("messages", ()) if isinstance(state, dict) else getattr(state, "messages", ()))


def _calls_beside(request: ToolCallRequest) -> list[Any]:
    return next((each.tool_calls for each in reversed(_messages(request.state)) if isinstance(each, AIMessage)), [])


def _message_in(command: Command[Any]) -> ToolMessage | None:
    last = _messages(command.update)[-1:]
    return last[0] if last and isinstance(last[0], ToolMessage) and isinstance(command.update, dict) else None


def _ending(result: Any) -> tuple[object, str | None]:
    message = _message_in(result) if isinstance(result, Command) else result
    if not isinstance(message, ToolMessage):
        return "The graph's state was updated.", None
    if message.status == "error":
        return None, message.text or "the tool reported an error"
    only_text = all(isinstance(block, dict) and block.get("type") == "text" for block in message.content)
    return message.text if message.content and only_text else message.content, None


def _reply(seat: Seat, message: Any, structured: object = None) -> dict[str, Any]:
    if not isinstance(message, AIMessage):
        return {"text": shared.read_content(message)[0], "final": True}
    message.name = message.name or seat.name
    return {
        "text": message.text if structured is None else message.text or str(structured),
        "final": structured is not None or not message.tool_calls,
        "tokens": message.usage_metadata["total_tokens"] if message.usage_metadata else None,
    }


def _without_reasoning(message: Any) -> Any:
    """The provider ties a block's id to the reasoning before it, so those ids go too."""
    if not isinstance(message, AIMessage):
        return message
    content = message.content
    if isinstance(content, list) and any(isinstance(each, dict) and each.get("type") in _REASONING for each in content):
        blocks = [{"type": "text", "text": each} if isinstance(each, str) else each for each in content]
        content = [
            {
                key: value
                for key, value in block.items()
                if key != "id" or block["type"] not in ("text", "function_call")
            }
            for block in blocks
            if block.get("type") not in _REASONING
        ]
    extras = {key: value for key, value in message.additional_kwargs.items() if key not in _REASONING}
    if content is message.content and len(extras) == len(message.additional_kwargs):
        return message
    return message.model_copy(update={"content": content, "additional_kwargs": extras})


def _read(message: AnyMessage) -> Said:
    if message.type == "system":
        return Said("system", "")
    text, files = shared.read_content([message.content, getattr(message, "tool_calls", ())])
    # Middleware marks the messages that it writes in the user role, such as a summary.
    from_user = message.type == "human" and "lc_source" not in message.additional_kwargs
    return Said("user" if from_user else "other", text, files, message.id)


_DIALECT: Dialect[AnyMessage] = Dialect(_read, lambda text, files: HumanMessage(_CHAT.write(text, files)["content"]))
