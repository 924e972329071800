"""Any Python value as JSON, so that recording a call never breaks the tool."""

import base64
import dataclasses
import math
from collections.abc import Callable, Mapping
from datetime import date, time
from enum import Enum
from numbers import Integral, Number
from os import PathLike
from typing import Any, NamedTuple

from passdown.contract import Json

NOT_FINITE = ("NaN", "Infinity", "-Infinity")
_DEEPEST = 60
_PLAIN = (str, bool, type(None))


class Recordable(NamedTuple):
    value: Json
    exact: bool
    """Whether reading it back gives an equal value of the same types."""


def recordable(value: object) -> Recordable:
    if _is_plain(value):
        return Recordable(value, True)
    if type(value) is dict and all(type(key) is str and _is_plain(item) for key, item in value.items()):
        return Recordable(dict(value), True)
    converter = _Converter(simpler, _DEEPEST, forgives=True)
    return Recordable(converter.convert(value), converter.exact)


def as_json(value: object, simplify: Callable[[Any], object], deepest: int) -> Json:
    """For input, of which nothing may be passed over. It raises `RecursionError`, or whatever `simplify` does."""
    return _Converter(simplify, deepest, forgives=False).convert(value)


def _is_plain(value: Any) -> bool:
    kind = type(value)
    return kind in _PLAIN or (kind is float and math.isfinite(value)) or (kind is int and value.bit_length() < 4096)


class _Converter:
    def __init__(self, simplify: Callable[[Any], object], deepest: int, *, forgives: bool) -> None:
        self._simplify, self._deepest, self._forgives = simplify, deepest, forgives
        self.exact = True
        self._inside: set[int] = set()

    def convert(self, value: Any) -> Json:
        if _is_plain(value):
            return value
        kind = type(value)
        if id(value) in self._inside or len(self._inside) > self._deepest:
            if not self._forgives:
                raise RecursionError
            self.exact = False
            return "<nested too deeply>"
        self._inside.add(id(value))
        try:
            if kind is list:
                return [self.convert(item) for item in value]
            if kind is dict and all(type(key) is str for key in value):
                return {key: self.convert(item) for key, item in value.items()}
            self.exact = False
            return self.convert(self._simplify(value))
        except Exception:  # Other people's __repr__, properties and serialisers can raise anything.
            if not self._forgives:
                raise
            self.exact = False
            return f"<{kind.__name__}>"
        finally:
            self._inside.discard(id(value))


def simpler(value: Any) -> object:
    """One step towards JSON."""
    kind: Any = type(value)
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else "NaN" if math.isnan(value) else NOT_FINITE[1 + (value < 0)]
    if isinstance(value, Integral):
        return hex(value) if kind is int else int(value)
    if isinstance(value, (bytes, bytearray, memoryview)):
        return {"base64": base64.b64encode(value).decode()}
    if isinstance(value, (date, time)):
        return value.isoformat()
    if isinstance(value, Mapping):
        return {str(key): item for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return list(value)
    if isinstance(value, (set, frozenset)):
        return sorted(value, key=repr)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(value, "returncode"):  # A finished process.
        parts = {name: getattr(value, name, None) for name in ("returncode", "stdout", "stderr")}
        return {name: part.decode(errors="replace") if type(part) is bytes else part for name, part in parts.items()}
    if hasattr(value, "model_dump"):
        return value.model_dump()
    if isinstance(value, (Number, PathLike)) or kind.__str__ is not object.__str__:
        return str(value)
    # The default repr holds an address, which would make every retry look like a different call.
    return f"<{kind.__name__}>" if kind.__repr__ is object.__repr__ else repr(value)
