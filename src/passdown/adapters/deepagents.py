"""Passdown for Deep Agents.

guard = Passdown(rules="passdown.toml")
agent = guard.create_deep_agent(model, tools, subagents=[...])
"""

from collections.abc import Collection, Sequence
from typing import Any

from passdown.adapters import core
from passdown.adapters.core import (
    Conversation,
    Coverage,
    CoverageWarning,
    NoConversation,
    UnsupportedSetup,
)
from passdown.contract.extras import needs_extra

__all__ = ["Conversation", "Coverage", "CoverageWarning", "NoConversation", "Passdown", "UnsupportedSetup"]

core.require_version("deepagents", "0.7.32")

with needs_extra("deepagents"):
    from deepagents import create_deep_agent
    from deepagents.middleware.patch_tool_calls import PatchToolCallsMiddleware
    from langchain.agents.middleware import AgentMiddleware
    from langgraph.prebuilt.tool_node import ToolCallRequest

    from passdown.adapters import langchain
    from passdown.adapters.langchain.middleware import GraphRouter, Middleware

_GENERAL = "general-purpose"


class Passdown(langchain.Passdown):
    def middleware(self) -> AgentMiddleware[Any, Any, Any]:
        """For a sub-agent that you compile yourself."""
        return _Middleware(self._router)

    def create_deep_agent(
        self,
        *args: Any,
        middleware: Sequence[Any] = (),
        subagents: Sequence[Any] | None = None,
        unguarded: Collection[str] = (),
        **options: Any,
    ) -> Any:
        """`deepagents.create_deep_agent`, with every sub-agent guarded. Name any that cannot be in `unguarded`."""
        specs = [self._guarded(spec, options, args, unguarded) for spec in subagents or ()]
        names = {spec["name"] for spec in specs}
        # The built-in sub-agent inherits only the middleware that replaces one of its defaults.
        inherited = [] if _GENERAL in names else [_ForGeneralPurpose(self._router)]
        if inherited and any(each.name == inherited[0].name for each in middleware):
            self._router.unsupported(f"to replace {inherited[0].name}, also declare a {_GENERAL} sub-agent of your own")
            inherited = []
        ours = _Middleware(self._router, subagents={*names, _GENERAL} - set(unguarded))
        agent = create_deep_agent(*args, middleware=[*inherited, *middleware, ours], subagents=specs, **options)
        self.check(agent)
        return agent

    def _guarded(self, spec: Any, options: dict[str, Any], args: tuple[Any, ...], unguarded: Collection[str]) -> Any:
        if spec["name"] in unguarded:
            self._router.roster.add_unguarded(spec["name"])
        elif "graph_id" in spec or ("runnable" in spec and not hasattr(spec["runnable"], "get_subgraphs")):
            self._router.unsupported(
                f"Passdown cannot see inside {spec['name']}: list it in unguarded= to run it anyway"
            )
        elif "runnable" in spec:
            self.check(spec["runnable"])
        else:
            tools = spec.get("tools", args[1] if len(args) > 1 else options.get("tools")) or ()
            local = [tool for tool in tools if not isinstance(tool, dict)]
            self._router.roster.add(spec["name"], [getattr(tool, "name", None) or tool.__name__ for tool in local])
            return {**spec, "middleware": [*spec.get("middleware", ()), self.middleware()]}
        return spec


class _Middleware(Middleware):
    def __init__(self, router: GraphRouter, subagents: Collection[str] = ()) -> None:
        super().__init__(router)
        self._subagents = subagents

    def _details(self, request: ToolCallRequest) -> dict[str, Any]:
        name, args = request.tool_call["name"], request.tool_call["args"]
        if name == "task" and str(args.get("subagent_type")) in self._subagents:
            return {"delegates": True, "task": str(args.get("description", ""))}
        return super()._details(request)


class _ForGeneralPurpose(_Middleware, PatchToolCallsMiddleware):
    """It does a default middleware's job under that one's name, and guards the built-in sub-agent alone."""

    @property
    def name(self) -> str:
        return PatchToolCallsMiddleware.__name__

    def wrap_model_call(self, request: Any, handler: Any) -> Any:
        return super().wrap_model_call(request, handler) if self.agent_name() == _GENERAL else handler(request)

    async def awrap_model_call(self, request: Any, handler: Any) -> Any:
        return await (super().awrap_model_call(request, handler) if self.agent_name() == _GENERAL else handler(request))

    def wrap_tool_call(self, request: Any, handler: Any) -> Any:
        return super().wrap_tool_call(request, handler) if self.agent_name() == _GENERAL else handler(request)

    async def awrap_tool_call(self, request: Any, handler: Any) -> Any:
        return await (super().awrap_tool_call(request, handler) if self.agent_name() == _GENERAL else handler(request))
