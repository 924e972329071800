"""Comparing and calculating with values that a model wrote.

Plain CEL says that `"450" == 450` and `NaN > 200` are false and that `20099 / 100` is 200, each of which would let a
call through. Here a value is read as the tool would read it, arithmetic is decimal, and what is unclear is an error.
"""

import math
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from decimal import Context, Decimal
from typing import Any, TypeAlias

from passdown.contract.patterns import lazy_pattern

Number: TypeAlias = int | Decimal

DECIMAL = Context(prec=60, Emax=400, Emin=-400)
MOST_ITEMS = 5_000_000
_DATE = lazy_pattern(r"\d{4}-\d\d-\d\d")
_CLOCK = lazy_pattern(r"\d\d:\d\d(?::\d\d)?")
_DURATION = lazy_pattern(r"(\d{1,15}(?:\.\d{1,15})?)(ms|us|ns|[dhms])")
_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
_NOT_FINITE = ("nan", "inf", "infinity")


class Mismatch(Exception):
    """Its message follows the text of the expression, as in "is not a number"."""


def as_number(value: Any) -> Number | None:
    kind = type(value)
    if kind is int or kind is Decimal:
        return value  # type: ignore[no-any-return]
    if kind is float or (kind is str and len(value) < 100):
        with suppress(ValueError, ArithmeticError):
            if math.isfinite(float(value)):
                return Decimal(str(value).strip())
    return None


def number(value: Any) -> Number:
    if (found := as_number(value)) is None:
        raise Mismatch("needs a number")
    return found


def whole(value: Any) -> int:
    if (found := number(value)) != int(found):
        raise Mismatch("needs a whole number")
    return int(found)


def text(value: Any) -> str:
    if isinstance(value, str):
        # A program that is handed this may read only as far as the NUL.
        if "\0" in value:
            raise Mismatch("needs text without a NUL")
        return value
    if (found := as_number(value)) is None:
        raise Mismatch("needs text")
    return str(int(found)) if found == int(found) else format(found, "f")


def truth(value: Any) -> bool:
    # A tool may read "false" as true or as false, so neither is assumed.
    if type(value) is not bool:
        raise Mismatch("needs true or false")
    return value


def items(value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise Mismatch("needs a list")
    return value


def as_time(value: Any) -> datetime | None:
    """A time that names no zone is in UTC."""
    if isinstance(value, str) and _DATE.match(value):
        with suppress(ValueError):
            value = datetime.fromisoformat(value.strip())
    return value.replace(tzinfo=value.tzinfo or UTC) if isinstance(value, datetime) else None


def time(value: Any) -> datetime:
    if (found := as_time(value)) is None:
        raise Mismatch("needs a time such as 2024-05-15T15:00:00Z")
    return found


def duration(value: Any) -> timedelta:
    if isinstance(value, timedelta):
        return value
    spelt = value.removeprefix("-") if isinstance(value, str) else ""
    if not spelt or _DURATION.sub("", spelt):
        raise Mismatch("needs a duration such as 90s, 24h or 7d")
    length = timedelta(seconds=sum(float(count) * _SECONDS[unit] for count, unit in _DURATION.findall(spelt)))
    return length if spelt == value else -length


def ordered(left: Any, right: Any) -> tuple[Any, Any]:
    """The two as values of one type that has an order."""
    if (one := as_number(left)) is not None and (other := as_number(right)) is not None:
        return one, other
    if (earlier := as_time(left)) and (later := as_time(right)):
        return earlier, later
    if isinstance(left, timedelta) or isinstance(right, timedelta):
        return duration(left), duration(right)
    if isinstance(left, str) and isinstance(right, str):
        words = all(each.isalpha() and each.lower() not in _NOT_FINITE for each in (left, right))
        if words or (_CLOCK.fullmatch(left) and _CLOCK.fullmatch(right)):
            return left, right
    raise Mismatch("needs two numbers or two times")


def equal(left: Any, right: Any) -> bool:
    if isinstance(left, str) and isinstance(right, str):
        return text(left) == text(right)
    if left is None or right is None:
        raise Mismatch("has a value that is null")
    if isinstance(left, bool) or isinstance(right, bool):
        return truth(left) is truth(right)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(same, left, right))
    if isinstance(left, Mapping) and isinstance(right, Mapping):
        return left.keys() == right.keys() and all(same(left[key], right[key]) for key in left)
    for one, other in ((left, right), (right, left)):
        if isinstance(one, str) and as_number(other) is not None and _is_a_name(one):
            return False
    one, other = ordered(left, right)
    return bool(one == other)


def same(left: Any, right: Any) -> bool:
    return left is right or (left is not None and right is not None and equal(left, right))


def _is_a_name(value: str) -> bool:
    """Such as `none` or `R12`, which no tool would take for a number, unlike `$450` or `450 USD`."""
    return value[:1].isalpha() and " " not in value and value.lower() not in _NOT_FINITE


def contains(container: Any, value: Any) -> bool:
    if isinstance(container, Mapping):
        return text(value) in container
    doubt = None
    for item in items(container):
        try:
            if item is value is None or (item is not None and equal(value, item)):
                return True
        except Mismatch as mismatch:
            doubt = mismatch
    if doubt:
        raise doubt
    return False


def add(left: Any, right: Any) -> Any:
    if isinstance(right, timedelta):
        return (left if isinstance(left, timedelta) else time(left)) + right
    if isinstance(left, timedelta):
        return time(right) + left
    one, other = as_number(left), as_number(right)
    if one is not None and other is not None:
        return one + other if type(one) is int and type(other) is int else DECIMAL.add(one, other)
    if any(isinstance(left, kind) and isinstance(right, kind) for kind in (str, list)):
        return join(left, right)
    raise Mismatch("needs two numbers")


def join(left: Any, right: Any) -> Any:
    if len(left) + len(right) > MOST_ITEMS:
        raise Mismatch("gives too long a value")
    return left + right


def subtract(left: Any, right: Any) -> Any:
    if isinstance(right, timedelta):
        return (left if isinstance(left, timedelta) else time(left)) - right
    if as_time(left) and as_time(right):
        return time(left) - time(right)
    return DECIMAL.subtract(number(left), number(right))


def multiply(left: Any, right: Any) -> Number:
    return DECIMAL.multiply(number(left), number(right))


def divide(left: Any, right: Any) -> Number:
    return DECIMAL.divide(number(left), number(right))


def remainder(left: Any, right: Any) -> Number:
    return DECIMAL.remainder(number(left), number(right))
