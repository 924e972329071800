"""Choosing runs from the whole store."""

import math
import time
from functools import partial
from typing import NamedTuple

from passdown.journal import head as heads
from passdown.journal import members, searching
from passdown.journal.cache import Cache
from passdown.journal.journal import Journal
from passdown.journal.view import View
from passdown.storage import Database, StoreDamaged, Transaction, search
from passdown.storage.events import compact_json

_INDEXED_AT_ONCE = 50
_SHORTEST_PREFIX = 4


class Filter(NamedTuple):
    words: str = ""
    """All must be somewhere in the run, or together start its id."""
    titles_only: bool = False
    """For an agent, which must not learn from a match what is withheld from it."""
    status: str = ""
    owner: str = ""
    key: str = ""
    only: str | None = None
    member: str | None = None
    needing: bool = False


def newest(tx: Transaction, cache: Cache, wanted: Filter, before: str | None, most: int) -> list[View]:
    where, params = _where(tx, wanted)
    if before:
        where, params = f"{where} AND key < ?", [*params, heads.load(tx, before).key]
    rows = tx.all(f"SELECT {heads.COLUMNS} FROM runs WHERE {where} ORDER BY key DESC LIMIT ?", *params, most)
    return [View(tx, heads.Head(*row), cache) for row in rows]


def count(tx: Transaction, wanted: Filter) -> int:
    where, params = _where(tx, wanted)
    return int(tx.column(f"SELECT count(*) FROM runs WHERE {where}", *params)[0])


def update_index(database: Database, *, seconds: float = math.inf, idle_for: float = -math.inf) -> int:
    """Index what writers have left, the newest runs first. Returns how many runs there was no time for."""
    query = "SELECT id FROM runs WHERE indexed < seq AND updated_at < ? ORDER BY key DESC"
    behind, deadline = database.read(lambda tx: tx.column(query, tx.now - idle_for)), time.monotonic() + seconds
    for start in range(0, len(behind), _INDEXED_AT_ONCE):
        if time.monotonic() > deadline:
            return len(behind) - start
        database.write(partial(_index, behind[start : start + _INDEXED_AT_ONCE]))
    return 0


def _index(run_ids: list[str], tx: Transaction) -> None:
    query = f"SELECT {heads.COLUMNS} FROM runs WHERE id IN {tx.dialect.each_text} ORDER BY key{tx.dialect.lock_run}"
    for row in tx.all(query, compact_json(run_ids)):
        try:
            searching.catch_up(journal := Journal(tx, heads.Head(*row), Cache()))
            journal.save()
        except StoreDamaged:  # `verify` names it, and the others can still be found.
            tx.run("UPDATE runs SET indexed = seq WHERE key = ?", row[0])


def _where(tx: Transaction, wanted: Filter) -> tuple[str, list[object]]:
    tests: list[tuple[str, list[object]]] = [
        (test, [value] * test.count("?"))
        for test, value in (
            ("status = ?", wanted.status),
            ("(owner = ? OR key IN (SELECT run FROM handoffs WHERE due IS NOT NULL AND receiver = ?))", wanted.owner),
            ("conversation = ?", wanted.key),
            ("runs.id = ?", wanted.only),
            (f"key IN ({members.RUNS_OF})", wanted.member),
            ("key IN (SELECT run FROM escalations)", wanted.needing),
        )
        if value
    ]
    if wanted.titles_only:
        tests += map(_in_title, wanted.words.split()[:8])
    elif words := wanted.words.strip():
        tests.append(_anywhere(tx, words))
    return " AND ".join(test for test, _ in tests) or "1 = 1", [param for _, params in tests for param in params]


def _in_title(word: str) -> tuple[str, list[object]]:
    literal = word.replace("!", "!!").replace("%", "!%").replace("_", "!_")
    test = "(lower(title || ' ' || owner) LIKE lower(?) ESCAPE '!' OR runs.id LIKE ? ESCAPE '!')"
    return test, [f"%{literal}%", f"{literal}%"]


def _anywhere(tx: Transaction, words: str) -> tuple[str, list[object]]:
    holding, params = search.runs_with_all(tx, searching.query_terms(words))
    last = words.lower() + "\U0010ffff" * (len(words) >= _SHORTEST_PREFIX)
    return f"key IN ({holding} UNION SELECT key FROM runs WHERE id BETWEEN ? AND ?)", [*params, words.lower(), last]
