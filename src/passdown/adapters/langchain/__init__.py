"""Passdown for LangChain and LangGraph.

guard = Passdown(rules="passdown.toml")
agent = create_agent(model, tools, name="triage", middleware=[guard.middleware()])
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from passdown.adapters import core
from passdown.adapters.core import Conversation, Coverage, CoverageWarning, Guard, NoConversation, UnsupportedSetup
from passdown.adapters.core.providers import name_of
from passdown.contract.extras import needs_extra

__all__ = ["Conversation", "Coverage", "CoverageWarning", "NoConversation", "Passdown", "UnsupportedSetup"]

core.require_version("langchain", "1.7")
core.require_version("langgraph", "1.3")

with needs_extra("langchain"):
    from langchain.agents.middleware import AgentMiddleware
    from langchain_core.prompt_values import PromptValue
    from langchain_core.runnables import Runnable, RunnableBinding, RunnableConfig, RunnableLambda
    from langchain_core.tools import BaseTool
    from langgraph._internal._runnable import coerce_to_runnable
    from langgraph.graph import add_messages
    from langgraph.prebuilt import ToolNode

    from passdown.adapters.langchain.messages import as_list, messages_in, reply_of
    from passdown.adapters.langchain.middleware import MARKER, GraphRouter, Middleware, destination_of, prompting
    from passdown.adapters.langchain.steps import Steps, adrive, drive


class Passdown(Guard):
    """The run is that of the enclosing `conversation`, or else of the graph's `thread_id`."""

    _router_class = GraphRouter
    _router: GraphRouter

    @property
    def tools(self) -> list[BaseTool]:
        """Passdown's own tools, for a hand-written graph to bind to its model."""
        return list(self._router.tools)

    def middleware(self) -> AgentMiddleware[Any, Any, Any]:
        """For `create_agent`. Put it last, so that it sees the messages and arguments as they are finally sent."""
        return Middleware(self._router)

    def model(self, model: Runnable[Any, Any], *, agent: str) -> Runnable[Any, Any]:
        """For a hand-written graph: a chat model, with its tools bound, that takes a list of messages."""

        def steps(messages: Any, config: RunnableConfig) -> Steps[Any]:
            seat = self._router.seat(agent, config, is_a_node=True)
            listed = as_list(messages.to_messages() if isinstance(messages, PromptValue) else messages)
            request = yield from prompting(seat, listed, None, config)
            bound = model
            if isinstance(model, RunnableBinding) and (tools := model.kwargs.get("tools")):
                offered = [tool for tool in tools if not isinstance(tool, dict) or request.offers(name_of(tool))]
                kwargs = {name: value for name, value in model.kwargs.items() if offered or "tool" not in name}
                bound = model.model_copy(update={"kwargs": kwargs | ({"tools": offered} if offered else {})})
            try:
                reply = yield bound, request.messages
            except Exception:
                yield seat.stopped()
                raise
            yield reply_of(seat, reply)
            return reply

        def invoke(messages: Any, config: RunnableConfig) -> Any:
            return drive(steps(messages, config), lambda call: call[0].invoke(call[1], config))

        async def ainvoke(messages: Any, config: RunnableConfig) -> Any:
            return await adrive(steps(messages, config), lambda call: call[0].ainvoke(call[1], config))

        return RunnableLambda(invoke, ainvoke, name=agent)

    def tool_node(self, tools: Sequence[Any], *, agent: str, **options: Any) -> ToolNode:
        """For a hand-written graph: a `ToolNode` whose calls pass the gate."""
        return self._tool_node([*tools, *self.tools], Middleware(self._router, agent), options)

    def create_supervisor(self, agents: list[Any], *, tools: Sequence[Any] = (), **options: Any) -> Any:
        """`langgraph_supervisor.create_supervisor`, which takes no middleware. Its agents have their own."""
        from langgraph_supervisor import create_handoff_tool, create_supervisor

        name, prefix = options.get("supervisor_name", "supervisor"), options.get("handoff_tool_prefix")
        their_before, their_after = (options.pop(hook, None) for hook in ("pre_model_hook", "post_model_hook"))
        handoffs = [
            create_handoff_tool(
                agent_name=agent,
                name=prefix and prefix + "_".join(agent.lower().split()),
                add_handoff_messages=options.get("add_handoff_messages", True),
            )
            for agent in {agent.name for agent in agents}  # In the order that the supervisor would give them.
            if agent not in map(destination_of, tools)
        ]

        def before(state: Any, config: RunnableConfig) -> Steps[Any]:
            update = dict((yield their_before, state) or {}) if their_before else {}
            stored: Any = add_messages(messages_in(state), update.get("messages", []))
            seat, messages = self._router.seat(name, config), update.get("llm_input_messages") or stored
            request = yield from prompting(seat, as_list(messages), stored, config)
            return update | {"llm_input_messages": request.messages}

        def after(state: Any, config: RunnableConfig) -> Steps[Any]:
            yield reply_of(self._router.seat(name, config), messages_in(state)[-1])
            return (yield their_after, state) if their_after else None

        for agent in agents:
            self.check(agent)
        # Its tools are bound once, so it gets Passdown's only if it will be told something on every turn.
        settings = self._router.settings
        own = self.tools if settings.rules or settings.recording_tools or settings.brief_tokens else []
        node = self._tool_node([*tools, *handoffs, *own], Middleware(self._router, name, returns=True), {})
        graph = create_supervisor(
            agents, tools=node, pre_model_hook=_hook(before), post_model_hook=_hook(after), **options
        )
        if graph.nodes[name].runnable.nodes["tools"].bound is not node:  # type: ignore[union-attr]
            self._router.unsupported(
                "create_supervisor dropped the guarded tool node, as it does when it has no agents"
            )
        return graph

    def check(self, graph: Any, /) -> None:
        """Add a compiled graph's agents to the coverage report. Raises if one of its tool nodes is not guarded."""
        for each in (graph, *(subgraph for _, subgraph in graph.get_subgraphs(recurse=True))):
            for node in each.nodes.values():
                if isinstance(node.bound, ToolNode) and not isinstance(node.bound, _GuardedToolNode):
                    if MARKER not in each.channels:
                        self._router.unsupported(f"{each.name} has tools that are not guarded: add guard.middleware()")
                    self._router.roster.add(
                        each.name if each.name != "LangGraph" else "agent", node.bound.tools_by_name
                    )

    def _tool_node(self, tools: Sequence[Any], hooks: "Middleware", options: dict[str, Any]) -> ToolNode:
        node = _GuardedToolNode(
            tools, wrap_tool_call=hooks.wrap_tool_call, awrap_tool_call=hooks.awrap_tool_call, **options
        )
        self._router.roster.add(hooks.agent_name(), node.tools_by_name)
        return node


def _hook(steps: Callable[[Any, RunnableConfig], Steps[Any]]) -> Runnable[Any, Any]:
    """A node whose steps may yield a hook of the application's, with the state to run it on."""
    node = partial(coerce_to_runnable, name=None, trace=False)

    def run(state: Any, config: RunnableConfig) -> Any:
        return drive(steps(state, config), lambda call: node(call[0]).invoke(call[1], config))

    async def arun(state: Any, config: RunnableConfig) -> Any:
        return await adrive(steps(state, config), lambda call: node(call[0]).ainvoke(call[1], config))

    return RunnableLambda(run, arun)


class _GuardedToolNode(ToolNode):
    """One that is on the roster already, under its agent's name."""
