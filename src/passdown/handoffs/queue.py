"""Claiming work, and noticing work that nobody has claimed."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any, NamedTuple

from passdown.contract import PassdownError
from passdown.handoffs import cards, lifecycle
from passdown.handoffs.parcel import Parcel, open_parcel
from passdown.journal import budgets, escalations, ledger
from passdown.journal import head as heads
from passdown.journal.delegation import HELD, Delegation
from passdown.journal.engine import Engine, warn
from passdown.journal.errors import UnknownRun
from passdown.journal.head import Head
from passdown.journal.journal import Journal
from passdown.storage import StoreDamaged, StoreError, TooLarge, Transaction
from passdown.storage.database import Row

DEFAULT_LEASE = 30.0

# A time that was set later than now shows that the clock has stepped back.
_AHEAD = "due > ? AND timed_at > ?"
_NEEDS_SWEEP = (
    f"SELECT 1 FROM handoffs WHERE alarm <= ? UNION ALL SELECT 1 FROM handoffs WHERE receiver = ? AND {_AHEAD} LIMIT 1"
)


class Claim(NamedTuple):
    receiver: str
    lease: float
    worker: str = ""
    run_id: str | None = None
    handoff: str | None = None
    compose: Callable[[Journal, Delegation], tuple[int | None, Any]] | None = None
    """What compiles the base and the changes, if the receiver is not to get the usual brief."""


class _Nothing(Exception):
    """Leaves a transaction that found no work."""


def claim(engine: Engine, wanted: Claim) -> Parcel | None:
    """Take what has been claimable for longest. An expired lease counts, so no sweeper is needed."""
    conditions, params = "receiver = ?", [wanted.receiver]
    for column, value in (("runs.id", wanted.run_id), ("handoffs.id", wanted.handoff)):
        if value is not None:
            conditions, params = f"{conditions} AND {column} = ?", [*params, value]
    chosen: list[str] = []
    broken: list[str] = []

    def first(tx: Transaction, locking: str = "") -> Row | None:
        others = " AND handoffs.id <> ?" * len(broken)
        return tx.one(
            f"SELECT handoffs.id, {heads.COLUMNS} FROM handoffs JOIN runs ON key = run"
            f" WHERE {conditions}{others} AND due <= ? ORDER BY due, run, handoffs.seq LIMIT 1{locking}",
            *(*params, *broken, tx.now),
        )

    def look(tx: Transaction) -> tuple[bool, bool]:
        found = first(tx)
        return bool(found), not found and bool(tx.one(_NEEDS_SWEEP, tx.now, wanted.receiver, tx.now, tx.now))

    def lock(tx: Transaction) -> Head:
        row = first(tx, tx.dialect.skip_locked_runs)
        # All the work may be in runs that are being written to. Then wait, since "no work" would be untrue.
        waited = None if row else first(tx)
        if not (found := row or waited):
            raise _Nothing
        chosen[:] = [found[0], found[2]]
        return heads.load(tx, found[2], lock=True) if waited else heads.from_row(found[1:])

    def take_chosen(journal: Journal) -> Parcel | None:
        # Another worker may have got there before the lock was ours. The run's next handoff is then the best guess.
        mine = [ledger.get(journal, chosen[0])]
        if not _claimable(journal, mine[0], wanted) and wanted.handoff is None:
            mine = ledger.where(journal, "open = 1 AND receiver = ? AND due <= ? LIMIT 1", wanted.receiver, journal.now)
        if not mine:
            return None
        chosen[0] = mine[0].id
        return take(engine, journal, mine[0], wanted)

    while True:
        # Looking first keeps idle workers from taking the write lock. A busy one has no need to.
        if engine.last_claimed_for != wanted.receiver:
            has_work, has_alarms = engine.database.read(look)
            if not has_work and not (has_alarms and sweep(engine)):
                return None
        engine.last_claimed_for = None
        chosen.clear()
        try:
            if parcel := engine.write_found(lock, take_chosen):
                engine.last_claimed_for = wanted.receiver
                return parcel
        except (_Nothing, UnknownRun):
            pass
        except Exception as error:
            if not chosen or chosen[0] in broken or _affects_every_run(error):
                raise
            broken.append(chosen[0])
            _set_aside_broken(engine, chosen[1], chosen[0], error)
            if wanted.handoff:
                raise


def take(engine: Engine, journal: Journal, delegation: Delegation, wanted: Claim) -> Parcel | None:
    """None if it is not there to be claimed."""
    from passdown.handoffs import bases, briefing

    if delegation.status in HELD and _claimable(journal, delegation, wanted):
        delegation = _expire(journal, delegation)
    if not _claimable(journal, delegation, wanted):
        return None
    if budgets.out_of_time(journal, delegation):
        _too_late(journal, delegation)
        return None
    base, changes = (wanted.compose or briefing.compose)(journal, delegation)
    claimed = {"handoff": delegation.id, "worker": wanted.worker, "until": journal.now + wanted.lease, "base": base}
    journal.append("claimed", claimed | bases.brief_data(changes))
    escalations.resolve(journal, delegation.id, delegation.receiver, "picked up")
    return open_parcel(engine, journal, delegation.id, None)


def sweep(engine: Engine, run_id: str | None = None) -> int:
    """Flag what is overdue, and pass on what has used its last lease. Returns how many handoffs changed."""
    scope, params = (" AND runs.id = ?", [run_id]) if run_id else ("", [])
    select = "SELECT runs.id, handoffs.id, due FROM handoffs JOIN runs ON key = run WHERE"
    query = f"{select} alarm <= ?{scope} UNION ALL {select} {_AHEAD}{scope}"
    changed = 0
    found = engine.database.read(lambda tx: tx.all(query, tx.now, *params, tx.now, tx.now, *params))
    for run, handoff, _ in sorted(found, key=lambda row: row[2]):
        try:
            changed += engine.write(run, partial(_answer_alarm, handoff))
        except UnknownRun:
            continue
        except (StoreDamaged, TooLarge):
            if run_id:
                raise
            _warn_once(f"{handoff} is due to be looked at, and run {run} cannot be read: run `passdown verify`")
    return changed


def _answer_alarm(handoff_id: str, journal: Journal) -> bool:
    delegation = ledger.get(journal, handoff_id)
    if delegation.due is not None and delegation.due > journal.now:
        (timed_at,) = journal.tx.column("SELECT timed_at FROM handoffs WHERE id = ?", handoff_id)
        if timed_at > journal.now:
            journal.append("renewed", {"handoff": handoff_id, "until": journal.now + delegation.due - timed_at})
            return True
    if delegation.alarm is None or delegation.alarm > journal.now:
        return False
    late = budgets.out_of_time(journal, delegation)
    if delegation.status in HELD and (late or delegation.tries >= delegation.max_attempts):
        _expire(journal, delegation)
    elif late:
        _too_late(journal, delegation)
    elif delegation.status in HELD and not delegation.lapsed:
        journal.append("lapsed", {"handoff": handoff_id})
        cards.ask_about_unknown_calls(journal, delegation)
        _answer_alarm(handoff_id, journal)  # It may be overdue as well by now.
    else:
        journal.append("overdue", {"handoff": handoff_id})
        text = (
            f'No worker for {delegation.receiver} has picked up "{lifecycle.gist(delegation.task, 80)}" '
            f"from {delegation.sender}. Start one, or give the handoff to another agent."
        )
        chain = (*delegation.chain, delegation.receiver)
        escalations.escalate(journal, "overdue", handoff_id, text, about=handoff_id, chain=chain)
    return True


def _claimable(journal: Journal, delegation: Delegation, wanted: Claim) -> bool:
    if delegation.receiver != wanted.receiver or delegation.due is None:
        return False
    return delegation.due <= journal.now or not delegation.attempts


def _expire(journal: Journal, delegation: Delegation) -> Delegation:
    cards.ask_about_unknown_calls(journal, delegation)
    return lifecycle.fail(journal, delegation, "its worker stopped renewing the lease", "expired")


def _too_late(journal: Journal, delegation: Delegation) -> None:
    lifecycle.set_aside(journal, delegation, None, "its deadline passed in the queue", "by its deadline.")


def _affects_every_run(error: Exception) -> bool:
    return isinstance(error, StoreError) and not isinstance(error, (TooLarge, StoreDamaged))


def _set_aside_broken(engine: Engine, run_id: str, handoff_id: str, error: Exception) -> None:
    """One handoff that cannot be delivered must not stay at the head of its receiver's queue."""
    cause = str(error) if isinstance(error, PassdownError) else type(error).__name__
    if isinstance(error, TooLarge):
        cause = "it is too large to store. Send it again with a size, or with the summary pattern"

    def set_aside(journal: Journal) -> None:
        delegation, note = ledger.get(journal, handoff_id), f"its brief could not be made: {cause}"
        if delegation.status == "sent" or (delegation.due or math.inf) <= journal.now:
            lifecycle.set_aside(journal, delegation, "expired", note, f"because {note}")

    _warn_once(f"{handoff_id} in run {run_id} cannot be delivered, and is passed over")
    with suppress(StoreDamaged, UnknownRun):
        engine.write(run_id, set_aside)


_warn_once = lru_cache(maxsize=1000)(warn)
