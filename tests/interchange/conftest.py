import pytest

import passdown


@pytest.fixture
def store():
    with passdown.connect(":memory:") as opened:
        yield opened


@pytest.fixture
def other_store():
    with passdown.connect(":memory:") as opened:
        yield opened


@pytest.fixture
def run(store):
    run = store.start("Order A-1001 arrived damaged. Refund it and arrange pickup.")
    run.rule(
        "Never refund more than $200 without manager approval.",
        prerequisite="a manager approves the refund",
        authority="manager",
        fallback="tell the customer that the refund is in review",
        consequence="no refund is issued",
        blocks="issue_refund",
        when="args.amount > 200 || args.amount < 0",
    )
    triage = run.agent("triage")
    lookup = triage.record_call("lookup_order", {"order_id": "A-1001"}, {"total": 450}, read_only=True)
    triage.find("The order's total is $450", evidence=lookup)
    triage.find("The carrier probably dropped it", confidence=0.6, verify=True)
    triage.decide("Refund in full", because="the photo shows the damage")
    triage.dead_end("Carrier status API", because="503 on every try")
    triage.ask("Does the customer want a replacement?")
    triage.step("Look up the order", status="done")
    triage.step("Book the pickup")
    triage.attach(b"\x89PNG", name="damage.png")
    triage.find("The card ends in 4242", audience="billing")
    triage.hand_off("refunds", "Refund order A-1001", done_when="the customer has a confirmation")
    return run


@pytest.fixture(params=["aahp", "esaa", "yaml", "unihodl"])
def format(request):
    return request.param
