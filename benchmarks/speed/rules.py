"""Whether rules cost more as a run grows: a total over many calls, and a start with many rules."""

import time
from collections.abc import Callable
from itertools import count
from pathlib import Path

import passdown
from benchmarks.speed.measuring import Row, cpu_each, interleaved, ms
from passdown.contract import Call
from passdown.runs import Store

ROUNDS, CALLS = 7, 10
CONDITIONS = (
    "sum(calls.filter(c, c.tool == 'pay').map(c, c.args.amount)) + args.amount > 1000000",
    "calls.exists(c, c.tool == 'pay' && c.args.invoice == args.invoice)",
    "size(calls.filter(c, c.tool == 'pay' && c.at > now - duration('1h'))) > 50000",
)


def _paying(store: Store, earlier: int) -> Callable[[], None]:
    paid = {"author": "clerk", "tool": "pay", "outcome": "ok", "result": "sent", "at": time.time()}
    run = store.start_from(Call(id=f"c{n + 1}", args={"invoice": n, "amount": 19.99}, **paid) for n in range(earlier))
    for when in CONDITIONS:
        run.rule("Keep to the payment limits.", blocks="pay", when=when)
    pay, invoices = run.agent("clerk").tool(lambda invoice, amount: "sent", name="pay"), count(earlier)
    pay(next(invoices), 19.99)
    return lambda: pay(next(invoices), 19.99)


def _starting(store: Store, path: Path, rules: int) -> float:
    table = '[[rules]]\ntext = "Keep to clause {0}."\nblocks = "tool_{0}"\nwhen = "args.amount > {0}"\n'
    path.write_text("".join(table.format(next(_clauses)) for _ in range(rules)))
    return cpu_each(lambda: store.start("Pay the invoices.", rules=path), 1)


_clauses = count()


def rules(folder: Path) -> list[Row]:
    with passdown.connect(folder / "rules.db") as store:
        short, long = _paying(store, 100), _paying(store, 10_000)
        early, late = interleaved(ROUNDS, lambda: cpu_each(short, CALLS), lambda: cpu_each(long, CALLS))
        path = folder / "rules.toml"
        few, many = interleaved(3, lambda: _starting(store, path, 100), lambda: _starting(store, path, 1000))
    return [
        Row(work, large / small, target, f"{ms(large)} against {ms(small)}")
        for work, large, small, target in (
            ("A call under three rules over `calls`, after 10,000 to that tool, against 100", late, early, 2),
            ("Starting a run with 1,000 rules, against 100", many, few, 12),
        )
    ]
