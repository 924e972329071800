"""The call that is being judged, and what is known of the work before it."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from passdown.calls.names import command_of
from passdown.calls.shell.steps import Step, read_script
from passdown.calls.shell.syntax import TooComplex
from passdown.contract import Call, Entry, Json, Request, StateChange
from passdown.contract.entries import readable
from passdown.rules.conditions.call_index import CallIndex, Filer
from passdown.rules.errors import Unreadable


@dataclass(eq=False, repr=False)
class Proposal:
    """A call that an agent wants to make."""

    agent: str
    tool: str
    args: Mapping[str, Json]
    folder: str | None = None
    """Where it would run. None is this process's own folder."""
    store: str = ""
    """The store that it is checked against, which it may not change."""

    @cached_property
    def command(self) -> str | None:
        typed = self.args.get("chars") if "stdin" in self.tool else None  # Into a shell that is still open.
        command = typed if isinstance(typed, str) else command_of(self.tool, self.args)
        # There a backslash parts folders and escapes nothing.
        return command.replace("\\", "/") if command and "powershell" in self.tool.lower() else command

    @property
    def steps(self) -> list[Step]:
        if self._steps is None:
            raise Unreadable("the command is too long or too deeply nested to read")
        return self._steps

    @cached_property
    def _steps(self) -> list[Step] | None:
        try:
            return read_script(self.command, thorough=True).steps if self.command else []
        except TooComplex:
            return None


class History(Protocol):
    """Met by a live run and by a list of entries. A `reader` gets only what it may see, and None gets everything."""

    @property
    def now(self) -> float: ...

    def calls(self, tools: Sequence[str] | None, reader: str | None) -> Iterable[Call]:
        """Those that ran or are running, newest first. `tools` are whole names in any letter case; None is all."""

    def calls_named(self, ids: list[str]) -> Iterable[Call]:
        """Some that an index has found, oldest first."""

    def indexed(
        self, identity: str, tools: Sequence[str] | None, reader: str | None, filer: Filer
    ) -> AbstractContextManager[CallIndex]:
        """An index of `calls`, brought up to date. Filers with one `identity` give the same answers."""

    def state(self, reader: str | None) -> Mapping[str, Json]: ...

    def requests(self, reader: str | None) -> Iterable[str]:
        """What the user has said, newest first."""


class Replayed:
    """A history that is built by adding entries in order."""

    def __init__(self, now: float) -> None:
        self.now = now
        self._calls: list[Call] = []
        self._indexes: dict[tuple[str, str | None], tuple[int, CallIndex]] = {}
        self._by_tool: dict[str, list[Call]] = {}
        self._changes: dict[str, StateChange] = {}
        self._requests: list[Request] = []

    def add(self, entry: Entry) -> None:
        if isinstance(entry, Call) and counts(entry):
            self._calls.append(entry)
            self._by_tool.setdefault(entry.tool.casefold(), []).append(entry)
        elif isinstance(entry, StateChange):
            self._changes |= dict.fromkeys(entry.changes, entry)
        elif isinstance(entry, Request):
            self._requests.append(entry)

    def calls(self, tools: Sequence[str] | None, reader: str | None) -> Iterable[Call]:
        named = (call for tool in {tool.casefold() for tool in tools or ()} for call in self._by_tool.get(tool, ()))
        found = self._calls if tools is None else sorted(named, key=lambda call: call.seq)
        return (call for call in reversed(found) if readable(call, reader))

    def calls_named(self, ids: list[str]) -> Iterable[Call]:
        return (self._calls[int(place)] for place in ids)

    def indexed(
        self, identity: str, tools: Sequence[str] | None, reader: str | None, filer: Filer
    ) -> AbstractContextManager[CallIndex]:
        seen, index = self._indexes.pop((identity, reader), (0, CallIndex(filer)))
        named = tools and {tool.casefold() for tool in tools}
        for place, call in enumerate(self._calls[seen:], seen):
            if (not named or call.tool.casefold() in named) and readable(call, reader):
                index.add(str(place), call)  # Ids repeat where several logs are replayed as one.
        self._indexes[identity, reader] = len(self._calls), index
        return nullcontext(index)

    def state(self, reader: str | None) -> Mapping[str, Json]:
        return {name: entry.changes[name] for name, entry in self._changes.items() if readable(entry, reader)}

    def requests(self, reader: str | None) -> Iterable[str]:
        return (request.text for request in reversed(self._requests) if still_said(request, reader))


CLAIMED = "it was only claimed, and did not pass the gate"


def counts(call: Call) -> bool:
    return call.outcome != "denied" and call.unproven != CLAIMED


def still_said(request: Request, reader: str | None) -> bool:
    """A turn that the application took back, or a guardrail rejected, confirms nothing."""
    return readable(request, reader) and "*" not in request.withheld_from
