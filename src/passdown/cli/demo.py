"""`passdown demo`: the refund story, played through the real API. Every result shown is what the API returned."""

import textwrap
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import click

from passdown.cli.options import json_option
from passdown.cli.output import say, say_json, table
from passdown.cli.serve import port_option, run_server
from passdown.contract.text import count_of
from passdown.runs import Agent, Denied, Run, Store, connect
from passdown.server import Settings
from passdown.server.sample_day import limit_refunds, sample_store
from passdown.storage import TEMPORARY

REQUEST = "Order A-1001 arrived damaged. Refund it and arrange pickup."


class Scene(NamedTuple):
    title: str
    text: str


class _Shop:
    """The tools. It counts how often each really ran."""

    def __init__(self) -> None:
        self.ran: Counter[str] = Counter()

    def lookup_order(self, order_id: str) -> dict[str, object]:
        self.ran["lookup_order"] += 1
        return {"order_id": order_id, "item": "espresso machine", "total": 450}

    def carrier_status(self, order_id: str) -> str:
        raise ConnectionError("carrier API 503")

    def issue_refund(self, order_id: str, amount: float) -> str:
        self.ran["issue_refund"] += 1
        return f"refund RF-77 of ${amount} sent for {order_id}"


@click.command("demo")
@json_option
@click.option("--serve", is_flag=True, help="Instead, open the board on a sample day's work.")
@port_option
def demo_command(as_json: bool, serve: bool, port: int) -> None:
    """Play a refund story in a temporary store. It needs no model and no network."""
    if serve:
        if as_json:
            raise click.UsageError("--json and --serve cannot go together")
        with sample_store() as store:
            run_server(store, Settings(), "127.0.0.1", port, "operator")
        return
    with connect(TEMPORARY) as store:
        scenes = list(play(store))
    if as_json:
        say_json([scene._asdict() for scene in scenes])
    else:
        blocks = (
            f"{n}. {title}\n\n{textwrap.indent(text.strip(), '     ')}" for n, (title, text) in enumerate(scenes, 1)
        )
        say("\n\n".join(blocks))


def play(store: Store) -> Iterator[Scene]:
    shop = _Shop()
    run = store.start(REQUEST)
    limit = limit_refunds(run)
    yield Scene("The user asks for something, and sets a rule.", f"{REQUEST}\n{limit.text}")

    triage = run.agent("triage")
    _look_into_it(triage, shop)
    sent = triage.hand_off("refunds", task="Refund order A-1001", done_when="the customer has a confirmation")
    first = store.claim("refunds", lease=0.2, wait=None, worker="worker-1")
    assert first is not None
    yield Scene("Triage looks into it and hands off. It writes no summary: code compiles this brief.", first.brief.text)

    delivery = store.claim("refunds", wait=None, worker="worker-2")
    assert delivery is not None
    refunds = delivery.accept()
    attempts = [(each.worker, each.ending or "holds it now") for each in run.delegation(sent).attempts]
    yield Scene(
        "The first worker goes silent. Its lease runs out, and another takes over and gives a receipt.",
        f"{table(attempts)}\n\n{delivery.acknowledgement}",
    )

    yield from _refund(run, refunds, shop)
    delivery.done("Refunded $450 as RF-77", evidence=run.entries()[-1])
    (report,) = triage.wait(sent)
    triage.review(sent)
    yield Scene(
        "The result goes back to triage with its evidence, and the record checks out.",
        f"{report.text} ({'verified' if report.verified else 'unverified'})\n"
        f"Owner now: {run.summary().owner}\n"
        f"{count_of(run.summary().events, 'event')}, {count_of(len(store.verify()), 'fault')} found by verify",
    )


def _look_into_it(triage: Agent, shop: _Shop) -> None:
    triage.tool(shop.lookup_order, read_only=True)("A-1001")
    with suppress(ConnectionError):
        triage.tool(shop.carrier_status, read_only=True)("A-1001")
    triage.dead_end("Carrier status API", because="503 on every try")
    triage.decide("Refund in full", because="the photo shows the damage")
    triage.find("The carrier probably dropped it", confidence=0.6)
    triage.ask("Does the customer want a replacement?")


def _refund(run: Run, refunds: Agent, shop: _Shop) -> Iterator[Scene]:
    order = refunds.tool(shop.lookup_order, read_only=True)("A-1001")
    yield Scene(
        "Refunds looks the order up again, and is answered from the record.",
        f"{order}\nlookup_order has run {count_of(shop.ran['lookup_order'], 'time')}",
    )
    issue_refund = refunds.tool(shop.issue_refund)
    try:
        issue_refund("A-1001", 450)
    except Denied as denial:
        yield Scene("It tries to refund $450. The gate stops the call and tells the model why.", str(denial))
        run.approve(denial, by="manager")
    confirmation = issue_refund("A-1001", 450)
    again = refunds.check("issue_refund", {"order_id": "A-1001", "amount": 450}, dry_run=True)
    yield Scene(
        "A manager approves that one call, and the retry goes through.",
        f"{confirmation}\nissue_refund has run {count_of(shop.ran['issue_refund'], 'time')}; "
        f"a second refund would be {'allowed' if again.allowed else 'denied'}",
    )
