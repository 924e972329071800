"""Passdown for Google's Agent Development Kit.

guard = Passdown(rules="passdown.toml")
app = App(name="support", root_agent=triage, plugins=[guard.plugin()])
"""

import base64
from collections.abc import Sequence
from typing import Any, Unpack
from weakref import WeakValueDictionary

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
    RecordTool,
    Said,
    Seat,
    ToolCall,
    UnsupportedSetup,
)
from passdown.contract import Artifact
from passdown.contract.extras import needs_extra
from passdown.transcripts import Attachment

__all__ = ["Conversation", "Coverage", "CoverageWarning", "NoConversation", "Passdown", "UnsupportedSetup"]

shared.require_version("google-adk", "2.17")

with needs_extra("adk"):
    from google.adk.agents import BaseAgent, LlmAgent
    from google.adk.plugins import BasePlugin
    from google.adk.tools.agent_tool import AgentTool
    from google.adk.tools.base_tool import BaseTool
    from google.adk.tools.base_toolset import BaseToolset
    from google.genai import types

_TRANSFER = "transfer_to_agent"


class Passdown(Guard):
    """The run is that of the enclosing `conversation`, or else of ADK's session."""

    def __init__(self, **options: Unpack[Options]) -> None:
        super().__init__(**options)
        self._task_agents: set[str] = set()

    def plugin(self) -> BasePlugin:
        """For `App`. Put it after plugins that trim history, and before any that replace a tool's result."""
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
                waiting += [_delegate_of(tool) for tool in each.tools if isinstance(tool, AgentTool)]
            elif not each.sub_agents:
                self._router.roster.add_unguarded(each.name)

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
    def __init__(self, guard: Passdown) -> None:
        super().__init__("passdown")
        self._guard = guard
        self._own_tools: list[BaseTool] = [_Declared(tool) for tool in guard._router.record_tools.values()]
        # While a tool runs, its call is kept alive as the current scope.
        self._running: WeakValueDictionary[int, ToolCall] = WeakValueDictionary()

    async def on_user_message_callback(self, *, invocation_context: Any, user_message: types.Content) -> None:
        agent, key = invocation_context.agent, _key(invocation_context)
        if isinstance(agent, BaseAgent):
            self._guard.check(agent.root_agent)
        # The reply to a long-running tool arrives the same way.
        if not any(part.function_response for part in user_message.parts or ()):
            said, name = _read(user_message), getattr(agent, "name", "agent")
            await shared.in_thread(lambda: self._guard._router.scope(key).hear(said.text, said.files, to=name))

    async def after_run_callback(self, *, invocation_context: Any) -> None:
        await self._end(invocation_context, None)

    async def on_run_error_callback(self, *, invocation_context: Any, error: Exception) -> None:
        await self._end(invocation_context, error)

    async def before_model_callback(self, *, callback_context: Any, llm_request: Any) -> None:
        seat = await self._seat(callback_context)
        llm_request.append_tools(self._own_tools)
        declared = []
        for tool in llm_request.config.tools:
            if declarations := getattr(tool, "function_declarations", None):
                declared += [each.name for each in declarations]
                tool.function_declarations = [each for each in declarations if seat.offers(each.name)]
        self._guard._router.roster.add(seat.name, declared)
        on_server = bool(llm_request.previous_interaction_id)
        if on_server and self._guard._router.brief_tokens:
            raise UnsupportedSetup("brief_tokens cannot replace a history that the Interactions API keeps")
        llm_request.contents = await seat.aprompt(llm_request.contents, _DIALECT)

    async def after_model_callback(self, *, callback_context: Any, llm_response: Any) -> Any:
        if llm_response.partial or not llm_response.content:
            return None
        parts, usage = llm_response.content.parts or (), llm_response.usage_metadata
        text = "".join(part.text or "" for part in parts if not part.thought)
        seat, calls = await self._seat(callback_context), [part.function_call for part in parts if part.function_call]
        await seat.areplied(text, final=not calls, tokens=usage and usage.total_token_count)
        # ADK starts a task agent with no tool callback, so a refusal can only take the place of the whole reply.
        for call in (call for call in calls if call.name in self._guard._task_agents):
            if answer := await seat.atransfer(call.name, call.name, call.args or {}, returns=True):
                refused = types.Content(role="model", parts=[types.Part(text=answer.text)])
                return llm_response.model_copy(update={"content": refused})
        return None

    async def before_tool_callback(self, *, tool: BaseTool, tool_args: dict[str, Any], tool_context: Any) -> Any:
        seat = await self._seat(tool_context)
        if tool.name == _TRANSFER:
            return _response(await seat.atransfer(str(tool_args.get("agent_name")), tool.name, tool_args))
        delegate = _delegate_of(tool) if isinstance(tool, AgentTool) else None
        receiver = delegate.name if isinstance(delegate, LlmAgent) else None
        call = ToolCall(seat, tool.name, tool_args, receiver=receiver, delegates=delegate is not None)
        if answer := await shared.in_thread(call.begin):
            return _response(answer)
        self._running[id(tool_context)] = call
        call.enter()
        return None

    async def after_tool_callback(self, *, tool: BaseTool, tool_args: Any, tool_context: Any, result: Any) -> Any:
        return await self._finish(tool_context, result, None)

    async def on_tool_error_callback(
        self, *, tool: BaseTool, tool_args: Any, tool_context: Any, error: Exception
    ) -> Any:
        return await self._finish(tool_context, None, error)

    async def _finish(self, context: Any, result: Any, error: Exception | None) -> Any:
        # ADK also calls back for the calls that Passdown answered itself.
        if (call := self._running.pop(id(context), None)) is None:
            return None
        call.leave()
        answer = await call.afinish(result, error)
        if call.tool == "finish_task" and call.seat.name in self._guard._task_agents and error is None:
            await shared.in_thread(lambda: call.seat.finish(shared.read_content(call.args)[0]))
        # Any tool may set this, and not just the built-in one.
        if not answer and (receiver := context.actions.transfer_to_agent):
            answer = await call.seat.atransfer(receiver, call.tool, call.args, checked=True)
            context.actions.transfer_to_agent = None if answer else receiver
        return _response(answer)

    async def _seat(self, context: Any) -> Seat:
        return await self._guard._router.aseat(context.agent_name, _key(context))

    async def _end(self, context: Any, error: Exception | None) -> None:
        scope = self._guard._router.scope(_key(context))
        if not (scope.call or scope.in_block):
            await shared.in_thread(lambda: scope.end(error))


class _Declared(BaseTool):
    def __init__(self, tool: RecordTool) -> None:
        super().__init__(name=tool.name, description=tool.description)
        self._schema = tool.schema()

    def _get_declaration(self) -> types.FunctionDeclaration:
        return types.FunctionDeclaration(
            name=self.name, description=self.description, parameters_json_schema=self._schema
        )


def _delegate_of(tool: AgentTool) -> BaseAgent:
    if not tool.include_plugins:
        raise UnsupportedSetup(f"{tool.name} has include_plugins=False, so Passdown would not guard it")
    return tool.agent


def _key(context: Any) -> str:
    return f"{context.session.app_name}/{context.session.user_id}/{context.session.id}"


def _response(answer: Answer | None) -> dict[str, Any] | None:
    if answer is None or isinstance(answer.value, dict):
        return answer and answer.value
    return {"error" if answer.refused else "result": answer.value}


def _read(content: types.Content) -> Said:
    """ADK files other agents' turns under the user role, so the user's words are taken from their own callback."""
    texts, files = [], []
    for part in content.parts or ():
        call, response, blob, link = part.function_call, part.function_response, part.inline_data, part.file_data
        texts += [part.text, call and [call.name, call.args], response and response.response]
        if blob and blob.data:
            files.append(
                Attachment(blob.mime_type or "", blob.display_name or "", base64.b64encode(blob.data).decode())
            )
        if link:
            files.append(Attachment(link.mime_type or "", link.display_name or "", uri=link.file_uri))
    return Said("other", shared.read_content(texts)[0], files)


def _write(text: str, files: Sequence[Artifact]) -> types.Content:
    parts = [types.Part.from_bytes(data=base64.b64decode(file.data or ""), mime_type=file.media_type) for file in files]
    return types.Content(role="user", parts=[*parts, types.Part(text=text)])


_DIALECT = Dialect(_read, _write)
