"""Print docs/cli.md from the commands' own help.

python -m scripts.cli_reference
"""

from collections.abc import Iterator

import click

from passdown.cli.group import cli


def reference() -> str:
    root = click.Context(cli, info_name="passdown", terminal_width=100, **cli.context_settings)
    opening = "# Command line\n\nThis page is the output of `--help`. `make docs` writes it again.\n"
    return "\n".join([opening, *_sections(root)])


def _sections(context: click.Context) -> Iterator[str]:
    yield f"## {context.command_path}\n\n```text\n{context.get_help()}\n```\n"
    if isinstance(group := context.command, click.Group):
        for name in group.list_commands(context):
            command = group.get_command(context, name)
            if command and not command.hidden:
                yield from _sections(click.Context(command, parent=context, info_name=name))


if __name__ == "__main__":
    print(reference(), end="")
