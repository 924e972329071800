"""Deriving a run's tables again from its events, after a migration has changed what is derived."""

from functools import partial

from passdown.contract import PassdownError
from passdown.journal import head as heads
from passdown.journal import projection
from passdown.journal.cache import Cache
from passdown.journal.catalog import DERIVED_TABLES
from passdown.journal.head import Head, Tally
from passdown.journal.view import View
from passdown.storage import Database, StoreDamaged, StoreError, Transaction, events

_AT_ONCE = 100


def catch_up(database: Database) -> None:
    """Each run takes a transaction of its own, so several processes can share the work and any can be stopped."""
    while keys := database.read(lambda tx: tx.column(f"SELECT run FROM stale_runs LIMIT {_AT_ONCE}")):
        for key in keys:
            try:
                database.write(partial(_rebuild, key))
            except (PassdownError, ValueError, TypeError, LookupError) as error:
                if isinstance(error, StoreError) and not isinstance(error, StoreDamaged):
                    raise
                # A damaged run stays as it was, for `verify` to name, and does not keep the others shut.
                database.write(partial(_take, key))


def _take(key: int, tx: Transaction) -> bool:
    return bool(tx.run("DELETE FROM stale_runs WHERE run = ?", key).rowcount)


def _rebuild(key: int, tx: Transaction) -> None:
    query = f"SELECT id, seq, hash FROM runs WHERE key = ?{tx.dialect.lock_run}"
    if not _take(key, tx) or not (row := tx.one(query, key)):
        return
    for table in DERIVED_TABLES:
        tx.run(f"DELETE FROM {table} WHERE run = ?", key)
    head = Head(key, row[0], "", "", "", 0, 0, 0, row[0], 0, "[]", Tally())
    view = View(tx, head, Cache())
    for event in events.scan(tx, key):
        if event.hash != events.chain_hash(head.hash, *event[:4]):
            break
        view.known.add_event(event)
        projection.apply(view, event, view.data(event))
    if (head.seq, head.hash) != row[1:]:
        raise StoreDamaged(f"run {head.id} cannot be replayed")
    heads.save(tx, head, "")
