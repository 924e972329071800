"""Figures about the whole store, for monitoring.

Totals are counted from the events when someone asks, and kept in the store. So they cover every process that uses it,
every server reports the same, and agents pay nothing for them.
"""

from collections import Counter
from typing import NamedTuple

from passdown.journal import head as heads
from passdown.journal import ledger
from passdown.journal.engine import Engine
from passdown.journal.view import View
from passdown.storage import Event, Transaction, events

PICKUP_BOUNDS = (0.1, 0.5, 1.0, 5.0, 15.0, 60.0, 300.0, 900.0, 3600.0)
_RUNS_AT_ONCE = 100
_MOST_BATCHES = 50
_UNCOUNTED = "FROM runs LEFT JOIN metric_marks ON run = key WHERE runs.seq > coalesce(metric_marks.seq, 0)"
_COUNTED_EVENTS = (
    f"SELECT {events.COLUMNS} FROM events WHERE run = ? AND seq > ? AND seq <= ?"
    ' AND (type = \'claimed\' OR body LIKE \'%"ending":"expired"%\' OR body LIKE \'%"outcome":"denied"%\')'
)


class Figures(NamedTuple):
    queues: list[tuple[str, int, float]]
    """Each receiver with claimable work, how much, and how long the oldest has waited."""
    open_handoffs: int
    escalations: int
    totals: dict[str, float]
    """`denials`, `expired_leases`, `pickups`, `pickup_seconds`, and `pickups_within_N` for each bound."""


def of_store(engine: Engine) -> Figures:
    def read(tx: Transaction) -> Figures:
        queues = tx.all("SELECT receiver, count(*), min(due) FROM handoffs WHERE due <= ? GROUP BY receiver", tx.now)
        return Figures(
            [(receiver, depth, tx.now - oldest) for receiver, depth, oldest in queues],
            tx.column("SELECT count(*) FROM handoffs WHERE open = 1")[0],
            tx.column("SELECT count(*) FROM escalations")[0],
            dict(tx.all("SELECT name, value FROM metric_totals")),
        )

    # Finding what is new takes no lock. A long backlog is counted over several calls.
    most = _RUNS_AT_ONCE * _MOST_BATCHES
    behind = engine.database.read(lambda tx: tx.column(f"SELECT runs.id {_UNCOUNTED} LIMIT ?", most))
    for start in range(0, len(behind), _RUNS_AT_ONCE):
        _count_runs(engine, behind[start : start + _RUNS_AT_ONCE])
    return engine.database.read(read)


def _count_runs(engine: Engine, run_ids: list[str]) -> None:
    def count(tx: Transaction) -> None:
        _add(tx, "pickups", 0)  # Locks a row, so that two servers do not count the same events.
        found: Counter[str] = Counter()
        query = f"SELECT metric_marks.seq, {heads.COLUMNS} {_UNCOUNTED} AND runs.id IN {tx.dialect.each_text}"
        for row in tx.all(query, events.compact_json(run_ids)):
            view = View(tx, heads.Head(*row[1:]), engine.cache)
            for each in tx.all(_COUNTED_EVENTS, view.key, row[0] or 0, view.head.seq):
                found.update(_worth(view, Event._make(each)))
            mark = "INSERT INTO metric_marks VALUES (?, ?) ON CONFLICT (run) DO UPDATE SET seq = excluded.seq"
            tx.run(mark, view.key, view.head.seq)
        for name, amount in found.items():
            _add(tx, name, amount)

    engine.database.write(count)


def _worth(view: View, event: Event) -> dict[str, float]:
    data = view.data(event)
    if event.type == "claimed":
        handoff = ledger.get(view, data["handoff"])
        if handoff.attempts[0].shown[0] != event.seq:
            return {}
        waited = max(0.0, event.at - handoff.sent_at)
        within = {f"pickups_within_{bound}": 1.0 for bound in PICKUP_BOUNDS if waited <= bound}
        return {"pickups": 1, "pickup_seconds": waited, **within}
    if event.type == "moved" and data["ending"] == "expired":
        return {"expired_leases": 1}
    return {"denials": 1} if event.type == "entry" and data.get("outcome") == "denied" else {}


def _add(tx: Transaction, name: str, amount: float) -> None:
    upsert = "ON CONFLICT (name) DO UPDATE SET value = metric_totals.value + excluded.value"
    tx.run(f"INSERT INTO metric_totals VALUES (?, ?) {upsert}", name, float(amount))
