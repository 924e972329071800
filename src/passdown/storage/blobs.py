"""Content, stored once under its SHA-256 however many events and runs use it."""

import zlib
from hashlib import sha256

from passdown.storage.database import Transaction
from passdown.storage.errors import StoreDamaged, TooLarge

MOST_BYTES = 32 * 2**20
_RELEASED_AT_ONCE = 25
_BYTES_AT_ONCE = 2**16
_WORTH_A_LOOK = 2**14
"""Anything smaller is compressed and sent sooner than the store can say whether it has it."""
_INSERT = "INSERT INTO blobs VALUES (?, ?) ON CONFLICT DO NOTHING"


def put(tx: Transaction, run: int, content: bytes) -> str:
    if len(content) > MOST_BYTES:
        raise TooLarge(
            f"this value is {len(content):,} bytes, and the limit is {MOST_BYTES:,}: "
            "keep it in a file and attach its address instead"
        )
    name = sha256(content).hexdigest()
    if len(content) < _WORTH_A_LOOK or not tx.one("SELECT 1 FROM blobs WHERE hash = ?", name):
        tx.later(_INSERT, name, zlib.compress(content, 1))
    tx.later("INSERT INTO blob_uses VALUES (?, ?) ON CONFLICT DO NOTHING", run, name)
    return name


def get(tx: Transaction, run: int, name: str) -> bytes:
    """Only a run that stored the content can read it: knowing a hash gives no access to another run's."""
    row = tx.one("SELECT data FROM blob_uses JOIN blobs USING (hash) WHERE run = ? AND hash = ?", run, name)
    try:
        content = zlib.decompress(row[0]) if row else None
    except (zlib.error, TypeError):
        content = None
    if content is None or sha256(content).hexdigest() != name:
        raise StoreDamaged(f"stored content {name[:12]} is {'changed' if row else 'missing'}: restore it from a backup")
    return content


def used_by(tx: Transaction, run: int) -> list[str]:
    return tx.column("SELECT hash FROM blob_uses WHERE run = ? ORDER BY hash", run)


def release_some(tx: Transaction, run: int) -> bool:
    """Delete a little of the content that no other run uses, and return whether there may be more."""
    query = "SELECT hash, length(data) FROM blob_uses JOIN blobs USING (hash) WHERE run = ? LIMIT ?"
    found, freed = tx.all(query, run, _RELEASED_AT_ONCE), 0
    for name, size in found:
        tx.run("DELETE FROM blob_uses WHERE run = ? AND hash = ?", run, name)
        tx.run("DELETE FROM blobs WHERE hash = ? AND NOT EXISTS (SELECT 1 FROM blob_uses WHERE hash = ?)", name, name)
        if (freed := freed + size) > _BYTES_AT_ONCE:
            return True
    return len(found) == _RELEASED_AT_ONCE
