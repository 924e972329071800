"""The full-text index: FTS5 on SQLite and a GIN index on PostgreSQL. It finds candidates; the caller ranks them."""

import json
from collections.abc import Iterable, Sequence

from passdown.storage.database import Row, Transaction

MOST_TERMS = 10_000
"""For one entry. PostgreSQL cannot index a megabyte of them."""
_SEQ_BITS = 32
NOT_ENTRIES = 1 << (_SEQ_BITS - 1)
"""Added to the number of any other event, so that a search for entries never walks through those."""
_PAGES_AT_ONCE = 50


def add(tx: Transaction, run: int, seq: int, terms: Sequence[str]) -> None:
    if tx.dialect.name == "sqlite":
        tx.run("INSERT INTO search (rowid, terms) VALUES (?, ?)", _rowid(run, seq), _joined(terms))
    else:
        insert = "INSERT INTO search VALUES (?, ?, array_to_tsvector(string_to_array(?, ' ')))"
        tx.later(insert, run, seq, _joined(terms))


def newest(tx: Transaction, run: int, terms: Sequence[str], through: int, most: int) -> list[Row]:
    """The number, id and readers of the newest entries that hold all the terms."""
    if tx.dialect.name == "sqlite":
        first = _rowid(run, 0)
        return tx.all(
            "SELECT seq, id, readers FROM search CROSS JOIN entries ON run = ? AND seq = search.rowid - ?"
            " WHERE search MATCH ? AND search.rowid BETWEEN ? AND ? ORDER BY search.rowid DESC LIMIT ?",
            *(run, first, " ".join(f'"{term}"' for term in terms), first, first + through, most),
        )
    return tx.all(
        "SELECT seq, id, readers FROM search JOIN entries USING (run, seq)"
        " WHERE run = ? AND seq <= ? AND terms @@ ?::tsquery ORDER BY seq DESC LIMIT ?",
        *(run, through, " & ".join(f"'{term}'" for term in terms), most),
    )


def runs_with_all(tx: Transaction, terms: Sequence[str]) -> tuple[str, list[str]]:
    """A query for the keys of the runs that hold every term, each anywhere, and its parameters."""
    if tx.dialect.name == "sqlite":
        one, quote = f"SELECT rowid >> {_SEQ_BITS} FROM search WHERE search MATCH ?", '"'
    else:
        one, quote = "SELECT run FROM search WHERE terms @@ ?::tsquery", "'"
    return " INTERSECT ".join([one] * len(terms)) or "SELECT 0", [f"{quote}{term}{quote}" for term in terms]


def rows_of(runs: Sequence[int], tx: Transaction) -> list[Row]:
    """What `remove` needs. It comes from the index itself, so a damaged run's words are found too."""
    if tx.dialect.name == "sqlite":
        query = f"SELECT doc, group_concat(term, ' ') FROM search_words WHERE doc >> {_SEQ_BITS} IN"
        return tx.all(f"{query} {tx.dialect.each_text} GROUP BY doc", json.dumps(runs))
    return tx.all("SELECT run, seq FROM search WHERE run = ANY(?)", runs)


def remove(rows: Iterable[Row], tx: Transaction) -> None:
    for row in rows:
        if tx.dialect.name != "sqlite":
            tx.later("DELETE FROM search WHERE run = ? AND seq = ?", *row)
        # Removing a row twice would damage the index, and another process may have got there first.
        elif tx.one("SELECT 1 FROM search WHERE rowid = ? AND search MATCH ?", row[0], f'"{row[1].split(" ")[0]}"'):
            tx.run("INSERT INTO search (search, rowid, terms) VALUES ('delete', ?, ?)", *row)


def merge(first: bool, tx: Transaction) -> bool:
    """FTS5 keeps removed words in the file until its segments are merged. Returns whether there is more to do."""
    if tx.dialect.name != "sqlite":
        return False
    before: int = tx.connection.total_changes
    tx.run("INSERT INTO search (search, rank) VALUES ('merge', ?)", -_PAGES_AT_ONCE if first else _PAGES_AT_ONCE)
    return bool(tx.connection.total_changes - before >= 2)


def _rowid(run: int, seq: int) -> int:
    # Each run gets a range of its own, so a search never walks through other runs' matches.
    return run << _SEQ_BITS | seq


def _joined(terms: Sequence[str]) -> str:
    return " ".join(terms[:MOST_TERMS])
