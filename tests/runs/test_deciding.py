"""A decision stands only if its subject is as the person saw it, and what waits for a person follows its handoff."""

import pytest

from passdown.contract import UsageError
from passdown.runs import IllegalTransition, NotAuthorized
from tests.runs.story import Tool, hop, refund_limit

REFUND = ("issue_refund", {"amount": 450})


@pytest.fixture
def held(store, run):
    refund_limit(run)
    return hop(store, run.agent("triage"), "refunds", "Refund it")


def kinds(run):
    return [each.kind for each in run.escalations()]


def test_a_stale_reassign_does_not_take_work_that_was_accepted(store, run, held):
    seen = run.summary().events
    run.retry(held, to="billing", person="kim", seen=seen)
    store.claim("billing").accept()
    with pytest.raises(IllegalTransition, match="kim queued it for billing, then its receiver has accepted it"):
        run.retry(held, to="courier", seen=seen)
    assert run.delegation(held).status == "processing"


def test_other_news_does_not_make_a_decision_stale(run, held):
    denied, seen = held.agent.check(*REFUND), run.summary().events
    held.agent.find("The photo is clear")
    held.renew()
    run.approve(held.agent.check("issue_refund", {"amount": 900}), by="manager")
    run.approve(denied, by="manager", seen=seen)
    run.cancel(held, seen=seen)


def test_whoever_comes_second_is_told_who_decided_what(run, held):
    denied, (card,) = held.agent.check(*REFUND), run.escalations()
    run.approve(denied, by="manager", person="kim", reason="a good customer")
    with pytest.raises(IllegalTransition, match="kim approved c1: a good customer"):
        run.dismiss(card, by="manager")


def test_a_card_shows_what_became_of_the_same_call_before(store, run, held):
    run.approve(held.agent.check(*REFUND), by="manager", person="kim")
    held.agent.tool(Tool("issue_refund"))(amount=450)
    held.agent.tool(Tool("issue_refund"))(amount=20)
    held.agent.check(*REFUND)
    for (card,) in (run.escalations(), store.escalations()):
        assert card.earlier == ("kim approved c1", "it ran as c2 and succeeded")


@pytest.mark.parametrize("noticed_by", ["listing", "claim"])
def test_a_call_that_its_worker_left_gets_a_card_when_the_lease_ends(store, run, held, clock, noticed_by):
    call = held.agent.begin_call("charge", {"amount": 20})
    assert kinds(run) == []
    clock.advance(31)
    if noticed_by == "claim":
        store.claim("refunds")
    assert [(each.kind, each.about) for each in store.escalations()] == [("unknown_call", call.id)]
    held.agent.finish_call(call, "charged")
    assert kinds(run) == []


def test_a_name_that_differs_only_in_case_is_refused(store, run, held):
    store.start("Other work").agent("lead").hand_off("courier", "Carry it")
    with pytest.raises(UsageError, match="did you mean 'courier'"):
        run.retry(held, to="Courier")


def test_leaving_a_rule_behind_takes_its_authority(run, held):
    refund_limit(run, "No vouchers.", blocks="send_voucher", when=None, applies_to="refunds", authority="finance")
    with pytest.raises(NotAuthorized, match="only finance"):
        run.retry(held, to="billing", by="manager")
    assert run.retry(held, to="billing", by="finance").receiver == "billing"


@pytest.mark.parametrize("how", ["canceled", "gave"])
def test_a_denied_call_goes_with_its_handoff(store, run, held, how):
    other = hop(store, run.agent("triage"), "refunds", "Refund the other order")
    denied, kept = held.agent.check(*REFUND), other.agent.check("issue_refund", {"amount": 900})
    run.cancel(held, by="kim") if how == "canceled" else run.retry(held, to="billing", by="kim")
    assert [each.about for each in run.escalations()] == [kept.id]
    with pytest.raises(IllegalTransition, match=f"kim {how} its handoff"):
        run.approve(denied, by="manager")
    run.approve(other.agent.check(*REFUND), by="manager")


def test_a_question_stays_after_a_reassign_and_ends_with_a_cancel(store, run, held):
    question = held.ask("To which card?")
    run.retry(held, to="billing")
    assert kinds(run) == ["question"]
    second = store.claim("billing").agent.ask("And which address?", to="user")
    run.answer(question, "The first")
    assert [each.about for each in run.escalations()] == [second.id]
    run.cancel(held, by="kim")
    assert kinds(run) == []
    with pytest.raises(IllegalTransition, match="needs no answer: kim canceled"):
        run.answer(second, "Mill Lane")


def test_a_long_answer_reaches_the_next_attempt_whole(store, run, held):
    run.answer(held.ask("Which items?"), answer := " ".join(f"item{number}" for number in range(120)))
    assert answer in store.claim("refunds").brief.text
