"""Which escalations the webhook has been told of. It is in the store, so that servers share the work and lose none."""

from typing import NamedTuple

from passdown.runs import Store
from passdown.runs.internals import database_of
from passdown.runs.overview import Need, need_in
from passdown.storage import Transaction

_LEASE = 90
LONGEST_PAUSE = 3600
_DUE = (
    "SELECT run, seq FROM escalations LEFT JOIN webhook_outbox USING (run, seq)"
    " WHERE attempts IS NULL OR due <= ? ORDER BY coalesce(due, at) LIMIT 1"
)
_CLOSED = "FROM webhook_outbox WHERE (run, seq) NOT IN (SELECT run, seq FROM escalations)"


class Notice(NamedTuple):
    run: int
    attempts: int
    need: Need


def take(store: Store) -> Notice | None:
    """The next notice to send. If this server dies with it, another sends it when the lease ends."""

    def lease(tx: Transaction) -> Notice | None:
        tx.run(f"DELETE {_CLOSED}")
        if not (due := tx.one(_DUE, tx.now)):
            return None
        won = tx.run(
            "INSERT INTO webhook_outbox VALUES (?, ?, 1, ?) ON CONFLICT (run, seq) DO UPDATE"
            " SET attempts = webhook_outbox.attempts + 1, due = excluded.due WHERE webhook_outbox.due <= ?",
            *(*due, tx.now + _LEASE, tx.now),
        ).rowcount
        if not won or not (need := need_in(store, tx, *due)):
            return None
        return Notice(due[0], tx.column("SELECT attempts FROM webhook_outbox WHERE run = ? AND seq = ?", *due)[0], need)

    return database_of(store).write(lease) if database_of(store).read(lambda tx: tx.one(_DUE, tx.now)) else None


def finish(store: Store, notice: Notice, *, delivered: bool, at_least: float) -> None:
    pause = max(at_least, min(2 ** min(notice.attempts - 1, 20), LONGEST_PAUSE))
    update = "UPDATE webhook_outbox SET due = ? WHERE run = ? AND seq = ?"
    place = (notice.run, notice.need.escalation.seq)
    database_of(store).write(lambda tx: tx.run(update, None if delivered else tx.now + pause, *place))


def count_failing(store: Store) -> int:
    query = "SELECT count(*) FROM webhook_outbox JOIN escalations USING (run, seq) WHERE due IS NOT NULL"
    return int(database_of(store).read(lambda tx: tx.column(query))[0])
