"""Passdown for Microsoft Agent Framework.

guard = Passdown(triage, refunds, rules="passdown.toml")  # before the workflow is built
with guard.conversation("ticket-17"):
    await workflow.run(text)
"""

import base64
import re
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Unpack

from passdown.adapters import shared
from passdown.adapters.shared import (
    Answer,
    Conversation,
    Coverage,
    CoverageWarning,
    Dialect,
    Guard,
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

shared.require_version("agent-framework-core", "1.26")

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
        apply_compaction,
    )

_HANDOFF = "handoff_to_"
_AUTONOMOUS_PROMPT = "User did not respond. Continue assisting autonomously."


class Passdown(Guard):
    """Guards these agents in place, and every agent that they use as a tool."""

    def __init__(self, *agents: Agent[Any], **options: Unpack[Options]) -> None:
        super().__init__(**options)
        self._receivers: dict[str, str] = {}
        self._own_tools = [
            FunctionTool(
                name=tool.name, description=tool.description, input_model=tool.schema(), func=shared.outside_the_gate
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
                    raise UnsupportedSetup(f"{_name(agent)} has another guard")
                return
        agent.context_providers.append(_Provider(self))
        self._receivers[(_HANDOFF + re.sub(r"[^A-Za-z0-9_-]", "_", _name(agent)))[:64]] = _name(agent)
        self._meet(_name(agent), agent.default_options.get("tools") or (), more=bool(agent.mcp_tools))

    def _meet(self, agent: str, tools: Sequence[Any], *, more: bool = False) -> None:
        functions = [tool for tool in tools if isinstance(tool, FunctionTool)]
        hosted = [str(tool.get("name") or tool.get("type")) for tool in tools if isinstance(tool, dict)]
        self._router.roster.add(agent, [tool.name for tool in functions], hosted, more=more)
        for tool in functions:
            if delegate := _delegate_of(tool):
                self.attach(delegate)


class _Provider(ContextProvider):
    """Middleware that a provider adds runs after the history has been loaded. An agent's own runs before."""

    def __init__(self, guard: Passdown) -> None:
        super().__init__("passdown")
        self.guard = guard

    async def before_run(self, *, agent: Any, session: Any, context: Any, state: dict[str, Any]) -> None:
        seat = self.guard._router.seat(_name(agent))
        context.extend_tools(self.source_id, self.guard._own_tools)
        context.extend_middleware(self.source_id, [_Prompts(self.guard, seat), _Gate(self.guard, seat)])


class _Prompts(ChatMiddleware):
    def __init__(self, guard: Passdown, seat: Seat) -> None:
        self._guard, self._seat = guard, seat

    async def process(self, context: ChatContext, call_next: Callable[[], Awaitable[None]]) -> None:
        options, stored = context.options or {}, context.messages
        tools = options.get("tools") or ()
        self._guard._meet(self._seat.name, tools)
        offered = [tool for tool in tools if self._seat.offers(getattr(tool, "name", ""))]
        if len(offered) < len(tools):
            context.options = {**options, "tools": offered}
        on_server = bool(options.get("conversation_id") or options.get("previous_response_id"))
        context.messages = await self._seat.aprompt(await _compacted(context), _DIALECT, only_new=on_server)
        try:
            await call_next()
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
        await self._seat.areplied(response.text, final=not calls, tokens=tokens)


class _Gate(FunctionMiddleware):
    def __init__(self, guard: Passdown, seat: Seat) -> None:
        self._guard, self._seat = guard, seat

    async def process(self, context: FunctionInvocationContext, call_next: Callable[[], Awaitable[None]]) -> None:
        name, args, delegate = context.function.name, dict(context.arguments), _delegate_of(context.function)
        answer: Answer | None
        if name.startswith(_HANDOFF):
            if name not in self._guard._receivers:
                raise MiddlewareFailure(f"{name} leads to an agent that is not guarded: pass it to Passdown(...)")
            if not (answer := await self._seat.atransfer(self._guard._receivers[name], name, args)):
                await call_next()
        else:
            call = ToolCall(self._seat, name, args, receiver=_name(delegate) if delegate else None)
            answer = await call.arun(call_next, lambda _: (_result(context.result), None))
        if answer:
            context.result = FunctionTool.parse_result(answer.text)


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
        else [each.text, each.name, each.arguments, each.result]
        for each in message.contents
    ]
    text, files = shared.read_content(parts)
    return Said("user" if message.role == "user" and text != _AUTONOMOUS_PROMPT else "other", text, files)


def _write(text: str, files: Sequence[Artifact]) -> Message:
    attached = [Content.from_data(base64.b64decode(file.data or ""), file.media_type) for file in files]
    return Message("user", [*attached, Content.from_text(text)])


_DIALECT = Dialect(_read, _write)
