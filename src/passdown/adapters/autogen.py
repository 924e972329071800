"""Passdown for AutoGen AgentChat.

guard = Passdown(rules="passdown.toml")
triage = guard.assistant_agent("triage", model_client, tools=[...], handoffs=["refunds"])
with guard.conversation("ticket-17"):
    await team.run(task=text)
"""

import copy
from collections.abc import AsyncGenerator, Collection, Mapping, Sequence
from contextvars import ContextVar
from functools import partial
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
from passdown.contract import Artifact, UsageError
from passdown.contract.extras import needs_extra
from passdown.transcripts import Attachment

__all__ = ["Conversation", "Coverage", "CoverageWarning", "NoConversation", "Passdown", "UnsupportedSetup"]

core.require_version("autogen-agentchat", "0.7.5")

with needs_extra("autogen"):
    from autogen_agentchat.agents import AssistantAgent
    from autogen_agentchat.base import Handoff
    from autogen_agentchat.tools import AgentTool, TeamTool
    from autogen_core import FunctionCall, Image
    from autogen_core.models import (
        AssistantMessage,
        ChatCompletionClient,
        CreateResult,
        FunctionExecutionResult,
        FunctionExecutionResultMessage,
        LLMMessage,
        SystemMessage,
        UserMessage,
    )
    from autogen_core.tools import (
        BaseTool,
        FunctionTool,
        StaticStreamWorkbench,
        TextResultContent,
        ToolResult,
        Workbench,
    )

_REFUSED = "passdown_refused_"
"""AutoGen hands off whenever a handoff's name is called. So a refused call is renamed until it is answered."""
_errors: ContextVar[list[Exception]] = ContextVar("passdown_tool_errors")


class Passdown(Guard):
    """`users` are the message sources that are people: `user`, and the name of any `UserProxyAgent`."""

    def __init__(self, *, users: Collection[str] = ("user", "user_proxy"), **options: Unpack[Options]) -> None:
        super().__init__(**options)
        self._users = frozenset([users] if isinstance(users, str) else users)

    def assistant_agent(
        self,
        name: str,
        model_client: ChatCompletionClient,
        *,
        tools: Sequence[Any] | None = None,
        workbench: Workbench | Sequence[Workbench] | None = None,
        handoffs: Sequence[Handoff | str] | None = None,
        **options: Any,
    ) -> AssistantAgent:
        """`AssistantAgent`, with the same arguments. Its client and tools can be wrapped only as it is built."""
        if tools and workbench:
            raise UsageError("an AssistantAgent takes tools or a workbench, and not both")
        wrapped = [
            each if isinstance(each, BaseTool) else FunctionTool(each, each.__doc__ or "") for each in tools or ()
        ]
        benches = [workbench] if isinstance(workbench, Workbench) else list(workbench or [_Tools(wrapped)])
        listed = [Handoff(target=each) if isinstance(each, str) else each for each in handoffs or ()]
        targets = {each.name: each.target for each in listed}
        delegating = {each.name for each in wrapped if isinstance(each, AgentTool | TeamTool)}
        self._router.roster.add(name, [*(each.name for each in wrapped), *targets], more=bool(workbench))
        bench = _Workbench(self, name, benches, targets, delegating)
        client = _Client(self, name, model_client, targets, bench.refused)
        if self._router.enforces:
            options["tool_call_summary_formatter"] = _summarising(bench, options)
        agent = AssistantAgent(name, client, workbench=bench, handoffs=[*listed], **options)
        client.context = agent.model_context
        return agent


def _summarising(bench: "_Workbench", options: dict[str, Any]) -> Any:
    """An agent that does not reflect gives its tools' results as its answer."""
    theirs, form = options.get("tool_call_summary_formatter"), options.get("tool_call_summary_format", "{result}")

    def summarise(call: FunctionCall, result: Any) -> Any:
        if call.id in bench.refused:
            return core.FOR_THE_USER
        fields = {"tool_name": call.name, "arguments": call.arguments, "is_error": result.is_error}
        return theirs(call, result) if theirs else form.format(result=result.content, **fields)

    return summarise


class _Client(ChatCompletionClient):
    def __init__(
        self,
        guard: Passdown,
        agent: str,
        inner: ChatCompletionClient,
        targets: dict[str, str],
        refusals: dict[str, Answer],
    ) -> None:
        self._guard, self._agent, self._inner, self._targets, self._refusals = guard, agent, inner, targets, refusals
        self._dialect = Dialect(self._read, _write, _blank, _for_agent)
        self.context: Any = None

    async def create(self, messages: Sequence[LLMMessage], **options: Any) -> CreateResult:
        seat = Seat(self._guard._router, self._agent)
        prompt = await self._prompt(seat, messages, options)
        return await self._replied(seat, await self._inner.create(prompt, **options))

    async def create_stream(self, messages: Sequence[LLMMessage], **options: Any) -> AsyncGenerator[Any, None]:
        seat = Seat(self._guard._router, self._agent)
        prompt = await self._prompt(seat, messages, options)
        async for chunk in self._inner.create_stream(prompt, **options):
            yield await self._replied(seat, chunk) if isinstance(chunk, CreateResult) else chunk

    async def _prompt(self, seat: Seat, messages: Sequence[LLMMessage], options: dict[str, Any]) -> list[LLMMessage]:
        self._refusals.clear()
        # AutoGen has no public way to the messages that a context holds and does not return.
        stored = [*map(_as_sent, getattr(self.context, "_messages", ()))] or None
        request = await seat.prompt([*map(_as_sent, messages)], self._dialect, stored=stored)
        if tools := options.get("tools"):
            named = [(tool["name"] if isinstance(tool, dict) else tool.name, tool) for tool in tools]
            self._guard._router.roster.add(self._agent, [name for name, _ in named])
            for name, tool in named:
                self._guard._router.roster.describe(name, partial(_parameters, tool))
            options["tools"] = [tool for name, tool in named if request.offers(name) and not name.startswith(_REFUSED)]
        return request.messages

    async def _replied(self, seat: Seat, result: CreateResult) -> CreateResult:
        # `thought` holds reasoning or a remark, and nothing says which, so it stays out of the record.
        tokens = result.usage.prompt_tokens + result.usage.completion_tokens
        if isinstance(result.content, str):
            await seat.replied(result.content, final=True, tokens=tokens)
            return result
        await seat.replied("", final=False, tokens=tokens)
        calls = []
        for call in result.content:
            target = self._targets.get(call.name)
            if target in self._guard._users:
                await seat.answered(f"The conversation went back to {target}.")
            elif target and (answer := await seat.transfer(target, call.name, core.arguments(call.arguments))):
                self._refusals[call.id] = answer
                call = FunctionCall(call.id, call.arguments, _REFUSED + call.name)
            calls.append(call)
        return result.model_copy(update={"content": calls})

    def _read(self, message: LLMMessage) -> Said:
        if isinstance(message, SystemMessage):
            return Said("system", "")
        items = message.content if isinstance(message.content, list) else [message.content]
        files = [Attachment("image/png", data=each.to_base64()) for each in items if isinstance(each, Image)]
        texts = [
            vars(each) if isinstance(each, FunctionCall) else each for each in items if not isinstance(each, Image)
        ]
        # Other agents' turns and their tools' results are user messages too.
        from_user = isinstance(message, UserMessage) and message.source in self._guard._users
        results = {each.call_id: each.content for each in items if isinstance(each, FunctionExecutionResult)}
        calling = any(isinstance(each, FunctionCall) for each in items)
        return Said("user" if from_user else "other", core.read_content(texts)[0], files, None, calling, results)

    async def close(self) -> None:
        await self._inner.close()

    def actual_usage(self) -> Any:
        return self._inner.actual_usage()

    def total_usage(self) -> Any:
        return self._inner.total_usage()

    def count_tokens(self, messages: Sequence[LLMMessage], **options: Any) -> int:
        return self._inner.count_tokens(messages, **options)

    def remaining_tokens(self, messages: Sequence[LLMMessage], **options: Any) -> int:
        return self._inner.remaining_tokens(messages, **options)

    @property
    def capabilities(self) -> Any:
        return self._inner.capabilities

    @property
    def model_info(self) -> Any:
        return self._inner.model_info


class _Tools(StaticStreamWorkbench):
    """AutoGen turns a tool's exception into text, which does not show whether the call timed out."""

    def _format_errors(self, error: Exception) -> str:
        _errors.get([]).append(error)
        return super()._format_errors(error)


class _Workbench(StaticStreamWorkbench):
    """The gate in front of an agent's workbenches. AutoGen streams a tool's events only from this class."""

    def __init__(
        self, guard: Passdown, agent: str, benches: list[Workbench], handoffs: Collection[str], delegating: set[str]
    ) -> None:
        super().__init__([])
        self._guard, self._agent, self._benches, self._delegating = guard, agent, benches, delegating
        self._owners: dict[str, Workbench] = {}
        self._own: list[Any] = [
            {"name": tool.name, "description": tool.description, "parameters": tool.schema()}
            for tool in guard._router.record_tools.values()
        ]
        self._own += [{"name": _REFUSED + name} for name in handoffs if guard._router.enforces]
        self.refused: dict[str, Answer] = {}
        """By call, the refusals in the latest reply."""

    async def list_tools(self) -> list[Any]:
        listed = [(tool, bench) for bench in self._benches for tool in await bench.list_tools()]
        self._owners = {tool["name"]: bench for tool, bench in reversed(listed)}
        return [*(tool for tool, _ in listed), *self._own]

    async def call_tool(
        self, name: str, arguments: Any = None, cancellation_token: Any = None, call_id: Any = None
    ) -> Any:
        return [event async for event in self.call_tool_stream(name, arguments, cancellation_token, call_id)][-1]

    async def call_tool_stream(
        self, name: str, arguments: Mapping[str, Any] | None = None, cancellation_token: Any = None, call_id: Any = None
    ) -> AsyncGenerator[Any, None]:
        if name.startswith(_REFUSED):
            yield _result(name, self.refused[call_id])
            return
        seat = Seat(self._guard._router, self._agent)
        call = ToolCall(seat, name, core.arguments(arguments or {}), id=call_id, delegates=name in self._delegating)
        if not (answer := await call.abegin()):
            bench = self._owners[name]
            errors: list[Exception] = []
            _errors.set(errors)
            call.enter()
            try:
                if isinstance(bench, StaticStreamWorkbench):
                    async for result in bench.call_tool_stream(name, arguments, cancellation_token, call_id):
                        if not isinstance(result, ToolResult):
                            yield result
                else:
                    result = await bench.call_tool(name, arguments, cancellation_token, call_id)
            except BaseException as error:
                await call.finish((None, error))
                raise
            finally:
                call.leave()
            text = result.to_text()
            answer = await call.finish((None, next(iter(errors), text)) if result.is_error else (text, None))
        # An agent's turn may end on a tool's result, and the team then picks the next speaker.
        await seat.stopped(may_have_ended=True)
        if answer and answer.refused:
            self.refused[call_id] = answer
        yield _result(name, answer) if answer else result


def _parameters(tool: Any) -> Any:
    return (tool if isinstance(tool, dict) else tool.schema).get("parameters")


def _result(name: str, answer: Answer) -> ToolResult:
    return ToolResult(name=name, result=[TextResultContent(content=answer.text)], is_error=answer.refused)


def _as_sent(message: LLMMessage) -> LLMMessage:
    """With the names that the model used."""
    if isinstance(message.content, str) or not isinstance(message, AssistantMessage | FunctionExecutionResultMessage):
        return message
    content = [copy.copy(each) for each in message.content]
    for each in content:
        each.name = each.name.removeprefix(_REFUSED)
    return message.model_copy(update={"content": content})


def _for_agent(message: LLMMessage, agent: str) -> LLMMessage:
    foreign = isinstance(message, AssistantMessage) and message.source != agent
    return message.model_copy(update={"thought": None}) if foreign else message


def _blank(message: LLMMessage, private: IsPrivate) -> LLMMessage:
    def blank(each: Any) -> Any:
        if isinstance(each, FunctionCall) and private([each.name, each.arguments]):
            return FunctionCall(each.id, "{}", each.name)
        is_private = isinstance(each, FunctionExecutionResult) and private(each.content)
        return each.model_copy(update={"content": WITHHELD}) if is_private else each

    if not isinstance(message.content, str):
        return message.model_copy(update={"content": [*map(blank, message.content)]})
    # Another agent's results arrive as a message from it.
    is_private = isinstance(message, UserMessage) and message.source != "user" and private(message.content)
    return message.model_copy(update={"content": WITHHELD}) if is_private else message


def _write(text: str, files: Sequence[Artifact]) -> LLMMessage:
    images = [Image.from_base64(file.data or "") for file in files if file.media_type.startswith("image/")]
    return UserMessage(content=[*images, text] if images else text, source="passdown")
