"""Passdown for the OpenAI Agents SDK.

guard = Passdown(triage, rules="passdown.toml")
with guard.conversation("ticket-17"):
    Runner.run_sync(triage, text, run_config=guard.run_config())
"""

import copy
from dataclasses import replace
from functools import wraps
from itertools import takewhile
from typing import Any, Unpack
from weakref import WeakValueDictionary

from passdown.adapters import core
from passdown.adapters.core import (
    Conversation,
    Coverage,
    CoverageWarning,
    Guard,
    NoConversation,
    Options,
    Seat,
    UnsupportedSetup,
    arguments,
)
from passdown.adapters.core.providers import read_responses
from passdown.contract.extras import needs_extra

__all__ = ["Conversation", "Coverage", "CoverageWarning", "NoConversation", "Passdown", "UnsupportedSetup"]

core.require_version("openai-agents", "0.28")

with needs_extra("openai-agents"):
    from agents import Agent, AgentHooks, FunctionTool, Handoff, ModelResponse, RunConfig, Tool, handoff
    from agents.run_config import CallModelData, ModelInputData, ToolErrorFormatterArgs

    from passdown.adapters.openai_agents.guardrails import awaited, unedited, watched
    from passdown.adapters.openai_agents.tools import (
        Gates,
        McpFailures,
        delegate_of,
        never_ending_on_a_refusal,
        report_failure,
    )
    from passdown.adapters.openai_agents.turn import Line, Turn, current_turn

_RESPONSES = core.json_dialect("responses")
_HOSTED_CALLS = ("web_search", "file_search", "code_interpreter", "image_generation", "mcp")


class Passdown(Guard):
    """Guards these agents in place, and every agent that they hand off to or use as a tool."""

    def __init__(self, *agents: Agent[Any], **options: Unpack[Options]) -> None:
        super().__init__(**options)
        self._own_tools = [
            FunctionTool(tool.name, tool.description, tool.schema(), core.outside_the_gate)
            for tool in self._router.record_tools.values()
        ]
        self._turns: dict[int, tuple[Turn, list[Any]]] = {}
        """By the id of its context, each model call that has passed the input filter, with its input before that."""
        self._prompted: WeakValueDictionary[int, Any] = WeakValueDictionary()
        """The `usage` of each run that has called a model, as opposed to one that has only just been resumed."""
        for agent in agents:
            self.attach(agent)

    def attach(self, agent: Agent[Any], /) -> None:
        """Guard one more agent. A clone has to be made before its original is attached."""
        router = self._router
        if isinstance(agent.hooks, _Hooks):
            if agent.hooks.agent is not agent or agent.hooks.guard is not self:
                router.unsupported(f"{agent.name} has another guard, or was cloned from an agent that has one")
            return
        agent.hooks = _Hooks(self, agent)
        list_tools, gates = agent.get_all_tools, Gates(router, agent.name, self._prompted)

        # This is the one place where MCP tools and tools added later can be seen too.
        async def get_all_tools(run_context: Any) -> list[Tool]:
            for server in agent.mcp_servers:
                McpFailures.add_to(server)
            tools = await list_tools(run_context)
            self._meet(agent, tools)
            return gates.before([*tools, *self._own_tools])

        agent.get_all_tools = get_all_tools  # type: ignore[method-assign]
        agent.input_guardrails = watched(router, agent.input_guardrails)
        agent.output_guardrails = watched(router, agent.output_guardrails)
        if router.enforces and agent.tool_use_behavior != "run_llm_again":
            agent.tool_use_behavior = never_ending_on_a_refusal(agent.tool_use_behavior)
        targets = [each for each in agent.handoffs if isinstance(each, Agent)]
        agent.handoffs = [self._guarded_handoff(agent, each) for each in agent.handoffs]
        self._meet(agent, agent.tools, more=bool(agent.mcp_servers))
        for target in targets:
            self.attach(target)

    def run_config(self, config: RunConfig | None = None) -> RunConfig:
        """The `run_config` for `Runner`. The filters, guardrails and error formatter of your own `config` still run."""
        config = config or RunConfig()
        their_filter, their_formatter = config.call_model_input_filter, config.tool_error_formatter

        async def filter_input(data: CallModelData[Any]) -> ModelInputData:
            stored = [*map(_RESPONSES.read, data.model_data.input)] if their_filter else []
            model_data: ModelInputData = await awaited(their_filter(data)) if their_filter else data.model_data
            if (turn := current_turn()) is None:
                self._router.unsupported("this release of the OpenAI Agents SDK calls its input filter in a new way")
            elif isinstance(data.agent.hooks, _Hooks) and data.agent.hooks.agent is data.agent:
                self._turns[id(turn.context)] = turn, stored
            else:
                self._router.unsupported(
                    f"{data.agent.name} is not guarded: pass it to Passdown(...) or guard.attach(...)"
                )
            return model_data

        async def format_error(args: ToolErrorFormatterArgs[Any]) -> Any:
            # The SDK shows the model a fixed sentence, and shows the exception only here.
            if args.error is not None:
                report_failure(args.error)
            return await awaited(their_formatter(args)) if their_formatter else None

        return replace(
            config,
            call_model_input_filter=filter_input,
            tool_error_formatter=format_error,
            handoff_input_filter=config.handoff_input_filter and self._noting(config.handoff_input_filter),
            input_guardrails=watched(self._router, config.input_guardrails),
            output_guardrails=watched(self._router, config.output_guardrails),
        )

    def _noting(self, input_filter: Any) -> Any:
        @wraps(input_filter)
        async def noted(data: Any) -> Any:
            await Seat(self._router, "").handoff_filtered()
            return await awaited(input_filter(data))

        return noted

    async def _prompt(
        self, context: Any, agent: Agent[Any], items: list[Any], turn: Turn | None, stored: list[Any]
    ) -> None:
        seat = Seat(self._router, agent.name, line=Line(context))
        self._prompted[id(context.usage)] = context.usage
        for call in _rejected(context, items):
            await seat.call_rejected(call["call_id"], call["name"], arguments(call["arguments"]))
        kept, on_server = bool(turn and turn.has_session) or None, "" if turn and turn.on_server else None
        request = await seat.prompt(items, _RESPONSES, stored=stored or None, kept=kept, on_server=on_server)
        if turn and self._router.restores:
            unedited[context], items[:] = (list(items), len(request.messages)), request.messages
            turn.tools[:] = [tool for tool in turn.tools if request.offers(tool.name)]
            turn.handoffs[:] = [each for each in turn.handoffs if request.offers(each.tool_name)]

    def _meet(self, agent: Agent[Any], tools: list[Tool], *, more: bool = False) -> None:
        functions = [tool for tool in tools if isinstance(tool, FunctionTool)]
        handoffs = [each.tool_name for each in agent.handoffs if isinstance(each, Handoff)]
        if len(handoffs) < len(agent.handoffs):
            self._router.unsupported(f"{agent.name} was given a handoff after Passdown was attached: attach it last")
        hosted = [tool.name for tool in tools if not isinstance(tool, FunctionTool)]
        self._router.roster.add(agent.name, [*(tool.name for tool in functions), *handoffs], hosted, more=more)
        for tool in functions:
            self._router.roster.describe(tool.name, tool.params_json_schema.copy)
            if delegate := delegate_of(tool):
                self.attach(delegate)

    def _guarded_handoff(self, sender: Agent[Any], given: Agent[Any] | Handoff[Any, Any]) -> Handoff[Any, Any]:
        original = handoff(given) if isinstance(given, Agent) else given

        async def invoke(context: Any, given_args: str) -> Any:
            seat, args = Seat(self._router, sender.name, line=Line(context)), arguments(given_args)
            if answer := await seat.check(original.tool_name, args):
                raise _Refused(answer.text)
            # The application's own `on_handoff` may refuse too, so nothing is sent until it has run.
            receiver = await original.on_invoke_handoff(context, given_args)
            self.attach(receiver)
            if answer := await seat.transfer(receiver.name, original.tool_name, args, checked=True):
                raise _Refused(answer.text)
            return receiver

        async def explain(context: Any, error: Exception) -> Any:
            if isinstance(error, _Refused):
                return str(error)
            if original.failure_error_function is None:
                raise error
            return await awaited(original.failure_error_function(context, error))

        guarded = copy.copy(original)
        guarded.on_invoke_handoff = invoke
        guarded.input_filter = original.input_filter and self._noting(original.input_filter)
        if self._router.enforces:
            guarded.failure_error_function = explain
        return guarded

    async def _replied(self, seat: Seat, response: ModelResponse) -> None:
        items = [item.model_dump(exclude_none=True) for item in response.output]
        hosted = [item for item in items if item["type"].removesuffix("_call") in _HOSTED_CALLS]
        for item in hosted:
            await _record_hosted(seat, item)
        final = all(item["type"] in ("message", "reasoning", "mcp_list_tools") or item in hosted for item in items)
        text = read_responses({"output": [item for item in items if item["type"] == "message"]}).text
        await seat.replied(text, final=final, tokens=response.usage.total_tokens, items=items)


class _Refused(Exception):
    """Raising is how a handoff is stopped."""


class _Hooks(AgentHooks[Any]):
    """An agent's own hooks reach into `as_tool` runs, which a run's hooks do not."""

    def __init__(self, guard: Passdown, agent: Agent[Any]) -> None:
        self.guard, self.agent, self._theirs = guard, agent, agent.hooks or AgentHooks()
        self._may_end_on_a_tool = agent.tool_use_behavior != "run_llm_again"
        for name in ("on_start", "on_handoff", "on_tool_start", "on_tool_end"):
            setattr(self, name, getattr(self._theirs, name))

    async def on_llm_start(self, context: Any, agent: Agent[Any], system_prompt: Any, input_items: Any) -> None:
        """The input is changed here, in place, so that filters and hooks have seen it as the SDK made it."""
        turn, stored = self.guard._turns.pop(id(context), (None, []))
        if turn is None and self.guard._router.restores:
            raise UnsupportedSetup(
                f"{agent.name} would not be shown its rules: pass run_config=guard.run_config() to Runner, "
                "and to any as_tool() that has a run_config of its own"
            )
        await self._theirs.on_llm_start(context, agent, system_prompt, list(input_items))
        await self.guard._prompt(context, agent, input_items, turn, stored)

    async def on_llm_end(self, context: Any, agent: Agent[Any], response: ModelResponse) -> None:
        unedited.pop(context, None)
        await self._theirs.on_llm_end(context, agent, response)
        await self.guard._replied(Seat(self.guard._router, agent.name, line=Line(context)), response)

    async def on_end(self, context: Any, agent: Agent[Any], output: Any) -> None:
        if self._may_end_on_a_tool:
            await Seat(self.guard._router, agent.name, line=Line(context)).answered(output)
        await self._theirs.on_end(context, agent, output)


def _rejected(context: Any, items: list[Any]) -> list[Any]:
    """The calls of the latest reply that a person turned down."""
    results = takewhile(lambda item: item.get("type") == "function_call_output", reversed(items))
    answered = {item["call_id"] for item in results}
    calls = (item for item in items if item.get("type") == "function_call" and item["call_id"] in answered)
    return [call for call in calls if context.is_tool_approved(call["name"], call["call_id"]) is False]


def _record_hosted(seat: Seat, item: dict[str, Any]) -> core.Job[None]:
    args = item.get("arguments") or {key: item[key] for key in ("action", "queries", "code") if key in item}
    result = next((item[key] for key in ("output", "outputs", "results") if key in item), item.get("status"))
    error = item.get("error") or ("the provider reported a failure" if item.get("status") == "failed" else None)
    name = item.get("name") or item["type"].removesuffix("_call")
    return seat.ran_hosted(name, arguments(args), result, str(error) if error else None)
