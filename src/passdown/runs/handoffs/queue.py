"""Claiming work, and noticing work that nobody has claimed."""

from collections.abc import Callable
from typing import NamedTuple

from passdown.contract import Entry
from passdown.contract.text import clip, one_line
from passdown.runs.handoffs import lifecycle
from passdown.runs.handoffs.parcel import Parcel, open_parcel
from passdown.runs.record import escalations, ledger
from passdown.runs.record import head as heads
from passdown.runs.record.engine import Engine
from passdown.runs.record.head import Head
from passdown.runs.record.journal import Journal
from passdown.runs.values.delegation import HELD, Delegation
from passdown.storage import Transaction

_SWEPT = 100


class Claim(NamedTuple):
    receiver: str
    lease: float
    worker: str = ""
    run_id: str | None = None
    handoff: str | None = None
    has: Callable[[Entry], bool] | None = None


class _Nothing(Exception):
    """Leaves a transaction that found no work."""


def claim(engine: Engine, wanted: Claim) -> Parcel | None:
    """Take what has been claimable for longest. An expired lease counts, so no sweeper is needed."""
    conditions, params = "receiver = ?", [wanted.receiver]
    for column, value in (("runs.id", wanted.run_id), ("handoffs.id", wanted.handoff)):
        if value is not None:
            conditions, params = f"{conditions} AND {column} = ?", [*params, value]
    query = (
        f"SELECT handoffs.id, {heads.COLUMNS} FROM handoffs JOIN runs ON key = run"
        f" WHERE {conditions} AND due <= ? ORDER BY due, run, handoffs.seq LIMIT 1"
    )
    chosen: list[str] = []

    def look(tx: Transaction) -> tuple[bool, bool]:
        found = tx.one(query, *params, tx.now)
        return bool(found), not found and bool(tx.one("SELECT 1 FROM handoffs WHERE alarm <= ? LIMIT 1", tx.now))

    def lock(tx: Transaction) -> Head:
        row = tx.one(query + tx.dialect.skip_locked_runs, *params, tx.now)
        # All the work may be in runs that are being written to. Then wait, since "no work" would be untrue.
        waited = None if row else tx.one(query, *params, tx.now)
        if not (found := row or waited):
            raise _Nothing
        chosen[:] = [found[0]]
        return heads.load(tx, found[2], lock=True) if waited else heads.from_row(found[1:])

    def take_chosen(journal: Journal) -> Parcel | None:
        # Another worker may have got there before the lock was ours. The run's next handoff is then the best guess.
        mine = [ledger.get(journal, chosen[0])]
        if not _claimable(journal, mine[0], wanted) and wanted.handoff is None:
            mine = ledger.where(journal, "open = 1 AND receiver = ? AND due <= ? LIMIT 1", wanted.receiver, journal.now)
        return take(engine, journal, mine[0], wanted) if mine else None

    while True:
        # Looking first keeps idle workers from taking the write lock. A busy one has no need to.
        if engine.last_claimed_for != wanted.receiver:
            has_work, has_alarms = engine.database.read(look)
            if not has_work and not (has_alarms and sweep(engine)):
                return None
        engine.last_claimed_for = None
        try:
            if parcel := engine.write_found(lock, take_chosen):
                engine.last_claimed_for = wanted.receiver
                return parcel
        except _Nothing:
            pass


def take(engine: Engine, journal: Journal, delegation: Delegation, wanted: Claim) -> Parcel | None:
    """None if it is not there to be claimed."""
    from passdown.runs.handoffs import bases, briefing

    if delegation.status in HELD and _claimable(journal, delegation, wanted):
        delegation = _expire(journal, delegation)
    if not _claimable(journal, delegation, wanted):
        return None
    if wanted.has:
        base, changes = briefing.compose_missing(journal, delegation, wanted.has)
    else:
        base, changes = briefing.compose(journal, delegation)
    claimed = {"handoff": delegation.id, "worker": wanted.worker, "until": journal.now + wanted.lease, "base": base}
    journal.append("claimed", claimed | bases.brief_data(changes))
    escalations.resolve(journal, delegation.id, delegation.receiver, "picked up")
    return open_parcel(engine, journal, delegation.id, None)


def sweep(engine: Engine, run_id: str | None = None) -> int:
    """Flag what is overdue, and pass on what has used its last lease. Returns how many handoffs changed."""
    scope, params = (" AND runs.id = ?", [run_id]) if run_id else ("", [])
    query = f"SELECT runs.id, handoffs.id FROM handoffs JOIN runs ON key = run WHERE alarm <= ?{scope} LIMIT {_SWEPT}"
    changed = 0
    while ringing := engine.database.read(lambda tx: tx.all(query, tx.now, *params)):
        answered = sum(_answer_alarm(engine, *row) for row in ringing)
        changed += answered
        if len(ringing) < _SWEPT or not answered:
            break
    return changed


def _answer_alarm(engine: Engine, run_id: str, handoff_id: str) -> bool:
    def answer(journal: Journal) -> bool:
        delegation = ledger.get(journal, handoff_id)
        if delegation.alarm is None or delegation.alarm > journal.now:
            return False
        if delegation.status in HELD and delegation.tries >= delegation.max_attempts:
            _expire(journal, delegation)
            return True
        journal.append("overdue", {"handoff": handoff_id})
        text = (
            f'No worker for {delegation.receiver} has picked up "{clip(one_line(delegation.task), 80)}" '
            f"from {delegation.sender}. Start one, or give the handoff to another agent."
        )
        chain = (*delegation.chain, delegation.receiver)
        escalations.escalate(journal, "overdue", handoff_id, text, about=handoff_id, chain=chain)
        return True

    return engine.write(run_id, answer)


def _claimable(journal: Journal, delegation: Delegation, wanted: Claim) -> bool:
    return delegation.receiver == wanted.receiver and delegation.due is not None and delegation.due <= journal.now


def _expire(journal: Journal, delegation: Delegation) -> Delegation:
    return lifecycle.fail(journal, delegation, "its worker stopped renewing the lease", "expired")
