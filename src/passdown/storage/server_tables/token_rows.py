"""Tokens and the sessions that they start, each under the hash of its secret."""

from typing import Literal, NamedTuple

from passdown.storage.database import Transaction


class TokenRow(NamedTuple):
    id: str
    name: str
    kind: Literal["agent", "person"]
    authorities: str
    """As JSON."""
    run_id: str | None
    all_runs: int
    created_at: float
    expires_at: float | None
    revoked_at: float | None = None


_COLUMNS = ", ".join(TokenRow._fields)


def add(tx: Transaction, row: TokenRow, hash: str, parent: str | None) -> None:
    tx.later(
        f"INSERT INTO tokens ({_COLUMNS}, hash, parent) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", *row, hash, parent
    )


def with_id(tx: Transaction, token_id: str) -> list[TokenRow]:
    return _where(tx, "id = ?", token_id)


def with_hash(tx: Transaction, hash: str, *, session: bool) -> list[TokenRow]:
    return _where(tx, f"hash = ? AND parent IS {'NOT NULL' if session else 'NULL'}", hash)


def all_but_sessions(tx: Transaction) -> list[TokenRow]:
    return _where(tx, "parent IS NULL ORDER BY created_at, id")


def revoke(tx: Transaction, token_id: str) -> None:
    """With its sessions."""
    tx.later("UPDATE tokens SET revoked_at = ? WHERE ? IN (id, parent) AND revoked_at IS NULL", tx.now, token_id)


def drop_expired_sessions(tx: Transaction) -> None:
    tx.later("DELETE FROM tokens WHERE parent IS NOT NULL AND expires_at < ?", tx.now)


def _where(tx: Transaction, condition: str, *params: object) -> list[TokenRow]:
    return [TokenRow(*row) for row in tx.all(f"SELECT {_COLUMNS} FROM tokens WHERE {condition}", *params)]
