import pytest

import passdown

LIMIT = "Never refund more than $200 without manager approval."


@pytest.fixture
def store(tmp_path):
    with passdown.connect(tmp_path / "store.db") as store:
        yield store


@pytest.fixture
def refund_run(store):
    """A run with one of everything, whose handoff has been claimed."""
    run = store.start("Order A-1001 arrived damaged. Refund it and arrange pickup.")
    run.rule(
        LIMIT,
        prerequisite="a manager approves the refund",
        authority="manager",
        fallback="tell the customer that the refund is in review",
        consequence="no refund is issued",
        blocks="issue_refund",
        when="args.amount > 200",
    )
    triage = run.agent("triage")
    triage.record_call("lookup_order", {"order_id": "A-1001"}, {"total": 450}, read_only=True)
    triage.record_call("carrier_status", {"order_id": "A-1001"}, error="503 from the carrier", read_only=True)
    triage.decide("Refund in full", because="the photo shows the damage")
    triage.find("The carrier dropped the parcel", confidence=0.6)
    triage.dead_end("Carrier status API", because="503 on every try")
    triage.ask("Does the customer want a replacement?")
    triage.hand_off("refunds", task="Refund order A-1001", done_when="the customer has a confirmation")
    return run, store.claim("refunds")
