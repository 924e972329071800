"""Tokens. The store keeps a hash of each, so a copy of the store signs nobody in."""

import json
import secrets
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from hashlib import sha256
from typing import Literal

from passdown.contract import USER, Json, PassdownError, UsageError, inputs
from passdown.runs import Store
from passdown.runs.internals import database_of
from passdown.server.principal import Principal
from passdown.storage import Transaction
from passdown.storage.server_tables import token_rows
from passdown.storage.server_tables.token_rows import TokenRow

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
        token_rows.drop_expired_sessions(tx)
        lifetime = SESSION_LASTS if token.expires_at is None else min(SESSION_LASTS, token.expires_at - tx.now)
        return _insert(tx, token.principal, lifetime, token.id)[1]

    return database_of(store).write(start)


def authenticate(store: Store, secret: str, *, session: bool = False) -> Token | None:
    """The active token with this secret. A session's secret is good as a cookie and as nothing else."""
    found = database_of(store).read(
        lambda tx: [_token(tx, row) for row in token_rows.with_hash(tx, _hash(secret), session=session)]
    )
    return found[0] if found and found[0].state == "active" else None


def is_active(store: Store, token_id: str) -> bool:
    return database_of(store).read(lambda tx: _get(tx, token_id)).state == "active"


def listed(store: Store) -> list[Token]:
    return database_of(store).read(lambda tx: [_token(tx, row) for row in token_rows.all_but_sessions(tx)])


def revoke(store: Store, token: str) -> Token:
    """End a token, named by its id or its secret, and every session that it started."""
    token_id = token.split("_")[1] if token.startswith("pd_") else token

    def end(tx: Transaction) -> Token:
        known = _get(tx, inputs.name(token_id, "a token's id")).id
        token_rows.revoke(tx, known)
        return _get(tx, known)

    return database_of(store).write(end)


def _insert(tx: Transaction, principal: Principal, lifetime: float | None, parent: str | None) -> tuple[Token, str]:
    token_id = secrets.token_hex(6)
    secret = f"pd_{token_id}_{secrets.token_hex(24)}"
    who = (principal.name, principal.kind, json.dumps(principal.authorities), principal.run_id, int(principal.all_runs))
    row = TokenRow(token_id, *who, tx.now, None if lifetime is None else tx.now + lifetime)
    token_rows.add(tx, row, _hash(secret), parent)
    return _token(tx, row), secret


def _get(tx: Transaction, token_id: str) -> Token:
    for row in token_rows.with_id(tx, token_id):
        return _token(tx, row)
    raise UnknownToken("this store has no such token: `passdown token list` gives their ids")


def _token(tx: Transaction, row: TokenRow) -> Token:
    expired = row.expires_at is not None and row.expires_at <= tx.now
    all_runs = bool(row.all_runs) and row.run_id is None
    return Token(
        id=row.id,
        principal=Principal(row.name, row.kind, tuple(json.loads(row.authorities)), row.run_id, all_runs),
        created_at=row.created_at,
        expires_at=row.expires_at,
        state="revoked" if row.revoked_at is not None else "expired" if expired else "active",
    )


def _hash(secret: str) -> str:
    # A secret is 192 random bits, so a slow hash would add nothing.
    return sha256(secret.encode(errors="replace")).hexdigest()
