"""Naming and opening the store."""

from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from passdown.runs import Store

store_option = click.option(
    "--store",
    "store_url",
    metavar="PATH|URL",
    help="A SQLite file or a postgresql:// URL. The default is $PASSDOWN_URL, or .passdown/passdown.db.",
)


def open_store(url: str | None, *, create: bool = False) -> "Store":
    """The store, closed when the command ends. Only a command that adds work may create one."""
    from passdown.runs import connect

    return click.get_current_context().with_resource(connect(url, create=create))
