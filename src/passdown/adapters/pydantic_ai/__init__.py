"""Passdown for Pydantic AI.

guard = Passdown(rules="passdown.toml")
agent = Agent(model, name="triage", capabilities=[guard.capability()])
"""

from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any
from weakref import WeakValueDictionary

from passdown.adapters import shared
from passdown.adapters.shared import (
    Answer,
    Conversation,
    Coverage,
    CoverageWarning,
    Guard,
    NoConversation,
    Options,
    Router,
    Seat,
    ToolCall,
    UnsupportedSetup,
)
from passdown.contract.extras import needs_extra
from passdown.runs.values.recordable import recordable

__all__ = ["Conversation", "Coverage", "CoverageWarning", "NoConversation", "Passdown", "UnsupportedSetup"]

shared.require_version("pydantic-ai-slim", "2.82")

with needs_extra("pydantic-ai"):
    from pydantic_ai import FunctionToolset, ModelRetry, RunContext, Tool
    from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering
    from pydantic_ai.messages import ModelResponse, NativeToolCallPart, NativeToolReturnPart, ToolReturn
    from pydantic_ai.output import OutputContext

    from passdown.adapters.pydantic_ai.functions import (
        AMONG_SEVERAL,
        as_declared,
        chosen_action,
        output_arguments,
        output_functions,
    )
    from passdown.adapters.pydantic_ai.messages import AUTHOR, DIALECT, prepared, said_in


class _Router(Router):
    hands_off_in_code = True

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self.agents: WeakValueDictionary[int, Any] = WeakValueDictionary()

    def survey(self) -> None:
        for agent in list(self.agents.values()):
            if _name(agent) not in self.roster:
                listed = [each for each in agent.toolsets if isinstance(each, FunctionToolset)]
                names = [name for toolset in listed for name in toolset.tools] + output_functions(agent.output_type)
                self.roster.add(_name(agent), names, more=len(listed) + 1 < len(agent.toolsets))


class Passdown(Guard):
    """The run is that of the enclosing `conversation`, or else of Pydantic AI's `conversation_id`.

    Within one block, running one agent after another is a handoff, and the second one's prompt is its task.
    """

    _router_class = _Router
    _router: _Router

    def capability(self) -> AbstractCapability[Any]:
        """For each `Agent`, including those that are run inside tools."""
        return _Capability(self._router)


@dataclass
class _Capability(AbstractCapability[Any]):
    router: _Router
    _errors: dict[int, Exception] = field(default_factory=dict, compare=False)
    _outputs: dict[str | None, str] = field(default_factory=dict, compare=False)
    """By Pydantic AI's run, the answer so far. Until that run ends, a validator or the gate may still turn it down."""

    def get_ordering(self) -> CapabilityOrdering:
        return CapabilityOrdering(position="innermost")

    def for_agent(self, agent: Any) -> AbstractCapability[Any]:
        self.router.agents[id(agent)] = agent
        return self

    def get_toolset(self) -> FunctionToolset[Any]:
        declared = self.router.record_tools.values()
        tools = [
            Tool.from_schema(shared.outside_the_gate, each.name, each.description, each.schema()) for each in declared
        ]
        return FunctionToolset(tools, id="passdown")

    async def wrap_run(self, ctx: RunContext[Any], *, handler: Any) -> Any:
        async with (
            nullcontext() if shared.CURRENT.get() else Conversation(lambda: self.router.open(ctx.conversation_id))
        ):
            seat = self._seat(ctx)
            if ctx.prompt is not None:
                said = said_in(ctx.prompt)
                await shared.in_thread(lambda: seat.scope.hear(said.text, said.files, to=seat.name))
            try:
                result = await handler()
            finally:
                output = self._outputs.pop(ctx.run_id, None)
            if output is not None:
                await seat.areplied(output, final=True)
            return result

    async def prepare_tools(self, ctx: RunContext[Any], tool_defs: list[Any]) -> list[Any]:
        return [tool for tool in tool_defs if self._seat(ctx).offers(tool.name)]

    async def prepare_model_request(self, ctx: RunContext[Any], request_context: Any) -> Any:
        seat, parameters = self._seat(ctx), request_context.model_request_parameters
        outside = [tool.name for tool in parameters.function_tools if tool.kind == "external"]
        hosted = [*outside, *(tool.kind for tool in parameters.native_tools)]
        local = [
            *(tool.name for tool in parameters.function_tools),
            *output_functions(ctx.agent and ctx.agent.output_type),
        ]
        self.router.roster.add(seat.name, local, hosted)
        messages = [part for message in request_context.messages for part in prepared(message, seat.name)]
        return replace(request_context, messages=await seat.aprompt(messages, DIALECT))

    async def after_model_request(self, ctx: RunContext[Any], *, request_context: Any, response: ModelResponse) -> Any:
        seat = self._seat(ctx)
        response.metadata = {**(response.metadata or {}), AUTHOR: seat.name}
        for call, result in response.native_tool_calls:
            await shared.in_thread(partial(_record_hosted, seat, call, result))
        output_tools = {tool.name for tool in request_context.model_request_parameters.output_tools}
        outputs = [call.args_as_json_str() for call in response.tool_calls if call.tool_name in output_tools]
        text = outputs[0] if outputs else response.text or ""
        self._outputs.pop(ctx.run_id, None)
        if outputs or not response.tool_calls:
            self._outputs[ctx.run_id], text = text, ""
        await seat.areplied(text, final=False, tokens=response.usage.total_tokens)
        return response

    async def wrap_tool_execute(
        self, ctx: RunContext[Any], *, call: Any, tool_def: Any, args: Any, handler: Any
    ) -> Any:
        gated = ToolCall(self._seat(ctx), call.tool_name, as_declared(args, tool_def.parameters_json_schema))
        result = await self._run(gated, lambda: handler(args), id(call))
        return result.value if isinstance(result, Answer) else result

    async def on_tool_execute_error(
        self, ctx: RunContext[Any], *, call: Any, tool_def: Any, args: Any, error: Exception
    ) -> Any:
        self._errors[id(call)] = error
        raise error

    async def wrap_output_process(
        self, ctx: RunContext[Any], *, output_context: OutputContext, output: Any, handler: Any
    ) -> Any:
        """An output function is a tool that ends the run. It has no result for the model, so a denial is a retry."""
        if not ctx.partial_output and (action := chosen_action(output_context, output)):
            name, args = action
        elif not output_context.has_function:
            return await handler(output)
        elif output_context.function_name is None:
            raise UnsupportedSetup(AMONG_SEVERAL)
        else:
            name, args = output_context.function_name, output_arguments(output, output_context)
        seat = self._seat(ctx)
        if ctx.partial_output:  # A stream calls the function with each draft.
            stopped = await shared.in_thread(lambda: seat.check(name, args, dry_run=True))
            result = stopped or await handler(output)
        else:
            call = ToolCall(seat, name, args, reusable=False)
            result = await self._run(call, lambda: handler(output), id(output_context))
        if isinstance(result, Answer):
            raise ModelRetry(result.text)
        if not ctx.partial_output and result is not None:
            self._outputs[ctx.run_id] = Answer(recordable(result).value).text
        return result

    async def on_output_process_error(
        self, ctx: RunContext[Any], *, output_context: OutputContext, output: Any, error: Exception
    ) -> Any:
        if output_context.has_function and not ctx.partial_output:
            self._errors[id(output_context)] = error
        raise error

    async def _run(self, call: ToolCall, work: Callable[[], Awaitable[Any]], key: int) -> Any:
        def ending(result: Any) -> tuple[object, Exception | None]:
            # Another capability may have turned an error into a result that looks like success.
            error = self._errors.get(key)
            return None if error else result.return_value if isinstance(result, ToolReturn) else result, error

        try:
            return await call.arun(work, ending)
        finally:
            self._errors.pop(key, None)

    def _seat(self, ctx: RunContext[Any]) -> Seat:
        return self.router.seat(_name(ctx.agent), ctx.conversation_id)


def _name(agent: Any) -> str:
    return agent.name or "agent"


def _record_hosted(seat: Seat, call: NativeToolCallPart, result: NativeToolReturnPart) -> None:
    seat.agent.record_call(call.tool_name, shared.arguments(call.args or {}), result.content)
