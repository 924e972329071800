"""Reading an object from someone else's file, so that a bad field is named."""

import math
from collections.abc import Callable, Collection
from datetime import UTC, datetime
from functools import cache, partial
from typing import Annotated, Any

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
        value: str | None = self._checked(name, str | None, "text")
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
        bounds = f"from 0 to {most:g}" if most < math.inf else "that is 0 or more"
        # Markdown and YAML give a number as text.
        strict = not isinstance(self.raw.get(name), str)
        limits = {"strict": strict, "ge": 0, "le": most, "allow_inf_nan": False}
        return self._checked(name, float, f"a number {bounds}", **limits) if self.has(name) else None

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
        return self._checked(name, list[Json], "a list") if self.has(name) else []

    def texts(self, name: str) -> list[str]:
        """One text may stand for a list of one."""
        found = self._checked(name, str | list[str], "a list of texts") if self.has(name) else []
        texts: list[str] = [found] if isinstance(found, str) else found
        if not all(map(str.strip, texts)):
            raise self.error(name, "must be a list of texts, and none blank")
        return texts

    def part(self, name: str, *, required: bool = True) -> "Fields":
        if required and not self.has(name):
            raise self.error(name, "is missing")
        return Fields(self.raw[name] if self.has(name) else {}, self._path(name))

    def parts(self, name: str) -> list["Fields"]:
        return [Fields(value, f"{self._path(name)}[{place}]") for place, value in enumerate(self.listed(name))]

    def _checked(self, name: str, kind: Any, wanted: str, **limits: Any) -> Any:
        try:
            return _validator(kind, **limits)(self.raw.get(name))
        except ValueError:
            raise self.error(name, f"must be {wanted}, not {self.raw[name]!r:.60}") from None

    def _path(self, name: str) -> str:
        return f"{self._place}.{name}" if self._place else name


@cache
def _validator(kind: Any, *, strict: bool = True, **limits: Any) -> Callable[[Json], Any]:
    from pydantic import Field, TypeAdapter

    return partial(TypeAdapter(Annotated[kind, Field(**limits)]).validate_python, strict=strict)


def as_keyword(typed: str) -> str:
    """`In progress` and `in-progress` as `in_progress`."""
    return "_".join(typed.lower().replace("-", " ").split())


def timestamp(seconds: float) -> str:
    """To the second. The latest that can be written stands for any later time."""
    return f"{datetime.fromtimestamp(min(math.floor(seconds), 253402300799), UTC):%Y-%m-%dT%H:%M:%SZ}"
