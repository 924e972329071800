"""When each open escalation is next to be sent to the webhook."""

from passdown.storage.database import Row, Transaction


def next_due(tx: Transaction) -> Row | None:
    """Its run's key and its number."""
    return tx.one(
        "SELECT run, seq FROM escalations LEFT JOIN webhook_outbox USING (run, seq)"
        " WHERE attempts IS NULL OR due <= ? ORDER BY coalesce(due, at) LIMIT 1",
        tx.now,
    )


def drop_closed(tx: Transaction) -> None:
    tx.later("DELETE FROM webhook_outbox WHERE (run, seq) NOT IN (SELECT run, seq FROM escalations)")


def lease(tx: Transaction, run: int, seq: int, until: float) -> int:
    """The attempt's number, or 0 if another server got there first."""
    won = tx.run(
        "INSERT INTO webhook_outbox VALUES (?, ?, 1, ?) ON CONFLICT (run, seq) DO UPDATE"
        " SET attempts = webhook_outbox.attempts + 1, due = excluded.due WHERE webhook_outbox.due <= ?",
        *(run, seq, until, tx.now),
    )
    return won and int(tx.column("SELECT attempts FROM webhook_outbox WHERE run = ? AND seq = ?", run, seq)[0])


def set_due(tx: Transaction, run: int, seq: int, due: float | None) -> None:
    tx.later("UPDATE webhook_outbox SET due = ? WHERE run = ? AND seq = ?", due, run, seq)


def count_failing(tx: Transaction) -> int:
    query = "SELECT count(*) FROM webhook_outbox JOIN escalations USING (run, seq) WHERE due IS NOT NULL"
    return int(tx.column(query)[0])
