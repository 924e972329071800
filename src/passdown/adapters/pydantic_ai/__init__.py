"""Passdown for Pydantic AI.

guard = Passdown(rules="passdown.toml")
agent = Agent(model, name="triage", capabilities=[guard.capability()])
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from typing import Any
from weakref import WeakValueDictionary

from passdown.adapters import core
from passdown.adapters.core import (
    Answer,
    Conversation,
    Coverage,
    CoverageWarning,
    Ending,
    Guard,
    NoConversation,
    Options,
    Router,
    Said,
    Seat,
    ToolCall,
    UnsupportedSetup,
)
from passdown.contract.extras import needs_extra
from passdown.contract.recordable import recordable

__all__ = ["Conversation", "Coverage", "CoverageWarning", "NoConversation", "Passdown", "UnsupportedSetup"]

core.require_version("pydantic-ai-slim", "2.82")

with needs_extra("pydantic-ai"):
    from pydantic_ai import ApprovalRequired, CallDeferred, FunctionToolset, ModelRetry, RunContext, Tool
    from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering
    from pydantic_ai.exceptions import SkipToolExecution
    from pydantic_ai.messages import ModelResponse, ToolReturn
    from pydantic_ai.output import OutputContext

    from passdown.adapters.pydantic_ai.functions import (
        AMONG_SEVERAL,
        allows_pauses,
        as_declared,
        chosen_action,
        output_arguments,
        output_functions,
    )
    from passdown.adapters.pydantic_ai.messages import AUTHOR, DIALECT, apart, rejected_in, said_in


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
class _Running:
    """A tool's call, which begins only if no other capability skips it."""

    call: ToolCall | None = None
    answer: Answer | None = None
    ending: Ending = None


@dataclass
class _Capability(AbstractCapability[Any]):
    router: _Router
    _running: dict[int, _Running] = field(default_factory=dict, compare=False)
    _errors: dict[int, Exception] = field(default_factory=dict, compare=False)
    _outputs: dict[str | None, str] = field(default_factory=dict, compare=False)
    """By Pydantic AI's run, the answer so far. Until that run ends, a validator or the gate may still turn it down."""
    _stored: dict[str | None, list[Said]] = field(default_factory=dict, compare=False)
    """By run, the history before any capability has processed it."""
    _prompted: set[str | None] = field(default_factory=set, compare=False)

    def get_ordering(self) -> CapabilityOrdering:
        return CapabilityOrdering(position="innermost")

    def for_agent(self, agent: Any) -> AbstractCapability[Any]:
        self.router.agents[id(agent)] = agent
        return self

    def get_toolset(self) -> FunctionToolset[Any] | None:
        declared = self.router.record_tools.values()
        tools = [
            Tool.from_schema(core.outside_the_gate, each.name, each.description, each.schema()) for each in declared
        ]
        return FunctionToolset(tools, id="passdown") if tools else None

    async def wrap_run(self, ctx: RunContext[Any], *, handler: Any) -> Any:
        seat = self._seat(ctx)
        try:
            result = await handler()
        except BaseException as error:
            await seat.stopped()
            await seat.turn_ended(error)
            raise
        finally:
            output = self._outputs.pop(ctx.run_id, None)
            self._stored.pop(ctx.run_id, None)
            self._prompted.discard(ctx.run_id)
        await (seat.stopped() if output is None else seat.replied(output, final=True))
        await seat.turn_ended(None)
        return result

    async def wrap_model_request(self, ctx: RunContext[Any], *, request_context: Any, handler: Any) -> Any:
        self._stored[ctx.run_id] = [DIALECT.read(part) for each in request_context.messages for part in apart(each)]
        for call in rejected_in(request_context.messages):
            await self._seat(ctx).call_rejected(call.tool_call_id, call.tool_name, core.arguments(call.args or {}))
        return await handler(request_context)

    async def prepare_model_request(self, ctx: RunContext[Any], request_context: Any) -> Any:
        seat, parameters = self._seat(ctx), request_context.model_request_parameters
        outside = [tool.name for tool in parameters.function_tools if tool.kind == "external"]
        hosted = [*outside, *(tool.kind for tool in parameters.native_tools)]
        local = [
            *(tool.name for tool in parameters.function_tools),
            *output_functions(ctx.agent and ctx.agent.output_type),
        ]
        self.router.roster.add(seat.name, local, hosted)
        for tool in parameters.function_tools:
            self.router.roster.describe(tool.name, tool.parameters_json_schema.copy)
        opening = core.NOTHING_NEW if ctx.run_id in self._prompted else None
        if opening is None and ctx.prompt is not None:
            opening = said_in(ctx.prompt)._replace(role="user", id=ctx.run_id)
        self._prompted.add(ctx.run_id)
        messages = [part for message in request_context.messages for part in apart(message)]
        request = await seat.prompt(messages, DIALECT, stored=self._stored.get(ctx.run_id), opening=opening)
        if not self.router.restores:
            return request_context
        tools = [tool for tool in parameters.function_tools if request.offers(tool.name)]
        offered = replace(parameters, function_tools=tools)
        return replace(request_context, messages=request.messages, model_request_parameters=offered)

    async def after_model_request(self, ctx: RunContext[Any], *, request_context: Any, response: ModelResponse) -> Any:
        seat = self._seat(ctx)
        if self.router.restores:
            response.metadata = {**(response.metadata or {}), AUTHOR: seat.name}
        for call, result in response.native_tool_calls:
            await seat.ran_hosted(call.tool_name, core.arguments(call.args or {}), result.content)
        output_tools = {tool.name for tool in request_context.model_request_parameters.output_tools}
        outputs = [call.args_as_json_str() for call in response.tool_calls if call.tool_name in output_tools]
        text = outputs[0] if outputs else response.text or ""
        self._outputs.pop(ctx.run_id, None)
        if outputs or not response.tool_calls:
            self._outputs[ctx.run_id], text = text, ""
        await seat.replied(text, final=False, tokens=response.usage.total_tokens)
        return response

    async def wrap_tool_execute(
        self, ctx: RunContext[Any], *, call: Any, tool_def: Any, args: Any, handler: Any
    ) -> Any:
        running = self._running[id(call)] = _Running()
        try:
            result = await handler(args)
        except BaseException as error:
            if running.answer:
                return running.answer.value
            if running.call and (answer := await running.call.finish(running.ending or (None, error))):
                return answer.value
            raise
        finally:
            del self._running[id(call)]
            if running.call:
                running.call.leave()
        if not (running.call and running.ending):
            return result
        changed = running.ending[1] is None and _value(result) is not running.ending[0]
        answer = await running.call.finish(running.ending, left=_value(result) if changed else None)
        return answer.value if answer else result

    async def before_tool_execute(self, ctx: RunContext[Any], *, call: Any, tool_def: Any, args: Any) -> Any:
        """This runs after every other capability's, so it has the arguments that the tool will get."""
        seat, named = self._seat(ctx), as_declared(args, tool_def.parameters_json_schema)
        can_pause = self.router.settings.approver and self.router.enforces and not ctx.tool_call_approved
        # A tool may ask for approval only once it runs, and the gate would have denied it by then.
        if (
            can_pause
            and allows_pauses(ctx.agent and ctx.agent.output_type)
            and await seat.needs_approver(call.tool_name, named)
        ):
            raise ApprovalRequired
        gated = _ToolCall(seat, call.tool_name, named, id=call.tool_call_id, approved=ctx.tool_call_approved)
        running = self._running[id(call)]
        running.answer = await gated.abegin()
        if running.answer:
            raise SkipToolExecution(running.answer.value)
        running.call = gated
        gated.enter()
        return args

    async def after_tool_execute(
        self, ctx: RunContext[Any], *, call: Any, tool_def: Any, args: Any, result: Any
    ) -> Any:
        running = self._running[id(call)]
        running.ending = running.ending or (_value(result), None)
        return result

    async def on_tool_execute_error(
        self, ctx: RunContext[Any], *, call: Any, tool_def: Any, args: Any, error: Exception
    ) -> Any:
        # Another capability may turn the error into a result that looks like success.
        self._running[id(call)].ending = None, error
        raise error

    async def wrap_output_process(
        self, ctx: RunContext[Any], *, output_context: OutputContext, output: Any, handler: Any
    ) -> Any:
        """An output function is a tool that ends the run. It has no result for the model, so a denial is a retry."""
        if not ctx.partial_output and (action := chosen_action(self.router, output_context, output)):
            name, args = action
        elif not output_context.has_function:
            return await handler(output)
        elif output_context.function_name is None:
            self.router.unsupported(AMONG_SEVERAL)
            return await handler(output)
        else:
            name, args = output_context.function_name, output_arguments(output, output_context)
        seat = self._seat(ctx)
        if ctx.partial_output:  # A stream calls the function with each draft.
            stopped = await seat.check(name, args, dry_run=True)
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
            return None if error else _value(result), error

        try:
            return await call.arun(work, ending)
        finally:
            self._errors.pop(key, None)

    def _seat(self, ctx: RunContext[Any]) -> Seat:
        return Seat(self.router, _name(ctx.agent), ctx.conversation_id, ctx.run_id)


class _ToolCall(ToolCall):
    pauses = (ApprovalRequired, CallDeferred, SkipToolExecution)


def _name(agent: Any) -> str:
    return agent.name or "agent"


def _value(result: Any) -> object:
    return result.return_value if isinstance(result, ToolReturn) else result
