"""Carrying an agent's handoffs to a remote A2A agent."""

import os
from contextlib import suppress

import click

from passdown.cli.options import Duration, json_option
from passdown.cli.output import note, report
from passdown.cli.stores import open_store, store_option
from passdown.contract import UsageError

_TOKEN = "PASSDOWN_A2A_TOKEN"


@click.command("a2a", epilog=f"If ${_TOKEN} is set, it is sent as a bearer token.")
@click.argument("receiver", metavar="AGENT")
@click.argument("url")
@click.option("--handoff", metavar="ID", help="Carry just this one, print its result, and exit.")
@click.option("--trust-host", "hosts", multiple=True, metavar="HOST", help="Another host that the card may point to.")
@click.option("--lease", type=Duration(), default="30s", show_default=True, help="How soon another can take over.")
@click.option("--patience", type=Duration(), default="60s", show_default=True, help="How long it may be unreachable.")
@click.option("--reply-within", type=Duration(), default="1h", show_default=True, help="How long to await a reply.")
@store_option
@json_option
def a2a_command(
    receiver: str,
    url: str,
    handoff: str | None,
    hosts: tuple[str, ...],
    lease: float,
    patience: float,
    reply_within: float,
    store_url: str | None,
    as_json: bool,
) -> None:
    """Carry each handoff for AGENT to the A2A agent at URL, and record how it ends. It runs until interrupted.

    With --handoff, it exits with 1 unless that handoff is done. To be called over A2A, use `passdown serve`.
    """
    import asyncio
    import signal

    from passdown.runs import Delegation
    from passdown.server.a2a import RemoteAgent

    def tell(after: Delegation) -> None:
        report(as_json, after.to_json(), f"{after.id} is {'queued again' if after.status == 'sent' else after.status}")

    remote = RemoteAgent(
        url,
        token=os.environ.get(_TOKEN),
        trusted_hosts=hosts,
        lease=lease,
        patience=patience,
        reply_within=reply_within,
    )
    store = open_store(store_url, create=handoff is None)
    if handoff is None:
        note(f"carrying handoffs for {receiver} until interrupted")
        # A process started in the background inherits an ignored SIGINT, and a service manager sends SIGTERM.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            asyncio.run(remote.serve(store, receiver, on_attempt=tell))
        return
    if (meant := store.run_of(handoff).delegation(handoff).receiver) != receiver:
        raise UsageError(f"{handoff} is for {meant}, not {receiver}")
    result = asyncio.run(remote.send(store, handoff))
    report(as_json, result.to_json(), result.text)
    if question := result.delegation.question:
        note(f"answer with `passdown answer {result.delegation.run_id} {question} TEXT`, then run this again")
    if result.status != "done":
        raise SystemExit(1)
