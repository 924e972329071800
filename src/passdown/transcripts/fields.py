"""Taking values out of JSON whose shape nobody has checked. A value of the wrong type counts as absent."""

import gc
import json
import math
from datetime import UTC, datetime
from typing import Any, TypeAlias

from passdown.contract.values import Json

Record: TypeAlias = dict[str, Any]

MAX_DEPTH = 200
_LAST_SECOND = 2**33


def _finite(number: str) -> float | str:
    return value if math.isfinite(value := float(number)) else number


# NaN, Infinity and 1e999 are kept as words, because they have no canonical JSON.
DECODER = json.JSONDecoder(strict=False, parse_constant=str, parse_float=_finite)


def string(value: Json) -> str:
    return value if isinstance(value, str) else ""


def mapping(value: Json) -> Record:
    return value if isinstance(value, dict) else {}


def sequence(value: Json) -> list[Json]:
    return value if isinstance(value, list) else []


def mappings(value: Json) -> list[Record]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def flag(value: Json) -> bool | None:
    return value if isinstance(value, bool) else None


def integer(value: Json) -> int | None:
    if isinstance(value, str) and len(value) < 22 and value.removeprefix("-").isdecimal():
        return int(value)
    return value if type(value) is int else None


def identifier(value: Json) -> str:
    return value if isinstance(value, str) else str(value) if type(value) is int else ""


def first(record: Record, *keys: str) -> Json:
    """The value under the first of these spellings that has one."""
    for key in keys:
        if key in record and (value := record[key]) is not None:
            return value
    return None


def dig(value: Json, *path: str) -> Json:
    for key in path:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def as_text(value: Json) -> str:
    """A string as it is, and anything else as compact JSON."""
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def too_deep(parsed: Json, text: str) -> bool:
    """Whether the value, which was parsed from this text, nests past the limit."""
    if len(text) < 2 * MAX_DEPTH:
        return False
    level = [parsed]
    for _ in range(MAX_DEPTH):
        # This lists what plain dicts and lists hold, many times faster than a loop does.
        if not (level := gc.get_referents(*level)):
            return False
    return any(isinstance(value, (dict, list)) for value in level)


def embedded(value: Json) -> Json:
    """The object or list that a string spells in JSON. Any other value comes back as it is."""
    if not isinstance(value, str) or not value.lstrip().startswith(("{", "[")):
        return value
    try:
        parsed = DECODER.decode(value)
    except (ValueError, RecursionError):
        return value
    return value if too_deep(parsed, value) else parsed


def arguments(value: Json) -> Record:
    """A call's arguments. Input that is not a JSON object goes under `input`."""
    parsed = embedded(value) if isinstance(value, str) else value
    if isinstance(parsed, dict):
        return parsed
    return {} if value is None or value == "" else {"input": value}


def seconds(value: Json) -> float | None:
    """A time in ISO 8601, or in any unit from seconds to nanoseconds. Without a zone it is taken as UTC."""
    if isinstance(value, str) and not value.isdecimal():
        try:
            moment = datetime.fromisoformat(value)
        except ValueError:
            return None
        value = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
        return value if 0 < value < _LAST_SECOND else None
    number = value if isinstance(value, float) else integer(value)
    if number is None or number <= 0:
        return None
    return next((number / unit for unit in (1, 10**3, 10**6, 10**9) if number < _LAST_SECOND * unit), None)


def between(text: str, opening: str, closing: str) -> str | None:
    """What lies between the first opening and the last closing."""
    start, end = text.find(opening), text.rfind(closing)
    return text[start + len(opening) : end] if 0 <= start <= end - len(opening) else None
