"""Idempotency keys, each with the reply to its request."""

from passdown.storage.database import Transaction

ERASED = ""
"""In place of a reply whose run has been deleted."""
_KEPT_FOR = 24 * 3600


def reserve(tx: Transaction, key: str, request: str, holder: str) -> tuple[str, str, float, str | None]:
    """The request, holder, age and reply of whoever came first."""
    tx.later("DELETE FROM idempotency_keys WHERE at < ?", tx.now - _KEPT_FOR)
    insert = "INSERT INTO idempotency_keys VALUES (?, ?, ?, ?, NULL, NULL)"
    tx.later(f"{insert} ON CONFLICT (key) DO UPDATE SET key = excluded.key", key, request, holder, tx.now)
    (row,) = tx.all("SELECT request, holder, at, result FROM idempotency_keys WHERE key = ?", key)
    return row[0], row[1], tx.now - row[2], row[3]


def release(tx: Transaction, key: str) -> None:
    tx.later("DELETE FROM idempotency_keys WHERE key = ?", key)


def keep_reply(tx: Transaction, key: str, reply: str, run_id: str | None) -> None:
    # The lock keeps a delete from passing between this look and the commit.
    runs = tx.column(f"SELECT key FROM runs WHERE id = ?{tx.dialect.lock_run}", run_id) if run_id else [None]
    kept = (reply, runs[0]) if runs else (ERASED, None)
    tx.later("UPDATE idempotency_keys SET result = ?, run = ? WHERE key = ?", *kept, key)
