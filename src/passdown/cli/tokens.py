"""`passdown token`."""

from datetime import UTC, datetime

import click

from passdown.cli.options import Duration, json_option
from passdown.cli.output import note, redact_with, report, short, table
from passdown.cli.stores import open_store, store_option
from passdown.server import tokens


@click.group("token")
def token_command() -> None:
    """Make, list and revoke the server's tokens. A token decides who is acting."""


@token_command.command("create")
@click.argument("name")
@click.option("--person", is_flag=True, help="For a person. The default is an agent.")
@click.option(
    "--authority", "authorities", metavar="NAME", multiple=True, help="One that the person holds, or '*'. Repeatable."
)
@click.option("--run", metavar="RUN", help="Limit it to this run.")
@click.option("--all-runs", is_flag=True, help="Let an agent reach every run, not just those where it has work.")
@click.option("--expires", type=Duration(needs_unit=True), help="Its lifetime, such as 8h or 30d.")
@store_option
@json_option
def create_command(
    name: str,
    person: bool,
    authorities: tuple[str, ...],
    run: str | None,
    all_runs: bool,
    expires: float | None,
    store_url: str | None,
    as_json: bool,
) -> None:
    """Make a token for the agent or person NAME, and print it once."""
    store = open_store(store_url, create=run is None)
    token, secret = tokens.create(
        store,
        name,
        kind="person" if person else "agent",
        authorities=authorities,
        run=run,
        all_runs=all_runs,
        lifetime=expires,
    )
    redact_with(None)
    note(f"made token {token.id} for {token.principal.name} in {store.location}. It cannot be shown again.")
    report(as_json, {**token.to_json(), "token": secret}, secret)


@token_command.command("list")
@click.option("--all", "everything", is_flag=True, help="Include those that are expired or revoked.")
@store_option
@json_option
def list_command(everything: bool, store_url: str | None, as_json: bool) -> None:
    """List the tokens, without their secrets."""
    found = [token for token in tokens.listed(open_store(store_url)) if everything or token.state == "active"]
    if not found and not as_json:
        note("there are no active tokens: `passdown token create NAME` makes one")
    heading = ("ID", "NAME", "KIND", "AUTHORITIES", "RUN", "EXPIRES", "STATE")
    report(as_json, [token.to_json() for token in found], table([heading, *map(_row, found)]) if found else "")


@token_command.command("revoke")
@click.argument("token_id", metavar="ID")
@store_option
@json_option
def revoke_command(token_id: str, store_url: str | None, as_json: bool) -> None:
    """End a token, and every browser session that it started."""
    token = tokens.revoke(open_store(store_url), token_id)
    report(as_json, token.to_json(), f"revoked {token.id}, the token of {token.principal.name}")


def _row(token: tokens.Token) -> tuple[str, ...]:
    who = token.principal
    ends = token.expires_at and f"{datetime.fromtimestamp(min(token.expires_at, 2e11), UTC):%Y-%m-%d %H:%M} UTC"
    return (
        token.id,
        who.name,
        who.kind,
        ", ".join(who.authorities),
        short(who.run_id or ("any" if who.all_runs else "its own")),
        ends or "never",
        token.state,
    )
