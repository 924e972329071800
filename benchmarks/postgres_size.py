"""Measure how much room runs take on PostgreSQL.

python -m benchmarks.postgres_size POSTGRESQL_URL

The URL must name an empty database on an idle server, with `pg_dump` on the path. The runs are left in it.
"""

import subprocess
import sys

import psycopg

import passdown
from benchmarks.speed.hops import AGENTS, REQUEST
from benchmarks.speed.measuring import results
from passdown.runs import Store

SHAPES = ((400, 3), (1, 1000))
"""Runs, and hops in each."""


def play(store: Store, hops: int, seed: int) -> None:
    run = store.start(REQUEST, max_hops=hops)
    run.rule(
        "Never refund more than $200 without manager approval.",
        prerequisite="a manager approves the refund",
        authority="manager",
        fallback="tell the customer that the refund is in review",
        consequence="no refund is issued",
        blocks="issue_refund",
    )
    lead = run.agent("lead")
    for number, result in enumerate(results(hops, seed)):
        receiver, order = AGENTS[number % len(AGENTS)], f"B-{seed}-{number}"
        sent = lead.hand_off(receiver, f"Check order {order} with the carrier")
        delivery = store.claim(receiver)
        call = delivery.accept().record_call("lookup_order", {"order_id": order}, result, read_only=True)
        delivery.done(f"The carrier has confirmed {order}", evidence=call)
        lead.review(sent)
    run.finish()
    run.search("carrier")  # So that every entry is in the index.


def sizes(url: str) -> tuple[int, int, int]:
    """The tables with their indexes, the write-ahead log so far, and a compressed dump."""
    with psycopg.connect(url, autocommit=True) as connection:
        tables, log = connection.execute(
            "SELECT sum(pg_total_relation_size(oid)), pg_current_wal_lsn() - '0/0' FROM pg_class"
            " WHERE relnamespace = 'passdown'::regnamespace AND relkind = 'r'"
        ).fetchone()
    return int(tables), int(log), len(subprocess.check_output(["pg_dump", "-Fc", "--schema=passdown", url]))


def main(url: str) -> None:
    print("| For each hop of | Tables and indexes | Write-ahead log | Dump |\n|---|---|---|---|")
    with passdown.connect(url) as store:
        if store.runs(limit=1):
            sys.exit("that database has runs in it: name an empty one")
        for runs, hops in SHAPES:
            before = sizes(url)
            for number in range(runs):
                play(store, hops, seed=hops * 1000 + number)
            each = (
                f"{(after - start) / runs / hops / 1000:.1f} KB"
                for start, after in zip(before, sizes(url), strict=True)
            )
            print(f"| {runs:,} × {hops:,} hops | {' | '.join(each)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
