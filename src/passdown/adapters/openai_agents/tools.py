"""The SDK's function tools behind the gate, and the several ways in which one can fail."""

import copy
from collections.abc import Container
from contextvars import ContextVar
from types import SimpleNamespace
from typing import Any

from agents import Agent, FunctionTool, Tool, ToolOutputGuardrail, ToolsToFinalOutputResult
from agents.run_internal.turn_resolution import check_for_final_output_from_tools
from agents.tool import (
    default_tool_error_function,
    resolve_function_tool_failure_error_function,
    set_function_tool_failure_error_function,
)
from agents.tool_context import ToolContext

from passdown.adapters import core
from passdown.adapters.core import Answer, Ending, Router, Seat, ToolCall, arguments
from passdown.adapters.openai_agents.turn import Line

_errors: ContextVar[list[BaseException | str]] = ContextVar("passdown_tool_errors")


def report_failure(error: BaseException | str) -> None:
    """Tell the call under way that it failed, however the SDK goes on to show that to the model."""
    _errors.get([]).append(error)


class Gates:
    """One agent's tools behind the gate. The SDK rebuilds a tool's schema to copy it, so each copy is kept."""

    def __init__(self, router: Router, agent: str, prompted: Container[int]) -> None:
        self._router, self._agent, self._prompted = router, agent, prompted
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
        unchecked: dict[str, tuple[ToolCall, Ending]] = {}
        """Calls whose result the tool's own guardrails have yet to pass."""

        async def invoke(context: ToolContext[Any], given: str) -> Any:
            seat, call_id = Seat(self._router, self._agent, line=Line(context)), context.tool_call_id
            approved = self._approved(context)
            call = ToolCall(seat, tool.name, arguments(given), id=call_id, receiver=receiver, approved=approved)
            if answer := await call.abegin():
                return _output(answer)
            errors: list[BaseException | str] = []
            token = _errors.set(errors)
            call.enter()
            try:
                result = await tool.on_invoke_tool(context, given)
            except BaseException as error:
                if answer := await call.finish((None, error)):
                    return _output(answer)
                raise
            finally:
                call.leave()
                _errors.reset(token)
            ending = (None, errors[-1]) if errors else (_unwrapped(result), None)
            if tool.tool_output_guardrails and not (errors or delegate):
                unchecked[call_id] = call, ending
                return result
            answer = await call.finish(ending, may_pause_inside=bool(delegate))
            return _output(answer) if answer else result

        def watched(guardrail: ToolOutputGuardrail[Any], *, last: bool) -> ToolOutputGuardrail[Any]:
            async def check(data: Any) -> Any:
                left: str | None = "(stopped by a guardrail)"
                try:
                    output = await guardrail.run(data)
                    behavior: Any = output.behavior
                    left = None if behavior["type"] == "allow" else behavior.get("message", left)
                    return output
                finally:
                    if (last or left is not None) and (waiting := unchecked.pop(data.context.tool_call_id, None)):
                        await waiting[0].finish(waiting[1], left=left)

            return ToolOutputGuardrail(check, guardrail.get_name())

        gated = copy.copy(tool)
        gated.on_invoke_tool = invoke
        if theirs := tool.tool_output_guardrails:
            gated.tool_output_guardrails = [watched(each, last=n == len(theirs)) for n, each in enumerate(theirs, 1)]
        return gated

    def _approved(self, context: ToolContext[Any]) -> bool:
        """`always_approve` covers the calls that the person saw, and none that the model makes afterwards."""
        if not context.is_tool_approved(context.tool_name, context.tool_call_id):
            return False
        return id(context.usage) not in self._prompted or not context.is_tool_approved(context.tool_name, "any other")


class _Refusal(str):
    pass


def _output(answer: Answer) -> Any:
    return _Refusal(answer.text) if answer.refused else answer.value


def never_ending_on_a_refusal(behavior: Any) -> Any:
    """The model answers instead, since a refusal may quote rules that are not for the user."""
    theirs: Any = SimpleNamespace(tool_use_behavior=behavior)

    async def decide(context: Any, results: list[Any]) -> ToolsToFinalOutputResult:
        if any(isinstance(each.output, _Refusal) for each in results):
            return ToolsToFinalOutputResult(is_final_output=False)
        return await check_for_final_output_from_tools(theirs, results, context)

    return decide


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
            report_failure(core.read_content(call.tool_output)[0] or "the tool reported an error")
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
