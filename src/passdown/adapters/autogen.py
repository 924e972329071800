"""Passdown for AutoGen AgentChat.

guard = Passdown(rules="passdown.toml")
triage = guard.assistant_agent("triage", model_client, tools=[...], handoffs=["refunds"])
with guard.conversation("ticket-17"):
    await team.run(task=text)
"""

from collections.abc import AsyncGenerator, Collection, Mapping, Sequence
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
from passdown.contract import Artifact, UsageError
from passdown.contract.extras import needs_extra
from passdown.transcripts import Attachment

__all__ = ["Conversation", "Coverage", "CoverageWarning", "NoConversation", "Passdown", "UnsupportedSetup"]

shared.require_version("autogen-agentchat", "0.7.5")

with needs_extra("autogen"):
    from autogen_agentchat.agents import AssistantAgent
    from autogen_agentchat.base import Handoff
    from autogen_agentchat.tools import AgentTool, TeamTool
    from autogen_core import FunctionCall, Image
    from autogen_core.models import (
        AssistantMessage,
        ChatCompletionClient,
        CreateResult,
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
        benches = (
            [workbench] if isinstance(workbench, Workbench) else list(workbench or [StaticStreamWorkbench(wrapped)])
        )
        listed = [Handoff(target=each) if isinstance(each, str) else each for each in handoffs or ()]
        targets = {each.name: each.target for each in listed}
        delegating = {each.name for each in wrapped if isinstance(each, AgentTool | TeamTool)}
        self._router.roster.add(name, [*(each.name for each in wrapped), *targets], more=bool(workbench))
        bench = _Workbench(self, name, benches, targets, delegating)
        client = _Client(self, name, model_client, targets, bench.refusals)
        return AssistantAgent(name, client, workbench=bench, handoffs=[*listed], **options)


class _Client(ChatCompletionClient):
    def __init__(
        self,
        guard: Passdown,
        agent: str,
        inner: ChatCompletionClient,
        targets: dict[str, str],
        refusals: dict[str, str],
    ) -> None:
        self._guard, self._agent, self._inner, self._targets, self._refusals = guard, agent, inner, targets, refusals
        self._dialect = Dialect(self._read, _write)

    async def create(self, messages: Sequence[LLMMessage], **options: Any) -> CreateResult:
        seat = self._guard._router.seat(self._agent)
        prompt = await self._prompt(seat, messages, options)
        return await self._replied(seat, await self._inner.create(prompt, **options))

    async def create_stream(self, messages: Sequence[LLMMessage], **options: Any) -> AsyncGenerator[Any, None]:
        seat = self._guard._router.seat(self._agent)
        prompt = await self._prompt(seat, messages, options)
        async for chunk in self._inner.create_stream(prompt, **options):
            yield await self._replied(seat, chunk) if isinstance(chunk, CreateResult) else chunk

    async def _prompt(self, seat: Seat, messages: Sequence[LLMMessage], options: dict[str, Any]) -> list[LLMMessage]:
        if tools := options.get("tools"):
            named = [(tool["name"] if isinstance(tool, dict) else tool.name, tool) for tool in tools]
            self._guard._router.roster.add(self._agent, [name for name, _ in named])
            options["tools"] = [tool for name, tool in named if seat.offers(name) and not name.startswith(_REFUSED)]
        return await seat.aprompt([self._as_sent(message) for message in messages], self._dialect)

    async def _replied(self, seat: Seat, result: CreateResult) -> CreateResult:
        # `thought` holds reasoning or a remark, and nothing says which, so it stays out of the record.
        tokens = result.usage.prompt_tokens + result.usage.completion_tokens
        if isinstance(result.content, str):
            await seat.areplied(result.content, final=True, tokens=tokens)
            return result
        await seat.areplied("", final=False, tokens=tokens)
        calls = []
        for call in result.content:
            target = self._targets.get(call.name)
            is_transfer = target is not None and target not in self._guard._users
            if is_transfer and (
                answer := await seat.atransfer(str(target), call.name, shared.arguments(call.arguments))
            ):
                self._refusals[call.id] = answer.text
                call = FunctionCall(call.id, call.arguments, _REFUSED + call.name)
            elif target in self._guard._users:
                seat.latest_result = f"The conversation went back to {target}."
            calls.append(call)
        return result.model_copy(update={"content": calls})

    def _as_sent(self, message: LLMMessage) -> LLMMessage:
        """With the names that the model used, and without another agent's reasoning."""
        if isinstance(message, AssistantMessage):
            content = message.content
            if not isinstance(content, str):
                content = [FunctionCall(each.id, each.arguments, each.name.removeprefix(_REFUSED)) for each in content]
            thought = message.thought if message.source == self._agent else None
            return message.model_copy(update={"content": content, "thought": thought})
        if isinstance(message, FunctionExecutionResultMessage):
            results = [each.model_copy(update={"name": each.name.removeprefix(_REFUSED)}) for each in message.content]
            return message.model_copy(update={"content": results})
        return message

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
        return Said("user" if from_user else "other", shared.read_content(texts)[0], files)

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
        self._own += [{"name": _REFUSED + name} for name in handoffs]
        self.refusals: dict[str, str] = {}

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
            yield _result(name, Answer(self.refusals.pop(call_id, "Not sent."), refused=True))
            return
        seat = self._guard._router.seat(self._agent)
        call = ToolCall(seat, name, shared.arguments(arguments or {}), delegates=name in self._delegating)
        if not (answer := await shared.in_thread(call.begin)):
            bench = self._owners[name]
            call.enter()
            try:
                if isinstance(bench, StaticStreamWorkbench):
                    async for result in bench.call_tool_stream(name, arguments, cancellation_token, call_id):
                        if not isinstance(result, ToolResult):
                            yield result
                else:
                    result = await bench.call_tool(name, arguments, cancellation_token, call_id)
            except BaseException as error:
                await call.afinish(None, error)
                raise
            finally:
                call.leave()
            text = result.to_text()
            answer = await (call.afinish(None, text) if result.is_error else call.afinish(text))
        # An agent's turn may end on a tool's result, and the team then picks the next speaker.
        seat.scope.last = seat
        yield _result(name, answer) if answer else result


def _result(name: str, answer: Answer) -> ToolResult:
    return ToolResult(name=name, result=[TextResultContent(content=answer.text)], is_error=answer.refused)


def _write(text: str, files: Sequence[Artifact]) -> LLMMessage:
    images = [Image.from_base64(file.data or "") for file in files if file.media_type.startswith("image/")]
    return UserMessage(content=[*images, text] if images else text, source="passdown")
