"""The Click group that finds and runs each command."""

from importlib import import_module
from typing import Any

import click

from passdown.cli import ABOUT, COMMANDS, overview


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f"passdown.cli.{COMMANDS[cmd_name][0]}")
        command: click.Command = getattr(module, f"{cmd_name}_command")
        return command

    def get_help(self, ctx: click.Context) -> str:
        return overview()

    def invoke(self, ctx: click.Context) -> Any:
        from passdown.cli.output import note
        from passdown.contract import PassdownError

        try:
            return super().invoke(ctx)
        except PassdownError as error:
            note(f"error: {error}")
        except BrokenPipeError:  # Click ends quietly, as a command in a pipeline should.
            raise
        except OSError as error:
            place = f"{error.filename!s:.200}: " if error.filename else ""
            note(f"error: {place}{error.strerror or error}")
        raise click.exceptions.Exit(2)


@click.group(
    cls=_Commands, help=ABOUT, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(package_name="passdown")
def cli() -> None:
    pass
