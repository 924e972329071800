"""What the adapters know of a conversation besides its entries. It is kept in the run, so every worker has it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from passdown.adapters.core.history import Said
from passdown.contract import Json
from passdown.runs import Run, attaching


class Heard(NamedTuple):
    """How one of the user's requests arrived."""

    request: str
    to: str
    message: str | None
    """The framework's id for it."""
    fingerprints: Sequence[str]
    anchor: str
    follows: str | None
    """The last request in the same history."""


class Note(NamedTuple):
    """A message that was added to an agent's prompt, after the messages that `anchor` names."""

    agent: str
    anchor: str
    text: str
    files: Sequence[str]
    rules: Sequence[str]
    """All that were then in force."""
    entries: Sequence[str]
    lines: Sequence[str]
    tools: bool
    """Whether the tools that read the record came with it."""
    replaces_history: bool


class Memory:
    def __init__(self) -> None:
        self.heard: dict[str, Heard] = {}
        self.notes: dict[tuple[str, str], Note] = {}
        self.reasoning: dict[str, str] = {}
        """By fingerprint, who wrote each piece."""
        self.paused: set[str] = set()
        """Handoffs that wait for a person."""
        self.rejected: set[str] = set()
        """The framework's ids for calls that a person turned down."""
        self.answered: dict[str, bool | None] = {}
        """By request, whether its turn ended well, where its last entry would suggest otherwise."""
        self.began: dict[str, int] = {}
        """For work that the framework may run again, the last event before its first attempt."""
        self.observed = False
        """Whether it was a guard that put the run in log-only mode."""
        self.carrying: set[str] = set()
        """The agents that this process has seen given an earlier turn's messages. A restart may lose those."""
        self.head = 0
        self._unsaved: list[Json] = []

    def catch_up(self, run: Run) -> None:
        marks, self.head = attaching.marks_after(run, self.head)
        for mark in (*marks, *self._unsaved):
            self._apply(**mark)

    def add(self, kind: str, value: Any) -> None:
        mark: Json = {"kind": kind, "value": value._asdict() if isinstance(value, Heard | Note) else value}
        self._apply(**mark)
        self._unsaved.append(mark)

    def held_in(self, messages: Sequence[Said]) -> list[Heard]:
        """The requests that these messages of the user's are, in order. Many may have the same words, such as "Yes"."""
        heard = list(self.heard.values())
        known = {mark for each in heard for mark in each.fingerprints}
        marks = [mark for said in messages if (mark := said.fingerprint) in known]
        held: list[Heard] = []
        while marks and heard:
            longest: list[Heard] = []
            for each in reversed(heard):
                longest = max(longest, self._ending_in(each, marks), key=len)
                if len(longest) == len(marks):
                    break
            held += longest
            del marks[-max(1, len(longest)) :]
            heard = heard[: heard.index(longest[-1])] if longest else heard
        return held[::-1]

    def _ending_in(self, last: Heard, marks: Sequence[str]) -> list[Heard]:
        """A request and those that it followed, the latest first, for as long as they match."""
        line, each = [], self.heard.get(last.request)
        for mark in reversed(marks):
            if each is None or mark not in each.fingerprints:
                break
            line.append(each)
            each = self.heard.get(each.follows or "")
        return line

    def save(self, run: Run) -> None:
        marks, self._unsaved = self._unsaved, []
        if marks:
            attaching.add_marks(run, marks)

    def _apply(self, kind: str, value: Any) -> None:
        match kind:
            case "heard":
                self.heard[value["request"]] = Heard(**value)
            case "note":
                self.notes.pop((value["agent"], value["anchor"]), None)
                self.notes[value["agent"], value["anchor"]] = Note(**value)
            case "unsent":
                self.notes.pop((value[0], value[1]), None)
            case "reasoning":
                self.reasoning |= value
            case "paused":
                self.paused.add(value)
            case "resumed":
                self.paused.discard(value)
            case "rejected":
                self.rejected.add(value)
            case "answered":
                self.answered |= value
            case "began":
                self.began |= value
            case "observed":
                self.observed = value
