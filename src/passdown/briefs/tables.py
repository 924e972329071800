"""Shrinking a JSON result by its structure: fields as `name: value`, and records as the rows of a table."""

import math
import re
from collections import Counter

from passdown.briefs.pieces import Piece
from passdown.briefs.relevance import Relevance
from passdown.briefs.terms import names_in, stems
from passdown.briefs.whole import compact_json
from passdown.contract import Json
from passdown.contract.text import clip, one_line

Row = dict[str, str]

_DATE = re.compile(r"\d{4}-\d\d-\d\d$")
_ID = re.compile(r"(?![\d:.T+-]*[:.])(?!\d{1,4}[A-Za-z-]{1,7}$)(?=.*\d)[\w#@./:-]{5,64}$|[A-Z]{6,}$")
# A record that says it cannot be used is rarely the one that the work turns on.
_USABLE = re.compile(r"(?i)(?:^|[._])(?:is_?)?(?:available|active|enabled|valid|eligible|in_?stock)$")
_LONGEST_CELL = 120
_LONGEST_FIELD = 400
_NARROW_COLUMNS = 7
_MOST_ROWS = 150
_DEEPEST = 4


class Shaper:
    """Offers the parts of one result under the piece that names its call."""

    def __init__(self, relevance: Relevance, seq: int, focus: float, narrow: bool) -> None:
        self._relevance = relevance
        self._seq = seq
        self._focus = focus
        self._narrow = narrow

    def add(self, parent: Piece, value: Json, depth: int = 1) -> None:
        parent.marks_gaps = True
        if records := _records(value):
            self._add_table(parent, "", records, depth)
        elif isinstance(value, dict):
            for name, item in value.items():
                self._add_member(parent, one_line(name), item, depth)
        else:
            for item in self._shortlist(parent, value):
                self._add_field(parent, "", item, 1 / math.sqrt(max(1, len(value) / 4)))

    def _add_member(self, parent: Piece, name: str, value: Json, depth: int) -> None:
        if not isinstance(value, (dict, list)) or not value or depth > _DEEPEST:
            self._add_field(parent, name, value, 1.0 if depth == 1 else 0.8)
        elif records := _records(value):
            self._add_table(parent, name, records, depth)
        else:
            self.add(parent.add(Piece(_line(depth, f"{name}:"))), value, depth + 1)

    def _add_field(self, parent: Piece, name: str, value: Json, scale: float) -> None:
        whole = _cell(value)
        cell = clip(whole, _LONGEST_FIELD)
        asked = self._asked(cell) + 0.5 * self._asked(name)
        weight = self._focus * scale * (_kind_weight(cell) + 0.3 * min(asked, 3) + 0.3 * self._followed(cell))
        text = f"{name}: {cell}" if name else cell
        # A short value, such as 0 or "yes", means something only with its name, so it is never "already shown".
        piece = Piece(text, 0.05 * weight, terms={cell: weight}) if _is_id(cell) else Piece(text, weight)
        piece.whole = cell == whole
        parent.add(piece, inline=True)

    def _add_table(self, parent: Piece, name: str, records: list[Json], depth: int) -> None:
        if any(len(compact_json(v)) > _LONGEST_CELL and _records(v) for r in records[:20] for v in r.values()):
            # Records that hold tables of their own are clearer one by one.
            for index, record in enumerate(self._shortlist(parent, records), 1):
                self._add_member(parent, f"{name} {index}".strip(), record, depth)
            return
        total = len(records)
        rows = [_flatten(record) for record in self._shortlist(parent, records)]
        every_column = list(dict.fromkeys(column for row in rows for column in row))
        same = [c for c in every_column if len(rows) > 1 and len({row.get(c) for row in rows}) == 1]
        columns = self._choose_columns([c for c in every_column if c not in same] or every_column, rows)
        shared = ", ".join(f"{c}: {clip(rows[0][c], _LONGEST_CELL)}" for c in same if c not in columns)
        title = f"{name} ({total}{'; all ' + shared if shared else ''})" if total > 1 else name
        header = parent.add(Piece(_line(depth, f"{title} {' | '.join(_short_labels(columns))}"), marks_gaps=True))
        header.whole = len({*same, *columns}) == len(every_column)

        row_words = [stems(" ".join(row.values())) for row in rows]
        spread = Counter(word for words in row_words for word in words)
        topic = 1 + 0.5 * min(self._asked(f"{name} {shared}"), 2)
        for row, words in zip(rows, row_words, strict=True):
            cells = [row.get(column, "-") for column in columns]
            # A word that every row has does not pick one out.
            asked = sum(self._relevance.query.get(w, 0) / math.sqrt(spread[w]) for w in sorted(words))
            weight = self._focus * (topic / math.sqrt(total) + 0.6 * asked + 1.5 * any(map(self._followed, cells)))
            if any(cell == "false" and _USABLE.search(column) for column, cell in row.items()):
                weight *= 0.2
            text = _line(depth + 1, " | ".join(clip(cell, _LONGEST_CELL).replace("|", "\\|") for cell in cells))
            ids = [cell for cell in cells if _is_id(cell)]
            piece = header.add(Piece(text, 0.7 * weight, terms={cell: 0.5 * weight / len(ids) for cell in ids}))
            piece.whole = all(len(cell) <= _LONGEST_CELL for cell in row.values())

    def _choose_columns(self, columns: list[str], rows: list[Row]) -> list[str]:
        if not self._narrow or len(columns) <= _NARROW_COLUMNS:
            return columns

        def need(column: str) -> float:
            cells = [row[column] for row in rows if column in row]
            kind = sum(map(_kind_weight, cells)) / len(rows)
            asked = min(self._asked(column), 2) + min(self._asked(" ".join(cells)), 1)
            return kind + 0.15 * asked + (0.3 if _USABLE.search(column) else 0) - max(map(len, cells)) / 1000

        chosen = set(sorted(columns, key=need, reverse=True)[:_NARROW_COLUMNS])
        return [column for column in columns if column in chosen]

    def _shortlist(self, parent: Piece, items: list[Json]) -> list[Json]:
        """Of a very long list, the items that best match what was asked, in their own order."""
        if len(items) <= _MOST_ROWS:
            return items
        parent.whole = False
        texts = [compact_json(item).lower() for item in items]
        scores = [0.0] * len(items)
        for word, weight in sorted(self._relevance.query.items(), key=lambda pair: (-pair[1], pair[0]))[:80]:
            found = [index for index, text in enumerate(texts) if word in text]
            for index in found:
                scores[index] += weight / len(found)
        best = sorted(range(len(items)), key=lambda index: -scores[index])[:_MOST_ROWS]
        return [items[index] for index in sorted(best)]

    def _asked(self, text: str) -> float:
        return sum(self._relevance.query.get(word, 0) for word in sorted(stems(text)))

    def _followed(self, cell: str) -> bool:
        """Whether someone went on to say or use this id."""
        if not _is_id(cell):
            return False
        return self._relevance.spoken.get(max(names_in(cell), key=len, default=""), 0) > self._seq


def _line(depth: int, text: str) -> str:
    """An indented line. Text from the result may open it, so it must not open with Markdown's own marks."""
    text = text.strip()
    opens_block = text.startswith(("# ", "##", "- ", "* ", "+ ", "--", "=", ">", "`", "~", "<", "[")) or text in (
        "#",
        "-",
    )
    return "  " * depth + ("\\" if opens_block else "") + text


def _is_id(cell: str) -> bool:
    return len(cell) <= 64 and bool(_ID.match(cell)) and not _DATE.match(cell)


def _kind_weight(cell: str) -> float:
    """Ids are what later calls take as arguments; dates and short words come next."""
    if _is_id(cell):
        return 0.7
    if _DATE.match(cell):
        return 0.35
    return 0.2 if cell[:1].isalpha() and cell != "null" else 0.12


def _cell(value: Json) -> str:
    if isinstance(value, list) and value and not any(isinstance(item, (dict, list)) for item in value):
        return "; ".join(map(_cell, value))
    return one_line(value if isinstance(value, str) and value else compact_json(value))


def _records(value: Json) -> list[Json]:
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
            return [{"(group)": number, **item} for number, group in enumerate(value, 1) for item in group]
    return []


def _flatten(record: dict[str, Json], prefix: str = "") -> Row:
    row: Row = {}
    for name, value in record.items():
        if isinstance(value, dict) and value and prefix.count(".") < 2:
            row.update(_flatten(value, f"{prefix}{name}."))
        else:
            row[one_line(prefix + name)] = _cell(value)
    return row


def _short_labels(columns: list[str]) -> list[str]:
    """In `price.net | .gross`, a leading dot stands for the group of the column before."""
    labels, group = [], ""
    for column in columns:
        prefix, dot, name = column.rpartition(".")
        labels.append(dot + name if prefix == group else column)
        group = prefix
    return labels
