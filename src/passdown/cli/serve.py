"""`passdown serve`."""

import os
from typing import TYPE_CHECKING

import click

from passdown.cli.output import note, redact_with, say
from passdown.cli.stores import open_store, store_option
from passdown.server.settings import LOOPBACK, Settings

if TYPE_CHECKING:
    from passdown.runs import Store

port_option = click.option(
    "--port", type=click.IntRange(0, 65535), default=8750, show_default=True, help="0 takes any free port."
)


@click.command("serve")
@store_option
@port_option
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--rules", metavar="FILE", help="A rules file for every run that is started through the server.")
@click.option("--public-url", metavar="URL", default="", help="Where people reach the board, behind a proxy.")
@click.option("--allow-host", "hosts", metavar="NAME", multiple=True, help="Another name to answer to. Repeatable.")
@click.option("--operator", metavar="NAME", default="operator", show_default=True, help="Whom the link signs in.")
@click.option("--no-link", is_flag=True, help="Print no sign-in link, for when others can read the output.")
@click.option(
    "--webhook-url",
    metavar="URL",
    default="",
    envvar="PASSDOWN_WEBHOOK_URL",
    show_envvar=True,
    help="Post here whatever needs a person, signed with $PASSDOWN_WEBHOOK_SECRET.",
)
@click.option(
    "--max-body",
    metavar="BYTES",
    type=click.IntRange(1),
    default=Settings.max_body,
    show_default=True,
    help="The largest request.",
)
@click.option(
    "--rate-limit",
    metavar="N",
    type=click.IntRange(1),
    default=Settings.rate_limit,
    show_default=True,
    help="Requests a minute for each token.",
)
def serve_command(
    store_url: str | None,
    port: int,
    host: str,
    rules: str | None,
    public_url: str,
    hosts: tuple[str, ...],
    operator: str,
    no_link: bool,
    webhook_url: str,
    max_body: int,
    rate_limit: int,
) -> None:
    """Start the HTTP API and the board, with MCP and A2A if their extras are installed.

    It prints a link that signs you in with every authority. Agents need a token: see `passdown token`.
    """
    settings = Settings(
        public_url=public_url,
        allowed_hosts=hosts,
        rules=rules,
        max_body=max_body,
        rate_limit=rate_limit,
        webhook_url=webhook_url,
        webhook_secret=os.environ.get("PASSDOWN_WEBHOOK_SECRET", ""),
    )
    import passdown.server.running  # noqa: F401  A missing extra should not leave a new store behind.

    if host not in LOOPBACK and not public_url.startswith("https://"):
        note("warning: tokens will cross the network in the clear. Put an HTTPS proxy in front, and give --public-url")
    run_server(open_store(store_url, create=True), settings, host, port, None if no_link else operator)


def run_server(store: "Store", settings: Settings, host: str, port: int, operator: str | None) -> None:
    from passdown.server.running import Started, serve

    redact_with(None)  # The sign-in link holds a token.

    def announce(started: Started) -> None:
        paths = ", ".join(f"/{name}" for name in ("api/v1", *started.protocols))
        note(f"serving {store.location} with the board and {paths}. Press Ctrl-C to stop.")
        if started.link:
            note(f"this link signs you in as {operator}, with every authority, for a day or until the server stops:")
        say(started.link or started.url)

    serve(store, settings, host, port, operator, announce)
