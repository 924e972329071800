"""The hops of a run: each attempt at a handoff, with exactly the brief that it was shown."""

from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property

from passdown.audits.traces.crossings import Crossing
from passdown.audits.traces.knowledge import Knowledge, last_up_to
from passdown.audits.traces.trace import Trace
from passdown.briefs import Brief
from passdown.contract import Entry, Rule
from passdown.contract.entries import readable
from passdown.contract.text import count_of
from passdown.handoffs.briefing import IN_HISTORY
from passdown.journal import ledger
from passdown.journal.view import View
from passdown.runs import Attempt, Delegation, Run, internals

_NEXT_ENTRIES = 1000
# As far back as any check looks for each kind of entry.
_LOOK_BACK = {"request": 60, "rule": 200, "call": 200, "message": 60}
_LOOK_BACK |= dict.fromkeys(("finding", "assumption", "question", "decision", "dead_end"), 40)
_NEARBY_HANDOFFS = 100


def trace_of_run(run: Run) -> Trace:
    entries, delegations = run.entries(), run.ledger()
    record = _Record(run, entries)
    hops = [record.hop(*each) for each in _attempts(delegations)]
    for number, hop in enumerate(hops, 1):
        hop.number = number
    return Trace(
        name=f"run {run.id}",
        entries=entries,
        hops=hops,
        warnings=_unclaimed(delegations),
        run=run,
        ended_rules=frozenset(record.ended),
    )


def trace_of_handoff(run: Run, delegation: Delegation) -> tuple[Trace, list[Crossing]]:
    """One handoff's attempts, from a bounded part of the record, and the tasks that were given shortly before."""

    def read(view: View) -> tuple[list[Entry], list[Delegation]]:
        found = {entry.seq: entry for each in delegation.attempts for entry in _entries_around(view, each.shown[0])}
        nearby = ledger.before(view, delegation.seq, _NEARBY_HANDOFFS)
        return [found[seq] for seq in sorted(found)], nearby + ledger.page(view, delegation.seq - 1, _NEARBY_HANDOFFS)

    entries, nearby = internals.read(run, read)
    record = _Record(run, entries)
    hops, earlier = [], []
    for each, attempt, until in _attempts(nearby):
        if each.id == delegation.id:
            hops.append(record.hop(each, attempt, until))
            hops[-1].number = attempt.number
        elif not hops:
            earlier.append(
                Crossing(
                    kind="handoff", sender=each.sender, receiver=attempt.receiver, given_id=each.id, task=each.task
                )
            )
    name = f"handoff {delegation.id}"
    return Trace(name=name, entries=entries, hops=hops, warnings=_unclaimed([delegation]), run=run), earlier


def _entries_around(view: View, seq: int) -> list[Entry]:
    found = [entry for kind, most in _LOOK_BACK.items() for entry in view.newest_entries([kind], most, through=seq)]
    found += view.next_entries(seq, _NEXT_ENTRIES)
    return found + view.entries_named(
        {view.state.closers[entry.id] for entry in found if entry.id in view.state.closers}
    )


def _attempts(delegations: list[Delegation]) -> list[tuple[Delegation, Attempt, int | None]]:
    """Every attempt in order, each with the event at which its receiver claimed something else."""
    pairs = sorted(((each, one) for each in delegations for one in each.attempts), key=lambda pair: -pair[1].shown[0])
    next_claim: dict[str, int] = {}
    found = []
    for delegation, attempt in pairs:
        found.append((delegation, attempt, next_claim.get(attempt.receiver)))
        next_claim[attempt.receiver] = attempt.shown[0]
    return found[::-1]


def _unclaimed(delegations: list[Delegation]) -> tuple[str, ...]:
    count = sum(not each.attempts for each in delegations)
    return (f"{count_of(count, 'handoff')} not claimed, so with no brief to audit",) if count else ()


class _Record:
    """A run's entries, indexed once for all of its hops."""

    def __init__(self, run: Run, entries: list[Entry]) -> None:
        self._run = run
        self._known = Knowledge()
        self._by_id = {entry.id: entry for entry in entries}
        self._by_author: dict[str, list[Entry]] = {}
        for entry in entries:
            self._known.add(entry)
            self._by_author.setdefault(entry.author, []).append(entry)
        in_force = {rule.id for rule in run.rules()}
        self.ended = {entry.id: 0 for entry in entries if isinstance(entry, Rule) and entry.id not in in_force}
        """For each rule that no longer binds, the event that lifted it. A restated one counts as its successor."""
        if self.ended:
            self.ended |= internals.read(run, lambda view: {rule: each.seq for rule, each in view.state.lifted.items()})

    def hop(self, delegation: Delegation, attempt: Attempt, until: int | None) -> Crossing:
        seq, own = attempt.shown[0], self._by_author.get(attempt.receiver, [])
        start = bisect_right(own, seq, key=lambda entry: entry.seq)
        did = own[start : start + _NEXT_ENTRIES]
        shown = self._run.shown(delegation, attempt.number)
        return Crossing(
            kind="handoff",
            sender=delegation.sender,
            receiver=attempt.receiver,
            given=shown.text,
            given_id=delegation.id,
            task=delegation.task,
            history=delegation.pattern == "memory",
            had=self._known,
            seq=seq,
            did=did if until is None else last_up_to(did, until, _NEXT_ENTRIES),
            excused=_Excused(self._by_id, self.ended, attempt),
            in_history=_InHistory(self._by_id, shown),
            failed=attempt.ending in ("failed", "rejected") or delegation.accepted is False,
        )


@dataclass(frozen=True)
class _Excused:
    """What was lifted, or meant for another agent. Listing these for each hop would take as long as the run is."""

    entries: dict[str, Entry]
    ended: dict[str, int]
    attempt: Attempt

    def __contains__(self, entry_id: object) -> bool:
        entry = self.entries.get(str(entry_id))
        if entry is None:
            return False
        lifted = entry.id in self.ended and self.ended[entry.id] <= self.attempt.shown[-1]
        return lifted or not readable(entry, self.attempt.receiver)


@dataclass
class _InHistory:
    """What the receiver's framework showed it. A manifest is as long as the run, so it is read on demand."""

    entries: dict[str, Entry]
    shown: Brief

    @cached_property
    def _ids(self) -> frozenset[str]:
        return frozenset(item.id for item in self.shown.manifest if item.why == IN_HISTORY)

    def __contains__(self, entry_id: object) -> bool:
        return not self._ids.isdisjoint((entry_id, getattr(self.entries.get(str(entry_id)), "origin", None)))
