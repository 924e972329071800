"""Doing a request once, however many times and to however many servers it is sent."""

import json
import secrets
import time
from collections.abc import Callable
from hashlib import sha256

from passdown.contract import Json
from passdown.journal.engine import runs_used
from passdown.runs import Conflict, Store, UnknownRun
from passdown.runs.internals import database_of
from passdown.storage import StoreUnreachable, Transaction

_KEPT_FOR = 24 * 3600
_ERASED = ""
_PATIENCE = 30
"""Seconds after which a request with no result is taken to have died with its process."""


class NothingYet(Exception):
    """For `work` to raise when it finds nothing to do, so that the key stays unused."""


def once(store: Store, caller: str, key: str, request: Json, work: Callable[[], Json]) -> Json:
    """Run `work`, or replay its result if this caller has sent the same key and request in the last day.

    A refusal is not remembered, so the key can be used again. Work that was cut off is never run a second time.
    """
    database = database_of(store)
    slot, digest, holder = _digest([caller, key]), _digest(request), secrets.token_hex(8)

    def reserve(tx: Transaction) -> tuple[str, str, float, str | None]:
        tx.run("DELETE FROM idempotency_keys WHERE at < ?", tx.now - _KEPT_FOR)
        tx.run(
            "INSERT INTO idempotency_keys VALUES (?, ?, ?, ?, NULL, NULL) "
            "ON CONFLICT (key) DO UPDATE SET key = excluded.key",
            *(slot, digest, holder, tx.now),
        )
        (row,) = tx.all("SELECT request, holder, at, result FROM idempotency_keys WHERE key = ?", slot)
        return row[0], row[1], tx.now - row[2], row[3]

    while True:
        earlier, held_by, age, recorded = database.write(reserve)
        if earlier != digest:
            raise Conflict("this idempotency key was used for a different request: send a new key")
        if recorded == _ERASED:
            raise UnknownRun("this request was done, and its reply was erased when a run was deleted")
        if recorded is not None:
            return json.loads(recorded)
        if held_by == holder:
            break
        if age > _PATIENCE:
            raise Conflict(
                "the first request with this key was cut off and may have taken effect: look before you repeat it"
            )
        time.sleep(0.05)

    used: list[str] = []
    noting = runs_used.set(used)
    try:
        result = json.dumps(work())
    except Exception as error:
        if not isinstance(error, StoreUnreachable):  # Then the write may have landed.
            database.write(lambda tx: tx.run("DELETE FROM idempotency_keys WHERE key = ?", slot))
        raise
    finally:
        runs_used.reset(noting)

    def keep(tx: Transaction) -> None:
        # The lock keeps a delete from passing between this look and the commit.
        runs = tx.column(f"SELECT key FROM runs WHERE id = ?{tx.dialect.lock_run}", used[-1]) if used else [None]
        kept = (result, runs[0]) if runs else (_ERASED, None)
        tx.run("UPDATE idempotency_keys SET result = ?, run = ? WHERE key = ?", *kept, slot)

    database.write(keep)
    return json.loads(result)


def _digest(value: Json) -> str:
    return sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
