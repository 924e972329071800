"""Passdown for CrewAI.

guard = Passdown(crew, rules="passdown.toml")
with guard.conversation("ticket-17"):
    crew.kickoff()
"""

from collections.abc import Callable
from contextvars import ContextVar
from functools import wraps
from typing import Any, NamedTuple, Unpack
from weakref import WeakKeyDictionary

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
    Router,
    Said,
    Seat,
    ToolCall,
    UnsupportedSetup,
)
from passdown.contract.extras import needs_extra
from passdown.contract.text import clip, one_line

__all__ = ["Conversation", "Coverage", "CoverageWarning", "NoConversation", "Passdown", "UnsupportedSetup"]

shared.require_version("crewai", "1.15")

with needs_extra("crewai"):
    from crewai.hooks import HookAborted, InterceptionPoint, get_hooks, register_hook
    from crewai.tools import BaseTool
    from crewai.tools.tool_failure import ToolFailure
    from crewai.utilities.string_utils import sanitize_tool_name
    from pydantic import Field, create_model

_DELEGATING = ("delegate_work_to_coworker", "ask_question_to_coworker")
_FAILED = (
    "Error executing tool: ",
    "Error executing task with agent",
    "Tool execution blocked by hook",
    "Tool not found",
)
_CHAT = shared.json_dialect("openai")
# The user's words are the tasks. What CrewAI puts in the user role is its own template around them.
_IN_A_TASK = Dialect(lambda message: _not_the_user(_CHAT.read(message)), _CHAT.write)


class _Router(Router):
    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self._sent: WeakKeyDictionary[Seat, tuple[list[Any], list[Any]]] = WeakKeyDictionary()
        self.mcp_names: dict[str, str] = {}

    def prompt(self, seat: Seat, context: Any) -> None:
        """CrewAI keeps a hook's edits as its history, so those of the last call are undone first."""
        messages = list(context.messages)
        original, sent = self._sent.get(seat, ([], []))
        if len(messages) >= len(sent) and all(one is other for one, other in zip(messages, sent, strict=False)):
            messages = [*original, *messages[len(sent) :]]
        else:
            added = {id(each) for each in sent} - {id(each) for each in original}
            messages = [each for each in messages if id(each) not in added]
        # CrewAI puts an MCP server's address before each of its tools' names, and may cut the name itself off.
        tools = getattr(context.executor, "original_tools", None) or context.agent.tools or ()
        listed = {sanitize_tool_name(tool.name): getattr(tool, "original_tool_name", None) for tool in tools}
        self.mcp_names |= {name: original for name, original in listed.items() if original}
        self.roster.add(seat.name, [original or name for name, original in listed.items()])
        context.messages[:] = seat.prompt(messages, _IN_A_TASK if context.task else _CHAT)
        self._sent[seat] = messages, list(context.messages)


class Passdown(Guard):
    """Guards these crews or agents in place. Each task's description counts as the user's words."""

    _router_class = _Router

    def __init__(self, *agents: Any, **options: Unpack[Options]) -> None:
        super().__init__(**options)
        self._own_tools = [_declared(tool) for tool in self._router.record_tools.values()]
        for agent in agents:
            self.attach(agent)

    def attach(self, crew: Any, /) -> None:
        """Guard one more crew or agent."""
        # CrewAI's hooks are global. They leave alone any agent that is not attached or inside a conversation.
        for point, hook in _HOOKS.items():
            if hook not in get_hooks(point):
                register_hook(point, hook)
        tasks = getattr(crew, "tasks", ())
        for agent in getattr(crew, "agents", [crew]):
            theirs = [tool for task in tasks if task.agent is agent for tool in task.tools or ()]
            names = [sanitize_tool_name(tool.name) for tool in (*(agent.tools or ()), *theirs)]
            names += _DELEGATING if agent.allow_delegation else ()
            self._router.roster.add(_name(agent), names, more=bool(agent.mcps or agent.apps))
        # A task's own tools take the place of its agent's.
        for owner in (*getattr(crew, "agents", [crew]), *(task for task in tasks if task.tools)):
            owner.tools = [*(tool for tool in owner.tools or () if not isinstance(tool, _Declared)), *self._own_tools]


class _Declared(BaseTool):
    """It also marks its agent as guarded, in a way that survives `Crew.copy`."""

    def _run(self, **_: object) -> None:
        shared.outside_the_gate()


class _Running(NamedTuple):
    tool: str
    call: ToolCall
    answer: Answer | None
    outer: "_Running | None"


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
        try:
            scope = shared.CURRENT.get()
            if context.agent is not None and scope and isinstance(scope.router, _Router):
                return work(scope.router, scope.seat(_name(context.agent)), context)
            if any(isinstance(tool, _Declared) for tool in getattr(context.agent, "tools", None) or ()):
                raise shared.NoConversation
        except HookAborted:
            raise
        except Exception as error:
            raise HookAborted(str(error), source="passdown") from error
        return None

    return hook


@_hook
def _before_task(router: _Router, seat: Seat, context: Any) -> None:
    scope, description = seat.scope, context.task.description
    if not (scope.call or scope.claimed):
        scope.run.request(description)
    scope.task = description


@_hook
def _after_task(router: _Router, seat: Seat, context: Any) -> None:
    seat.replied(context.output.raw, final=True)


@_hook
def _before_model(router: _Router, seat: Seat, context: Any) -> None:
    if context.executor is not None:  # Otherwise it is a summary or a conversion, and not the agent's turn.
        router.prompt(seat, context)


@_hook
def _before_tool(router: _Router, seat: Seat, context: Any) -> None:
    name, args = router.mcp_names.get(context.tool_name, context.tool_name), shared.arguments(context.tool_input)
    receiver, task = None, ""
    if name in _DELEGATING:
        asked = one_line(str(args.get("coworker", ""))).strip('"[]').casefold()
        coworkers = (_name(agent) for agent in getattr(context.crew, "agents", ()))
        receiver = next((each for each in coworkers if each.casefold() == asked), None)
        task = str(args.get("task") or args.get("question") or "")
    call = ToolCall(seat, name, args, receiver=receiver, task=task, delegates=name in _DELEGATING)
    answer = call.begin()
    _running.set(_Running(context.tool_name, call, answer, _running.get()))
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
        raw, text = context.raw_tool_result, str(context.tool_result)
        if isinstance(raw, ToolFailure):
            answer = call.finish(None, raw.message)
        elif text.startswith(_FAILED):
            answer = call.finish(None, text.removeprefix(_FAILED[0]))
        else:
            answer = call.finish(text if raw is None else raw)
    return answer.text if answer else None


_HOOKS = {
    InterceptionPoint.PRE_STEP: _before_task,
    InterceptionPoint.POST_STEP: _after_task,
    InterceptionPoint.PRE_MODEL_CALL: _before_model,
    InterceptionPoint.PRE_TOOL_CALL: _before_tool,
    InterceptionPoint.POST_TOOL_CALL: _after_tool,
}
