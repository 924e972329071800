"""What comes back to a sender."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from passdown.contract import Call, Entry, Finding, Json, Question
from passdown.contract.entries import readable
from passdown.journal import ledger
from passdown.journal.delegation import Delegation
from passdown.journal.view import View


@dataclass(frozen=True, kw_only=True)
class Report:
    """How a handoff stands, with what its receivers recorded while they held it."""

    delegation: Delegation
    """Where the work was passed on, the last handoff in that line."""
    text: str
    """The result, the receiver's question, or why there is neither."""
    verified: bool
    """Whether the result cites a call that succeeded."""
    entries: tuple[Entry, ...]
    outstanding: tuple[Delegation, ...]
    """What the receiver delegated and has not had back. The result cannot rest on it."""

    @property
    def id(self) -> str:
        return self.delegation.id

    @property
    def status(self) -> str:
        return self.delegation.status

    @property
    def calls(self) -> tuple[Call, ...]:
        return tuple(entry for entry in self.entries if isinstance(entry, Call))

    def to_json(self) -> dict[str, Json]:
        return {
            "delegation": self.delegation.to_json(),
            "text": self.text,
            "verified": self.verified,
            "entries": [entry.to_json() for entry in self.entries],
            "outstanding": [each.id for each in self.outstanding],
        }


def line_of(view: View, handoff_id: str) -> list[Delegation]:
    """A handoff and those that took its place."""
    line = [ledger.get(view, handoff_id)]
    while line[-1].passed_to:
        line.append(ledger.get(view, line[-1].passed_to))
    return line


def recorded_for(view: View, line: Sequence[Delegation], entries: Sequence[Entry]) -> list[Entry]:
    """The entries that were made for these handoffs, and not for others that their receivers held as well."""
    ids = {each.id for each in line}
    named = {name for each in line for name in (each.result, *(attempt.reason for attempt in each.attempts))}
    receivers = {attempt.receiver for each in line for attempt in each.attempts}
    held_by = cache(lambda agent: ledger.sent_to(view, agent))

    def belongs(entry: Entry) -> bool:
        if handoff := view.data_at(entry.seq).get("$handoff"):
            return handoff in ids
        # A handle that came from no claim names no handoff, so only the time can tell.
        return entry.id in named or (
            any(_held_at(each, entry) for each in line)
            and not any(_held_at(each, entry) for each in held_by(entry.author) if each.id not in ids)
        )

    return [entry for entry in entries if entry.author in receivers and belongs(entry)]


def _held_at(handoff: Delegation, entry: Entry) -> bool:
    """Whether the entry's author was on an attempt at this handoff."""
    return entry.seq <= (handoff.ended_seq or entry.seq) and any(
        attempt.receiver == entry.author
        and attempt.shown[0] < entry.seq
        and (attempt.ended_at is None or (entry.at or 0) <= attempt.ended_at)
        for attempt in handoff.attempts
    )


def report(view: View, handoff_id: str, reader: str | None) -> Report:
    line = line_of(view, handoff_id)
    last = line[-1]
    began = line[0].attempts[0].shown[0] if line[0].attempts else view.head.seq
    recorded = recorded_for(view, line, view.entries_between(began, last.ended_seq or view.head.seq))
    entries = [entry for entry in recorded if readable(entry, reader)]
    said = next((entry for entry in entries if entry.id == (last.result or last.question)), None)
    return Report(
        delegation=last,
        text=said.text if isinstance(said, (Finding, Question)) else ledger.standing(last, view.now),
        verified=isinstance(said, Finding) and said.source == "tool",
        entries=tuple(entries),
        outstanding=tuple(ledger.outstanding(view, last)),
    )


def unsettled(view: View, handoff_ids: Sequence[str]) -> list[Delegation]:
    """Those still with a worker or in the queue. One that is waiting on someone will not move by itself."""
    lasts = [line_of(view, handoff_id)[-1] for handoff_id in handoff_ids]
    return [each for each in lasts if each.open and each.status != "waiting" and not each.overdue]
