"""Checks on the names, texts and times that callers and files give."""

import math
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Protocol, TypeAlias

from passdown.contract.errors import UsageError

_LONGEST_NAME = 200
MOST_SECONDS = 1e11  # A time much later has no calendar date.

Names: TypeAlias = str | Iterable[str]


class HasId(Protocol):
    @property
    def id(self) -> str: ...


Ref: TypeAlias = str | HasId
"""An entry or a handoff, or its id."""
Refs: TypeAlias = Ref | Iterable[Ref]
Moment: TypeAlias = float | datetime | timedelta
"""A datetime, a time from now, or a number of seconds: from now if it is under thirty years, else since 1970."""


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


def optional_texts(**values: object) -> None:
    for what, value in values.items():
        if not isinstance(value, str):
            raise UsageError(f"{what} must be text, not {type(value).__name__}")


def optional_flag(value: object, what: str) -> bool | None:
    """For a switch that loosens the gate, where the text "false" from a setting must not count as true."""
    if value is not None and not isinstance(value, bool):
        raise UsageError(f"{what} must be True or False, not {value!r:.80}")
    return value


def id_of(ref: Ref) -> str:
    return name(ref if isinstance(ref, str) else getattr(ref, "id", ref), "an id")


def ids_of(refs: Refs) -> tuple[str, ...]:
    listed = [refs] if isinstance(refs, str) or hasattr(refs, "id") or not isinstance(refs, Iterable) else refs
    return tuple(dict.fromkeys(map(id_of, listed)))  # type: ignore[arg-type]


def count(value: object, what: str, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or not least <= value < 2**53:
        raise UsageError(f"{what} must be a whole number, {least} or more, not {value!r}")
    return value


def optional_count(value: object, what: str, least: int = 1) -> int | None:
    return None if value is None else count(value, what, least)


def moment(value: Moment | None, what: str, now: float) -> float | None:
    if value is None:
        return None
    if isinstance(value, datetime):
        return value.timestamp()
    number = seconds(value, what, or_zero=True)
    return number if number >= 1e9 else now + number
