"""No handoff holds up another, and none is handed out after its deadline."""

import pytest

from passdown.runs import IllegalTransition, LeaseLost, TooLarge, connect
from passdown.storage import blobs
from tests.runs.story import hop


def test_an_oversized_brief_is_set_aside_for_a_person(store, run, told, monkeypatch):
    for number in range(8):
        run.agent("reader").record_call("read_log", {"part": number}, f"line {number} " * 1000, read_only=True)
    big, other = (run.agent("reader").hand_off(name, "Review the logs", pattern="full") for name in ("worker", "other"))
    small = store.start("Other work").agent("lead").hand_off("worker", "Review the typo")
    with monkeypatch.context() as patch:
        patch.setattr(blobs, "MOST_BYTES", 20_000)
        assert store.claim("worker").id == small.id
        with pytest.raises(TooLarge):
            store.claim("other", handoff=other)
    assert [(each.about, "summary pattern" in each.text) for each in told] == [(big.id, True), (other.id, True)]
    assert run.delegation(big).status == "waiting"


def test_a_damaged_run_is_passed_over(url, clock):
    with connect(url, clock=clock) as store:
        store.start("Damaged").agent("lead").hand_off("worker", "Go", pickup_within=1)
        store._database.write(lambda tx: tx.run("UPDATE events SET body = 'x'"))
        whole = store.start("Whole").agent("lead").hand_off("worker", "Go")
    clock.advance(5)
    with connect(url, clock=clock) as store:
        assert (store.claim("worker").id, store.claim("worker"), len(store.runs())) == (whole.id, None, 2)


def test_a_clock_that_steps_back_delays_no_work(store, run, clock):
    lead = run.agent("lead")
    held, failed = hop(store, lead, "worker", "Held"), hop(store, lead, "worker", "Failed", backoff=10)
    failed.fail("Try later")
    queued = [lead.hand_off("worker", task).id for task in ("First", "Second")]
    clock.advance(-3600)
    assert [each.id for each in iter(lambda: store.claim("worker", lease=999), None)] == queued
    clock.advance(11)
    assert (store.claim("worker").id, store.claim("worker")) == (failed.id, None)
    clock.advance(20)
    assert store.claim("worker").id == held.id


@pytest.mark.parametrize("noticed_by", ["claim", "sweep"])
@pytest.mark.parametrize("state", ["queued", "overdue", "backing off", "lease expired"])
def test_work_is_not_handed_out_after_its_deadline(store, run, clock, state, noticed_by):
    sent = run.agent("lead").hand_off("worker", "Bid", deadline=60, backoff=100, pickup_within=10)
    if state == "overdue":
        clock.advance(20)
        store.sweep()
    elif state == "backing off":
        store.claim("worker").fail("Busy")
    elif state == "lease expired":
        store.claim("worker")
    clock.advance(61)
    if noticed_by == "sweep":
        store.sweep()
    assert store.claim("worker") is None
    assert [(each.kind, "by its deadline" in each.text) for each in run.escalations()] == [("exhausted", True)]
    with pytest.raises(IllegalTransition, match="deadline"):
        run.retry(sent)


def test_a_holder_past_the_deadline_can_only_report(store, run, clock):
    delivery = hop(store, run.agent("lead"), "worker", deadline=10)
    clock.advance(11)
    for attempt in (delivery.accept, delivery.renew):
        with pytest.raises(LeaseLost, match="deadline"):
            attempt()
    assert delivery.done("Half of it").status == "done"
