"""Passdown for Google's Agent Development Kit.

guard = Passdown(rules="passdown.toml")
app = App(name="support", root_agent=triage, plugins=[guard.plugin()])
"""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, Unpack
from weakref import finalize

from passdown.adapters import core
from passdown.adapters.core import (
    Answer,
    Conversation,
    Coverage,
    CoverageWarning,
    Guard,
    NoConversation,
    Options,
    RecordTool,
    Said,
    Seat,
    ToolCall,
    UnsupportedSetup,
)
from passdown.contract.extras import needs_extra
from passdown.contract.recordable import recordable

__all__ = ["Conversation", "Coverage", "CoverageWarning", "NoConversation", "Passdown", "UnsupportedSetup"]

core.require_version("google-adk", "2.17")

with needs_extra("adk"):
    from google.adk.agents import BaseAgent, LlmAgent
    from google.adk.plugins import BasePlugin
    from google.adk.tools.agent_tool import AgentTool
    from google.adk.tools.base_tool import BaseTool
    from google.adk.tools.base_toolset import BaseToolset
    from google.genai import types

    from passdown.adapters.adk.messages import DIALECT, read

_TRANSFER = "transfer_to_agent"


class Passdown(Guard):
    """The run is that of the enclosing `conversation`, or else of ADK's session."""

    def __init__(self, **options: Unpack[Options]) -> None:
        super().__init__(**options)
        self._task_agents: set[str] = set()

    def plugin(self) -> BasePlugin:
        """For `App`. Put it before any plugin that replaces a tool's result."""
        return _Plugin(self)

    def check(self, agent: BaseAgent, /) -> None:
        """Add an agent and those under it to the coverage report. Raises if one would run without plugins."""
        waiting, seen = [agent], set()
        while waiting:
            each = waiting.pop()
            if each.name in seen:
                continue
            seen.add(each.name)
            waiting += each.sub_agents
            if isinstance(each, LlmAgent):
                self._meet(each)
                waiting += [self._delegate_of(tool) for tool in each.tools if isinstance(tool, AgentTool)]
            elif not each.sub_agents:
                self._router.roster.add_unguarded(each.name)

    def _delegate_of(self, tool: AgentTool) -> BaseAgent:
        if not tool.include_plugins:
            self._router.unsupported(f"{tool.name} has include_plugins=False, so Passdown would not guard it")
        return tool.agent

    def _meet(self, agent: LlmAgent) -> None:
        if agent.mode == "task":
            self._task_agents.add(agent.name)
        if agent.name in self._router.roster:
            return
        listed = [tool for tool in agent.tools if not isinstance(tool, BaseToolset)]
        # A built-in tool only edits the request, and has no code of its own to run.
        hosted = [
            tool.name for tool in listed if isinstance(tool, BaseTool) and type(tool).run_async is BaseTool.run_async
        ]
        names = [getattr(tool, "name", None) or getattr(tool, "__name__", type(tool).__name__) for tool in listed]
        hosted += ["code_executor"] if agent.code_executor else []
        self._router.roster.add(agent.name, names, hosted, more=len(listed) < len(agent.tools))


class _Plugin(BasePlugin):
    """ADK runs a plugin before an agent's own callbacks. So most of the work is left to a callback after those."""

    def __init__(self, guard: Passdown) -> None:
        super().__init__("passdown")
        self._guard, self._router = guard, guard._router
        self._own_tools: list[BaseTool] = [_Declared(tool) for tool in self._router.record_tools.values()]
        self._openings: dict[str, Said] = {}
        """By invocation, the user's message, until a model is called with it."""
        self._running: dict[int, ToolCall] = {}
        """By the id of its context."""
        self._unsent: dict[str, dict[str, tuple[ToolCall, object]]] = {}
        """By invocation and call, the results that callbacks may still change."""

    async def on_user_message_callback(self, *, invocation_context: Any, user_message: types.Content) -> None:
        if isinstance(agent := invocation_context.agent, BaseAgent):
            self._guard.check(agent.root_agent)
        # The reply to a long-running tool arrives the same way.
        if not any(part.function_response for part in user_message.parts or ()):
            invocation = invocation_context.invocation_id
            self._openings[invocation] = read(user_message)._replace(role="user", id=invocation)

    async def after_run_callback(self, *, invocation_context: Any) -> None:
        await self._end(invocation_context, None)

    async def on_run_error_callback(self, *, invocation_context: Any, error: Exception) -> None:
        await self._end(invocation_context, error)

    async def before_model_callback(self, *, callback_context: Any, llm_request: Any) -> None:
        stored = [*map(read, llm_request.contents)]
        _afterwards(callback_context, "before_model_callback", partial(self._prompt, stored))

    async def after_model_callback(self, *, callback_context: Any, llm_response: Any) -> Any:
        if llm_response.partial or not llm_response.content:
            return None
        parts, usage = llm_response.content.parts or (), llm_response.usage_metadata
        text = "".join(part.text or "" for part in parts if not part.thought)
        seat, calls = self._seat(callback_context), [part.function_call for part in parts if part.function_call]
        await seat.replied(text, final=not calls, tokens=usage and usage.total_token_count)
        if transfers := [str((call.args or {}).get("agent_name")) for call in calls if call.name == _TRANSFER]:
            # Alone, the last of several wins.
            await seat.first_to_leave(transfers[0 if self._router.restores else -1])
        # ADK starts a task agent with no tool callback, so a refusal can only take the place of the whole reply.
        for call in (call for call in calls if call.name in self._guard._task_agents):
            if await seat.transfer(call.name, call.name, call.args or {}, returns=True):
                refused = types.Content(role="model", parts=[types.Part(text=core.FOR_THE_USER)])
                return llm_response.model_copy(update={"content": refused})
        return None

    async def before_tool_callback(self, *, tool: BaseTool, tool_args: dict[str, Any], tool_context: Any) -> None:
        _afterwards(tool_context, "before_tool_callback", self._begin)

    async def after_tool_callback(self, *, tool: BaseTool, tool_args: Any, tool_context: Any, result: Any) -> Any:
        # ADK also calls back for the calls that were answered without running.
        if (call := self._running.pop(id(tool_context), None)) is None:
            return None
        call.leave()
        answer, call_id = None, tool_context.function_call_id
        if call_id in tool_context.actions.requested_tool_confirmations:
            await call.finish(None)
        elif call_id and not (tool.is_long_running or isinstance(tool, AgentTool)):
            self._unsent.setdefault(tool_context.invocation_id, {})[call_id] = call, recordable(result).value
        else:
            answer = await call.finish((result, None))
        if call.tool == "finish_task" and call.seat.name in self._guard._task_agents:
            await call.seat.answered(core.text_of(call.args))
        # Any tool may set this, and not just the built-in one.
        if not answer and (receiver := tool_context.actions.transfer_to_agent):
            answer = await call.seat.transfer(receiver, call.tool, call.args, checked=True)
            tool_context.actions.transfer_to_agent = None if answer else receiver
        return _response(answer)

    async def on_tool_error_callback(
        self, *, tool: BaseTool, tool_args: Any, tool_context: Any, error: Exception
    ) -> Any:
        if (call := self._running.pop(id(tool_context), None)) is None:
            return None
        call.leave()
        return _response(await call.finish((None, error)))

    async def on_event_callback(self, *, invocation_context: Any, event: Any) -> None:
        unsent = self._unsent.get(event.invocation_id, {})
        for response in event.get_function_responses():
            if response.id in unsent:
                call, result = unsent.pop(response.id)
                left = recordable(response.response).value
                await call.finish((result, None), left=None if left in (result, {"result": result}) else left)
                if event.actions.skip_summarization:
                    await call.seat.stopped(may_have_ended=True)

    async def _prompt(self, stored: list[Said], *, callback_context: Any, llm_request: Any) -> None:
        seat, agent = self._seat(callback_context), callback_context._invocation_context.agent
        if llm_request.previous_interaction_id and self._router.restores and self._router.settings.brief_tokens:
            raise UnsupportedSetup("brief_tokens cannot replace a history that the Interactions API keeps")
        await self._finish_unsent(callback_context.invocation_id, seat.name)
        earlier = [
            each for each in callback_context.session.events if each.invocation_id != callback_context.invocation_id
        ]
        request = await seat.prompt(
            llm_request.contents,
            DIALECT,
            stored=stored,
            opening=self._openings.pop(callback_context.invocation_id, core.NOTHING_NEW),
            kept=bool(earlier and earlier[-1].actions.rewind_before_invocation_id),
            isolated=agent.include_contents == "none" and agent.mode != "single_turn",
        )
        self._router.roster.add(seat.name, llm_request.tools_dict)
        for tool in llm_request.config.tools or ():
            for each in getattr(tool, "function_declarations", None) or ():
                self._router.roster.describe(each.name, partial(_parameters, each))
        if not self._router.restores:
            return
        llm_request.contents = request.messages
        llm_request.append_tools([tool for tool in self._own_tools if request.offers(tool.name)])
        llm_request.tools_dict |= {tool.name: tool for tool in self._own_tools}
        for tool in llm_request.config.tools or ():
            if declarations := getattr(tool, "function_declarations", None):
                tool.function_declarations = [each for each in declarations if request.offers(each.name)]

    async def _begin(self, *, tool: BaseTool, args: dict[str, Any], tool_context: Any) -> Any:
        seat, confirmation = self._seat(tool_context), tool_context.tool_confirmation
        if tool.name == _TRANSFER:
            return _response(await seat.transfer(str(args.get("agent_name")), tool.name, args))
        if confirmation and not confirmation.confirmed:
            await seat.call_rejected(tool_context.function_call_id, tool.name, args)
        # ADK itself answers a call that needs a confirmation and has none.
        if (
            not (confirmation and confirmation.confirmed)
            and await tool.check_require_confirmation(args, tool_context) is True
        ):
            return None
        delegate = self._guard._delegate_of(tool) if isinstance(tool, AgentTool) else None
        receiver = delegate.name if isinstance(delegate, LlmAgent) else None
        approved = bool(confirmation and confirmation.confirmed)
        call = ToolCall(seat, tool.name, args, receiver=receiver, delegates=delegate is not None, approved=approved)
        if answer := await call.abegin():
            return _response(answer)
        self._running[id(tool_context)] = call
        finalize(tool_context, self._running.pop, id(tool_context), None)
        call.enter()
        return None

    def _seat(self, context: Any) -> Seat:
        return Seat(self._router, context.agent_name, _key(context), context._invocation_context.branch)

    async def _finish_unsent(self, invocation: str, agent: str | None = None) -> None:
        """Results whose event never came here, as when another plugin replaced it."""
        unsent = self._unsent.get(invocation, {})
        for call_id in [key for key, (call, _) in unsent.items() if agent in (None, call.seat.name)]:
            call, result = unsent.pop(call_id)
            await call.finish((result, None))

    async def _end(self, context: Any, error: Exception | None) -> None:
        await self._finish_unsent(context.invocation_id)
        self._unsent.pop(context.invocation_id, None)
        self._openings.pop(context.invocation_id, None)
        await Seat(self._router, "", _key(context)).turn_ended(error)


_steps: dict[int, Callable[..., Awaitable[Any]]] = {}
"""By the id of a callback's context."""


def _afterwards(context: Any, callbacks: str, step: Callable[..., Awaitable[Any]]) -> None:
    """Run a step after the agent's own callbacks, unless one of those answers."""
    agent = context._invocation_context.agent
    theirs = getattr(agent, f"canonical_{callbacks}s")
    if theirs[-1:] != [_last_callback]:
        setattr(agent, callbacks, [*(each for each in theirs if each is not _last_callback), _last_callback])
    _steps[id(context)] = step
    finalize(context, _steps.pop, id(context), None)


async def _last_callback(**given: Any) -> Any:
    """It stays on the agent, and does nothing in a run without the plugin."""
    step = _steps.pop(id(given.get("tool_context") or given["callback_context"]), None)
    return await step(**given) if step else None


class _Declared(BaseTool):
    def __init__(self, tool: RecordTool) -> None:
        super().__init__(name=tool.name, description=tool.description)
        self._schema = tool.schema()

    def _get_declaration(self) -> types.FunctionDeclaration:
        return types.FunctionDeclaration(
            name=self.name, description=self.description, parameters_json_schema=self._schema
        )


def _parameters(declaration: Any) -> Any:
    return declaration.parameters_json_schema or (declaration.parameters and declaration.parameters.model_dump())


def _key(context: Any) -> str:
    return f"{context.session.app_name}/{context.session.user_id}/{context.session.id}"


def _response(answer: Answer | None) -> dict[str, Any] | None:
    if answer is None or isinstance(answer.value, dict):
        return answer and answer.value
    return {"error" if answer.refused else "result": answer.value}
