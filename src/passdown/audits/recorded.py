"""The hops of a run: each attempt at a handoff, with exactly the brief that it was shown."""

from collections.abc import Iterator

from passdown.audits.hops import Hop
from passdown.audits.knowledge import Knowledge, last_up_to
from passdown.audits.traces import Trace
from passdown.contract import Entry, Rule
from passdown.contract.text import count_of
from passdown.runs import Attempt, Delegation, Run
from passdown.runs.run import RunEvent
from passdown.runs.view import readable, readers


def trace_of_run(run: Run) -> Trace:
    entries = run.entries()
    known = Knowledge()
    by_author: dict[str, list[Entry]] = {}
    for entry in entries:
        known.add(entry)
        by_author.setdefault(entry.author, []).append(entry)
    private = [entry for entry in entries if readers(entry)]
    ended = _rules_ended(run, entries)
    ledger = run.ledger()
    attempts = sorted(
        ((attempt, each) for each in ledger for attempt in each.attempts), key=lambda pair: pair[0].shown[0]
    )
    next_claim: dict[str, int] = {}
    hops = []
    for attempt, delegation in reversed(attempts):
        seq = attempt.shown[0]
        until = next_claim.get(attempt.receiver, entries[-1].seq if entries else 0)
        next_claim[attempt.receiver] = seq
        excused = {entry.id for entry in private if not readable(entry, attempt.receiver)}
        excused |= {rule for rule, at in ended.items() if at <= attempt.shown[-1]}
        did = [entry for entry in last_up_to(by_author.get(attempt.receiver, []), until, 1000) if entry.seq > seq]
        hops.append(_hop(run, delegation, attempt, known, did, frozenset(excused)))
    hops.reverse()
    for number, hop in enumerate(hops, 1):
        hop.number = number
    unclaimed = sum(not each.attempts for each in ledger)
    warnings = (f"{count_of(unclaimed, 'handoff')} not claimed, so with no brief to audit",) if unclaimed else ()
    return Trace(
        name=f"run {run.id}", entries=entries, hops=hops, warnings=warnings, run=run, ended_rules=frozenset(ended)
    )


def _hop(
    run: Run, delegation: Delegation, attempt: Attempt, known: Knowledge, did: list[Entry], excused: frozenset[str]
) -> Hop:
    return Hop(
        kind="handoff",
        sender=delegation.sender,
        receiver=attempt.receiver,
        given=run.shown(delegation, attempt.number).text,
        given_id=delegation.id,
        task=delegation.task,
        history=delegation.pattern == "memory",
        had=known,
        seq=attempt.shown[0],
        did=did,
        excused=excused,
        failed=attempt.ending in ("failed", "rejected") or delegation.accepted is False,
    )


def _rules_ended(run: Run, entries: list[Entry]) -> dict[str, int]:
    """For each rule that no longer binds, the event that lifted it. A restated one counts as its successor."""
    in_force = {rule.id for rule in run.rules()}
    ended = {entry.id: 0 for entry in entries if isinstance(entry, Rule) and entry.id not in in_force}
    return ended | {
        event.data["rule"]: event.seq for event in (events_of(run) if ended else ()) if event.type == "lifted"
    }


def events_of(run: Run) -> Iterator[RunEvent]:
    after = 0
    while page := run.events(after=after):
        yield from page
        after = page[-1].seq
