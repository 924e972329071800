"""Writing to the terminal. Everything printed passes through here, so users' text stays text, less its secrets."""

import json
import re
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from passdown.contract import Json
from passdown.contract.text import one_line, printable

if TYPE_CHECKING:
    from passdown.text.redaction import Redactor

SECONDS_IN = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_REDACTOR = "passdown.redactor"


def hide(value: Json) -> Json:
    """The value without its secrets, or any that this command has met before."""
    from passdown.text.redaction import Redactor

    context = click.get_current_context(silent=True)
    if context and context.params.get("redact") is False:
        return value
    redactor = context.meta.setdefault(_REDACTOR, Redactor()) if context else Redactor()
    return redactor.everywhere(value) if redactor else value


def redact_with(redactor: "Redactor | None") -> None:
    """For the rest of this command. None is for one whose result is itself a secret, or has to be exact."""
    click.get_current_context().meta[_REDACTOR] = redactor


def say(text: str) -> None:
    """Print a result."""
    click.echo(_as_result(printable(text)))


def say_json(value: Json) -> None:
    # ASCII only, so that no control character reaches a terminal and none is lost.
    click.echo(json.dumps(_as_result(value), indent=2))


def _as_result(value: Json) -> Json:
    """A command that takes --redact has done so already, and a second pass could break a size or a checksum."""
    context = click.get_current_context(silent=True)
    return value if context and "redact" in context.params else hide(value)


def note(text: str) -> None:
    """Print a warning, an error or a remark, apart from the result."""
    click.echo(f"passdown: {hide(printable(text))}", err=True)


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
    unit = next((unit for unit in "dhm" if seconds >= SECONDS_IN[unit]), "s")
    return f"{seconds // SECONDS_IN[unit]:.0f}{unit}"
