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
from passdown.storage import StoreUnreachable
from passdown.storage.server_tables import request_rows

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

    while True:
        earlier, held_by, age, recorded = database.write(lambda tx: request_rows.reserve(tx, slot, digest, holder))
        if earlier != digest:
            raise Conflict("this idempotency key was used for a different request: send a new key")
        if recorded == request_rows.ERASED:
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
            database.write(lambda tx: request_rows.release(tx, slot))
        raise
    finally:
        runs_used.reset(noting)

    database.write(lambda tx: request_rows.keep_reply(tx, slot, result, used[-1] if used else None))
    return json.loads(result)


def _digest(value: Json) -> str:
    return sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
