"""Shrinking a JSON result by its structure: fields as `name: value`, and records as the rows of a table."""

import math
import re
from collections import Counter
from collections.abc import Iterator

from passdown.briefs.pieces import Piece
from passdown.briefs.quoting import defused
from passdown.briefs.ranking.relevance import Relevance
from passdown.briefs.ranking.terms import names_in, stems
from passdown.briefs.whole import compact_json
from passdown.contract import Call, Json
from passdown.contract.text import clip, count_of, one_line
from passdown.contract.values import leaves

Row = dict[str, str]

_DATE = re.compile(r"\d{4}-\d\d-\d\d$")
_ID = re.compile(r"(?![\d:.T+-]*[:.])(?!\d{1,4}[a-z-]{1,7}$|\d{1,5}$|\d+[KMGT]B$)(?=.*\d)[\w#@./:-]{5,64}$|[A-Z]{6,}$")
# A record that says it cannot be used is rarely the one that the work turns on.
_USABLE = re.compile(r"(?i)(?:^|[._])(?:is_?)?(?:available|active|enabled|valid|eligible|in_?stock)$")
_AMOUNT = re.compile(r"\d{1,5}$|\d{1,9}\.\d+$")
_LEAST = stems("cheapest cheaper lowest smallest least fewest shortest minimum")
_MOST = stems("expensive highest largest biggest longest maximum")
_LONGEST_CELL = 120
_LONGEST_FIELD = 400
_SMALL_RECORD = 200
_NARROW_COLUMNS = 7
_NARROW_HEADER = 100
_MOST_ROWS = 150
_DEEPEST = 4
_GROUP = "(set)"


class _Table(Piece):
    """A table's header, which says how many of its rows are shown."""

    def __init__(self, text: str, total: int) -> None:
        super().__init__(text)
        self._total = total

    def render(self) -> str:
        shown, rows = sum(row.chosen for row in self.children), count_of(self._total, "row")
        return super().render().replace(f"({rows}", f"({shown} of {rows}", shown < self._total)


class Shaper:
    """Offers the parts of one result under the piece that names its call."""

    def __init__(self, relevance: Relevance, call: Call, focus: float, narrow: bool) -> None:
        self._relevance = relevance
        self._seq = call.seq
        self._given = set(leaves(call.args))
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
        elif isinstance(value, dict) and len(compact_json(value)) <= _SMALL_RECORD:
            self._add_record(parent, name, value, depth)
        else:
            self.add(parent.add(Piece(_line(depth, f"{name}:"))), value, depth + 1)

    def _add_field(self, parent: Piece, name: str, value: Json, scale: float) -> None:
        whole = _cell(value)
        cell = clip(whole, _LONGEST_FIELD)
        # A record's status decides what may be done with it.
        asked = min(self._asked(cell), 1) + (1 if name.lower().endswith("status") else min(self._asked(name), 1))
        weight = self._focus * scale * (0.5 * _kind_weight(cell) + 0.2 * asked + 0.1 * self._followed(cell))
        weight *= 0.1 if value is None else 1
        text = f"{name}: {cell}" if name else cell
        # A short value, such as 0 or "yes", means something only with its name, so it is never "already shown".
        piece = Piece(text, 0.01 * weight, terms={cell: weight}) if _is_id(cell) else Piece(text, weight)
        piece.whole = cell == whole
        parent.add(piece, inline=True)

    def _add_record(self, parent: Piece, name: str, record: dict[str, Json], depth: int) -> None:
        """A small object, such as a name or an address, is useless in part, so it is kept or left out whole."""
        row = _flatten([record])[0]
        text = _line(depth, f"{name}: " * bool(name) + ", ".join(f"{key}={cell}" for key, cell in row.items()))
        asked = min(self._asked(name), 1) + 0.5 * min(self._asked(" ".join(row.values())), 2)
        ids = [cell for cell in row.values() if _is_id(cell)]
        weight = self._focus * (0.8 + 1.2 * asked + 1.5 * any(map(self._followed, ids)))
        terms = {cell: 1.6 * self._focus / len(ids) for cell in ids}
        parent.add(Piece(text, 0.05 * weight, terms={text: weight, **terms}))

    def _add_table(self, parent: Piece, name: str, records: list[Json], depth: int) -> None:
        if any(len(compact_json(v)) > _LONGEST_CELL and _records(v) for r in records[:20] for v in r.values()):
            # Records that hold tables of their own are clearer one by one.
            for index, record in enumerate(self._shortlist(parent, records), 1):
                self.add(parent.add(Piece(_line(depth, f"{name} #{index}:"))), record, depth + 1)
            return
        total = len(records)
        if total == 1 and len(compact_json(records)) <= _SMALL_RECORD:
            self._add_record(parent, name, records[0], depth)
            return
        rows = _flatten(self._shortlist(parent, records))
        every_column = list(dict.fromkeys(column for row in rows for column in row))
        same = [c for c in every_column if len(rows) == total > 1 and len({row.get(c) for row in rows}) == 1]
        columns = self._choose_columns([c for c in every_column if c not in same] or every_column, rows)
        # The call's own arguments are on the line above.
        told = [c for c in same if c not in columns and not (self._narrow and rows[0][c] in (*self._given, "null"))]
        shared = ", ".join(f"{c}={clip(rows[0][c], _LONGEST_CELL)}" for c in told)
        title = f"{name} ({count_of(total, 'row')}{'; all ' + shared if shared else ''}):"
        header = parent.add(_Table(_line(depth, f"{title} {' | '.join(_short_labels(columns))}"), total))
        header.whole = len({*told, *columns}) == len(every_column)

        matches = self._row_matches(rows)
        # Once some rows match, the others are mostly what was not meant.
        any_row = (1.5 if max(matches) > 1.5 and total > 3 else 2.2) / math.sqrt(total)
        for index in self._extremes(rows, columns):
            matches[index] += 2
        topic = 1 + 0.5 * min(self._asked(f"{name} {shared}"), 2)
        for row, match in zip(rows, matches, strict=True):
            cells = [row.get(column, "-") for column in columns]
            weight = self._focus * (any_row * topic + match + 2.5 * any(map(self._followed, cells)))
            if _is_unusable(row):
                weight *= 0.1
            text = _line(depth + 1, " | ".join(clip(cell, _LONGEST_CELL).replace("|", "\\|") for cell in cells))
            ids = [cell for cell in cells if _is_id(cell)]
            terms = {cell: 0.5 * weight / len(ids) for cell in ids}
            piece = header.add(Piece(text, 0.05 * weight, terms={text: 0.5 * weight, **terms}))
            piece.whole = all(len(cell) <= _LONGEST_CELL for cell in row.values())

    def _row_matches(self, rows: list[Row]) -> list[float]:
        """How well each row answers what was asked. A word that every row has does not pick one out."""
        query = self._relevance.query
        row_words = [sorted(stems(" ".join(row.values())) & query.keys()) for row in rows]
        spread = Counter(word for words in row_words for word in words)
        scores = [sum(query[word] * (1.1 - spread[word] / len(rows)) for word in words) for words in row_words]
        best = max((score for score, row in zip(scores, rows, strict=True) if not _is_unusable(row)), default=0)
        return [3 * min(best, 1.5) * min(score / best, 1) ** 2 if best else 0.0 for score in scores]

    def _extremes(self, rows: list[Row], columns: list[str]) -> Iterator[int]:
        """The rows that "the cheapest" or "the largest" might mean."""
        for pick, words in ((min, _LEAST), (max, _MOST)):
            for column in columns if words & self._relevance.query.keys() and len(rows) > 2 else ():
                usable = [(row.get(column, ""), index) for index, row in enumerate(rows) if not _is_unusable(row)]
                if usable and all(_AMOUNT.match(cell) for cell, _ in usable):
                    yield pick((float(cell), index) for cell, index in usable)[1]

    def _choose_columns(self, columns: list[str], rows: list[Row]) -> list[str]:
        if not self._narrow or len(columns) <= _NARROW_COLUMNS:
            return columns

        def need(column: str) -> float:
            cells = [row[column] for row in rows if column in row]
            kind = sum(_kind_weight(cell) for cell in cells if cell not in self._given) / len(rows)
            asked = min(self._asked(column), 2) + min(self._asked(" ".join(cells)), 1)
            return (
                kind
                + 0.15 * asked
                + (0.3 if _USABLE.search(column) or column == _GROUP else 0)
                - (max(map(len, cells)) + 3 * len(column)) / 1000
            )

        # The second column of a group, such as a second price, adds less than the first column of another.
        needs: dict[str, float] = {}
        taken: Counter[str] = Counter()
        for column in sorted(columns, key=need, reverse=True):
            group = column.rpartition(".")[0] or column
            needs[column] = need(column) * (1 if _is_words(rows[0].get(column, "")) else 0.5 ** taken[group])
            taken[group] += 1
        chosen: list[str] = []
        width = 0
        for column in sorted(needs, key=lambda column: -needs[column])[:_NARROW_COLUMNS]:
            width += len(column)
            if width <= _NARROW_HEADER or not chosen:
                chosen.append(column)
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
    return "  " * depth + (f"\\{text}" if opens_block else defused(text))


def _is_id(cell: str) -> bool:
    return len(cell) <= 64 and bool(_ID.match(cell)) and not _DATE.match(cell)


def _kind_weight(cell: str) -> float:
    """Ids are what later calls take as arguments; dates and short words come next."""
    if _is_id(cell):
        return 0.7
    if _DATE.match(cell):
        return 0.6
    return 0.2 if _is_words(cell) else 0.12


def _is_words(cell: str) -> bool:
    return cell[:1].isalpha() and cell != "null"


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
            return [{_GROUP: number, **item} for number, group in enumerate(value, 1) for item in group]
    return []


def _flatten(records: list[Json], prefix: str = "") -> list[Row]:
    """Nested objects become columns if they have the same fields in every record, and one cell if they do not."""
    rows: list[Row] = [{} for _ in records]
    for name in dict.fromkeys(name for record in records for name in record):
        having = [(row, record[name]) for row, record in zip(rows, records, strict=True) if name in record]
        values = [value for _, value in having]
        nested = all(isinstance(value, dict) and value for value in values)
        if nested and prefix.count(".") < 2 and len({frozenset(value) for value in values}) == 1:
            for (row, _), inner in zip(having, _flatten(values, f"{prefix}{name}."), strict=True):
                row.update(inner)
        else:
            for row, value in having:
                pairs = (f"{key}={_cell(item)}" for key, item in value.items()) if nested else (_cell(value),)
                row[one_line(prefix + name)] = one_line(", ".join(pairs))
    return rows


def _is_unusable(row: Row) -> bool:
    return any(cell == "false" and _USABLE.search(column) for column, cell in row.items())


def _short_labels(columns: list[str]) -> list[str]:
    """In `price.net | .gross`, a leading dot stands for the group of the column before."""
    labels, group = [], ""
    for column in columns:
        prefix, dot, name = column.rpartition(".")
        labels.append(dot + name if prefix == group else column)
        group = prefix
    return labels
