"""`passdown schema`."""

import click

from passdown.cli.output import say_json
from passdown.contract.schema import SCHEMA_NAMES, json_schema


@click.command("schema")
@click.argument("name", type=click.Choice(SCHEMA_NAMES), default="handoff", metavar="[NAME]")
def schema_command(name: str) -> None:
    """Print the contract's JSON Schema.

    NAME is handoff (the default), receipt, entry, or one kind of entry, such as rule.
    """
    say_json(json_schema(name))
