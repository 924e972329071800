"""Passdown for the OpenAI Agents SDK.

guard = Passdown(triage, rules="passdown.toml")
with guard.conversation("ticket-17"):
    Runner.run_sync(triage, text, run_config=guard.run_config())
"""

import copy
import inspect
from dataclasses import replace
from functools import partial
from typing import Any, Unpack
from weakref import WeakSet

from passdown.adapters import shared
from passdown.adapters.shared import (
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
from passdown.adapters.shared.providers import read_responses
from passdown.contract.extras import needs_extra

__all__ = ["Conversation", "Coverage", "CoverageWarning", "NoConversation", "Passdown", "UnsupportedSetup"]

shared.require_version("openai-agents", "0.28")

with needs_extra("openai-agents"):
    from agents import Agent, AgentHooks, FunctionTool, Handoff, ModelResponse, RunConfig, Tool, handoff
    from agents.run_config import CallModelData, ModelInputData, ToolErrorFormatterArgs

    from passdown.adapters.openai_agents.tools import Gates, McpFailures, delegate_of, report_failure

_RESPONSES = shared.json_dialect("responses")
_HOSTED_CALLS = ("web_search", "file_search", "code_interpreter", "image_generation", "mcp")


class Passdown(Guard):
    """Guards these agents in place, and every agent that they hand off to or use as a tool."""

    def __init__(self, *agents: Agent[Any], **options: Unpack[Options]) -> None:
        super().__init__(**options)
        self._own_tools = [
            FunctionTool(tool.name, tool.description, tool.schema(), shared.outside_the_gate)
            for tool in self._router.record_tools.values()
        ]
        self._prompted: WeakSet[Seat] = WeakSet()
        for agent in agents:
            self.attach(agent)

    def attach(self, agent: Agent[Any], /) -> None:
        """Guard one more agent. A clone has to be made before its original is attached."""
        if isinstance(agent.hooks, _Hooks):
            if agent.hooks.agent is not agent or agent.hooks.guard is not self:
                raise UnsupportedSetup(f"{agent.name} has another guard, or was cloned from an agent that has one")
            return
        agent.hooks = _Hooks(self, agent)
        list_tools, gates = agent.get_all_tools, Gates(self._router, agent.name)

        # This is the one place where MCP tools and tools added later can be seen too.
        async def get_all_tools(run_context: Any) -> list[Tool]:
            for server in agent.mcp_servers:
                McpFailures.add_to(server)
            tools = await list_tools(run_context)
            self._meet(agent, tools)
            seat = await self._router.aseat(agent.name)
            offered = [*(tool for tool in tools if seat.offers(tool.name)), *self._own_tools]
            return gates.before(offered)

        agent.get_all_tools = get_all_tools  # type: ignore[method-assign]
        targets = [each for each in agent.handoffs if isinstance(each, Agent)]
        agent.handoffs = [self._guarded_handoff(agent, each) for each in agent.handoffs]
        self._meet(agent, agent.tools, more=bool(agent.mcp_servers))
        for target in targets:
            self.attach(target)

    def run_config(self, config: RunConfig | None = None) -> RunConfig:
        """The `run_config` for `Runner`. The filter and error formatter of your own `config` still run."""
        config = config or RunConfig()
        their_filter, their_formatter = config.call_model_input_filter, config.tool_error_formatter

        async def filter_input(data: CallModelData[Any]) -> ModelInputData:
            model_data: ModelInputData = await _awaited(their_filter(data)) if their_filter else data.model_data
            return replace(model_data, input=await self._prompt(data.agent, model_data.input, data.model_data.input))

        async def format_error(args: ToolErrorFormatterArgs[Any]) -> Any:
            # The SDK shows the model a fixed sentence, and shows the exception only here.
            if args.error is not None:
                report_failure(args.error)
            return await _awaited(their_formatter(args)) if their_formatter else None

        return replace(config, call_model_input_filter=filter_input, tool_error_formatter=format_error)

    async def _prompt(self, agent: Agent[Any], items: list[Any], unfiltered: list[Any]) -> list[Any]:
        if not (isinstance(agent.hooks, _Hooks) and agent.hooks.agent is agent):
            raise UnsupportedSetup(f"{agent.name} is not guarded: pass it to Passdown(...) or guard.attach(...)")
        seat = await self._router.aseat(agent.name)
        self._prompted.add(seat)
        # When the server keeps the conversation, results arrive without their calls, and all agents share one history.
        kinds = {item.get("type") for item in unfiltered}
        on_server = "function_call_output" in kinds and "function_call" not in kinds
        if on_server and seat.scope.inserts:
            seat.inserts = seat.scope.inserts
        return await seat.aprompt(seat.own_items(items), _RESPONSES, only_new=on_server)

    def _meet(self, agent: Agent[Any], tools: list[Tool], *, more: bool = False) -> None:
        functions = [tool for tool in tools if isinstance(tool, FunctionTool)]
        handoffs = [each.tool_name for each in agent.handoffs if isinstance(each, Handoff)]
        if len(handoffs) < len(agent.handoffs):
            raise UnsupportedSetup(f"{agent.name} was given a handoff after Passdown was attached: attach it last")
        hosted = [tool.name for tool in tools if not isinstance(tool, FunctionTool)]
        self._router.roster.add(agent.name, [*(tool.name for tool in functions), *handoffs], hosted, more=more)
        for tool in functions:
            if delegate := delegate_of(tool):
                self.attach(delegate)

    def _guarded_handoff(self, sender: Agent[Any], given: Agent[Any] | Handoff[Any, Any]) -> Handoff[Any, Any]:
        original = handoff(given) if isinstance(given, Agent) else given

        async def invoke(context: Any, given_args: str) -> Any:
            seat, args = self._router.seat(sender.name), arguments(given_args)
            if answer := await shared.in_thread(lambda: seat.check(original.tool_name, args)):
                raise _Refused(answer.text)
            # The application's own `on_handoff` may refuse too, so nothing is sent until it has run.
            receiver = await original.on_invoke_handoff(context, given_args)
            self.attach(receiver)
            if answer := await seat.atransfer(receiver.name, original.tool_name, args, checked=True):
                raise _Refused(answer.text)
            return receiver

        async def explain(context: Any, error: Exception) -> Any:
            if isinstance(error, _Refused):
                return str(error)
            if original.failure_error_function is None:
                raise error
            return await _awaited(original.failure_error_function(context, error))

        async def is_enabled(context: Any, agent: Any) -> bool:
            enabled = original.is_enabled
            offered = (await self._router.aseat(sender.name)).offers(original.tool_name)
            return offered and bool(await _awaited(enabled(context, agent)) if callable(enabled) else enabled)

        guarded = copy.copy(original)
        guarded.on_invoke_handoff, guarded.failure_error_function, guarded.is_enabled = invoke, explain, is_enabled
        return guarded

    async def _replied(self, agent: Agent[Any], response: ModelResponse) -> None:
        seat, items = self._router.seat(agent.name), [item.model_dump(exclude_none=True) for item in response.output]
        seat.inserts.history += map(_RESPONSES.read, items)
        seat.scope.reasoning.note(seat.name, items)
        hosted = [item for item in items if item["type"].removesuffix("_call") in _HOSTED_CALLS]
        for item in hosted:
            await shared.in_thread(partial(_record_hosted, seat, item))
        text = read_responses({"output": items}).text
        final = all(item["type"] in ("message", "reasoning", "mcp_list_tools") or item in hosted for item in items)
        await seat.areplied(text, final=final, tokens=response.usage.total_tokens)


class _Refused(Exception):
    """Raising is how a handoff is stopped."""


class _Hooks(AgentHooks[Any]):
    """An agent's own hooks reach into `as_tool` runs, which a run's hooks do not."""

    def __init__(self, guard: Passdown, agent: Agent[Any]) -> None:
        self.guard, self.agent, self._theirs = guard, agent, agent.hooks or AgentHooks()
        for name in ("on_start", "on_end", "on_handoff", "on_tool_start", "on_tool_end"):
            setattr(self, name, getattr(self._theirs, name))

    async def on_llm_start(self, context: Any, agent: Agent[Any], system_prompt: Any, input_items: Any) -> None:
        seat = self.guard._router.seat(agent.name)
        if seat not in self.guard._prompted:
            raise UnsupportedSetup(
                f"{agent.name} would not be shown its rules: pass run_config=guard.run_config() to Runner, "
                "and to any as_tool() that has a run_config of its own"
            )
        self.guard._prompted.discard(seat)
        await self._theirs.on_llm_start(context, agent, system_prompt, input_items)

    async def on_llm_end(self, context: Any, agent: Agent[Any], response: ModelResponse) -> None:
        await self.guard._replied(agent, response)
        await self._theirs.on_llm_end(context, agent, response)


def _record_hosted(seat: Seat, item: dict[str, Any]) -> None:
    args = item.get("arguments") or {key: item[key] for key in ("action", "queries", "code") if key in item}
    result = next((item[key] for key in ("output", "outputs", "results") if key in item), item.get("status"))
    error = item.get("error") or ("the provider reported a failure" if item.get("status") == "failed" else None)
    name = item.get("name") or item["type"].removesuffix("_call")
    seat.agent.record_call(name, arguments(args), result, error=error and str(error))


async def _awaited(value: Any) -> Any:
    return await value if inspect.isawaitable(value) else value
