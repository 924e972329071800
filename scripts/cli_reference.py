"""Print docs/cli.md from the commands' own help.

python -m scripts.cli_reference
"""

import re
from collections.abc import Iterator

import click

from passdown.cli.group import cli

_OPENING = """\
# Command line

This page is the output of `--help`, which every command takes. `make docs` writes it again. `--store` is a SQLite
file or a `postgresql://` URL, by default [the project's store](storage.md), and `--json` prints the result as JSON.
"""
_SAID_ONCE = re.compile(r"(?m)^(  --store PATH\|URL|  --json) +(?:A SQLite|Print the result as JSON).*(?:\n {6,}.*)*")


def reference() -> str:
    root = click.Context(cli, info_name="passdown", terminal_width=100, **cli.context_settings)
    return "\n".join([_OPENING, *_sections(root)])


def _sections(context: click.Context) -> Iterator[str]:
    text = re.sub(
        r"(?:\n\nOptions:(?=\n.*(?:\n\n|$)))?\n  -h, --help .*", "", _SAID_ONCE.sub(r"\1", context.get_help())
    )
    yield f"## {context.command_path}\n\n```text\n{text}\n```\n"
    if isinstance(group := context.command, click.Group):
        for name in group.list_commands(context):
            command = group.get_command(context, name)
            if command and not command.hidden:
                yield from _sections(click.Context(command, parent=context, info_name=name))


if __name__ == "__main__":
    print(reference(), end="")
