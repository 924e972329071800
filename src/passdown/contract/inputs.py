"""Checks on the names, texts and times that callers and files give."""

import math
from collections.abc import Iterable
from datetime import timedelta
from typing import TypeAlias

from passdown.contract.errors import UsageError

_LONGEST_NAME = 200
MOST_SECONDS = 1e11  # A time much later has no calendar date.

Names: TypeAlias = str | Iterable[str]


def name(value: object, what: str) -> str:
    if not isinstance(value, str) or not value.strip() or not value.isprintable() or len(value) > _LONGEST_NAME:
        raise UsageError(f"{what} must be one line of at most {_LONGEST_NAME} characters, not {value!r:.80}")
    return value.strip()


def names(values: Names, what: str) -> tuple[str, ...]:
    if values == ():
        return ()
    listed = values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    return tuple(dict.fromkeys(name(value, what) for value in listed))


def text(value: object, what: str) -> str:
    if not isinstance(value, str) or not value.strip():
        raise UsageError(f"{what} must be text that is not empty")
    return value


def seconds(value: object, what: str, *, or_zero: bool = False) -> float:
    number = value.total_seconds() if isinstance(value, timedelta) else value
    if isinstance(number, bool) or not isinstance(number, (int, float)) or not 0 <= number < math.inf:
        raise UsageError(f"{what} must be a number of seconds, not {value!r}")
    if number >= MOST_SECONDS:
        raise UsageError(f"{what} is too large: give seconds, not milliseconds")
    if not (number or or_zero):
        raise UsageError(f"{what} must be more than 0 seconds")
    return float(number)


def suggestion(word: str, choices: Iterable[str]) -> str:
    """How to correct a word that is not one of the choices."""
    from difflib import get_close_matches

    listed = list(choices)
    close = get_close_matches(word.lower(), listed, n=1)
    return f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(listed)}"
