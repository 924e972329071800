"""Options and kinds of argument that several commands take."""

import re
import sys
from typing import Any

import click

from passdown.cli.output import SECONDS_IN
from passdown.contract import UsageError

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


class Duration(click.ParamType):  # type: ignore[type-arg,unused-ignore]
    name = "duration"

    def __init__(self, *, needs_unit: bool = False) -> None:
        self._needs_unit = needs_unit

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        found = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([smhdw]?)", str(value).strip().lower())
        if not found or (self._needs_unit and not found[2]):
            self.fail(f"{value!r} is not a duration such as 90s, 10m, 2h or 30d", param, ctx)
        return float(found[1]) * SECONDS_IN[found[2] or "s"]


def standard_input(most: int = -1) -> bytes:
    if sys.stdin is None:
        raise UsageError("- means standard input, which is closed")
    return sys.stdin.buffer.read(most)


def text_argument(value: str) -> str:
    """The argument, or standard input if it is `-`."""
    if value != "-":
        return value
    try:
        return standard_input().decode("utf-8-sig").strip()
    except UnicodeDecodeError:
        raise UsageError("standard input is not UTF-8 text") from None
