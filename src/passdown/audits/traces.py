"""A trace: the entries and hops of a transcript or a run, whichever the caller has."""

import os
import sys
from dataclasses import dataclass
from typing import TYPE_CHECKING

from passdown.audits.boundaries import hops_in
from passdown.audits.crossings import Crossing
from passdown.contract import Entry, UsageError
from passdown.contract.text import count_of
from passdown.extract import extract
from passdown.transcripts import read_transcript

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


def open_trace(
    source: object, *, name: str = "", source_format: str | None = None, conversation: str | int | None = None
) -> Trace:
    if isinstance(source, Trace):
        return source
    # Whoever holds a run has imported the module already, and nobody else should pay for it.
    if "passdown.runs" in sys.modules and isinstance(source, sys.modules["passdown.runs"].Run):
        from passdown.audits.recorded import trace_of_run

        return trace_of_run(source)
    transcript = read_transcript(source, source_format=source_format, conversation=conversation)
    entries = extract(transcript)
    name = name or (os.fsdecode(source) if isinstance(source, (str, os.PathLike)) else "transcript")
    return Trace(name=name, entries=entries, hops=hops_in(transcript, entries), warnings=tuple(transcript.warnings))
