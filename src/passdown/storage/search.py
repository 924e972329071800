"""The full-text index: FTS5 on SQLite and a GIN index on PostgreSQL. It finds candidates; the caller ranks them."""

from collections.abc import Iterable, Sequence

from passdown.storage.database import Transaction

MOST_TERMS = 10_000
"""For one entry. PostgreSQL cannot index a megabyte of them."""
_SEQ_BITS = 32


def add(tx: Transaction, run: int, seq: int, terms: Sequence[str]) -> None:
    if tx.dialect.name == "sqlite":
        tx.run("INSERT INTO search (rowid, terms) VALUES (?, ?)", _rowid(run, seq), _joined(terms))
    else:
        insert = "INSERT INTO search VALUES (?, ?, array_to_tsvector(string_to_array(?, ' ')))"
        tx.later(("search", seq), insert, run, seq, _joined(terms))


def newest(tx: Transaction, run: int, terms: Sequence[str], reader: str | None, most: int) -> list[int]:
    """The newest entries that hold all the terms. `reader` is text that a restricted entry's readers must contain."""
    allowed = "" if reader is None else " AND (readers = '' OR replace(readers, ?, '') <> readers)"
    readers = () if reader is None else (reader,)
    if tx.dialect.name == "sqlite":
        first = _rowid(run, 0)
        return tx.column(
            "SELECT seq FROM search CROSS JOIN entries ON run = ? AND seq = search.rowid - ? WHERE search MATCH ?"
            f" AND search.rowid BETWEEN ? AND ?{allowed} ORDER BY search.rowid DESC LIMIT ?",
            *(run, first, " ".join(f'"{term}"' for term in terms), first, _rowid(run + 1, 0) - 1, *readers, most),
        )
    return tx.column(
        f"SELECT seq FROM search JOIN entries USING (run, seq) WHERE run = ? AND terms @@ ?::tsquery{allowed}"
        " ORDER BY seq DESC LIMIT ?",
        *(run, " & ".join(f"'{term}'" for term in terms), *readers, most),
    )


def remove(tx: Transaction, run: int, indexed: Iterable[tuple[int, Sequence[str]]]) -> None:
    if tx.dialect.name == "sqlite":
        for seq, terms in indexed:
            tx.run(
                "INSERT INTO search (search, rowid, terms) VALUES ('delete', ?, ?)", _rowid(run, seq), _joined(terms)
            )
    else:
        tx.run("DELETE FROM search WHERE run = ?", run)


def compact(tx: Transaction) -> None:
    """FTS5 keeps removed words in the file until it merges its segments."""
    if tx.dialect.name == "sqlite":
        tx.run("INSERT INTO search (search) VALUES ('optimize')")


def _rowid(run: int, seq: int) -> int:
    # Each run gets a range of its own, so a search never walks through other runs' matches.
    return run << _SEQ_BITS | seq


def _joined(terms: Sequence[str]) -> str:
    return " ".join(terms[:MOST_TERMS])
