"""The append-only log. Each event's hash covers the one before it, and the first covers the run's id."""

import json
from collections.abc import Container, Iterator, Mapping
from hashlib import sha256
from typing import NamedTuple

from passdown.contract import Json
from passdown.storage import blobs
from passdown.storage.database import Transaction
from passdown.storage.errors import StoreDamaged

COLUMNS = "events.seq, events.type, events.at, events.body, events.hash"
BLOBS = "$blobs"
"""The key in a body that gives the hash of each field that is stored as a blob."""
LONGEST_INLINE = 600
_PAGE = 500

# ASCII, because neither database can hold every Python string: NUL and half a surrogate pair need escapes.
compact_json = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode


class Event(NamedTuple):
    seq: int
    type: str
    at: float
    body: str
    """JSON, exactly as it was hashed."""
    hash: str


def chain_hash(previous: str, seq: int, type: str, at: float, body: str) -> str:
    return sha256(f"{previous}\n{seq}\n{type}\n{float(at)!r}\n{body}".encode()).hexdigest()


def pack(tx: Transaction, run: int, data: Mapping[str, Json]) -> str:
    """An event's body, with its long fields moved to blobs."""
    has_long_text = any(isinstance(value, str) and len(value) > LONGEST_INLINE for value in data.values())
    if not has_long_text and len(body := compact_json(data)) <= LONGEST_INLINE:
        return body
    inline, moved = {}, {}
    for name, value in data.items():
        if _may_be_long(value) and len(text := compact_json(value)) > LONGEST_INLINE:
            moved[name] = blobs.put(tx, run, text.encode())
        else:
            inline[name] = value
    return compact_json({**inline, BLOBS: moved} if moved else inline)


def _may_be_long(value: Json) -> bool:
    if isinstance(value, str):
        return len(value) * 12 + 2 > LONGEST_INLINE  # No character takes more than 12 in JSON.
    return isinstance(value, (dict, list, tuple))


def unpack(tx: Transaction, run: int, event: Event, without: Container[str] = ()) -> dict[str, Json]:
    """The fields in `without` are left out if they are in blobs."""
    try:
        data: dict[str, Json] = json.loads(event.body)
        for name, blob in data.pop(BLOBS, {}).items():
            if name not in without:
                data[name] = json.loads(blobs.get(tx, run, blob))
    except (ValueError, TypeError, AttributeError) as error:
        raise StoreDamaged(f"event {event.seq} cannot be read: run `passdown verify`") from error
    return data


def insert(tx: Transaction, run: int, event: Event) -> None:
    tx.later("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?)", run, *event)
    tx.witness = (run, event.seq, event.hash)


def get(tx: Transaction, run: int, seq: int) -> Event:
    row = tx.one(f"SELECT {COLUMNS} FROM events WHERE run = ? AND seq = ?", run, seq)
    if row is None:
        raise StoreDamaged(f"event {seq} is missing: run `passdown verify`")
    return Event(*row)


def scan(tx: Transaction, run: int, after: int = 0, through: int = 2**53) -> Iterator[Event]:
    """In order, a page at a time."""
    query = f"SELECT {COLUMNS} FROM events WHERE run = ? AND seq > ? AND seq <= ? ORDER BY seq LIMIT {_PAGE}"
    while after < through:
        rows = tx.all(query, run, after, through)
        yield from map(Event._make, rows)
        after = rows[-1][0] if len(rows) == _PAGE else through
