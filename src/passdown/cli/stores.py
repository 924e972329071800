"""What the commands that use a store share."""

import re
import sys
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from passdown.cli.output import say, say_json
from passdown.contract import Json, UsageError
from passdown.contract.text import one_line

if TYPE_CHECKING:
    from passdown.runs import Store

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}

store_option = click.option(
    "--store",
    "store_url",
    metavar="PATH|URL",
    help="A SQLite file or a postgresql:// URL. The default is $PASSDOWN_URL, or .passdown/passdown.db.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def open_store(url: str | None, *, create: bool = False) -> "Store":
    """The store, closed when the command ends. Only a command that adds work may create one."""
    from passdown.runs import connect

    return click.get_current_context().with_resource(connect(url, create=create))


class Duration(click.ParamType):  # type: ignore[type-arg,unused-ignore]
    name = "duration"

    def __init__(self, *, needs_unit: bool = False) -> None:
        self._needs_unit = needs_unit

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        found = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([smhdw]?)", str(value).strip().lower())
        if not found or (self._needs_unit and not found[2]):
            self.fail(f"{value!r} is not a duration such as 90s, 10m, 2h or 30d", param, ctx)
        return float(found[1]) * _UNITS[found[2] or "s"]


def text_argument(value: str) -> str:
    """The argument, or standard input if it is `-`."""
    if value != "-":
        return value
    try:
        return sys.stdin.buffer.read().decode("utf-8-sig").strip()
    except UnicodeDecodeError:
        raise UsageError("standard input is not UTF-8 text") from None


def report(as_json: bool, value: Json, text: str) -> None:
    if as_json:
        say_json(value)
    elif text:
        say(text)


def table(rows: Sequence[Sequence[object]]) -> str:
    """Aligned columns, one line for each row."""
    cells = [[one_line(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def short(run_id: str) -> str:
    """Enough of a generated id to name its run."""
    return run_id[:10] if re.fullmatch(r"[0-9a-f]{32}", run_id) else run_id


def age(moment: float) -> str:
    seconds = max(0.0, time.time() - moment)
    unit = next((unit for unit in "dhm" if seconds >= _UNITS[unit]), "s")
    return f"{seconds // _UNITS[unit]:.0f}{unit}"
