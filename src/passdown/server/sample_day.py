"""A made-up shop's day, played through the real API so that the board has something to show."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from passdown.contract import Call, PassdownError, Rule
from passdown.runs import Agent, Delivery, LoopDetected, Run, Store, connect
from passdown.storage import TEMPORARY

_DAY = 86400
_BIG_REFUND = {"order_id": "A-1001", "amount": 450, "method": "original card"}


class _Clock:
    """It starts each story some minutes ago, and ends at the real time."""

    behind = 0.0

    def __call__(self) -> float:
        return time.time() - self.behind

    def skip(self, minutes: float) -> None:
        self.behind -= 60 * minutes


@contextmanager
def sample_store() -> Iterator[Store]:
    """A temporary store. One agent is still at work in it, and carries on when its refund is approved."""
    clock, stop = _Clock(), threading.Event()
    with connect(TEMPORARY, clock=clock) as store:
        day = _Day(store, clock)
        for minutes_ago, story in (
            *((470, day.late_parcel), (415, day.goodwill_refund), (350, day.wrong_size), (290, day.release_notes)),
            *((205, day.price_list), (180, day.invoice_copy), (165, day.gift_card), (140, day.supplier_order)),
        ):
            clock.behind = 60 * minutes_ago
            story()
        clock.behind = 60 * 132
        paused = day.damaged_order()
        for minutes_ago, story in ((47, day.change_of_address), (31, day.vat_question), (12, day.checkout_errors)):
            clock.behind = 60 * minutes_ago
            story()
        clock.behind = 0
        store.sweep()
        worker = threading.Thread(target=_refund_once_allowed, args=(paused, stop))
        worker.start()
        try:
            yield store
        finally:
            stop.set()
            worker.join()


def limit_refunds(run: Run) -> Rule:
    return run.rule(
        "Never refund more than $200 without manager approval.",
        prerequisite="a manager approves the refund",
        authority="manager",
        fallback="tell the customer that the refund is in review",
        consequence="no refund is issued",
        blocks="issue_refund",
        when="args.amount > 200",
    )


def _refund_once_allowed(delivery: Delivery, stop: threading.Event) -> None:
    refunds = delivery.agent
    with suppress(PassdownError):  # Someone has canceled or reassigned it.
        while not stop.wait(0.5):
            if refunds.check("issue_refund", _BIG_REFUND, dry_run=True):
                call = refunds.finish_call(refunds.begin_call("issue_refund", _BIG_REFUND), "refund RF-7741 sent")
                delivery.done("Refunded $450 to the original card as RF-7741", evidence=call)
                return


def _look(agent: Agent, tool: str, result: object = None, error: str | None = None, **args: object) -> Call:
    return agent.record_call(tool, args, result, error=error, read_only=True)


class _Day:
    def __init__(self, store: Store, clock: _Clock) -> None:
        self._store = store
        self._clock = clock

    def _start(self, request: str, **options: Any) -> Run:
        return self._store.start(request, **{"max_tokens": 60_000, **options})

    def _take(self, receiver: str, run: Run, lease: float = _DAY, worker: str = "worker-1") -> Delivery:
        self._clock.skip(1)
        delivery = self._store.claim(receiver, run=run, lease=lease, worker=worker)
        assert delivery is not None
        delivery.accept().spend(delivery.brief.tokens * 3)
        self._clock.skip(2)
        return delivery

    def _errand(self, run: Run, sender: Agent, receiver: str, task: str, tool: str, result: str) -> None:
        sent = sender.hand_off(receiver, task)
        delivery = self._take(receiver, run)
        delivery.done(result, evidence=delivery.agent.record_call(tool, {}, result))
        sender.review(sent)

    def damaged_order(self) -> Delivery:
        run = self._start("Order A-1001 arrived damaged. Refund it and arrange pickup. Do not phone the customer.")
        limit_refunds(run)
        triage = run.agent("triage")
        order = _look(triage, "lookup_order", {"item": "espresso machine", "total": 450}, order_id="A-1001")
        roasts = ("house blend", "decaf", "single origin", "espresso roast")
        orders = [f"A-{week * 9:04}  week {week}  {roasts[week % 4]}, 250 g  delivered" for week in range(104, 0, -1)]
        _look(triage, "customer_history", "\n".join(orders), customer="C-5512")
        carrier = _look(triage, "carrier_status", error="HTTP 503 from the carrier", order_id="A-1001")
        triage.dead_end("Carrier status API", because="it returned 503 on every try", evidence=carrier)
        triage.find("The order is one espresso machine, paid $450 by card", evidence=order)
        triage.find("The carrier probably dropped it", confidence=0.6)
        triage.decide("Refund in full", because="the photo shows a cracked boiler")

        checked = triage.hand_off("risk", "Check the claim for signs of fraud", done_when="there is a risk rating")
        risk = self._take("risk", run)
        risk.agent.find("This account made one earlier claim, in March", audience="triage")
        risk.done("Low risk", evidence=_look(risk.agent, "risk_score", {"score": 0.08}, customer="C-5512"))
        triage.review(checked)

        booked = triage.hand_off("logistics", "Book a pickup for the damaged machine", done_when="a slot is booked")
        self._take("logistics", run, lease=60)
        logistics = self._take("logistics", run, worker="worker-2")
        slot = logistics.agent.record_call("book_pickup", {"order_id": "A-1001"}, "PU-2208, Tuesday 9-12")
        logistics.done("Pickup PU-2208 is booked for Tuesday, 9 to 12", evidence=slot)
        triage.review(booked)

        triage.hand_off("refunds", "Refund order A-1001", done_when="the customer has a confirmation", max_tokens=900)
        refunds = self._take("refunds", run)
        task = "Tell the customer that the refund is in review"
        self._errand(run, refunds.agent, "mailer", task, "send_email", "Emailed the customer")
        refunds.agent.begin_call("issue_refund", _BIG_REFUND)
        return refunds

    def late_parcel(self) -> None:
        run = self._start("Where is order A-0932? It was due on Monday.")
        self._errand(run, run.agent("triage"), "logistics", "Trace A-0932", "trace_parcel", "Out for delivery today")
        run.finish()

    def goodwill_refund(self) -> None:
        run = self._start("The grinder in order A-0870 failed after a week. Refund it.")
        limit_refunds(run)
        run.agent("triage").hand_off("refunds", "Refund order A-0870", then="finish")
        refunds, args = self._take("refunds", run), {"order_id": "A-0870", "amount": 289}
        run.approve(refunds.agent.begin_call("issue_refund", args), by="manager", reason="a known faulty batch")
        call = refunds.agent.finish_call(refunds.agent.begin_call("issue_refund", args), "refund RF-7702 sent")
        refunds.done("Refunded $289 as RF-7702", evidence=call)

    def wrong_size(self) -> None:
        run = self._start("Swap the 54 mm tamper in order A-0955 for the 58 mm one.")
        triage = run.agent("triage")
        self._errand(run, triage, "stock", "Reserve a 58 mm tamper", "reserve_item", "Reserved in bay 14")
        self._errand(run, triage, "logistics", "Ship it with a return label", "ship", "Shipped as S-4410")
        run.finish()

    def release_notes(self) -> None:
        run = self._start("Write this week's newsletter. Never mention prices that are not live yet.")
        editor = run.agent("editor")
        _look(editor, "list_products", "Three new roasts", added="this week")
        sent = editor.hand_off("writer", "Draft the newsletter", done_when="it has three items", pattern="state")
        writer = self._take("writer", run)
        _look(writer.agent, "list_products", "Three new roasts", added="this week")
        writer.done("Drafted two items")
        editor.review(sent, unmet="the third item is missing")
        editor.hand_off("writer", "Add the third item to the draft", follows=sent)
        self._take("writer", run)

    def price_list(self) -> None:
        run = self._start("Import the roaster's January price list.")
        run.agent("planner").hand_off("importer", "Load prices-january.xlsx", max_attempts=2)
        self._clock.skip(120)
        for _ in range(2):
            self._take("importer", run).fail("the sheet has no column named SKU")

    def invoice_copy(self) -> None:
        run = self._start("Send me a copy of the invoice for order A-0981.")
        self._errand(run, run.agent("triage"), "billing", "Resend the invoice", "send_invoice", "Sent INV-3318")
        run.finish()

    def gift_card(self) -> None:
        run = self._start("My $50 gift card was charged twice. Put the balance back.")
        run.agent("triage").hand_off("billing", "Restore $50 to gift card GC-2291")
        billing, args = self._take("billing", run).agent, {"card": "GC-2291", "amount": 50}
        billing.finish_call(billing.begin_call("credit_gift_card", args), error=TimeoutError("no reply in 30 s"))
        self._clock.skip(110)
        billing.begin_call("credit_gift_card", args)

    def supplier_order(self) -> None:
        run = self._start("Reorder the filters that are running low.", deadline=8 * 3600)
        planner = run.agent("planner")
        self._errand(run, planner, "stock", "List filters under a week's stock", "stock_levels", "V60 size 02: 40 left")
        planner.hand_off("purchasing", "Order 600 V60 filters, size 02", pickup_within=1800)

    def change_of_address(self) -> None:
        run = self._start("I have moved. Send my subscription to the new flat.")
        run.agent("triage").hand_off("accounts", "Update the subscription's address")
        self._take("accounts", run).ask("The account has two new addresses, 4 Mill Lane and 18 Quay Street. Which one?")

    def vat_question(self) -> None:
        run = self._start("Why was I charged VAT on an export order?")
        run.agent("triage").hand_off("billing", "Explain the VAT on order A-1012")
        with suppress(LoopDetected):
            self._take("billing", run).agent.hand_off("triage", "Find out about the VAT on order A-1012")

    def checkout_errors(self) -> None:
        run = self._start("Checkout errors have doubled since noon. Find out why.", max_tokens=200_000)
        lead = run.agent("lead")
        tasks = {
            "logs": "Find the first failing request",
            "deploys": "List today's releases",
            "payments": "Check the provider",
        }
        lead.fan_out(tasks, pickup_within=_DAY)
        deploys = self._take("deploys", run)
        deploys.done("Release 418 went out at 11:52", evidence=_look(deploys.agent, "releases", ["418 at 11:52"]))
        self._take("logs", run)
