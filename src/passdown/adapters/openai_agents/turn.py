"""What the SDK knows of a model call and tells no hook."""

import inspect
from typing import Any, NamedTuple


class Turn(NamedTuple):
    context: Any
    tools: list[Any]
    handoffs: list[Any]
    """These two are the very lists that go to the model."""
    has_session: bool
    on_server: bool
    """Whether the server holds the earlier messages."""


def current_turn() -> Turn | None:
    """Call this from the input filter. It reads the variables of the SDK's function that is waiting for that filter."""
    frame = inspect.currentframe()
    while frame and not (frame.f_globals["__name__"].startswith("agents.") and "all_tools" in frame.f_locals):
        frame = frame.f_back
    if frame is None:
        return None
    known = frame.f_locals
    server = known["server_conversation_tracker"]
    on_server = bool(server and (server.conversation_id or server.previous_response_id))
    return Turn(
        known["context_wrapper"], known["all_tools"], known["handoffs"], known["session"] is not None, on_server
    )


class Line:
    """One call of `Runner`. Each of its contexts has the same `usage`."""

    def __init__(self, context: Any) -> None:
        self.usage = context.usage

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Line) and other.usage is self.usage

    def __hash__(self) -> int:
        return id(self.usage)
