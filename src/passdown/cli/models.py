"""The options that name a model, shared by the commands that can use one."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

from passdown.cli.output import note
from passdown.contract import Entry
from passdown.contract.text import count_of

if TYPE_CHECKING:
    from passdown.assist import Model

F = TypeVar("F", bound=Callable[..., Any])


def model_options(command: F) -> F:
    """Adds the parameters `model`, `model_url` and `model_timeout`."""
    options = (
        click.option(
            "--model", metavar="NAME|URL", help="A model at --model-url, an endpoint, or python:MODULE:FUNCTION."
        ),
        click.option("--model-url", metavar="URL", help="An OpenAI-compatible endpoint. Default: $PASSDOWN_MODEL_URL."),
        click.option(
            "--model-timeout",
            type=click.FloatRange(0, 86400, min_open=True),
            default=60,
            metavar="SECONDS",
            help="For each request. Default: 60.",
        ),
    )
    for option in reversed(options):
        command = option(command)
    return command


def chosen_model(model: str | None, model_url: str | None, model_timeout: float) -> "Model | None":
    if not (named := model or model_url):
        return None
    from passdown.assist.model import as_model

    return as_model(named, url=model_url, timeout=model_timeout)


def with_model_help(entries: list[Entry], model: "Model | None") -> tuple[list[Entry], list[str]]:
    """The entries with whatever the model found, and any warnings."""
    if model is None:
        return entries, []
    from passdown.assist.finding import find_missed

    helped = find_missed(entries, model)
    if helped.added:
        note(f"the model found {count_of(len(helped.added), 'more entry', 'more entries')}")
    return helped.entries, helped.warnings
