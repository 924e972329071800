"""Telling one call, and one tool, from another where the recorded form cannot."""

import functools
import inspect
import operator
import os
import re
import weakref
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import is_dataclass
from datetime import date
from enum import Enum
from numbers import Number
from pathlib import PurePath
from typing import Any

from passdown.contract import Json, digest
from passdown.contract.recordable import recordable

_DEEPEST_OBJECT = 3
_NAMES_IT = re.compile(r"(?:[a-z]\w*_)?(?:id|number)|name|sku|pk")
_tokens: dict[int, str] = {}


def call_key(tool: str, args: Mapping[str, Json]) -> str:
    return digest([tool, args])[7:39]


def labelled(value: Any, depth: int = 0) -> Any:
    """The value, with each object that would be recorded as a bare `<Order>` showing its id to whoever approves."""
    kind: Any = type(value)
    if kind in (dict, list, tuple) and depth < 6:
        before = list(value.values() if kind is dict else value)
        after = [labelled(item, depth + 1) for item in before]
        if all(map(operator.is_, before, after)):
            return value
        return dict(zip(value, after, strict=True)) if kind is dict else after
    if kind.__repr__ is not object.__repr__ or kind.__str__ is not object.__str__:
        return value
    shown = [f" {name}={item!r:.80}" for name, item in _attributes(value).items() if _names_it(name, item)]
    return f"<{kind.__name__}{''.join(shown)}>" if shown else value


def fingerprint(value: object) -> str:
    """A digest of what is inside the value. Nothing of it is stored, as an object may hold secrets."""
    return digest(_inside(value, _DEEPEST_OBJECT, set()))[7:39]


def unseen_part(args: dict[str, object], recorded: Json) -> str:
    """Empty where the recorded form hides nothing, so that a tuple and the list that it becomes are one call."""
    inside = _inside(args, _DEEPEST_OBJECT, set())
    return "" if inside == recorded else digest(inside)[7:39]


def bound_arguments(function: Callable[..., Any]) -> str:
    """What a partial function has fixed, which its callers' arguments do not show."""
    return fingerprint(function.args) if isinstance(function, functools.partial) and function.args else ""


def source_of(function: Callable[..., Any]) -> str:
    """The same for the same tool. Only a module's own function can be known again in another process."""
    if isinstance(function, functools.partial):
        return f"{source_of(function.func)} {bound_arguments(function)}"
    if inspect.ismethod(function):
        return f"{function.__qualname__} {_token(function.__self__)}"
    if inspect.isfunction(function) and "<" not in function.__qualname__ and not function.__closure__:
        return f"{function.__module__}.{function.__qualname__}"
    return _token(function)


def _token(thing: object) -> str:
    token = os.urandom(8).hex()
    if id(thing) not in _tokens:
        with suppress(TypeError):  # What cannot be watched gets a new token each time, and so is never the same.
            weakref.finalize(thing, _tokens.pop, id(thing), None)
            _tokens[id(thing)] = token
    return _tokens.get(id(thing), token)


def _names_it(name: object, value: object) -> bool:
    return type(value) in (str, int) and bool(_NAMES_IT.fullmatch(str(name))) and "session" not in str(name)


def _attributes(value: object) -> dict[str, object]:
    found: dict[str, object] = {}
    with suppress(Exception):  # Other people's attributes can raise anything.
        found |= getattr(value, "__dict__", {})
        slots = (
            name for cls in type(value).__mro__ for name, kind in vars(cls).items() if inspect.ismemberdescriptor(kind)
        )
        found |= {name: getattr(value, name, None) for name in slots if not name.startswith("__")}
    return found


def _inside(value: Any, depth: int, seen: set[int]) -> Json:
    if value is None or isinstance(value, (str, bytes, Number, Enum, date, PurePath)):
        return recordable(value).value
    if id(value) in seen or len(seen) > 60:
        return None
    seen = seen | {id(value)}
    if isinstance(value, dict):
        return {str(recordable(key).value): _inside(item, depth, seen) for key, item in list(value.items())}
    if isinstance(value, (list, tuple)):
        return [_inside(item, depth, seen) for item in value]
    with suppress(TypeError, ValueError, BufferError):  # An array prints only its corners.
        return digest(bytes(memoryview(value)).hex())
    if depth > 0 and (is_dataclass(type(value)) or hasattr(type(value), "model_dump")):
        return _inside(_attributes(value), depth - 1, seen)
    attributes = {} if callable(value) or inspect.ismodule(value) or depth <= 0 else _attributes(value)
    return [type(value).__name__, _inside(attributes, depth - 1, seen) if attributes else recordable(value).value]
