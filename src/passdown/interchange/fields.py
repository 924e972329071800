"""Reading an object from someone else's file, so that a bad field is named."""

import math
from collections.abc import Collection
from datetime import UTC, datetime

from passdown.contract import Json
from passdown.interchange.errors import InterchangeError


class Fields:
    def __init__(self, value: Json, place: str = "") -> None:
        if not isinstance(value, dict):
            raise InterchangeError(f"{place or 'the content'} must be an object with named fields")
        self.raw: dict[str, Json] = value
        self._place = place

    def error(self, name: str, problem: str) -> InterchangeError:
        return InterchangeError(f"{self._path(name)} {problem}")

    def has(self, name: str) -> bool:
        return self.raw.get(name) not in (None, "")

    def text(self, name: str, default: str | None = None) -> str:
        """Required, unless it has a default."""
        value = self.raw.get(name)
        if not isinstance(value, str | None):
            raise self.error(name, f"must be text, not {value!r:.60}")
        if value and value.strip():
            return value
        if default is None:
            raise self.error(name, "is missing")
        return default

    def choice(self, name: str, choices: Collection[str], default: str | None = None) -> str:
        word = as_keyword(self.text(name, default))
        if word not in choices:
            raise self.error(name, f"must be one of {', '.join(choices)}, not {self.raw[name]!r:.60}")
        return word

    def number(self, name: str, most: float = math.inf) -> float | None:
        if not self.has(name):
            return None
        try:
            number = math.nan if isinstance(self.raw[name], bool) else float(self.raw[name])
        except (TypeError, ValueError, OverflowError):
            number = math.nan
        if not (math.isfinite(number) and 0 <= number <= most):
            bounds = f"from 0 to {most:g}" if most < math.inf else "that is 0 or more"
            raise self.error(name, f"must be a number {bounds}, not {self.raw[name]!r:.60}")
        return number

    def time(self, name: str) -> float | None:
        """A time with no zone is taken as UTC."""
        if not self.has(name):
            return None
        try:
            moment = datetime.fromisoformat(self.text(name).strip().upper())
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        except (ValueError, OverflowError):
            raise self.error(name, f"must be a date such as 2026-01-31, not {self.raw[name]!r:.60}") from None

    def listed(self, name: str) -> list[Json]:
        value = self.raw[name] if self.has(name) else []
        if not isinstance(value, list):
            raise self.error(name, "must be a list")
        return value

    def texts(self, name: str) -> list[str]:
        """One text may stand for a list of one."""
        values = [self.raw[name]] if self.has(name) and isinstance(self.raw[name], str) else self.listed(name)
        if not all(isinstance(value, str) and value.strip() for value in values):
            raise self.error(name, "must be a list of texts")
        return values

    def part(self, name: str, *, required: bool = True) -> "Fields":
        if required and not self.has(name):
            raise self.error(name, "is missing")
        return Fields(self.raw[name] if self.has(name) else {}, self._path(name))

    def parts(self, name: str) -> list["Fields"]:
        return [Fields(value, f"{self._path(name)}[{place}]") for place, value in enumerate(self.listed(name))]

    def _path(self, name: str) -> str:
        return f"{self._place}.{name}" if self._place else name


def as_keyword(typed: str) -> str:
    """`In progress` and `in-progress` as `in_progress`."""
    return "_".join(typed.lower().replace("-", " ").split())


def timestamp(seconds: float) -> str:
    """To the second. The latest that can be written stands for any later time."""
    return f"{datetime.fromtimestamp(min(math.floor(seconds), 253402300799), UTC):%Y-%m-%dT%H:%M:%SZ}"
