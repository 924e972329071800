"""Claiming work, and noticing work that nobody has claimed."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any, NamedTuple

from passdown.contract import PassdownError
from passdown.handoffs import cards, lifecycle
from passdown.handoffs.parcel import Parcel, open_parcel
from passdown.journal import budgets, due, escalations, ledger
from passdown.journal import head as heads
from passdown.journal.delegation import HELD, Delegation
from passdown.journal.engine import Engine, warn
from passdown.journal.errors import UnknownRun
from passdown.journal.head import Head
from passdown.journal.journal import Journal
from passdown.storage import StoreDamaged, StoreError, TooLarge, Transaction

DEFAULT_LEASE = 30.0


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

    def __init__(self, needs_sweep: bool) -> None:
        self.needs_sweep = needs_sweep


def claim(engine: Engine, wanted: Claim, *, look_first: bool = False) -> Parcel | None:
    """Take what has been claimable for longest. An expired lease counts, so no sweeper is needed.

    A worker that is idle should `look_first`, which keeps it from taking the write lock.
    """
    chosen: list[str] = []
    broken: list[str] = []

    def first(tx: Transaction, *, lock: bool = False) -> tuple[str, Head] | None:
        return due.first(tx, wanted.receiver, wanted.run_id, wanted.handoff, broken, lock=lock)

    def look(tx: Transaction) -> tuple[str, Head]:
        if found := first(tx):
            return found
        raise _Nothing(due.needs_sweep(tx, wanted.receiver))

    def lock(tx: Transaction) -> Head:
        locked = first(tx, lock=True)
        # All the work may be in runs that are being written to. Then wait, since "no work" would be untrue.
        handoff_id, head = locked or look(tx)
        chosen[:] = [handoff_id, head.id]
        return head if locked else heads.load(tx, head.id, lock=True)

    def take_chosen(journal: Journal) -> Parcel | None:
        # Another worker may have got there before the lock was ours. The run's next handoff is then the best guess.
        mine: Delegation | None = ledger.get(journal, chosen[0])
        if mine and not _claimable(journal, mine, wanted) and wanted.handoff is None:
            mine = ledger.next_due(journal, wanted.receiver)
        if not mine:
            return None
        chosen[0] = mine.id
        return take(engine, journal, mine, wanted)

    while True:
        chosen.clear()
        try:
            if look_first:
                engine.database.read(look)
            if parcel := engine.write_found(lock, take_chosen):
                return parcel
        except _Nothing as nothing:
            if not (nothing.needs_sweep and sweep(engine)):
                return None
        except UnknownRun:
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
    changed = 0
    for run, handoff in engine.database.read(lambda tx: due.alarms(tx, run_id)):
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
        timed_at = due.timed_at(journal.tx, handoff_id)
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
