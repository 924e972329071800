"""The functions that a condition can call. `f(a, b)` and `a.f(b)` are the same."""

import re
from collections.abc import Callable, Mapping
from datetime import UTC, datetime, timedelta, tzinfo
from decimal import Decimal
from functools import lru_cache, reduce
from typing import Any

from passdown.rules.conditions import values
from passdown.rules.conditions.values import Mismatch, items, number, text, whole

_MOST_SECONDS_TO_MATCH = 1.0
TYPES = ("bool", "int", "uint", "double", "string", "list", "map", "null_type")


@lru_cache(maxsize=512)
def pattern(source: str) -> Any:
    import regex

    # The library writes out a counted repeat in full.
    if len(source) > 5000 or any(len(count) > 4 for count in re.findall(r"[{,](\d+)(?=[,}])", source)):
        raise Mismatch("has a pattern that is too large")
    try:
        return regex.compile(source, regex.DOTALL)
    except regex.error as error:
        raise Mismatch(f"has a pattern that is not valid: {error}") from None


def _matches(value: Any, source: Any) -> bool:
    try:
        return bool(pattern(text(source)).search(text(value), timeout=_MOST_SECONDS_TO_MATCH))
    except TimeoutError:
        raise Mismatch("took too long to match") from None


def _size(value: Any) -> int:
    if not isinstance(value, (str, list, Mapping)):
        raise Mismatch("needs text, a list or a map")
    return len(value)


def _int(value: Any) -> int:
    return int(value.timestamp()) if isinstance(value, datetime) else int(number(value))


def _string(value: Any) -> str:
    if isinstance(value, datetime):
        return value.isoformat().replace("+00:00", "Z")
    return str(value).lower() if isinstance(value, bool) else text(value)


def _bool(value: Any) -> bool:
    spelt = value.lower() if isinstance(value, str) else None
    return values.truth({"true": True, "false": False}.get(spelt or "", value))


def _type(value: Any) -> str:
    """Every number has one type, so that 30 and 30.0 cannot be told apart."""
    kinds = ((bool, "bool"), ((int, float, Decimal), "number"), (str, "string"), (list, "list"), (Mapping, "map"))
    return next((name for kind, name in kinds if isinstance(value, kind)), "null_type" if value is None else "time")


def _timestamp(value: Any) -> datetime:
    return values.as_time(value) or datetime.fromtimestamp(float(number(value)), UTC)


def _replace(value: Any, old: Any, new: Any, most: Any = -1) -> str:
    if len(text(value)) + text(value).count(text(old)) * len(text(new)) > values.MOST_ITEMS:
        raise Mismatch("gives too long a value")
    return text(value).replace(text(old), text(new), whole(most))


def _split(value: Any, separator: Any, most: Any = 0) -> list[str]:
    return text(value).split(text(separator), whole(most) - 1) if separator != "" else list(text(value))


def _join(parts: Any, separator: Any = "") -> str:
    if sum(len(text(part)) + len(text(separator)) for part in items(parts)) > values.MOST_ITEMS:
        raise Mismatch("gives too long a value")
    return text(separator).join(map(text, parts))


def _some(value: Any) -> list[Any]:
    if not items(value):
        raise Mismatch("needs a list that is not empty")
    return items(value)


def _extreme(choose: Callable[..., Any]) -> Callable[..., Any]:
    def extreme(first: Any, second: Any = None) -> Any:
        listed = _some(first) if second is None else [first, second]
        return choose(values.ordered(item, listed[0])[0] for item in listed)

    return extreme


def _zone(name: str) -> tzinfo:
    from zoneinfo import ZoneInfo

    return ZoneInfo(name) if name[:1].isalpha() else values.time(f"2000-01-01T00:00{name}").tzinfo or UTC


def _part(of_time: Callable[[datetime], int], seconds: float = 0) -> Callable[..., int]:
    def part(value: Any, zone: Any = None) -> int:
        if seconds and isinstance(value, timedelta):
            return int(value.total_seconds() / seconds)
        return of_time(values.time(value).astimezone(UTC if zone is None else _zone(text(zone))))

    return part


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "size": _size,
    "sum": lambda listed: reduce(values.add, map(number, items(listed)), 0),
    "min": _extreme(min),
    "max": _extreme(max),
    "abs": lambda value: abs(number(value)),
    "first": lambda listed: _some(listed)[0],
    "last": lambda listed: _some(listed)[-1],
    "flatten": lambda listed: reduce(values.join, map(items, items(listed)), []),
    "int": _int,
    "uint": _int,
    "double": number,
    "string": _string,
    "bool": _bool,
    "dyn": lambda value: value,
    "type": _type,
    "timestamp": _timestamp,
    "duration": values.duration,
    "matches": _matches,
    "contains": lambda value, part: text(part) in text(value),
    "startsWith": lambda value, part: text(value).startswith(text(part)),
    "endsWith": lambda value, part: text(value).endswith(text(part)),
    "lowerAscii": lambda value: text(value).lower(),
    "upperAscii": lambda value: text(value).upper(),
    "trim": lambda value: text(value).strip(),
    "reverse": lambda value: (value if isinstance(value, list) else text(value))[::-1],
    "charAt": lambda value, at: text(value)[whole(at) : whole(at) + 1],
    "substring": lambda value, start, end=None: text(value)[whole(start) : None if end is None else whole(end)],
    "indexOf": lambda value, part, start=0: text(value).find(text(part), whole(start)),
    "lastIndexOf": lambda value, part: text(value).rfind(text(part)),
    "replace": _replace,
    "split": _split,
    "join": _join,
    "getFullYear": _part(lambda time: time.year),
    "getMonth": _part(lambda time: time.month - 1),
    "getDate": _part(lambda time: time.day),
    "getDayOfMonth": _part(lambda time: time.day - 1),
    "getDayOfYear": _part(lambda time: time.timetuple().tm_yday - 1),
    "getDayOfWeek": _part(lambda time: time.isoweekday() % 7),
    "getHours": _part(lambda time: time.hour, 3600),
    "getMinutes": _part(lambda time: time.minute, 60),
    "getSeconds": _part(lambda time: time.second, 1),
}
TRUE_OR_FALSE = frozenset("matches contains startsWith endsWith bool dyn first last".split())
"""Those whose answer can be a condition's."""
