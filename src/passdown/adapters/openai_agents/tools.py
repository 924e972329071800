"""The SDK's function tools behind the gate, and the several ways in which one can fail."""

import copy
from contextvars import ContextVar
from typing import Any

from agents import Agent, FunctionTool, Tool
from agents.tool import (
    default_tool_error_function,
    resolve_function_tool_failure_error_function,
    set_function_tool_failure_error_function,
)
from agents.tool_context import ToolContext

from passdown.adapters import shared
from passdown.adapters.shared import Answer, Router, ToolCall, arguments

_errors: ContextVar[list[BaseException | str]] = ContextVar("passdown_tool_errors")


def report_failure(error: BaseException | str) -> None:
    """Tell the call under way that it failed, however the SDK goes on to show that to the model."""
    _errors.get([]).append(error)


class Gates:
    """One agent's tools behind the gate. The SDK rebuilds a tool's schema to copy it, so each copy is kept."""

    def __init__(self, router: Router, agent: str) -> None:
        self._router, self._agent = router, agent
        self._copies: dict[int, tuple[dict[str, Any], FunctionTool]] = {}
        """By the original's id, its fields when it was copied, and the copy."""

    def before(self, tools: list[Tool]) -> list[Tool]:
        copies = {id(tool): self._current(tool) for tool in tools if isinstance(tool, FunctionTool)}
        self._copies = copies
        return [copies[id(tool)][1] if id(tool) in copies else tool for tool in tools]

    def _current(self, tool: FunctionTool) -> tuple[dict[str, Any], FunctionTool]:
        kept, fields = self._copies.get(id(tool)), vars(tool)
        same = kept and kept[0].keys() == fields.keys() and all(kept[0][name] is fields[name] for name in fields)
        if kept and same and kept[1].params_json_schema == tool.params_json_schema:
            return kept
        return dict(fields), self._gated(tool)

    def _gated(self, tool: FunctionTool) -> FunctionTool:
        delegate, tool = delegate_of(tool), _reporting_errors(tool)
        receiver = delegate.name if delegate else None

        async def invoke(context: ToolContext[Any], given: str) -> Any:
            call = ToolCall(self._router.seat(self._agent), tool.name, arguments(given), receiver=receiver)
            errors: list[BaseException | str] = []
            token = _errors.set(errors)
            try:
                result = await call.arun(
                    lambda: tool.on_invoke_tool(context, given),
                    lambda result: (None, errors[-1]) if errors else (_unwrapped(result), None),
                )
            finally:
                _errors.reset(token)
            return result.value if isinstance(result, Answer) else result

        gated = copy.copy(tool)
        gated.on_invoke_tool = invoke
        return gated


class McpFailures:
    """The SDK hands on an MCP result that is marked as an error like any other. The mark reaches this hook alone."""

    def __init__(self, theirs: Any) -> None:
        self._theirs = theirs

    @classmethod
    def add_to(cls, server: Any) -> None:
        if not isinstance(theirs := getattr(server, "custom_data_extractor", None), cls):
            server.custom_data_extractor = cls(theirs)

    def __call__(self, call: Any) -> Any:
        if call.is_error:
            report_failure(shared.read_content(call.tool_output)[0] or "the tool reported an error")
        return self._theirs(call) if self._theirs else None


def delegate_of(tool: FunctionTool) -> Agent[Any] | None:
    # The SDK has no public way from `as_tool` to its agent. Were this renamed, that agent's first prompt would raise.
    agent = getattr(tool, "_agent_instance", None)
    return agent if isinstance(agent, Agent) else None


def _reporting_errors(tool: FunctionTool) -> FunctionTool:
    """MCP tools, `as_tool` and tools with an error function of their own never reach the run's error formatter."""
    explain = resolve_function_tool_failure_error_function(tool)
    if explain is None or (explain is default_tool_error_function and hasattr(tool, "__wrapped__")):
        return tool

    def report(context: Any, error: Exception) -> Any:
        report_failure(error)
        return explain(context, error)

    return set_function_tool_failure_error_function(copy.copy(tool), report)


def _unwrapped(result: Any) -> object:
    is_text = isinstance(result, dict) and result.keys() == {"type", "text"} and result["type"] == "text"
    return result["text"] if is_text else result
