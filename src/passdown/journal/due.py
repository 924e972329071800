"""Finding the handoffs, in any run, whose time has come."""

from collections.abc import Iterable, Sequence

from passdown.journal import head as heads
from passdown.journal.head import Head
from passdown.storage import Transaction
from passdown.storage.events import compact_json

# A time that was set later than now shows that the clock has stepped back.
_AHEAD = "due > ? AND timed_at > ?"
_IN_RUNS = "FROM handoffs JOIN runs ON key = run"


def first(
    tx: Transaction, receiver: str, run_id: str | None, handoff: str | None, leave_out: Sequence[str], *, lock: bool
) -> tuple[str, Head] | None:
    """What has been claimable for longest, and its run. With `lock`, that is the first run that nobody else holds."""
    given = (("receiver = ?", receiver), ("runs.id = ?", run_id), ("handoffs.id = ?", handoff))
    tests = [each for each in (*given, *(("handoffs.id <> ?", id) for id in leave_out)) if each[1] is not None]
    row = tx.one(
        f"SELECT handoffs.id, {heads.COLUMNS} {_IN_RUNS} WHERE {' AND '.join(test for test, _ in tests)}"
        f" AND due <= {tx.dialect.now} ORDER BY due, run, handoffs.seq LIMIT 1"
        + (tx.dialect.skip_locked_runs if lock else ""),
        *(value for _, value in tests),
        tx.known_now,
    )
    return (row[0], Head(*row[1:])) if row else None


def needs_sweep(tx: Transaction, receiver: str) -> bool:
    query = f"SELECT 1 FROM handoffs WHERE alarm <= ? UNION ALL SELECT 1 FROM handoffs WHERE receiver = ? AND {_AHEAD}"
    return bool(tx.one(f"{query} LIMIT 1", tx.now, receiver, tx.now, tx.now))


def alarms(tx: Transaction, run_id: str | None) -> list[tuple[str, str]]:
    """The run and id of each handoff that needs looking at, the longest due first."""
    scope, params = (" AND runs.id = ?", [run_id]) if run_id else ("", [])
    select = f"SELECT runs.id, handoffs.id, due {_IN_RUNS} WHERE"
    query = f"{select} alarm <= ?{scope} UNION ALL {select} {_AHEAD}{scope}"
    rows = tx.all(query, tx.now, *params, tx.now, tx.now, *params)
    return [(run, handoff) for run, handoff, _ in sorted(rows, key=lambda row: row[2])]


def timed_at(tx: Transaction, handoff_id: str) -> float:
    """What the clock said when this handoff's time was set."""
    return float(tx.column("SELECT timed_at FROM handoffs WHERE id = ?", handoff_id)[0])


def receivers(tx: Transaction, among: Iterable[str]) -> list[str]:
    query = f"SELECT DISTINCT receiver FROM handoffs WHERE due <= ? AND receiver IN {tx.dialect.each_text}"
    return tx.column(query, tx.now, compact_json(list(among)))
