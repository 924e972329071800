"""A hop: one place where work crossed from one context to another."""

from collections.abc import Container
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from passdown.audits.knowledge import Knowledge
from passdown.audits.language.passage import Passage
from passdown.briefs import redact
from passdown.contract import Entry, Json, Statement

HopKind = Literal["transfer", "delegation", "reply", "compaction", "instruction", "person", "handoff", "turn", "pair"]


@dataclass(kw_only=True, repr=False, eq=False)
class Hop:
    kind: HopKind
    sender: str
    receiver: str
    number: int = 0
    """Its place in the trace, from 1."""
    given: str = ""
    """The words that the receiver was handed."""
    given_id: str | None = None
    task: str = ""
    """The part of those words that says what to do, where it is known apart from the rest."""
    history: bool = False
    """Whether the receiver could also read everything that came before."""
    had: Knowledge = field(default_factory=Knowledge)
    seq: int = 0
    """The sender had the entries of `had` up to this one."""
    did: list[Entry] = field(default_factory=list)
    """What the receiver went on to say and do."""
    excused: Container[str] = frozenset()
    """Entries that were kept from the receiver on purpose."""
    failed: bool = False
    """Whether the receiver is known to have failed at the task."""
    checked: int = 0
    """How many things that mattered were looked for in what arrived."""
    lost: int = 0

    @cached_property
    def passage(self) -> Passage:
        return Passage(redact(self.given), among_many=len(self.had.entries) > 12)

    @cached_property
    def retelling(self) -> Passage:
        """The part that the sender worded itself, and so could distort. The rest of a run's brief is quotation."""
        return Passage(redact(self.task), among_many=True) if self.kind == "handoff" else self.passage

    def forget_reading(self) -> None:
        """Drop the parsed text, which is many times the size of the text and can be made again."""
        for name in ("passage", "retelling"):
            vars(self).pop(name, None)

    @property
    def is_subtask(self) -> bool:
        """Whether the receiver was given one piece of the work, and so needs only part of what the sender had."""
        return self.kind in ("delegation", "instruction")

    @property
    def is_whole_handover(self) -> bool:
        """Whether the receiver takes over the whole case from a note, with no way back to the sender."""
        return self.kind in ("person", "pair")

    def quotes(self, entry: Statement) -> bool:
        if self.kind == "handoff":
            return f"[{entry.id}]" in self.given
        return self.had.passage(entry).words in self.passage.words

    @property
    def label(self) -> str:
        return f"{self.sender} → {self.receiver}"

    def to_json(self) -> dict[str, Json]:
        return {
            "hop": self.number,
            "kind": self.kind,
            "sender": self.sender,
            "receiver": self.receiver,
            "id": self.given_id,
            "history": self.history,
            "checked": self.checked,
            "lost": self.lost,
        }
