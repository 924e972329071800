"""Passdown for LangChain and LangGraph.

guard = Passdown(rules="passdown.toml")
agent = create_agent(model, tools, name="triage", middleware=[guard.middleware()])
"""

from collections.abc import Sequence
from typing import Any

from passdown.adapters import shared
from passdown.adapters.shared import Conversation, Coverage, CoverageWarning, Guard, NoConversation, UnsupportedSetup
from passdown.contract.extras import needs_extra

__all__ = ["Conversation", "Coverage", "CoverageWarning", "NoConversation", "Passdown", "UnsupportedSetup"]

shared.require_version("langchain", "1.7")
shared.require_version("langgraph", "1.3")

with needs_extra("langchain"):
    from langchain.agents.middleware import AgentMiddleware
    from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda
    from langchain_core.tools import BaseTool
    from langgraph.prebuilt import ToolNode

    from passdown.adapters.langchain.messages import DIALECT, history_for, messages_in, reply_of
    from passdown.adapters.langchain.middleware import GraphRouter, Middleware, destination_of, thread_of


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

        def invoke(messages: Any, config: RunnableConfig) -> Any:
            seat = self._router.seat(agent, thread_of(config))
            reply = model.invoke(seat.prompt(history_for(seat, messages), DIALECT), config)
            seat.replied(**reply_of(seat, reply))
            return reply

        async def ainvoke(messages: Any, config: RunnableConfig) -> Any:
            seat = await self._router.aseat(agent, thread_of(config))
            reply = await model.ainvoke(await seat.aprompt(history_for(seat, messages), DIALECT), config)
            await seat.areplied(**reply_of(seat, reply))
            return reply

        return RunnableLambda(invoke, ainvoke, name=agent)

    def tool_node(self, tools: Sequence[Any], *, agent: str, **options: Any) -> ToolNode:
        """For a hand-written graph: a `ToolNode` whose calls pass the gate."""
        return self._tool_node(tools, Middleware(self._router, agent), options)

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
            if agent.name not in map(destination_of, tools)
        ]

        def before(state: Any, config: RunnableConfig) -> dict[str, Any]:
            seat = self._router.seat(name, thread_of(config))
            return {"llm_input_messages": seat.prompt(history_for(seat, messages_in(state)), DIALECT)}

        def after(state: Any, config: RunnableConfig) -> None:
            seat = self._router.seat(name, thread_of(config))
            seat.replied(**reply_of(seat, messages_in(state)[-1]))

        for agent in agents:
            self.check(agent)
        node = self._tool_node([*tools, *handoffs], Middleware(self._router, name, returns=True), {})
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

    def _tool_node(self, tools: Sequence[Any], hooks: "Middleware", options: dict[str, Any]) -> ToolNode:
        node = _GuardedToolNode(
            [*tools, *self.tools], wrap_tool_call=hooks.wrap_tool_call, awrap_tool_call=hooks.awrap_tool_call, **options
        )
        self._router.roster.add(hooks.agent_name(), node.tools_by_name)
        return node


class _GuardedToolNode(ToolNode):
    """One that is on the roster already, under its agent's name."""
