"""Checks on the arguments that callers pass."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Protocol, TypeAlias

from passdown.contract import UsageError
from passdown.contract.inputs import MOST_SECONDS as MOST_SECONDS
from passdown.contract.inputs import Names as Names
from passdown.contract.inputs import name as name
from passdown.contract.inputs import names as names
from passdown.contract.inputs import seconds as seconds
from passdown.contract.inputs import suggestion as suggestion
from passdown.contract.inputs import text as text


class HasId(Protocol):
    @property
    def id(self) -> str: ...


Ref: TypeAlias = str | HasId
"""An entry or a handoff, or its id."""
Refs: TypeAlias = Ref | Iterable[Ref]
Moment: TypeAlias = float | datetime | timedelta
"""A datetime, a time from now, or a number of seconds: from now if it is under thirty years, else since 1970."""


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
