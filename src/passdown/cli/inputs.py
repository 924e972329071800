"""Reading the transcript that a command is given."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from passdown.cli.options import standard_input
from passdown.text.decoding import MAX_BYTES
from passdown.transcripts import FORMATS, Transcript, read_transcript

F = TypeVar("F", bound=Callable[..., Any])


def transcript_options(command: F) -> F:
    command = click.option(
        "--conversation", metavar="N|ID", help="Which conversation to read, from a file that holds many."
    )(command)
    return click.option(
        "--from",
        "source_format",
        metavar="FORMAT",
        help=f"The transcript's format, if detection gets it wrong: {', '.join(FORMATS)}.",
    )(command)


redact_option = click.option(
    "--redact/--no-redact", default=True, help="Hide keys, tokens and passwords (the default)."
)


def load_transcript(file: object, source_format: str | None, conversation: str | None) -> Transcript:
    source = standard_input(MAX_BYTES + 1) if file == "-" else file
    return read_transcript(source, source_format=source_format, conversation=conversation)
