"""Deriving a run's tables again from its events, after a migration has changed what is derived."""

from functools import partial

from passdown.contract import PassdownError
from passdown.journal import head as heads
from passdown.journal import tables
from passdown.journal.cache import Cache
from passdown.journal.head import Head
from passdown.journal.journal import Journal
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
    return bool(tx.run("DELETE FROM stale_runs WHERE run = ?", key))


def _rebuild(key: int, tx: Transaction) -> None:
    if not _take(key, tx) or not (stored := heads.with_key(tx, key, lock=True)):
        return
    for table in tables.DERIVED:
        tx.later(f"DELETE FROM {table} WHERE run = ?", key)
    head = Head(key, stored.id, "", "", "", 0, 0, 0, stored.id, 0, stored.followed, "")
    journal = Journal(tx, head, Cache())
    for event in events.scan(tx, key):
        if event.hash != events.chain_hash(head.hash, *event[:4]):
            break
        tables.apply(journal, event, journal.data(event))
    if (head.seq, head.hash) != (stored.seq, stored.hash):
        raise StoreDamaged(f"run {head.id} cannot be replayed")
    journal.save()
