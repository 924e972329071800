"""Passdown for Microsoft Agent Framework.

guard = Passdown(triage, refunds, rules="passdown.toml")  # before the workflow is built
with guard.conversation("ticket-17"):
    await workflow.run(text)
"""

import base64
import copy
import re
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Unpack

from passdown.adapters import core
from passdown.adapters.core import (
    WITHHELD,
    Answer,
    Conversation,
    Coverage,
    CoverageWarning,
    Dialect,
    Guard,
    IsPrivate,
    NoConversation,
    Options,
    Said,
    Seat,
    ToolCall,
    UnsupportedSetup,
)
from passdown.contract import Artifact
from passdown.contract.extras import needs_extra

__all__ = ["Conversation", "Coverage", "CoverageWarning", "NoConversation", "Passdown", "UnsupportedSetup"]

core.require_version("agent-framework-core", "1.26")

with needs_extra("agent-framework"):
    from agent_framework import (
        Agent,
        ChatContext,
        ChatMiddleware,
        Content,
        ContextProvider,
        FunctionInvocationContext,
        FunctionMiddleware,
        FunctionTool,
        Message,
        MiddlewareFailure,
        MiddlewareTermination,
        apply_compaction,
    )
    from agent_framework.exceptions import UserInputRequiredException

_HANDOFF = "handoff_to_"
_REJECTION = "Error: Tool call invocation was rejected by user."
_AUTONOMOUS_PROMPT = "User did not respond. Continue assisting autonomously."


class Passdown(Guard):
    """Guards these agents in place, and every agent that they use as a tool."""

    def __init__(self, *agents: Agent[Any], **options: Unpack[Options]) -> None:
        super().__init__(**options)
        self._receivers: dict[str, str] = {}
        self._own_tools = [
            FunctionTool(
                name=tool.name, description=tool.description, input_model=tool.schema(), func=core.outside_the_gate
            )
            for tool in self._router.record_tools.values()
        ]
        for agent in agents:
            self.attach(agent)

    def attach(self, agent: Agent[Any], /) -> None:
        """Guard one more agent. A workflow copies its agents, so do this before building it."""
        for provider in agent.context_providers:
            if isinstance(provider, _Provider):
                if provider.guard is not self:
                    self._router.unsupported(f"{_name(agent)} has another guard")
                return
        agent.context_providers.append(_Provider(self))
        self._receivers[(_HANDOFF + re.sub(r"[^A-Za-z0-9_-]", "_", _name(agent)))[:64]] = _name(agent)
        self._meet(_name(agent), agent.default_options.get("tools") or (), more=bool(agent.mcp_tools))

    def _meet(self, agent: str, tools: Sequence[Any], *, more: bool = False) -> None:
        functions = [tool for tool in tools if isinstance(tool, FunctionTool)]
        hosted = [str(tool.get("name") or tool.get("type")) for tool in tools if isinstance(tool, dict)]
        self._router.roster.add(agent, [tool.name for tool in functions], hosted, more=more)
        for tool in functions:
            self._router.roster.describe(tool.name, tool.parameters)
            if delegate := _delegate_of(tool):
                self.attach(delegate)


class _Provider(ContextProvider):
    """Middleware that a provider adds runs after the history has been loaded. An agent's own runs before."""

    def __init__(self, guard: Passdown) -> None:
        super().__init__("passdown")
        self.guard = guard

    async def before_run(self, *, agent: Any, session: Any, context: Any, state: dict[str, Any]) -> None:
        seat = Seat(self.guard._router, _name(agent), line=object())
        if self.guard._own_tools:
            context.extend_tools(self.source_id, self.guard._own_tools)
        context.extend_middleware(self.source_id, [_Prompts(self.guard, seat), _Gate(self.guard, seat)])


class _Prompts(ChatMiddleware):
    def __init__(self, guard: Passdown, seat: Seat) -> None:
        self._guard, self._seat = guard, seat

    async def process(self, context: ChatContext, call_next: Callable[[], Awaitable[None]]) -> None:
        seat, options, stored = self._seat, dict(context.options or {}), context.messages
        tools = options.get("tools") or ()
        self._guard._meet(seat.name, tools)
        for call in _rejected(stored):
            await seat.call_rejected(call.call_id, call.name, core.arguments(call.arguments or {}))
        on_server = seat.name if options.get("conversation_id") or options.get("previous_response_id") else None
        if seat.router.restores:
            before = [*map(_read, stored)]
            request = await seat.prompt(await _compacted(context), _DIALECT, stored=before, on_server=on_server)
            options["tools"] = [tool for tool in tools if request.offers(getattr(tool, "name", ""))]
            unset = () if options["tools"] else ("tools", "tool_choice")
            context.options = {name: value for name, value in options.items() if name not in unset}
            context.messages = request.messages
        else:
            await seat.prompt(stored, _DIALECT, on_server=on_server)
        try:
            await call_next()
        except Exception:
            await seat.stopped()
            raise
        finally:
            # What is left here is saved as the agent's history.
            context.messages = stored
        if context.stream:
            context.stream_result_transforms.append(self._replied)
        else:
            await self._replied(context.result)

    async def _replied(self, response: Any) -> None:
        contents = [content for message in response.messages for content in message.contents]
        calls = any(content.type == "function_call" and not content.informational_only for content in contents)
        tokens = (response.usage_details or {}).get("total_token_count")
        await self._seat.replied(response.text, final=not calls, tokens=tokens)


class _Gate(FunctionMiddleware):
    def __init__(self, guard: Passdown, seat: Seat) -> None:
        self._guard, self._seat = guard, seat

    async def process(self, context: FunctionInvocationContext, call_next: Callable[[], Awaitable[None]]) -> None:
        name, args, delegate = context.function.name, dict(context.arguments), _delegate_of(context.function)
        answer: Answer | None
        if name in self._guard._receivers:
            if not (answer := await self._seat.transfer(self._guard._receivers[name], name, args)):
                await call_next()
        elif name.startswith(_HANDOFF) and self._seat.router.enforces:
            raise MiddlewareFailure(f"{name} leads to an agent that is not guarded: pass it to Passdown(...)")
        else:
            approved = getattr(context.metadata.get("approval_response"), "approved", None) is True
            call_id, receiver = context.metadata.get("call_id"), _name(delegate) if delegate else None
            call = _ToolCall(self._seat, name, args, id=call_id, receiver=receiver, approved=approved)
            answer = await call.arun(call_next, lambda _: (_result(context.result), None))
        if answer:
            context.result = FunctionTool.parse_result(answer.text)


class _ToolCall(ToolCall):
    pauses = (MiddlewareTermination, UserInputRequiredException)


def _rejected(messages: Sequence[Message]) -> list[Any]:
    """The calls of the latest reply that a person turned down."""
    contents = [content for message in messages[-4:] for content in message.contents]
    refused = {each.call_id for each in contents if each.type == "function_result" and each.result == _REJECTION}
    return [each for each in contents if each.type == "function_call" and each.call_id in refused]


async def _compacted(context: ChatContext) -> list[Message]:
    """The client compacts after all middleware, and would drop the rules with the rest. So it is done here."""
    client = context.client
    strategy = context.kwargs.get("compaction_strategy") or getattr(client, "compaction_strategy", None)
    if strategy is None:
        return list(context.messages)

    async def leave_as_is(messages: list[Message]) -> bool:
        return False

    context.kwargs["compaction_strategy"] = leave_as_is
    tokenizer = context.kwargs.get("tokenizer") or getattr(client, "tokenizer", None)
    messages = context.messages if isinstance(context.messages, list) else list(context.messages)
    return await apply_compaction(messages, strategy=strategy, tokenizer=tokenizer)


def _name(agent: Any) -> str:
    return str(agent.name or agent.id)


def _delegate_of(tool: FunctionTool) -> Agent[Any] | None:
    # The framework has no public way from `as_tool` to its agent.
    agent = getattr(tool, "_wrapped_agent", None)
    return agent if isinstance(agent, Agent) else None


def _result(result: Any) -> object:
    if not isinstance(result, list) or not all(isinstance(each, Content) for each in result):
        return result
    if all(each.type == "text" for each in result):
        return "\n".join(each.text or "" for each in result)
    return [each.to_dict() for each in result]


def _read(message: Message) -> Said:
    if message.role == "system":
        return Said("system", "")
    parts = [
        {"type": "uri", "uri": each.uri, "media_type": each.media_type}
        if each.type in ("data", "uri")
        else [each.text, each.name, core.text_of(each.arguments) or None, each.result]
        for each in message.contents
    ]
    text, files = core.read_content(parts)
    results = {
        each.call_id or "": core.text_of(each.result) for each in message.contents if each.type == "function_result"
    }
    calling = any(each.type == "function_call" for each in message.contents)
    from_user = message.role == "user" and text != _AUTONOMOUS_PROMPT and (text.strip() or files)
    return Said("user" if from_user else "other", text, files, None, calling, results)


def _blank(message: Message, private: IsPrivate) -> Message:
    def blank(each: Any) -> Any:
        if each.type == "function_call" and private([each.name, each.arguments]):
            return Content.from_function_call(each.call_id, each.name, arguments="{}")
        is_private = each.type == "function_result" and private(each.result)
        return Content.from_function_result(each.call_id, result=WITHHELD) if is_private else each

    blanked = copy.copy(message)
    blanked.contents = [*map(blank, message.contents)]
    return blanked


def _write(text: str, files: Sequence[Artifact]) -> Message:
    attached = [Content.from_data(base64.b64decode(file.data or ""), file.media_type) for file in files]
    return Message("user", [*attached, Content.from_text(text)])


_DIALECT = Dialect(_read, _write, _blank)
