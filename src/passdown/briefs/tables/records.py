"""Reading a JSON result as records and cells. Nothing here depends on the task, so it is worked out once."""

import json
from typing import NamedTuple

from passdown.briefs.tables.wants import names_in
from passdown.briefs.whole import compact_json
from passdown.contract import Json
from passdown.contract.patterns import lazy_pattern
from passdown.contract.text import clip, one_line
from passdown.text.redaction import Redactor
from passdown.text.remembering import remembered
from passdown.text.words import stems
from passdown.transcripts.fields import too_deep

DATE = lazy_pattern(r"\d{4}-\d\d-\d\d$")
_ID = lazy_pattern(
    r"(?![\d:.T+-]*[:.])(?!\d{1,4}[a-z-]{1,7}$|\d{1,5}$|\d+[KMGT]B$)(?=.*\d)[\w#@./:-]{5,64}$|[A-Z]{6,}$"
)
# A record that says it cannot be used is rarely the one that the work turns on.
USABLE = lazy_pattern(r"(?i)(?:^|[._])(?:is_?)?(?:available|active|enabled|valid|eligible|in_?stock)$")
LONGEST_CELL = 120
GROUP = "(set)"


class Parsed(NamedTuple):
    value: Json
    has_secret: bool


class Row(NamedTuple):
    cells: dict[str, str]
    shown: dict[str, str]
    """Each cell as a table shows it."""
    ids: dict[str, str]
    """For each column that holds an id, the part of it that someone would repeat."""
    words: list[str]
    usable: bool
    whole: bool


class Table(NamedTuple):
    rows: list[Row]
    columns: list[str]
    constant: list[str]
    """The columns in which every row has the same."""


@remembered
def parsed(text: str) -> Parsed | None:
    """The object or list that a result holds, if it is JSON."""
    try:
        value = json.loads(text) if text.startswith(("[", "{")) else None
    except (ValueError, RecursionError):
        return None
    if value is None or too_deep(value, text):
        return None
    redactor = Redactor()
    redactor.value(value)
    return Parsed(value, redactor.has_hidden)


def records_in(value: Json) -> list[Json]:
    """The value as a list of records, or an empty list if it is not one."""
    if isinstance(value, dict) and all(isinstance(item, dict) and item for item in value.values()):
        keyed_by_id = all(key in item.values() for key, item in value.items())
        alike = len(value) > 1 and len({tuple(item) for item in value.values()}) <= len(value) / 2
        if keyed_by_id or alike:
            return [item if keyed_by_id else {"(key)": key, **item} for key, item in value.items()]
    if isinstance(value, list):
        if all(isinstance(item, dict) and item for item in value):
            return value
        if all(isinstance(group, list) and group and all(isinstance(i, dict) for i in group) for group in value):
            return [{GROUP: number, **item} for number, group in enumerate(value, 1) for item in group]
    return []


def table_of(records: list[Json]) -> Table:
    return _table(compact_json(records))


@remembered
def _table(text: str) -> Table:
    rows = _flatten(json.loads(text))
    columns = list(dict.fromkeys(column for row in rows for column in row))
    constant = [column for column in columns if len(rows) > 1 and len({row.get(column) for row in rows}) == 1]
    return Table([_row(row) for row in rows], columns, constant)


def _row(cells: dict[str, str]) -> Row:
    return Row(
        cells,
        shown={column: clip(cell, LONGEST_CELL).replace("|", "\\|") for column, cell in cells.items()},
        ids={column: core_of(cell) for column, cell in cells.items() if is_id(cell)},
        words=sorted(stems(" ".join(cells.values()))),
        usable=not any(cell == "false" and USABLE.search(column) for column, cell in cells.items()),
        whole=max(map(len, cells.values()), default=0) <= LONGEST_CELL,
    )


def _flatten(records: list[Json], prefix: str = "") -> list[dict[str, str]]:
    """Nested objects become columns if they have the same fields in every record, and one cell if they do not."""
    rows: list[dict[str, str]] = [{} for _ in records]
    for name in dict.fromkeys(name for record in records for name in record):
        having = [(row, record[name]) for row, record in zip(rows, records, strict=True) if name in record]
        values = [value for _, value in having]
        nested = all(isinstance(value, dict) and value for value in values)
        if nested and prefix.count(".") < 2 and len({frozenset(value) for value in values}) == 1:
            for (row, _), inner in zip(having, _flatten(values, f"{prefix}{name}."), strict=True):
                row.update(inner)
        else:
            for row, value in having:
                pairs = (f"{key}={cell_of(item)}" for key, item in value.items()) if nested else (cell_of(value),)
                row[one_line(prefix + name)] = one_line(", ".join(pairs))
    return rows


def cell_of(value: Json) -> str:
    if isinstance(value, list) and value and not any(isinstance(item, (dict, list)) for item in value):
        return "; ".join(map(cell_of, value))
    return one_line(value if isinstance(value, str) and value else compact_json(value))


def is_id(cell: str) -> bool:
    return 5 <= len(cell) <= 64 and bool(_ID.match(cell)) and not DATE.match(cell)


def core_of(id: str) -> str:
    return max(names_in(id), key=len, default="")
