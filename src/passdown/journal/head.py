"""A run's row: where its log ends, and the counts that nearly every transaction needs."""

import json
from dataclasses import dataclass, field

from passdown.journal.errors import UnknownRun
from passdown.storage import StoreDamaged, Transaction
from passdown.storage.events import compact_json

COLUMNS = "key, runs.id, title, owner, status, created_at, updated_at, runs.seq, hash, indexed, followed, tally"


@dataclass
class Tally:
    """Counts, and the numbers of the events at which something last happened."""

    ids: dict[str, int] = field(default_factory=dict)
    """The highest number used with each id prefix."""
    entries: int = 0
    handoffs: int = 0
    open_handoffs: int = 0
    escalations: int = 0
    policy: str = ""
    """The hash of the last event that changed the rules or settings."""
    lifted: int = 0
    wrote: int = 0
    """When a call last might have changed the world."""
    news: int = 0
    """When something was last learned or done."""
    first_request: int = 0
    last_request: int = 0
    base: int = 0
    hops_on_base: int = 0


@dataclass
class Head:
    key: int
    id: str
    title: str
    owner: str
    status: str
    created_at: float
    updated_at: float
    seq: int
    hash: str
    indexed: int
    """How far the search index has caught up."""
    followed: str
    """The paths of the rules files that were given to this store, as JSON. No event sets it, so no import can."""
    tally: Tally


def from_row(row: tuple[object, ...]) -> Head:
    try:
        return Head(*row[:-1], tally=Tally(**json.loads(row[-1])))  # type: ignore[arg-type,misc]
    except (ValueError, TypeError) as error:
        raise StoreDamaged(f"the row of run {row[1]} cannot be read: run `passdown verify`") from error


def load(tx: Transaction, run_id: str, *, lock: bool = False, last_seen: Head | None = None) -> Head:
    """`last_seen` is returned if the row is still the same, which saves decoding it."""
    row = tx.one(f"SELECT {COLUMNS} FROM runs WHERE id = ?{tx.dialect.lock_run if lock else ''}", run_id)
    if row is None:
        raise unknown_run(run_id)
    if last_seen and (last_seen.key, last_seen.hash, last_seen.indexed, last_seen.followed) == (row[0], *row[-4:-1]):
        return last_seen
    return from_row(row)


def unknown_run(run_id: str) -> UnknownRun:
    return UnknownRun(f"this store has no run {run_id!r}: `passdown runs` lists those that it has")


def create(tx: Transaction, run_id: str, conversation: str | None) -> Head | None:
    """None if the id or the conversation is taken."""
    insert = "INSERT INTO runs (id, conversation, hash) VALUES (?, ?, ?) ON CONFLICT DO NOTHING"
    return load(tx, run_id) if tx.run(insert, run_id, conversation, run_id).rowcount else None


def follow(tx: Transaction, head: Head, path: str) -> None:
    if path not in (paths := json.loads(head.followed)):
        head.followed = compact_json([*paths, path])
        tx.run("UPDATE runs SET followed = ? WHERE key = ?", head.followed, head.key)


def save(tx: Transaction, head: Head, saved_status: str) -> None:
    # Naming an indexed column rewrites its index even when the value is the same.
    status = [] if head.status == saved_status else [head.status]
    tx.later(
        "runs",
        "UPDATE runs SET title = ?, owner = ?, created_at = ?, updated_at = ?, seq = ?, hash = ?, indexed = ?,"
        f" tally = ?{', status = ?' if status else ''} WHERE key = ?",
        *(head.title, head.owner, head.created_at, head.updated_at, head.seq, head.hash, head.indexed),
        *(compact_json(vars(head.tally)), *status, head.key),
    )
