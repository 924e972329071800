"""Removing what deleted runs left in the log, the blobs and the indexes.

It goes in small steps, since each needs room on the disk, and `erasures` lists what is unfinished.
"""

from functools import partial

from passdown.storage import blobs, search
from passdown.storage.database import Database, Transaction

_ROWS = 100
_MOST_RUNS = 1000
_IN_STEPS = (
    ("states", "run", 1),
    ("call_indexes", "name", 1),
    ("events", "seq", _ROWS),
    ("entries", "seq", _ROWS),
    ("calls", "tool, id", _ROWS),
)
"""Each table, what names one of its rows, and how many go in a step."""


def begin(tx: Transaction, run: int) -> None:
    tx.run("INSERT INTO erasures VALUES (?)", run)
    for table in ("webhook_outbox", "metric_marks"):
        tx.run(f"DELETE FROM {table} WHERE run = ?", run)
    # The keys stay, so that a repeated request is refused and not done again. Format 1 named no run, and has 0.
    tx.run("UPDATE idempotency_keys SET result = '' WHERE run IN (?, 0) AND result <> ''", run)


def finish(database: Database) -> None:
    """Finish every erasure, including any that another process began."""
    while runs := database.read(lambda tx: tx.column(f"SELECT run FROM erasures ORDER BY run LIMIT {_MOST_RUNS}")):
        for run in runs:
            while database.erase(partial(_some_content, run)):
                pass
        rows = database.read(partial(search.rows_of, runs))
        for start in range(0, len(rows), _ROWS):
            database.erase(partial(search.remove, rows[start : start + _ROWS]))
        merging = database.erase(partial(search.merge, True))
        while merging:
            merging = database.erase(partial(search.merge, False))
        database.empty_log()
        database.erase(partial(_forget, runs))


def _some_content(run: int, tx: Transaction) -> bool:
    """Whether there may be more."""
    for table, row, most in _IN_STEPS:
        some = f"SELECT {row} FROM {table} WHERE run = ? LIMIT {most}"
        if tx.run(f"DELETE FROM {table} WHERE run = ? AND ({row}) IN ({some})", run, run) == most:
            return True
    return blobs.release_some(tx, run)


def _forget(runs: list[int], tx: Transaction) -> None:
    for run in runs:
        tx.run("DELETE FROM erasures WHERE run = ?", run)
