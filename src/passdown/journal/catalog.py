"""Listing, finding and deleting whole runs."""

from contextlib import suppress
from dataclasses import asdict, dataclass

from passdown.contract import Call, Json, UsageError
from passdown.journal import head as heads
from passdown.journal import ledger, tables
from passdown.journal.cache import Cache
from passdown.journal.head import Head
from passdown.journal.view import View
from passdown.storage import StoreDamaged, Transaction, erasing

_SHORTEST_PREFIX = 4
_OWNERS_SOUGHT = 100


@dataclass(frozen=True, kw_only=True)
class RunSummary:
    id: str
    title: str
    owner: str
    """Who has to act next."""
    owners: tuple[str, ...] = ()
    """Everyone who holds open work, as after a fan-out, the newest first."""
    status: str
    """That of its newest open handoff, or `expired` if its lease has. With none, `open`, `done` or `failed`."""
    started_at: float
    updated_at: float
    events: int
    entries: int
    handoffs: int
    open_handoffs: int
    escalations: int
    """How many things are waiting for a person."""

    def to_json(self) -> dict[str, Json]:
        return asdict(self)


def title_of(head: Head) -> str:
    from passdown.text.redaction import redact

    return redact(head.title)


def summarise(view: View) -> RunSummary:
    head, counts = view.head, view.head.counts
    held = []
    with suppress(StoreDamaged):  # `verify` names it, and its row is enough for a listing.
        held = ledger.newest_open(view, _OWNERS_SOUGHT) if counts.open_handoffs > 1 else []
    return RunSummary(
        id=head.id,
        title=title_of(head),
        owner=head.owner,
        owners=tuple(dict.fromkeys([head.owner, *(each.owner for each in held)])),
        status=head.status,
        started_at=head.created_at,
        updated_at=head.updated_at,
        events=head.seq,
        **counts._asdict(),
    )


def full_id(tx: Transaction, given: str) -> str:
    """The run with this id or else this conversation key, or the only one whose id starts with it."""
    nearest = tx.column("SELECT id FROM runs WHERE id >= ? ORDER BY id LIMIT 2", given)
    matches = [each for each in nearest if each == given or (len(given) >= _SHORTEST_PREFIX and each.startswith(given))]
    if given not in matches and (keyed := tx.column("SELECT id FROM runs WHERE conversation = ?", given)):
        return str(keyed[0])
    if not matches:
        raise heads.unknown_run(given)
    if len(matches) > 1 and given not in matches:
        raise UsageError(f"more than one run's id starts with {given!r}: give more of it")
    return str(matches[0])


def all_ids(tx: Transaction) -> list[str]:
    return tx.column("SELECT id FROM runs ORDER BY key")


def idle_since(tx: Transaction, moment: float) -> list[str]:
    return tx.column("SELECT id FROM runs WHERE updated_at < ? ORDER BY key", moment)


def delete(tx: Transaction, head: Head) -> None:
    """Nothing can read the run after this. `erasing.finish` then removes its text and the rest of its rows."""
    for table in tables.ACROSS_RUNS:
        tx.run(f"DELETE FROM {table} WHERE run = ?", head.key)
    tx.run("DELETE FROM runs WHERE key = ?", head.key)
    erasing.begin(tx, head.key)


def is_unfinished(tx: Transaction, head: Head) -> bool:
    """Whether work is open, a person is awaited, or nobody knows if some write took effect."""
    if head.counts.open_handoffs or head.counts.escalations:
        return True
    calls = View(tx, head, Cache()).newest_entries(["call"], closed=False)
    return any(isinstance(call, Call) and call.outcome == "unknown" for call in calls)
