"""What a model is shown beyond what the framework gives it. Only this part changes a request, and only in `brief` mode.

A request is a function of the record and the framework's messages, so every worker makes the same one.
"""

from collections.abc import Sequence
from typing import TypeVar

from passdown.adapters.core.errors import UnsupportedSetup
from passdown.adapters.core.history import Dialect, History
from passdown.adapters.core.recording.scope import Scope
from passdown.adapters.core.recording.shifts import Shift
from passdown.adapters.core.restoring import audiences, notes, reasoning
from passdown.runs import attaching

M = TypeVar("M")


def restore(
    scope: Scope, shift: Shift, history: History, messages: Sequence[M], dialect: Dialect[M]
) -> tuple[list[M], bool]:
    """The messages to send, and whether to offer the tools that read the record."""
    if history.on_server is not None and scope.settings.brief_tokens:
        raise UnsupportedSetup("brief_tokens cannot replace a history that the provider keeps: turn one of them off")
    standing = attaching.standing(scope.run, shift.name)
    own: list[M | None] = [dialect.for_agent(message, shift.name) for message in messages]
    if dialect.in_provider_format:
        own = reasoning.only_own(scope.memory, shift.name, messages, receiving=bool(scope.sent_to(shift.name)))
    if standing.has_audiences and (private := audiences.private_to_others(scope.run, shift.name)):
        own = [message and dialect.blank(message, private) for message in own]
    placed = notes.for_request(scope, shift, history, standing)
    start = max((place for place, note in placed if note.replaces_history), default=0)
    merged = [each for each, said in zip(own[:start], history.sent, strict=False) if said.role == "system"]
    for place, note in placed:
        if place >= start and note.text:
            merged += [*own[start:place], dialect.write(note.text, notes.files_of(scope.run, note))]
            start = place
    # A model that sees another agent use the tools may use them too.
    seen = any(said.calling and "passdown_" in said.text for said in history.sent)
    offer = seen or scope.settings.recording_tools or any(note.tools for _, note in placed)
    return [each for each in (*merged, *own[start:]) if each is not None], offer and not shift.branch.isolated
