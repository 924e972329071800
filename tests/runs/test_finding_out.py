"""Finding a run, following one fact through it, and reading a status that is true."""

import pytest

from tests.runs.story import hop


def found(store, query, **filters):
    return [each.id for each in store.runs(query=query, **filters)]


def test_a_run_is_found_by_anything_in_it(store):
    store.start("Help me with another order, B-2002.")
    run = store.start("Hello", key="Ticket-4711")
    run.request("It is about the kettle from TROMSØ.")
    run.agent("triage").record_call("lookup", {"order": "#W8557584"}, {"email": "kim@shop.example"})
    sent = run.agent("triage").hand_off("courier", "Collect the parcel")
    store.claim("courier").fail("The van broke down")
    for query in ("kettles", "tromsø", "w8557584", "KIM@shop.example", "parcel", "ticket-4711", "van", "Courier"):
        assert found(store, query) == [run.id], query
    for query in (sent.id, run.id, run.id[:6].upper(), "kettle parcel"):
        assert found(store, query) == [run.id], query
    assert found(store, "kettle B-2002") == found(store, '"*') == found(store, "kettle", status="done") == []
    assert [hit.id for hit in run.search("parcel kettle")] == ["u2"]


def test_a_trail_says_where_a_fact_was_kept_and_lost(store, run):
    lead = run.agent("lead")
    hop(store, lead, "early").done("Done")
    fact = lead.decide("Ship by rail", audience=["courier", "packer"])
    for receiver, pattern in (("courier", "summary"), ("clerk", "summary"), ("packer", "state")):
        hop(store, lead, receiver, pattern=pattern).done("Done")
    lead.decide("Ship by road", replaces=fact)
    hop(store, lead, "courier", "Again", pattern="state")
    assert [(stop.hop, stop.receiver, stop.fate) for stop in run.trail(fact)] == [
        (2, "courier", "kept"),
        (3, "clerk", "withheld"),
        (4, "packer", "left out"),
        (5, "courier", "ended"),
    ]
    assert [stop.why for stop in run.trail(fact)[2:]] == ["the state pattern does not show it", "replaced by d2"]


def test_show_gives_the_same_trail(store, run, url, cli):
    fact = run.agent("lead").decide("Ship by rail")
    hop(store, run.agent("lead"), "packer", pattern="state")
    run.agent("lead").decide("Ship by road", replaces=fact)
    printed = " ".join(cli("show", run.id, fact.id, "--store", url).stdout.split())
    assert "hop 1 left out to packer" in printed
    assert "Replaced by [d2]: Ship by road" in printed


def test_a_fan_out_names_everyone_who_holds_work(store, run):
    run.agent("lead").fan_out({"packer": "Pack it", "courier": "Carry it"})
    assert run.summary().owners == ("courier", "packer")
    assert [each.id for each in store.runs(owner="packer")] == [run.id]


def test_an_expired_lease_is_not_work_in_progress(store, run, clock):
    delivery = hop(store, run.agent("lead"), "packer")
    delivery.accept()
    clock.advance(31)
    assert [each.id for each in store.runs(status="expired")] == [run.id]
    delivery.renew()
    assert run.summary().status == "processing"


@pytest.mark.parametrize("gives_up", ["the worker", "a person"])
def test_a_run_that_failed_says_so_until_the_user_speaks(store, run, gives_up):
    hop(store, run.agent("lead"), "packer", max_attempts=1).fail("No boxes", retry=gives_up == "a person")
    for card in run.escalations():
        run.dismiss(card, by="kim")
    assert [each.id for each in store.runs(status="failed")] == [run.id]
    run.request("Try again")
    assert run.summary().status == "open"
