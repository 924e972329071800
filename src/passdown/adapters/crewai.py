"""Passdown for CrewAI.

guard = Passdown(crew, rules="passdown.toml")
with guard.conversation("ticket-17"):
    crew.kickoff()
"""

from collections.abc import Callable
from contextvars import ContextVar
from functools import wraps
from typing import Any, NamedTuple, Unpack
from uuid import uuid4

from passdown.adapters import core
from passdown.adapters.core import (
    Answer,
    Conversation,
    Coverage,
    CoverageWarning,
    Dialect,
    Guard,
    NoConversation,
    Options,
    RecordTool,
    Router,
    Said,
    Seat,
    ToolCall,
    UnsupportedSetup,
)
from passdown.contract.extras import needs_extra
from passdown.contract.text import clip, one_line

__all__ = ["Conversation", "Coverage", "CoverageWarning", "NoConversation", "Passdown", "UnsupportedSetup"]

core.require_version("crewai", "1.15")

with needs_extra("crewai"):
    from crewai.events import ToolUsageErrorEvent, crewai_event_bus
    from crewai.hooks.dispatch import HookAborted, InterceptionPoint, get_global_hook_list
    from crewai.tools import BaseTool
    from crewai.tools.tool_failure import ToolFailure
    from crewai.utilities.string_utils import sanitize_tool_name
    from pydantic import Field, create_model

_DELEGATING = ("delegate_work_to_coworker", "ask_question_to_coworker")
_FAILED = (
    "Error executing tool: ",
    "Error executing task with agent",
    "Tool not found",
)
_WAIT_FOR_ERROR = 2.0  # seconds
_BLOCKED = "Tool execution blocked by hook"
_CHAT = core.json_dialect("openai")
# The user's words are the tasks. What CrewAI puts in the user role is its own template around them.
_IN_A_TASK = _CHAT._replace(read=lambda message: _not_the_user(_CHAT.read(message)))


class _Prompt(NamedTuple):
    """An executor's messages around the hooks of one model call."""

    stored: list[Said]
    left: list[Any]
    sent: list[Any]


class _Router(Router):
    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self.mcp_names: dict[str, str] = {}
        self.openings: dict[object, Said] = {}
        """By line, the description of a task that has not yet reached a model."""
        self._prompts: dict[object, _Prompt] = {}

    def undo(self, seat: Seat, context: Any) -> None:
        """CrewAI keeps a hook's edits as its history, so Passdown's are taken out again."""
        _, left, sent = self._prompts.pop(seat.line, _Prompt([], [], []))
        messages = context.messages
        if len(messages) >= len(sent) and all(one is other for one, other in zip(messages, sent, strict=False)):
            messages[: len(sent)] = left
        else:
            added = {id(each) for each in sent} - {id(each) for each in left}
            messages[:] = [each for each in messages if id(each) not in added]

    def forget(self, seat: Seat) -> None:
        self._prompts.pop(seat.line, None)
        self.openings.pop(seat.line, None)

    def before_hooks(self, seat: Seat, context: Any) -> None:
        self.undo(seat, context)
        self._prompts[seat.line] = _Prompt([*map(_dialect(context).read, context.messages)], [], [])

    def prompt(self, seat: Seat, context: Any) -> None:
        # CrewAI puts an MCP server's address before each of its tools' names, and may cut the name itself off.
        tools = getattr(context.executor, "original_tools", None) or context.agent.tools or ()
        listed = {sanitize_tool_name(tool.name): getattr(tool, "original_tool_name", None) for tool in tools}
        self.mcp_names |= {name: original for name, original in listed.items() if original}
        self.roster.add(seat.name, [original or name for name, original in listed.items()])
        for tool in tools:
            name = getattr(tool, "original_tool_name", None) or sanitize_tool_name(tool.name)
            self.roster.describe(name, tool.args_schema.model_json_schema)
        stored, left = self._prompts.get(seat.line, _Prompt([], [], [])).stored, list(context.messages)
        opening = self.openings.pop(seat.line, core.NOTHING_NEW) if context.task else None
        request = seat.prompt(left, _dialect(context), stored=stored or None, opening=opening, kept=False).now()
        context.messages[:] = request.messages
        self._prompts[seat.line] = _Prompt([], left, request.messages)


class Passdown(Guard):
    """Guards these crews or agents in place. The first task's description counts as the user's words."""

    _router_class = _Router

    def __init__(self, *agents: Any, **options: Unpack[Options]) -> None:
        super().__init__(**options)
        self._own_tools = [_declared(tool) for tool in self._router.record_tools.values()]
        for agent in agents:
            self.attach(agent)

    def conversation(self, key: str | None = None) -> Conversation:
        _place_hooks()
        return super().conversation(key)

    def attach(self, crew: Any, /) -> None:
        """Guard one more crew or agent."""
        _place_hooks()
        tasks = getattr(crew, "tasks", ())
        for agent in getattr(crew, "agents", [crew]):
            theirs = [tool for task in tasks if task.agent is agent for tool in task.tools or ()]
            names = [sanitize_tool_name(tool.name) for tool in (*(agent.tools or ()), *theirs)]
            names += _DELEGATING if agent.allow_delegation else ()
            self._router.roster.add(_name(agent), names, more=bool(agent.mcps or agent.apps))
            if self._router.enforces and _guarded not in agent.callbacks:
                agent.callbacks = [*agent.callbacks, _guarded]
        # A task's own tools take the place of its agent's.
        for owner in (
            *getattr(crew, "agents", [crew]),
            *(task for task in tasks if task.tools),
        ) * self._router.restores:
            owner.tools = [*(tool for tool in owner.tools or () if not isinstance(tool, _Declared)), *self._own_tools]


def _guarded(*_: object) -> None:
    """Among an agent's callbacks, it marks the agent as guarded in a way that survives `Crew.copy`."""


def _place_hooks() -> None:
    """CrewAI's hooks are global. Passdown's go around the application's, and do nothing outside a conversation."""
    for point, (first, last) in _HOOKS.items():
        hooks = get_global_hook_list(point)
        if (placed := [*first, *(each for each in hooks if each not in (*first, *last)), *last]) != hooks:
            hooks[:] = placed


def _dialect(context: Any) -> Dialect[Any]:
    return _IN_A_TASK if context.task else _CHAT


class _Declared(BaseTool):
    def _run(self, **_: object) -> None:
        core.outside_the_gate()


class _Running(NamedTuple):
    tool: str
    call: ToolCall
    answer: Answer | None
    outer: "_Running | None"
    unhooked: list[object]
    """The result, before the application's hooks."""
    errors: list[Exception]


_running: ContextVar[_Running | None] = ContextVar("passdown_crewai_call", default=None)


def _declared(tool: RecordTool) -> Any:
    fields: dict[str, Any] = {name: (kind, Field(description=text)) for name, (kind, text) in tool.parameters.items()}
    schema = create_model(tool.name, __config__={"extra": "forbid"}, **fields)
    return _Declared(name=tool.name, description=tool.description, args_schema=schema)


def _name(agent: Any) -> str:
    return clip(one_line(agent.role), 100)


def _not_the_user(said: Said) -> Said:
    return said._replace(role="other") if said.role == "user" else said


def _hook(work: Callable[[_Router, Seat, Any], Any]) -> Callable[[Any], Any]:
    """CrewAI ignores every exception from a hook but one, and would carry on unguarded."""

    @wraps(work)
    def hook(context: Any) -> Any:
        place = core.CURRENT.get()
        try:
            if context.agent is not None and place and isinstance(place.router, _Router):
                line = id(context.agent), id(context.task)
                return work(place.router, Seat(place.router, _name(context.agent), line=line), context)
            if _guarded in (getattr(context.agent, "callbacks", None) or ()):
                raise core.NoConversation
        except HookAborted:
            raise
        except Exception as error:
            if place and not place.router.enforces:
                raise
            raise HookAborted(str(error), source="passdown") from error
        return None

    return hook


@_hook
def _before_task(router: _Router, seat: Seat, context: Any) -> None:
    router.openings[seat.line] = Said("user", context.task.description, id=uuid4().hex)


@_hook
def _after_task(router: _Router, seat: Seat, context: Any) -> None:
    router.forget(seat)
    seat.answered(context.output.raw).now()


@_hook
def _before_their_model_hooks(router: _Router, seat: Seat, context: Any) -> None:
    if context.executor is not None:
        router.before_hooks(seat, context)


@_hook
def _after_model(router: _Router, seat: Seat, context: Any) -> None:
    if context.executor is not None:
        router.undo(seat, context)


@_hook
def _before_model(router: _Router, seat: Seat, context: Any) -> None:
    if context.executor is not None:  # Otherwise it is a summary or a conversion, and not the agent's turn.
        router.prompt(seat, context)


@_hook
def _before_tool(router: _Router, seat: Seat, context: Any) -> None:
    name, args = router.mcp_names.get(context.tool_name, context.tool_name), core.arguments(context.tool_input)
    receiver, task = None, ""
    if name in _DELEGATING:
        asked = one_line(str(args.get("coworker", ""))).strip('"[]').casefold()
        coworkers = (_name(agent) for agent in getattr(context.crew, "agents", ()))
        receiver = next((each for each in coworkers if each.casefold() == asked), None)
        task = str(args.get("task") or args.get("question") or "")
    call = ToolCall(seat, name, args, receiver=receiver, task=task, delegates=name in _DELEGATING)
    answer = call.begin().now()
    _running.set(_Running(context.tool_name, call, answer, _running.get(), [], []))
    if answer:
        raise HookAborted(answer.text, source="passdown")
    call.enter()


def _after_tool(context: Any) -> str | None:
    """CrewAI reports a blocked call in fixed words, which this replaces."""
    running = _running.get()
    if running is None or running.tool != context.tool_name:
        return None
    _running.set(running.outer)
    call, answer = running.call, running.answer
    if not answer:
        call.leave()
        raw, text = context.raw_tool_result, str(running.unhooked[0] if running.unhooked else context.tool_result)
        if text.startswith(_BLOCKED):
            answer = call.finish(None).now()
        elif isinstance(raw, ToolFailure):
            answer = call.finish((None, raw.message)).now()
        elif text.startswith(_FAILED):
            if call.seat.router.enforces:
                crewai_event_bus.flush(timeout=_WAIT_FOR_ERROR)
            answer = call.finish((None, next(iter(running.errors), text.removeprefix(_FAILED[0])))).now()
        else:
            left = None if str(context.tool_result) == text else context.tool_result
            answer = call.finish((text if raw is None else raw, None), left=left).now()
    if answer and answer.refused and _gives_the_answer(context):
        return core.FOR_THE_USER
    return answer.text if answer else None


@crewai_event_bus.on(ToolUsageErrorEvent)  # type: ignore[untyped-decorator,unused-ignore]
def _note_error(_source: object, event: Any) -> None:
    """A hook gets only an exception's message, which does not show whether the call timed out."""
    if (running := _running.get()) and isinstance(event.error, Exception):
        running.errors.append(event.error)


def _before_their_tool_hooks(context: Any) -> None:
    if (running := _running.get()) and running.tool == context.tool_name:
        running.unhooked.append(context.tool_result)


def _gives_the_answer(context: Any) -> bool:
    tools = (*(getattr(context.agent, "tools", None) or ()), *(getattr(context.task, "tools", None) or ()))
    return any(tool.result_as_answer and sanitize_tool_name(tool.name) == context.tool_name for tool in tools)


_HOOKS: dict[Any, tuple[list[Any], list[Any]]] = {
    InterceptionPoint.PRE_STEP: ([], [_before_task]),
    InterceptionPoint.POST_STEP: ([], [_after_task]),
    InterceptionPoint.PRE_MODEL_CALL: ([_before_their_model_hooks], [_before_model]),
    InterceptionPoint.POST_MODEL_CALL: ([_after_model], []),
    InterceptionPoint.PRE_TOOL_CALL: ([], [_before_tool]),
    InterceptionPoint.POST_TOOL_CALL: ([_before_their_tool_hooks], [_after_tool]),
}
"""At each point, those that go first and those that go last."""
