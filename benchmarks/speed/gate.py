"""A gate check that evaluates five conditions and allows the call, beside one durable insert of 2 KB."""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from itertools import count
from pathlib import Path

import passdown
from benchmarks.speed.measuring import Row, cpu_each, interleaved, ms, results
from passdown.runs import Store

ROUNDS, CALLS = 15, 200
CONDITIONS = (
    "args.amount > 200",
    "args.currency != 'USD'",
    "args.order_id.startsWith('X-')",
    "args.amount > 100 && args.reason == 'goodwill'",
    "agent == 'triage'",
)


def checking(store: Store) -> Callable[[], None]:
    run = store.start("Refund the damaged orders.")
    for number in range(100):
        run.rule(
            f"Keep to clause {number} of the refund policy.",
            prerequisite="a manager approves",
            authority="manager",
            fallback="ask the manager",
            consequence="the call is not made",
            blocks="issue_refund" if number < len(CONDITIONS) else f"tool_{number}",
            when=CONDITIONS[number % len(CONDITIONS)],
        )
    agent, orders = run.agent("refunds"), count()

    def check() -> None:
        order = next(orders)
        args = {"order_id": f"A-{order}", "amount": 20 + order / 100, "currency": "USD", "reason": "damaged"}
        assert agent.check("issue_refund", args).allowed

    return check


def gate(folder: Path) -> list[Row]:
    (text,) = results(1, 0)
    with (
        passdown.connect(folder / "gate.db") as store,
        closing(sqlite3.connect(folder / "raw.db", isolation_level=None)) as raw,
    ):
        raw.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; CREATE TABLE log (body TEXT)"
        )
        check = checking(store)
        ours, floor = interleaved(
            ROUNDS,
            lambda: cpu_each(check, CALLS),
            lambda: cpu_each(lambda: raw.execute("INSERT INTO log VALUES (?)", (text,)), CALLS),
        )
    work = "Gate check with 100 rules, against a raw durable insert"
    return [Row(work, ours / floor, 1, f"{ms(ours)} against {ms(floor)}")]
