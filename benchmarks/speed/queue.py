"""Claiming and finishing on PostgreSQL with four worker processes, beside a bare `SKIP LOCKED` queue.

A rate has to come from the wall clock, because the server does part of the work.
"""

import multiprocessing
import time
from collections.abc import Callable
from multiprocessing.pool import Pool
from pathlib import Path

import psycopg

import passdown
from benchmarks.speed.measuring import Row, interleaved
from tests.postgres import Cluster

WORKERS, ROUNDS, JOBS, FINISHED = 4, 11, 400, 100_000
NOISE = 0.9
"""Two rates this close count as the same."""

_BARE_TABLE = """
    CREATE TABLE jobs (id BIGSERIAL PRIMARY KEY, task TEXT, due TIMESTAMPTZ, attempt INT DEFAULT 0, result TEXT);
    CREATE INDEX ON jobs (due) WHERE due IS NOT NULL"""
_BARE_CLAIM = """
    UPDATE jobs SET due = now() + interval '30 s', attempt = attempt + 1
    WHERE id = (SELECT id FROM jobs WHERE due <= now() ORDER BY due LIMIT 1 FOR UPDATE SKIP LOCKED)
    RETURNING id, attempt, task"""
_BARE_FINISH = "UPDATE jobs SET due = NULL, result = 'Refunded' WHERE id = %s AND attempt = %s"
# Copies of the first run, once it has finished. Making them one by one would take a quarter of an hour.
_COPIES = f"""
    SET search_path = passdown;
    INSERT INTO runs (id, title, owner, status, created_at, updated_at, seq, hash, tally, indexed)
        SELECT md5(n::text), title, owner, status, created_at, updated_at, seq, hash, tally, indexed
        FROM runs, generate_series(2, {FINISHED}) n WHERE key = 1;
    INSERT INTO handoffs
        SELECT key, old.seq, 'h' || runs.id, sender, parent, receiver, gist, open, for_sender, due, alarm, progress
        FROM runs, handoffs old WHERE key > 1 AND run = 1;
    INSERT INTO events SELECT key, old.seq, type, at, body, old.hash FROM runs, events old WHERE key > 1 AND run = 1;
    INSERT INTO entries
        SELECT key, old.seq, old.id, kind, readers, closed_by FROM runs, entries old WHERE key > 1 AND run = 1;
    INSERT INTO members SELECT key, name FROM runs, members WHERE key > 1 AND run = 1"""

_connections = {}
"""A worker's own, kept from round to round."""


def _drain_bare(url: str) -> int:
    connection = _connections[url] = _connections.get(url) or psycopg.connect(url, autocommit=True)
    finished = 0
    while job := connection.execute(_BARE_CLAIM).fetchone():
        finished += connection.execute(_BARE_FINISH, job[:2]).rowcount
    return finished


def _drain(url: str) -> int:
    store = _connections[url] = _connections.get(url) or passdown.connect(url)
    finished = 0
    while delivery := store.claim("refunds"):
        delivery.done("Refunded")
        finished += 1
    return finished


def _fill_bare(url: str, jobs: int) -> None:
    with psycopg.connect(url) as connection:
        connection.execute(
            "INSERT INTO jobs (task, due) SELECT 'Refund order A-' || n, now() FROM generate_series(1, %s) n", [jobs]
        )


def _fill(url: str, jobs: int) -> None:
    with passdown.connect(url) as store:
        for number in range(jobs):
            run = store.start(f"Order A-{number} arrived damaged.")
            run.agent("triage").hand_off("refunds", f"Refund order A-{number}")


def _rate(workers: Pool, url: str, fill: Callable[[str, int], None], drain: Callable[[str], int]) -> float:
    workers.starmap(fill, [(url, JOBS // WORKERS)] * WORKERS, chunksize=1)
    started = time.perf_counter()
    finished = sum(workers.map(drain, [url] * WORKERS, chunksize=1))
    assert finished == JOBS
    return JOBS / (time.perf_counter() - started)


def _database(cluster: Cluster, name: str) -> str:
    cluster.sql(f"CREATE DATABASE {name}")
    return f"{cluster.url.rpartition('/')[0]}/{name}"


def postgres(_folder: Path) -> list[Row]:
    cluster = Cluster()
    try:
        with multiprocessing.get_context("spawn").Pool(WORKERS) as workers:
            bare, new, old = (_database(cluster, name) for name in ("bare", "new", "old"))
            _fill(old, 1)
            workers.apply(_drain, [old])
            for url, script in ((bare, _BARE_TABLE), (old, _COPIES)):
                with psycopg.connect(url, autocommit=True) as connection:
                    connection.execute(script)
                    connection.execute("VACUUM ANALYZE")
            cluster.sql("CHECKPOINT")
            floor, empty, full = interleaved(
                ROUNDS,
                lambda: _rate(workers, bare, _fill_bare, _drain_bare),
                lambda: _rate(workers, new, _fill, _drain),
                lambda: _rate(workers, old, _fill, _drain),
            )
    finally:
        cluster.remove()
    return [
        Row(work, ours / theirs, target, f"{ours:,.0f} a second against {theirs:,.0f}", at_least=True)
        for work, ours, theirs, target in (
            ("Claim and finish on PostgreSQL, against a bare queue's rate", empty, floor, 0.5),
            ("That rate with 100,000 finished handoffs, against none", full, empty, NOISE),
        )
    ]
