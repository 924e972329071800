import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import passdown
from passdown.contract import UsageError, digest
from passdown.runs import (
    Conflict,
    DuplicateTask,
    IllegalTransition,
    LeaseLost,
    NotAuthorized,
    ReceiptRefused,
    UnknownHandoff,
    WaitTimeout,
)
from tests.runs.story import LIMIT, REQUEST, TERMS, Tool, at_once, hop, refund_limit


@pytest.fixture
def triage(run):
    return run.agent("triage")


def test_each_stage_has_a_status_and_an_owner(store, run, triage):
    def standing():
        (summary,) = store.runs()
        return run.delegation(sent).status, summary.owner

    sent = triage.hand_off("refunds", "Refund it")
    assert standing() == ("sent", "refunds")
    assert store.claim("logistics") is None
    delivery = store.claim("refunds")
    assert standing() == ("delivered", "refunds")
    assert store.claim("refunds") is None
    delivery.accept()
    assert standing() == ("processing", "refunds")
    assert delivery.done("Refunded").accepted is None
    assert standing() == ("done", "triage")
    assert triage.review(sent).accepted is True
    assert triage.inbox() == []


def test_code_fills_in_the_contract(store, run, triage):
    limit = refund_limit(run)
    handoff = hop(store, hop(store, triage, "refunds").accept(), "bank", "Pay", then="finish").handoff
    assert (handoff.trace_id, handoff.intent, handoff.chain) == (run.id, REQUEST, ("triage", "refunds"))
    assert (handoff.rules, handoff.budget.hops, handoff.budget.retries) == ((limit,), None, 2)
    assert type(handoff).from_json(handoff.to_json()) == handoff


@pytest.mark.parametrize(
    "options", [{"task": " "}, {"receiver": ""}, {"pattern": "all"}, {"max_attempts": 0}, {"donewhen": "x"}], ids=str
)
def test_a_bad_handoff_is_refused_at_the_sender(run, triage, options):
    with pytest.raises(UsageError):
        triage.hand_off(**{"receiver": "refunds", "task": "Refund it", **options})
    assert run.ledger() == []


def test_the_receipt_records_what_was_received(store, run, triage):
    limit = refund_limit(run)
    triage.step("Check the photo", status="done", replaces=triage.step("Check the photo"))
    triage.step("Issue the refund")
    delivery = hop(store, triage, "refunds")
    delivery.accept()
    receipt = run.receipt(delivery)
    assert (receipt.brief_digest, receipt.rules) == (delivery.brief.digest, (limit.id,))
    assert delivery.acknowledgement.startswith("[HANDOFF RECEIVED]")
    assert delivery.acknowledgement.endswith("First actions:\n1. Issue the refund")
    delivery.accept()
    assert delivery.receipt == receipt


def test_an_incomplete_readback_or_another_digest_is_refused(store, run, triage):
    refund_limit(run)
    run.rule("Always write in English.", **TERMS)
    delivery = hop(store, triage, "refunds")
    for readback in (LIMIT, ["r1", "r22"], "", "r2. Never refund more than $2000 without manager approval."):
        with pytest.raises(ReceiptRefused, match="omits"):
            delivery.accept(readback)
    with pytest.raises(ReceiptRefused, match="changed on its way"):
        delivery.accept(digest=digest(delivery.brief.text[:-20]))
    assert run.delegation(delivery).status == "delivered"
    delivery.accept("I will follow r1, and always write in English", digest=delivery.brief.digest)
    assert run.delegation(delivery).status == "processing"


def test_a_rejection_goes_back_to_the_sender(store, run, triage):
    hop(store, triage, "refunds").reject("not our product")
    (report,) = triage.inbox()
    assert (report.text, run.summary().owner) == ("rejected: not our product", "triage")
    assert not triage.hand_off("refunds", "Carry on").duplicate


def test_a_question_pauses_the_handoff_and_costs_no_attempt(store, run, triage):
    first = hop(store, triage, "refunds", max_attempts=1)
    question = first.ask("Which card?")
    (report,) = triage.wait(first)
    assert (report.status, report.text, run.summary().owner) == ("waiting", "Which card?", "triage")
    assert store.claim("refunds") is None
    triage.answer(question, "The Visa")
    second = store.claim("refunds")
    assert "The Visa" in second.brief.text
    assert run.escalations() == []
    assert second.done("Refunded").status == "done"


def test_an_expired_lease_passes_to_a_live_worker_and_fences_the_old_one(store, run, triage, clock):
    old = hop(store, triage, "refunds")
    stale, pay = old.accept(), Tool("pay")
    begun = stale.begin_call("mail")
    clock.advance(29)
    old.renew()
    clock.advance(29)
    assert store.claim("refunds") is None
    clock.advance(1)
    new = store.claim("refunds")

    writes = (lambda: stale.find("late"), stale.tool(pay), lambda: stale.hand_off("x", "y"), lambda: old.done("late"))
    for write in (*writes, old.renew, old.accept, lambda: old.fail("late"), stale.tool(pay, read_only=True)):
        with pytest.raises(LeaseLost):
            write()
    assert pay.ran == 0
    assert stale.finish_call(begun, "sent").outcome == "ok"
    assert [each.ending for each in new.done("Refunded").attempts] == ["expired", "done"]


def test_failures_back_off_then_go_to_the_fallback_then_to_a_person(store, run, triage, clock, told):
    sent = triage.hand_off("refunds", "Refund it", fallback="senior")
    for receiver in ("refunds", "senior"):
        for pause in (0, 1, 2):
            if pause:
                clock.advance(pause - 0.25)
                assert store.claim(receiver) is None
                clock.advance(0.25)
            delivery = store.claim(receiver)
            delivery.fail("the bank is down")
    assert "Attempt 5 by senior failed: the bank is down" in delivery.brief.text
    assert (run.delegation(sent).status, run.summary().owner) == ("waiting", "a person")
    assert [(each.kind, each.chain) for each in told] == [("exhausted", ("triage", "senior"))]

    run.retry(sent, to="refunds", by="ops")
    assert store.claim("refunds").attempt == 7
    assert store.escalations() == []


def test_a_last_lease_that_expires_reaches_the_fallback_with_no_help(store, triage, clock):
    hop(store, triage, "refunds", max_attempts=1, fallback="senior")
    clock.advance(30)
    assert store.claim("senior").attempt == 2
    clock.advance(30)
    (stuck,) = store.escalations()
    store.run(stuck.run_id).dismiss(stuck, by="ops")
    assert [report.status for report in triage.inbox()] == ["failed"]


def test_a_finished_handoff_never_reopens(store, run, triage):
    delivery = hop(store, triage, "refunds")
    delivery.done("Refunded")
    before = run.events()
    for move in (delivery.done, delivery.fail, delivery.reject, delivery.ask):
        with pytest.raises(IllegalTransition):
            move("again")
    for move in (run.retry, run.cancel):
        with pytest.raises(IllegalTransition, match="never reopens"):
            move(delivery)
    assert run.events() == before


def test_an_unclaimed_handoff_is_flagged_once_and_its_sender_told(store, run, triage, clock, told):
    sent = triage.hand_off("refundz", "Refund it", pickup_within=60)
    clock.advance(59)
    assert triage.inbox() == []
    clock.advance(1)
    assert [report.delegation.overdue for report in triage.wait(sent) + triage.inbox()] == [True, True]
    clock.advance(600)
    store.sweep()
    assert [each.kind for each in told] == ["overdue"]
    store.claim("refundz")
    assert triage.inbox() == run.escalations() == []


def test_a_dead_worker_with_no_successor_is_flagged_too(store, triage, clock):
    hop(store, triage, "refunds", pickup_within=60)
    clock.advance(90)
    assert [each.kind for each in store.escalations()] == ["overdue"]


def test_one_key_makes_one_handoff(url, run, triage):
    def send(number):
        with passdown.connect(url) as own:
            return own.run(run.id).agent("triage").hand_off("refunds", "Refund it", key="k", force=True).id

    assert len(set(at_once(20, send))) == len(run.ledger()) == 1
    with pytest.raises(Conflict):
        triage.hand_off("refunds", "Something else", key="k")


def test_racing_workers_never_share_a_handoff_or_miss_one(store, triage):
    triage.fan_out([("refunds", f"Refund order {number}") for number in range(8)])
    assert len({delivery.id for delivery in at_once(8, lambda number: store.claim("refunds"))}) == 8


def test_a_result_comes_back_with_its_evidence(store, triage):
    proven, bare = (hop(store, triage, name) for name in ("refunds", "logistics"))
    call = proven.agent.record_call("issue_refund", {"amount": 50}, "RF-1")
    proven.agent.find("A private note", audience="refunds")
    proven.done({"refund": "RF-1"}, evidence=call)
    child = bare.agent.hand_off("carrier", "Collect it")
    bare.done("The carrier confirmed", evidence="c99")

    first, second = triage.wait([proven, bare])
    assert (first.text, first.verified, first.calls, len(first.entries)) == ('{"refund": "RF-1"}', True, (call,), 2)
    assert (second.verified, second.calls, second.outstanding) == (False, (), (child,))


def test_a_worker_that_stops_without_a_result_is_recorded(store, run, triage, clock):
    with hop(store, triage, "refunds") as delivery:
        delivery.accept().say("I refunded half")
    clock.advance(1)
    with pytest.raises(KeyError), store.claim("refunds"):
        raise KeyError("order")
    reasons = [each.reason for each in run.delegation(delivery).attempts]
    assert reasons == ["it ended without a result (its last words are m1)", "KeyError: 'order'"]


def test_with_renews_the_lease_in_the_background(store, run, triage):
    triage.hand_off("refunds", "Refund it")
    with store.claim("refunds", lease=0.03) as delivery:
        while not any(event.type == "renewed" for event in run.events()):
            threading.Event().wait(0.01)
        assert delivery.done("Refunded").attempts[0].ending == "done"


def test_work_can_finish_or_go_on_to_a_named_agent(store, run, triage):
    hop(store, triage, "refunds", "Refund it", then="logistics").done("Refunded as RF-1")
    onward = store.claim("logistics")
    assert "Refunded as RF-1" in onward.brief.text
    onward.done("Pickup booked")
    assert [report.text for report in triage.inbox()] == ["Pickup booked"]
    hop(store, triage, "survey", then="finish").done("Sent")
    assert (run.summary().status, len(triage.inbox())) == ("done", 1)


def test_work_that_is_passed_on_returns_to_whoever_asked(store, triage):
    first = hop(store, triage, "refunds")
    first.pass_on("billing")
    with pytest.raises(WaitTimeout):
        triage.wait(first, timeout=0)
    store.claim("billing").done("Credited")
    assert [report.text for report in triage.wait(first) + triage.inbox()] == ["Credited", "Credited"]
    assert triage.review(first).accepted


def test_delegating_in_process_leaves_nothing_for_other_workers(store, triage):
    delivery = triage.delegate("refunds", "Refund it")
    assert store.claim("refunds") is None
    store.delivery(delivery.id, delivery.attempt).done("Refunded")
    with pytest.raises(DuplicateTask) as repeat:
        triage.delegate("refunds", "Refund it")
    assert triage.report(repeat.value.earlier).text == "Refunded"


def test_canceling_withdraws_what_was_delegated_for_it(store, run, triage):
    delivery = hop(store, triage, "refunds")
    delivery.agent.hand_off("bank", "Pay")
    with pytest.raises(NotAuthorized):
        run.agent("bank").cancel(delivery)
    triage.cancel(delivery, reason="the customer withdrew")
    assert [each.status for each in run.ledger()] == ["canceled", "canceled"]
    with pytest.raises(LeaseLost):
        delivery.done("Refunded")


def test_blocked_claims_and_waits_are_woken_without_polling(store, triage):
    store._database.poll_every = 3600
    names = ["refunds", "logistics"]
    with ThreadPoolExecutor() as pool:
        workers = [pool.submit(lambda name: store.claim(name, wait=100).done(name), name) for name in names]
        while len(store._database._wakeups._waiters) < 2:
            threading.Event().wait(0.01)
        reports = triage.wait(triage.fan_out(dict.fromkeys(names, "Do your part")), timeout=100)
    assert [report.text for report in reports] == names
    assert [worker.result().status for worker in workers] == ["done", "done"]


def test_an_unknown_handoff_is_an_error(store):
    with pytest.raises(UnknownHandoff):
        store.claim("refunds", handoff="h0")


def test_a_callback_that_raises_does_not_undo_the_write(url, run, caplog):
    with passdown.connect(url, on_escalation=lambda escalation: 1 / 0) as own:
        own.run(run.id).agent("triage").ask("Which card?", to="user")
    assert [each.kind for each in run.escalations()] == ["question"]
    assert "ZeroDivisionError" in caplog.text
