"""What LangChain's `HumanInTheLoopMiddleware` decided about a call."""

import inspect
from collections import defaultdict
from typing import Any

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.messages import AIMessage, ToolMessage

from passdown.adapters.langchain.messages import messages_in


class Pauses:
    """The pauses of the agents that one of Passdown's middleware is in. An approval leaves no trace in their state."""

    def __init__(self) -> None:
        self._agents: dict[str, list[list[Any]]] = defaultdict(list)

    def learn(self, ours: object) -> None:
        """Call this while `create_agent` is running, whose arguments are the only list of an agent's middleware."""
        frame = inspect.currentframe()
        while frame and (frame.f_code.co_name, frame.f_globals["__name__"]) != (
            "create_agent",
            create_agent.__module__,
        ):
            frame = frame.f_back
        if frame and ours in (listed := list(frame.f_locals["middleware"])):
            # One that asks as each call runs has not yet asked, if it is further in.
            self._agents[frame.f_locals["name"] or "agent"].append(
                [
                    each
                    for place, each in enumerate(listed)
                    if isinstance(each, HumanInTheLoopMiddleware)
                    and (each.interrupt_mode != "per_call" or place < listed.index(ours))
                ]
            )

    def approved(self, agent: str, request: Any) -> bool:
        """A call that needs approval gets as far as its tool only once it has it."""

        def asks(middleware: Any) -> bool:
            pause = middleware.interrupt_on.get(request.tool_call["name"])
            return pause is not None and (pause.get("when") is None or bool(pause["when"](request)))

        built = self._agents.get(agent)
        return bool(built) and all(any(map(asks, each)) for each in built or ())


def as_edited(request: Any) -> tuple[str, dict[str, Any]]:
    """The call that will run, if the person edited it."""
    edits = request.state.get("hitl_edited_tool_calls") if isinstance(request.state, dict) else None
    call: Any = (edits or {}).get(request.tool_call["id"])
    is_applied_later = call and request.tool_call in calls_beside(request)
    call = call if is_applied_later else request.tool_call
    return call["name"], call["args"]


def calls_beside(request: Any) -> list[Any]:
    return next((each.tool_calls for each in reversed(messages_in(request.state)) if isinstance(each, AIMessage)), [])


def rejected_in(messages: list[Any]) -> list[Any]:
    """The calls of the latest reply that a person turned down."""
    rejected = set()
    for message in reversed(messages):
        if isinstance(message, AIMessage):
            return [call for call in message.tool_calls if call["id"] in rejected]
        if isinstance(message, ToolMessage) and message.additional_kwargs.get("lc_source") == "hitl_interrupt_decision":
            rejected.add(message.tool_call_id)
    return []
