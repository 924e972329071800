"""Save what this version stores, for every later version to open. A format is saved once, and never again.

python -m tests.formats.saving
"""

import gzip
import json
import re
import tempfile
from pathlib import Path

import passdown
from passdown.interchange import export_handoff
from passdown.rules.rules_file import parse_rules
from passdown.server import tokens
from passdown.storage.schema import MIGRATIONS
from tests.formats.contents import FINISHED, OPEN, contents
from tests.postgres import Cluster
from tests.runs.story import REQUEST, Clock, refund_limit

RULES = """
[tools.lookup_order]
read_only = true

[[rules]]
text = "Look the order up before booking a pickup."
prerequisite = "the order has been looked up"
authority = "user"
fallback = "look it up"
consequence = "no pickup is booked"
blocks = ["book_pickup"]
until = ["lookup_order"]
"""


def record_work(store):
    """Every kind of entry."""
    run = store.start(
        f"{REQUEST} Do not email the customer.",
        trace_id=OPEN,
        key="ticket-17",
        rules=parse_rules(RULES),
        state={"refunded": 0},
        max_tokens=50_000,
    )
    refund_limit(run)
    run.lift(refund_limit(run, "Never offer a voucher.", blocks="send_voucher", when=None), by="manager", person="kim")
    triage = run.agent("triage")
    scans = [{"depot": f"Tromsø {number}", "status": "scanned"} for number in range(40)]
    lookup = triage.tool(lambda order_id: {"total": 450, "scans": scans}, name="lookup_order")
    lookup("A-1001")
    lookup("A-1001")
    triage.find("The order came to $450", evidence="c1")
    triage.find("The carrier probably dropped it 📦", confidence=0.6, expires=3600, audience="refunds")
    triage.decide("Refund in full", because="the photo shows it", replaces=triage.decide("Send a new one"))
    triage.dead_end("Carrier status API", because="503 on every try")
    triage.assume("The address has not changed")
    triage.answer(triage.ask("Was it insured?"), "No")
    triage.step("Book the pickup")
    triage.say("A NUL \0 and half a pair \ud83d are kept.")
    triage.attach(bytes(range(256)), name="photo.png")
    triage.update_state(refunded=20)
    triage.begin_call("notify_depot", {"depot": 7})
    triage.spend(1200)
    return run


def hand_off_work(store, run, clock):
    """Every kind of event, and handoffs that are done, waiting, overdue and queued."""
    triage = run.agent("triage")
    triage.hand_off("refunds", "Refund order A-1001", key="refund")
    store.claim("refunds").fail("The bank was down")
    clock.advance(5)
    delivery = store.claim("refunds", worker="worker-1")
    refunds = delivery.accept()
    run.approve(refunds.check("issue_refund", {"amount": 450}), by="manager", reason="a good customer")
    delivery.changes()
    delivery.renew()
    refunds.tool(lambda amount: "refund R-77", name="issue_refund")(450)
    refunds.check("issue_refund", {"amount": 900})
    triage.review(delivery.done("Refunded $450"), unmet="no confirmation was sent")
    triage.delegate("billing", "Correct the invoice").ask("Which invoice?")
    triage.hand_off("archive", "File the photo", pickup_within=1)
    clock.advance(5)
    store.sweep()
    triage.hand_off("shipping", "Arrange the pickup", max_tokens=900)

    other = store.start("Close the account.", trace_id=FINISHED)
    refund_limit(other)
    clerk = other.agent("accounts").delegate("clerk", "Refund the balance")
    clerk.agent.check("issue_refund", {"amount": 500})
    other.dismiss(other.escalations()[0], by="manager", reason="too much", person="kim")
    clerk.agent.check("issue_refund", {"amount": 400})
    clerk.renew(1)
    clock.advance(2)
    store.sweep()
    other.cancel(clerk)
    other.configure(log_only=True)
    other.agent("accounts").check("issue_refund", {"amount": 300})
    other.finish()


def fill(url):
    clock = Clock()
    with passdown.connect(url, clock=clock) as store:
        hand_off_work(store, record_work(store), clock)
        _, secret = tokens.create(store, "kim", kind="person", authorities=["manager"])
        return {"now": clock(), "token": secret, "contents": contents(store)}


def save(target, scratch):
    cluster = Cluster()
    try:
        expected = {"postgres": fill(cluster.url), "sqlite": fill(scratch / "store.db")}
        dump = cluster.run("pg_dump", "--no-owner", "--schema=passdown", cluster.url)
    finally:
        cluster.remove()
    files = {
        "expected.json": json.dumps(expected).encode(),
        # Older clients do not know these two commands.
        "postgres.sql": re.sub(r"(?m)^\\(un)?restrict .*\n", "", dump).encode(),
        "store.db": (scratch / "store.db").read_bytes(),
    }
    with passdown.connect(scratch / "store.db", clock=lambda: expected["sqlite"]["now"]) as store:
        for run_id in (OPEN, FINISHED):
            files[f"{run_id}.jsonl"] = "\n".join(store.run(run_id).export()).encode()
        export_handoff(store, store.run(OPEN).ledger()[-1], scratch / "handoff.json")
        files["handoff.json"] = (scratch / "handoff.json").read_bytes()
    target.mkdir()
    for name, content in files.items():
        (target / f"{name}.gz").write_bytes(gzip.compress(content, mtime=0))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        save(Path(__file__).with_name(str(len(MIGRATIONS))), Path(scratch))
