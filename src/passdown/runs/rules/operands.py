"""Which values a condition reads, and as what.

CEL says that `"450" == 450` and `NaN > 200` are false, which would let a call through. So each value is brought to
the type that the condition compares it with, as the tool would, and a value that cannot be is an error.
"""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple, TypeAlias

from passdown.contract import Json
from passdown.runs.values.recordable import NOT_FINITE

Use: TypeAlias = Literal["number", "text", "boolean", "ordered", "any"]

_TOKEN = re.compile(
    r"//[^\n]*"
    r"""|[rR](?:"{3}.*?"{3}|'{3}.*?'{3}|"[^"]*"|'[^']*')"""
    r"""|"{3}.*?"{3}|'{3}.*?'{3}|"(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?"""
    r"|\d+\.\d+\w*|\w+|[<>=!]=|&&|\|\||\S",
    re.DOTALL,
)
_ORDERING = ("<", "<=", ">", ">=", "-", "*", "/", "%")
_OPERATORS = (*_ORDERING, "==", "!=", "+")
_TEXT_METHODS = ("contains", "startsWith", "endsWith", "matches", "lowerAscii", "upperAscii", "trim", "split")
_HALF_A_PAIR = re.compile("[\ud800-\udfff]")


class Unreadable(Exception):
    """A value cannot be compared. The message names it, and never shows it: it may be withheld from the caller."""


class Operand(NamedTuple):
    path: tuple[str, ...]
    """As in `("args", "amount")`."""
    use: Use
    optional: bool
    """Whether the condition itself tests that it is there."""

    @property
    def name(self) -> str:
        return ".".join(self.path)


def tokens_of(condition: str) -> list[str]:
    return [token for token in _TOKEN.findall(condition) if not token.startswith("//")]


def operands(condition: str) -> list[Operand]:
    """Each comes before any that lies inside it, which is the order that `read` needs."""
    tokens = ["", "", *tokens_of(condition), "", "", ""]
    uses: dict[tuple[str, ...], set[Use]] = {}
    guarded: list[tuple[str, ...]] = []
    for start, token in enumerate(tokens):
        if token not in ("args", "state") or tokens[start - 1] == ".":
            continue
        path, end = _path_at(tokens, start)
        left, before, after, right = tokens[start - 2], tokens[start - 1], tokens[end], tokens[end + 1]
        if (left, before) == ("has", "(") or "null" in (left, right):
            guarded.append(path)
        elif before == "in" and _is_text(left):
            guarded.append((*path, left[1:-1]))
        found = uses.setdefault(path, set())
        if after == "." and right in _TEXT_METHODS:
            found.add("text")
        elif after == "in" and right == "[":
            found.add(_use("==", tokens[end + 2]))
        elif after not in (".", "["):
            found |= {_use(before, left), _use(after, tokens[end + 2] if right == "-" else right)}
    return [
        Operand(path, _agreed(found), any(path[: len(guard)] == guard for guard in guarded))
        for path, found in sorted(uses.items(), key=lambda item: len(item[0]))
    ]


def read(wanted: Sequence[Operand], values: dict[str, Json]) -> dict[str, Json]:
    """A copy of `values` that holds just what the condition reads, each as the type that it is compared with."""
    reading: dict[str, Json] = {root: {} for root in values}
    for operand in wanted:
        source, target = values, reading
        for step in operand.path[:-1]:
            source = source.get(step) if isinstance(source, dict) else None  # type: ignore[assignment]
            if not isinstance(source, dict):
                break
            target[step] = target = dict(target.get(step, {}))
        last = operand.path[-1]
        present = isinstance(source, dict) and last in source
        if present and source[last] is not None:
            target[last] = _convert(source[last], operand)
        elif not operand.optional:
            raise Unreadable(f"{operand.name} is {'null' if present else 'missing'}")
        elif present:
            target[last] = None
    return reading


def with_numbers(value: Json) -> Json:
    """The value with every string that spells a number as that number."""
    if isinstance(value, dict):
        return {key: with_numbers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [with_numbers(item) for item in value]
    number = _number(value) if isinstance(value, str) else None
    return value if number is None else number


def _path_at(tokens: list[str], start: int) -> tuple[tuple[str, ...], int]:
    path, end = [tokens[start]], start + 1
    while True:
        if tokens[end] == "." and tokens[end + 2] != "(":
            path.append(tokens[end + 1])
            end += 2
        elif (
            tokens[end] == "[" and _is_text(tokens[end + 1]) and "\\" not in tokens[end + 1] and tokens[end + 2] == "]"
        ):
            path.append(tokens[end + 1].lstrip("rR").strip("\"'"))
            end += 3
        else:
            return tuple(path), end


def _is_text(token: str) -> bool:
    return token.endswith(("'", '"'))


def _use(operator: str, other: str) -> Use:
    if operator not in _OPERATORS:
        return "any"
    if _is_text(other):
        return "text"
    if other[:1].isdigit():
        return "number"
    if other in ("true", "false"):
        return "boolean"
    return "ordered" if operator in _ORDERING else "any"


def _agreed(uses: set[Use]) -> Use:
    definite = uses - {"any", "ordered"} or uses - {"any"}
    return definite.pop() if len(definite) == 1 else "any"


def _convert(value: Json, operand: Operand) -> Json:
    use = operand.use
    if use == "number" and type(value) in (int, float):
        return value
    for text in (value,) if isinstance(value, str) else _texts(value):
        # CEL would read only as far as the NUL.
        if "\0" in text or _HALF_A_PAIR.search(text):
            raise Unreadable(f"{operand.name} holds a character that cannot be compared")
        if text in NOT_FINITE and use != "text":
            raise Unreadable(f"{operand.name} is not a finite number")
    if use == "text" and isinstance(value, str):
        return value
    number = _number(value)
    if use == "number" and number is None:
        raise Unreadable(f"{operand.name} is not a number")
    if use in ("number", "ordered"):
        return value if number is None else number
    if use == "text":
        if number is None:
            raise Unreadable(f"{operand.name} is not text")
        return str(value)
    # A tool may read "false" as true or as false, so neither is assumed.
    if use == "boolean" and not isinstance(value, bool):
        raise Unreadable(f"{operand.name} is not true or false")
    return value


def _number(value: Json) -> int | float | None:
    if isinstance(value, str):
        with suppress(ValueError):
            return int(value)
        with suppress(ValueError):
            return number if math.isfinite(number := float(value)) else None
    return value if isinstance(value, (int, float)) and not isinstance(value, bool) else None


def _texts(value: Json) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, (dict, list)):
        for item in (*value, *value.values()) if isinstance(value, dict) else value:
            yield from _texts(item)
