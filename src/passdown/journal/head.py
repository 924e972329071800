"""A run's row: where its log ends, and what a listing shows of it."""

import json
from dataclasses import dataclass
from typing import NamedTuple

from passdown.journal.errors import Conflict, UnknownRun
from passdown.journal.run_state import RunState
from passdown.storage import StoreDamaged, Transaction
from passdown.storage.events import compact_json

COLUMNS = "runs.key, runs.id, title, owner, status, created_at, updated_at, runs.seq, hash, indexed, followed, tally"


class Counts(NamedTuple):
    entries: int
    handoffs: int
    open_handoffs: int
    escalations: int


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
    tally: str
    """`Counts` as JSON, copied from the state so that a listing need not load that."""

    @property
    def counts(self) -> Counts:
        try:
            stored = json.loads(self.tally)
            return Counts(*(stored[name] for name in Counts._fields))
        except (ValueError, TypeError, KeyError) as error:
            raise StoreDamaged(f"the row of run {self.id} cannot be read: run `passdown verify`") from error


def tally_of(state: RunState) -> str:
    return (
        f'{{"entries":{state.entries},"handoffs":{state.handoffs},'
        f'"open_handoffs":{len(state.open_handoffs)},"escalations":{len(state.escalations)}}}'
    )


def load(tx: Transaction, run_id: str, *, lock: bool = False) -> Head:
    row = tx.one(f"SELECT {COLUMNS} FROM runs WHERE id = ?{tx.dialect.lock_run if lock else ''}", run_id)
    if row is None:
        raise unknown_run(run_id)
    return Head(*row)


def with_key(tx: Transaction, key: int, *, lock: bool = False) -> Head | None:
    row = tx.one(f"SELECT {COLUMNS} FROM runs WHERE key = ?{tx.dialect.lock_run if lock else ''}", key)
    return Head(*row) if row else None


def of_conversation(tx: Transaction, conversation: str, *, lock: bool = False) -> Head | None:
    row = tx.one(
        f"SELECT {COLUMNS} FROM runs WHERE conversation = ?{tx.dialect.lock_run if lock else ''}", conversation
    )
    return Head(*row) if row else None


def unknown_run(run_id: str) -> UnknownRun:
    return UnknownRun(f"this store has no run {run_id!r}: `passdown runs` lists those that it has")


def create(tx: Transaction, run_id: str, conversation: str | None) -> Head | None:
    """None if the id or the conversation is taken."""
    insert = "INSERT INTO runs (id, conversation, hash) VALUES (?, ?, ?) ON CONFLICT DO NOTHING"
    return load(tx, run_id) if tx.run(insert, run_id, conversation, run_id) else None


def name_conversation(tx: Transaction, head: Head, conversation: str) -> None:
    if of_conversation(tx, conversation):
        raise Conflict(f"another run in this store has the conversation key {conversation!r}")
    tx.later("UPDATE runs SET conversation = ? WHERE key = ?", conversation, head.key)


def follow(tx: Transaction, head: Head, path: str) -> None:
    if path not in (paths := json.loads(head.followed)):
        head.followed = compact_json([*paths, path])
        tx.later("UPDATE runs SET followed = ? WHERE key = ?", head.followed, head.key)


def save(tx: Transaction, head: Head, saved_status: str) -> None:
    # Naming an indexed column rewrites its index even when the value is the same.
    status = [] if head.status == saved_status else [head.status]
    tx.later(
        "UPDATE runs SET title = ?, owner = ?, created_at = ?, updated_at = ?, seq = ?, hash = ?, indexed = ?,"
        f" tally = ?{', status = ?' if status else ''} WHERE key = ?",
        *(head.title, head.owner, head.created_at, head.updated_at, head.seq, head.hash, head.indexed),
        *(head.tally, *status, head.key),
    )
