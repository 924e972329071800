"""Writing to the terminal. Everything printed passes through here, so users' text stays text."""

import json

import click

from passdown.contract import Json
from passdown.contract.text import printable


def say(text: str) -> None:
    """Print a result."""
    click.echo(printable(text))


def say_json(value: Json) -> None:
    # ASCII only, so that no control character reaches a terminal and none is lost.
    click.echo(json.dumps(value, indent=2))


def note(text: str) -> None:
    """Print a warning, an error or a remark, apart from the result."""
    click.echo(f"passdown: {printable(text)}", err=True)
