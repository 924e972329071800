"""A trace: the entries and hops of a transcript or a run."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from passdown.audits.traces.crossings import Crossing
from passdown.contract import Entry, UsageError
from passdown.contract.text import count_of

if TYPE_CHECKING:
    from passdown.runs import Run


@dataclass(frozen=True, kw_only=True, repr=False)
class Trace:
    name: str
    entries: list[Entry]
    hops: list[Crossing]
    warnings: tuple[str, ...] = ()
    run: "Run | None" = None
    ended_rules: frozenset[str] = frozenset()

    @property
    def current(self) -> list[Entry]:
        """The entries that a brief is compiled from: all but the rules that no longer bind."""
        return [entry for entry in self.entries if entry.id not in self.ended_rules]

    def hop(self, number: int) -> Crossing:
        if not 1 <= number <= len(self.hops):
            raise UsageError(f"there is no hop {number}: this trace has {count_of(len(self.hops), 'hop')}")
        return self.hops[number - 1]
