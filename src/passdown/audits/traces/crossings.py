"""A hop as the checks see it: with all that the sender had, and what the receiver went on to do."""

import re
from bisect import bisect_right
from collections.abc import Container
from dataclasses import dataclass, field, fields
from functools import cached_property
from itertools import takewhile

from passdown.audits.language.passage import Passage
from passdown.audits.traces.hops import Hop, HopKind
from passdown.audits.traces.knowledge import Knowledge
from passdown.contract import Call, Entry, Request, Statement

_CITED = re.compile(r"\[([a-z]\d+)\]")


@dataclass(kw_only=True, repr=False, eq=False)
class Crossing:
    kind: HopKind
    sender: str
    receiver: str
    number: int = 0
    given: str = ""
    given_id: str | None = None
    task: str = ""
    """The part of what was given that says what to do, where it is known apart from the rest."""
    history: bool = False
    had: Knowledge = field(default_factory=Knowledge)
    seq: int = 0
    """The sender had the entries of `had` up to this one."""
    did: list[Entry] = field(default_factory=list)
    """What the receiver went on to say and do."""
    excused: Container[str] = frozenset()
    """Entries that were kept from the receiver on purpose."""
    in_history: Container[str] = frozenset()
    """Entries that the receiver had already, and so was not given."""
    failed: bool = False
    """Whether the receiver is known to have failed at the task."""
    unanswered: bool = False
    """Whether the sender went on to answer the user without a reply to this."""
    answers: "Crossing | None" = None
    """For a reply, the delegation that it ends."""
    checked: int = 0
    lost: int = 0

    def as_hop(self) -> Hop:
        return Hop(**{each.name: getattr(self, each.name) for each in fields(Hop)})

    @cached_property
    def passage(self) -> Passage:
        return Passage(self.given, among_many=len(self.had.entries) > 12)

    @cached_property
    def retelling(self) -> Passage:
        """The part that the sender worded itself, and so could distort. The rest of a run's brief is quotation."""
        return Passage(self.task, among_many=True) if self.kind == "handoff" else self.passage

    @cached_property
    def cited(self) -> frozenset[str]:
        """The ids of the entries that a brief shows."""
        return frozenset(_CITED.findall(self.given))

    def forget_reading(self) -> None:
        """Drop the parsed text, which is many times the size of the text and can be made again."""
        for name in ("passage", "retelling", "cited"):
            vars(self).pop(name, None)

    @property
    def sender_seen(self) -> bool:
        return bool(self.had.entries)

    @property
    def calls(self) -> list[Call]:
        """The calls that the receiver went on to make. A summary could not foresee what the user asked for later."""
        did = takewhile(lambda entry: not _is_a_new_request(entry), self.did) if self.kind == "compaction" else self.did
        return [entry for entry in did if isinstance(entry, Call)]

    def afterwards(self, most: int) -> list[Entry]:
        """For a reply, what its receiver went on to do, up to and past any later hop."""
        entries = self.answers.had.entries if self.answers else []
        start = bisect_right(entries, self.seq, key=lambda entry: entry.seq)
        return entries[start : start + most]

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
            return entry.id in self.cited
        return self.had.passage(entry).words in self.passage.words


def _is_a_new_request(entry: Entry) -> bool:
    """As opposed to "yes" or "please carry on"."""
    return isinstance(entry, Request) and len(entry.text.split(maxsplit=4)) > 4
