"""Tokens. The store keeps a hash of each, so a copy of the store signs nobody in."""

import json
import secrets
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from hashlib import sha256
from typing import Any, Literal

from passdown.contract import USER, Json, PassdownError, UsageError, inputs
from passdown.runs import Store
from passdown.runs.internals import database_of
from passdown.server.principal import Principal
from passdown.storage import Transaction

_COLUMNS = "id, name, kind, authorities, run_id, all_runs, created_at, expires_at, revoked_at"
SESSION_LASTS = 14 * 86400


class UnknownToken(PassdownError, LookupError):
    """The store has no such token."""


@dataclass(frozen=True, kw_only=True)
class Token:
    id: str
    """The part of its secret between the first two underscores. It can be shown and logged."""
    principal: Principal
    created_at: float
    expires_at: float | None
    state: Literal["active", "expired", "revoked"]

    def to_json(self) -> dict[str, Json]:
        fields = asdict(self)
        return {"id": self.id, **fields.pop("principal"), **fields}


def create(
    store: Store,
    name: str,
    *,
    kind: Literal["agent", "person"] = "agent",
    authorities: Iterable[str] = (),
    run: str | None = None,
    all_runs: bool = False,
    lifetime: float | None = None,
) -> tuple[Token, str]:
    """A new token and its secret, which cannot be had again. An agent's reaches the runs where it has work."""
    if run is not None and all_runs:
        raise UsageError("a token is for one run or for all runs, not both")
    principal = Principal(
        inputs.name(name, "the name"),
        kind,
        inputs.names(authorities, "an authority"),
        None if run is None else store.run(run).id,
        run is None and (kind == "person" or bool(inputs.optional_flag(all_runs, "all_runs"))),
    )
    if principal.name.casefold() == USER:
        raise UsageError(f"the name {USER} is kept for the user's own words: give a person the authority {USER}")
    if kind == "agent" and principal.authorities:
        raise UsageError("an agent cannot hold an authority: make a person's token")
    seconds = None if lifetime is None else inputs.seconds(lifetime, "a token's lifetime")
    return database_of(store).write(lambda tx: _insert(tx, principal, seconds, None))


def start_session(store: Store, token: Token) -> str:
    """A secret for a browser's cookie. It ends with the token that it came from, and can be ended alone."""

    def start(tx: Transaction) -> str:
        tx.run("DELETE FROM tokens WHERE parent IS NOT NULL AND expires_at < ?", tx.now)
        lifetime = SESSION_LASTS if token.expires_at is None else min(SESSION_LASTS, token.expires_at - tx.now)
        return _insert(tx, token.principal, lifetime, token.id)[1]

    return database_of(store).write(start)


def authenticate(store: Store, secret: str, *, session: bool = False) -> Token | None:
    """The active token with this secret. A session's secret is good as a cookie and as nothing else."""
    query = f"SELECT {_COLUMNS} FROM tokens WHERE hash = ? AND parent IS {'NOT NULL' if session else 'NULL'}"
    found = database_of(store).read(lambda tx: [_token(tx, row) for row in tx.all(query, _hash(secret))])
    return found[0] if found and found[0].state == "active" else None


def is_active(store: Store, token_id: str) -> bool:
    return database_of(store).read(lambda tx: _get(tx, token_id)).state == "active"


def listed(store: Store) -> list[Token]:
    query = f"SELECT {_COLUMNS} FROM tokens WHERE parent IS NULL ORDER BY created_at, id"
    return database_of(store).read(lambda tx: [_token(tx, row) for row in tx.all(query)])


def revoke(store: Store, token: str) -> Token:
    """End a token, named by its id or its secret, and every session that it started."""
    token_id = token.split("_")[1] if token.startswith("pd_") else token

    def end(tx: Transaction) -> Token:
        known = _get(tx, inputs.name(token_id, "a token's id")).id
        tx.run("UPDATE tokens SET revoked_at = ? WHERE ? IN (id, parent) AND revoked_at IS NULL", tx.now, known)
        return _get(tx, known)

    return database_of(store).write(end)


def _insert(tx: Transaction, principal: Principal, lifetime: float | None, parent: str | None) -> tuple[Token, str]:
    token_id = secrets.token_hex(6)
    secret = f"pd_{token_id}_{secrets.token_hex(24)}"
    tx.run(
        "INSERT INTO tokens VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, ?)",
        *(token_id, _hash(secret), principal.name, principal.kind, json.dumps(principal.authorities), principal.run_id),
        *(parent, tx.now, None if lifetime is None else tx.now + lifetime, int(principal.all_runs)),
    )
    return _get(tx, token_id), secret


def _get(tx: Transaction, token_id: str) -> Token:
    row = tx.one(f"SELECT {_COLUMNS} FROM tokens WHERE id = ?", token_id)
    if row is None:
        raise UnknownToken("this store has no such token: `passdown token list` gives their ids")
    return _token(tx, row)


def _token(tx: Transaction, row: tuple[Any, ...]) -> Token:
    token_id, name, kind, authorities, run, all_runs, created_at, expires_at, revoked_at = row
    expired = expires_at is not None and expires_at <= tx.now
    return Token(
        id=token_id,
        principal=Principal(name, kind, tuple(json.loads(authorities)), run, bool(all_runs) and run is None),
        created_at=created_at,
        expires_at=expires_at,
        state="revoked" if revoked_at is not None else "expired" if expired else "active",
    )


def _hash(secret: str) -> str:
    # A secret is 192 random bits, so a slow hash would add nothing.
    return sha256(secret.encode(errors="replace")).hexdigest()
