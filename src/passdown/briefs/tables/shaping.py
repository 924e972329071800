"""Shrinking a JSON result by its structure: fields as `name: value`, and records as the rows of a table."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import chain

from passdown.briefs.pieces import Piece
from passdown.briefs.quoting import defused
from passdown.briefs.tables.records import (
    DATE,
    GROUP,
    LONGEST_CELL,
    USABLE,
    Row,
    Table,
    cell_of,
    core_of,
    is_id,
    records_in,
    table_of,
)
from passdown.briefs.tables.wants import Wants, stems_of
from passdown.briefs.whole import compact_json
from passdown.contract import Call, Json
from passdown.contract.patterns import lazy_pattern
from passdown.contract.text import clip, count_of, one_line
from passdown.contract.values import leaves

_AMOUNT = lazy_pattern(r"\d{1,5}$|\d{1,9}\.\d+$")
_LEAST = stems_of("cheapest cheaper lowest smallest least fewest shortest minimum")
_MOST = stems_of("expensive highest largest biggest longest maximum")
_LONGEST_FIELD = 400
_SMALL_RECORD = 200
_NARROW_COLUMNS = 7
_NARROW_HEADER = 100
_MOST_ROWS = 150
_DEEPEST = 4


class _Header(Piece):
    """A table's header, which says how many of its rows are shown."""

    def __init__(self, text: str, total: int) -> None:
        super().__init__(text)
        self._total = total

    def render(self) -> str:
        shown, rows = sum(row.chosen for row in self.children), count_of(self._total, "row")
        return super().render().replace(f"({rows}", f"({shown} of {rows}", shown < self._total)


class Shaper:
    """Offers the parts of one result under the piece that names its call."""

    def __init__(self, wants: Wants, call: Call, focus: float, narrow: bool) -> None:
        self._wants = wants
        self._seq = call.seq
        self._given = set(leaves(call.args))
        self._focus = focus
        self._narrow = narrow

    def add(self, parent: Piece, value: Json, depth: int = 1) -> None:
        parent.marks_gaps = True
        if records := records_in(value):
            self._add_records(parent, "", records, depth)
        elif isinstance(value, dict):
            for name, item in value.items():
                self._add_member(parent, one_line(name), item, depth)
        else:
            for item in self._shortlist(parent, value):
                self._add_field(parent, "", item, 1 / math.sqrt(max(1, len(value) / 4)))

    def _add_member(self, parent: Piece, name: str, value: Json, depth: int) -> None:
        if not isinstance(value, (dict, list)) or not value or depth > _DEEPEST:
            self._add_field(parent, name, value, 1.0 if depth == 1 else 0.8)
        elif records := records_in(value):
            self._add_records(parent, name, records, depth)
        elif isinstance(value, dict) and len(compact_json(value)) <= _SMALL_RECORD:
            self._add_record(parent, name, value, depth)
        else:
            self.add(parent.add(Piece(_line(depth, f"{name}:"))), value, depth + 1)

    def _add_field(self, parent: Piece, name: str, value: Json, scale: float) -> None:
        whole = cell_of(value)
        cell = clip(whole, _LONGEST_FIELD)
        # A record's status decides what may be done with it.
        asked = min(self._asked(cell), 1) + (1 if name.lower().endswith("status") else min(self._asked(name), 1))
        followed = is_id(cell) and self._followed(core_of(cell))
        weight = self._focus * scale * (0.5 * _kind_weight(cell) + 0.2 * asked + 0.1 * followed)
        weight *= 0.1 if value is None else 1
        text = f"{name}: {cell}" if name else cell
        # A short value, such as 0 or "yes", means something only with its name, so it is never "already shown".
        piece = Piece(text, 0.01 * weight, terms={cell: weight}) if is_id(cell) else Piece(text, weight)
        piece.whole = cell == whole
        parent.add(piece, inline=True)

    def _add_record(self, parent: Piece, name: str, record: dict[str, Json], depth: int) -> None:
        """A small object, such as a name or an address, is useless in part, so it is kept or left out whole."""
        row = table_of([record]).rows[0]
        text = _line(depth, f"{name}: " * bool(name) + ", ".join(f"{key}={cell}" for key, cell in row.cells.items()))
        asked = min(self._asked(name), 1) + 0.5 * min(self._asked(" ".join(row.cells.values())), 2)
        weight = self._focus * (0.8 + 1.2 * asked + 1.5 * any(map(self._followed, row.ids.values())))
        terms = {row.cells[column]: 1.6 * self._focus / len(row.ids) for column in row.ids}
        parent.add(Piece(text, 0.05 * weight, terms={text: weight, **terms}))

    def _add_records(self, parent: Piece, name: str, records: list[Json], depth: int) -> None:
        nested = (value for record in records[:20] for value in record.values() if isinstance(value, (dict, list)))
        if any(records_in(value) and len(compact_json(value)) > LONGEST_CELL for value in nested):
            # Records that hold tables of their own are clearer one by one.
            for index, record in enumerate(self._shortlist(parent, records), 1):
                self.add(parent.add(Piece(_line(depth, f"{name} #{index}:"))), record, depth + 1)
        elif len(records) == 1 and len(compact_json(records)) <= _SMALL_RECORD:
            self._add_record(parent, name, records[0], depth)
        else:
            self._add_table(parent, name, table_of(self._shortlist(parent, records)), len(records), depth)

    def _add_table(self, parent: Piece, name: str, table: Table, total: int, depth: int) -> None:
        rows, first = table.rows, table.rows[0].cells
        same = table.constant if len(rows) == total else []
        columns = self._choose_columns([c for c in table.columns if c not in same] or table.columns, rows)
        # The call's own arguments are on the line above.
        told = [c for c in same if c not in columns and not (self._narrow and first[c] in (*self._given, "null"))]
        shared = ", ".join(f"{c}={clip(first[c], LONGEST_CELL)}" for c in told)
        title = f"{name} ({count_of(total, 'row')}{'; all ' + shared if shared else ''}):"
        header = parent.add(_Header(_line(depth, f"{title} {' | '.join(_short_labels(columns))}"), total))
        header.whole = len({*told, *columns}) == len(table.columns)

        matches = self._row_matches(rows)
        # Once some rows match, the others are mostly what was not meant.
        any_row = (1.5 if max(matches) > 1.5 and total > 3 else 2.2) / math.sqrt(total)
        any_row *= 1 + 0.5 * min(self._asked(f"{name} {shared}"), 2)
        for index in self._extremes(rows, columns):
            matches[index] += 2
        for row, match in zip(rows, matches, strict=True):
            header.add(self._row_piece(row, columns, any_row + match, depth + 1))

    def _row_piece(self, row: Row, columns: list[str], need: float, depth: int) -> Piece:
        ids = [column for column in row.ids if column in columns]
        weight = self._focus * (need + 2.5 * any(self._followed(row.ids[column]) for column in ids))
        weight *= 1 if row.usable else 0.1
        text = _line(depth, " | ".join([row.shown.get(column, "-") for column in columns]))
        terms = {text: 0.5 * weight}
        for column in ids:
            terms[row.cells[column]] = 0.5 * weight / len(ids)
        return Piece(text, 0.05 * weight, terms=terms, whole=row.whole)

    def _row_matches(self, rows: list[Row]) -> list[float]:
        """How well each row answers what was asked. A word that every row has does not pick one out."""
        query = self._wants.query
        row_words = [list(filter(query.__contains__, row.words)) for row in rows]
        spread = Counter(chain.from_iterable(row_words))
        worth = {word: query[word] * (1.1 - count / len(rows)) for word, count in spread.items()}
        scores = [sum(map(worth.__getitem__, words)) for words in row_words]
        best = max([score for score, row in zip(scores, rows, strict=True) if row.usable], default=0)
        return [3 * min(best, 1.5) * min(score / best, 1) ** 2 if best else 0.0 for score in scores]

    def _extremes(self, rows: list[Row], columns: list[str]) -> Iterator[int]:
        """The rows that "the cheapest" or "the largest" might mean."""
        for pick, words in ((min, _LEAST), (max, _MOST)):
            for column in columns if words & self._wants.query.keys() and len(rows) > 2 else ():
                usable = [(row.cells.get(column, ""), index) for index, row in enumerate(rows) if row.usable]
                if usable and all(_AMOUNT.match(cell) for cell, _ in usable):
                    yield pick((float(cell), index) for cell, index in usable)[1]

    def _choose_columns(self, columns: list[str], rows: list[Row]) -> list[str]:
        if not self._narrow or len(columns) <= _NARROW_COLUMNS:
            return columns

        def need(column: str) -> float:
            cells = [row.cells[column] for row in rows if column in row.cells]
            kind = sum(_kind_weight(cell) for cell in cells if cell not in self._given) / len(rows)
            asked = min(self._asked(column), 2) + min(self._asked(" ".join(cells)), 1)
            return (
                kind
                + 0.15 * asked
                + (0.3 if USABLE.search(column) or column == GROUP else 0)
                - (max(map(len, cells)) + 3 * len(column)) / 1000
            )

        # The second column of a group, such as a second price, adds less than the first column of another.
        needs = {column: need(column) for column in columns}
        taken: Counter[str] = Counter()
        for column in sorted(columns, key=needs.__getitem__, reverse=True):
            group = column.rpartition(".")[0] or column
            needs[column] *= 1 if _is_words(rows[0].cells.get(column, "")) else 0.5 ** taken[group]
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
        for word, weight in sorted(self._wants.query.items(), key=lambda pair: (-pair[1], pair[0]))[:80]:
            found = [index for index, text in enumerate(texts) if word in text]
            for index in found:
                scores[index] += weight / len(found)
        best = sorted(range(len(items)), key=lambda index: -scores[index])[:_MOST_ROWS]
        return [items[index] for index in sorted(best)]

    def _asked(self, text: str) -> float:
        query = self._wants.query
        return math.fsum([query[word] for word in stems_of(text) if word in query])

    def _followed(self, core: str) -> bool:
        """Whether someone went on to say or use the id that has this core."""
        return self._wants.spoken.get(core, 0) > self._seq


def _line(depth: int, text: str) -> str:
    """An indented line. Text from the result may open it, so it must not open with Markdown's own marks."""
    text = text.strip()
    opens_block = text.startswith(("# ", "##", "- ", "* ", "+ ", "--", "=", ">", "`", "~", "<", "[")) or text in (
        "#",
        "-",
    )
    return "  " * depth + (f"\\{text}" if opens_block else defused(text))


def _kind_weight(cell: str) -> float:
    """Ids are what later calls take as arguments; dates and short words come next."""
    if is_id(cell):
        return 0.7
    if DATE.match(cell):
        return 0.6
    return 0.2 if _is_words(cell) else 0.12


def _is_words(cell: str) -> bool:
    return cell[:1].isalpha() and cell != "null"


def _short_labels(columns: list[str]) -> list[str]:
    """In `price.net | .gross`, a leading dot stands for the group of the column before."""
    labels, group = [], ""
    for column in columns:
        prefix, dot, name = column.rpartition(".")
        labels.append(dot + name if prefix == group else column)
        group = prefix
    return labels
