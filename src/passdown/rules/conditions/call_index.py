"""What one loop has worked out about each earlier call, so that a check costs the same however many there are."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import Any, NamedTuple, Self, TypeAlias

from passdown.contract import Call, Json, digest
from passdown.rules.conditions import values
from passdown.rules.conditions.values import Mismatch, Number
from passdown.rules.errors import Unreadable

Key: TypeAlias = tuple[tuple[type, Any], ...]
Filer: TypeAlias = Callable[[Call], tuple[Iterable[Any], Any] | None]
"""The values that a call is found by, and its amount. None leaves it out."""

FORM = 1
"""Indexes are saved in stores. Raise this when `to_json` changes, or what a condition makes of some call."""
_ROW_BYTES = 400
_KEY_BYTES = 500
_EXACT_DIGITS = 22
"""Amounts with no more than this on each side of the point add up without rounding."""


class _Row(NamedTuple):
    id: str
    at: float
    amount: Number
    total: Number
    latest: float
    """The latest time so far, which never falls, though a clock may. NaN once a call has had no time."""
    ordered_from: int
    """No row from this place on is earlier than one before it."""


class Found(NamedTuple):
    """Good until the index next changes."""

    rows: list[_Row]
    start: int
    is_exact: bool
    """If not, some of them may not be recent after all."""

    @property
    def size(self) -> int:
        return len(self.rows) - self.start

    @property
    def total(self) -> Number:
        before = self.rows[self.start - 1].total if self.start else 0
        return values.subtract(self.rows[-1].total, before) if self.size else 0

    def ids(self, part: slice = slice(None)) -> list[str]:
        return [self.rows[place].id for place in range(self.start, len(self.rows))[part]]


class CallIndex:
    def __init__(self, filer: Filer) -> None:
        self._filer = filer
        self._groups: dict[Key, list[_Row]] = {}
        self._packed: dict[Key, Json] = {}
        """The groups that were loaded and have not been asked for, as they were saved."""
        self._keys: dict[str, Key | None] = {}
        self._kinds: Counter[tuple[type, ...] | None] = Counter()
        """How many calls have keys of each kind. None counts those that could not be read."""
        self.bytes = 2000
        self._added = 0

    @property
    def is_worth_saving(self) -> bool:
        """Whether filing the calls since it was last saved takes as long as loading it does."""
        return self._added > 100 + len(self._keys) // 25

    def to_json(self) -> Json:
        self._added = 0
        packed = self._packed | {key: _columns(rows) for key, rows in self._groups.items()}
        groups = [
            [[[str(Decimal(value))] if kind is Decimal else value for kind, value in key], *columns]
            for key, columns in packed.items()
        ]
        return {"groups": groups, "unread": [call_id for call_id, key in self._keys.items() if key is None]}

    @classmethod
    def from_json(cls, filer: Filer, saved: Json) -> Self:
        index = cls(filer)
        for parts, *columns in saved["groups"]:
            key = tuple([(Decimal, Decimal(part[0])) if type(part) is list else (type(part), part) for part in parts])
            index._packed[key] = columns
            index._keys |= dict.fromkeys(columns[0], key)
            index._count(key, len(columns[0]))
        index._keys |= dict.fromkeys(saved["unread"])
        index._count(None, len(saved["unread"]))
        return index

    def add(self, call_id: str, call: Call) -> None:
        """After every call that it has so far."""
        self._added += 1
        try:
            if (filed := self._filer(call)) is None:
                return
            key: Key | None = key_of(filed[0])
            amount = _exact(filed[1])
        except (Unreadable, Mismatch):
            key = None
        if key is not None:
            _append(
                self._groups.setdefault(key, self._rows(key)), call_id, math.nan if call.at is None else call.at, amount
            )
        self._keys[call_id] = key
        self._count(key, 1)

    def remove(self, call_id: str) -> None:
        if call_id not in self._keys:
            return
        self._count(key := self._keys.pop(call_id), -1)
        if key is not None:
            rows, later = self._rows(key), []
            while (row := rows.pop()).id != call_id:
                later.append(row)
            for row in reversed(later):
                _append(rows, *row[:3])
            if not rows:
                del self._groups[key]

    def find(self, key: Key, is_recent: Callable[[float], bool] | None) -> Found | None:
        """None if only a look at each call can tell, as when `"7"` is to be compared with 7."""
        if self._kinds[_kind(key)] < len(self._keys):
            return None
        rows = self._rows(key)
        if not (is_recent and rows):
            return Found(rows, 0, True)
        if math.isnan(rows[-1].latest):
            return None
        start = bisect_left(rows, True, key=lambda row: is_recent(row.latest))
        return Found(rows, start, rows[-1].ordered_from <= start)

    def _rows(self, key: Key) -> list[_Row]:
        if columns := self._packed.pop(key, None):
            rows = self._groups[key] = []
            for call_id, at, amount in zip(*columns, strict=True):
                _append(
                    rows, call_id, math.nan if at is None else at, Decimal(amount) if type(amount) is str else amount
                )
        return self._groups.get(key, [])

    def _count(self, key: Key | None, change: int) -> None:
        self._kinds[None if key is None else _kind(key)] += change
        self.bytes += change * (_ROW_BYTES + _KEY_BYTES * len(key or ()))


def key_of(given: Iterable[Any]) -> Key:
    """Two keys of one kind are the same exactly when `==` says that their values are."""
    return tuple(map(_key_part, given))


def _key_part(value: Any) -> tuple[type, Any]:
    if isinstance(value, str):
        return str, value if len(values.text(value)) < 70 else digest(value)  # A digest has 71 characters.
    return (bool, value) if isinstance(value, bool) else (Decimal, values.number(value))


def _kind(key: Key) -> tuple[type, ...]:
    return tuple([kind for kind, _ in key])


def _exact(value: Any) -> Number:
    amount = values.number(value)
    if not -(10**_EXACT_DIGITS) < amount < 10**_EXACT_DIGITS or int(Decimal(amount).as_tuple()[2]) < -_EXACT_DIGITS:
        raise Mismatch("would be rounded")
    return amount


def _append(rows: list[_Row], call_id: str, at: float, amount: Number) -> None:
    last = rows[-1] if rows else _Row("", at, 0, 0, at, 0)
    ordered_from = len(rows) + 1 if at < last.latest else last.ordered_from
    latest = at if math.isnan(at) else max(last.latest, at)
    rows.append(_Row(call_id, at, amount, values.add(last.total, amount), latest, ordered_from))


def _columns(rows: list[_Row]) -> Json:
    times = [None if math.isnan(row.at) else row.at for row in rows]
    return [row.id for row in rows], times, [row.amount if type(row.amount) is int else str(row.amount) for row in rows]
