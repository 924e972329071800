"""Passdown at both ends, each with a store of its own."""

import asyncio

import pytest

import passdown
from passdown.server.a2a import RemoteAgent
from tests.a2a.clients import claimed, eventually
from tests.runs.story import LIMIT, refund_limit

pytestmark = pytest.mark.anyio


def carry(address, store, handoff):
    return asyncio.create_task(RemoteAgent(address, token="shop").send(store, handoff))


async def test_the_rule_still_denies_in_the_other_store_and_a_receipt_comes_back(store, served, address):
    run = store.start("Refund order A-1001. Never phone the customer.", max_hops=4, max_tokens=50_000)
    refund_limit(run, applies_to="partner")
    run.agent("triage").dead_end("Carrier status API", because="503 on every try")
    sent = run.agent("triage").hand_off("partner", "Refund order A-1001", done_when="it is paid")
    sending = carry(address, store, sent)

    delivery = await claimed(served)
    assert (delivery.handoff.task, delivery.handoff.done_when) == ("Refund order A-1001", "it is paid")
    assert (delivery.handoff.budget.hops, delivery.handoff.budget.tokens) == (3, 50_000)
    assert [rule.text for rule in delivery.handoff.rules] == ["Never phone the customer.", LIMIT]
    assert all(line.strip() in delivery.brief.text for line in run.shown(sent).text.splitlines())
    assert not delivery.agent.check("issue_refund", {"amount": 450}).allowed
    assert run.receipt(sent) is None
    delivery.accept()
    assert (await eventually(lambda: run.receipt(sent))).rules == ("r1", "r2")

    served.run(delivery.run_id).lift("r2", by="manager")
    paid = delivery.agent.record_call("issue_refund", {"amount": 450}, "paid")
    delivery.done("Refunded $450", evidence=paid)
    report = await sending
    assert (report.text, report.verified) == ("Refunded $450", False)
    assert report.entries[0].text.endswith(f"gave a receipt for {sent.id}, with the rules: r1, r2.")
    assert not run.agent("partner").check("issue_refund", {"amount": 450}).allowed


async def test_every_form_of_rule_is_enforced_in_the_other_store(store, served, address):
    run = store.start("Release it.")
    run.rule("Never force-push.", commands="git push --force")
    run.rule("Leave the vault alone.", protect="vault/**")
    run.rule("Look the order up first.", blocks="issue_refund", until="lookup_order", same="order")
    sending = carry(address, store, run.agent("triage").hand_off("partner", "Release it"))
    delivery = await claimed(served)
    partner = delivery.accept()
    partner.record_call("lookup_order", {"order": "A-1"}, "found")
    assert not partner.check("Bash", {"command": "git push -f"}).allowed
    assert not partner.check("write_file", {"path": "vault/key"}).allowed
    assert [partner.check("issue_refund", {"order": each}).allowed for each in ("A-1", "A-2")] == [True, False]
    delivery.done("Released")
    await sending


async def test_a_rule_set_during_a_question_binds_there_and_one_lifted_there_stays_lifted(store, run, served, address):
    sent = run.agent("triage").hand_off("partner", "Refund order A-1001")
    sending = carry(address, store, sent)
    delivery = await claimed(served)
    delivery.accept()
    delivery.ask("Card or cash?")
    question = (await sending).delegation.question
    served.run(delivery.run_id).lift("r1", by="manager")
    refund_limit(run, "Never refund in cash.", when="args.method == 'cash'")
    run.answer(question, "Card")

    sending = carry(address, store, sent)
    delivery = await claimed(served)
    refunds = delivery.accept()
    assert refunds.check("issue_refund", {"amount": 450, "method": "card"}).allowed
    assert not refunds.check("issue_refund", {"amount": 5, "method": "cash"}).allowed
    delivery.done("Refunded")
    assert (await sending).status == "done"


@pytest.mark.parametrize("new_rule", [False, True])
async def test_a_message_sent_again_after_a_crash_is_the_same_task_unless_it_lacks_a_rule(
    store, run, served, address, monkeypatch, new_rule
):
    def crash(*_):
        raise RuntimeError("killed before the task's id was written down")

    sent = run.agent("triage").hand_off("partner", "Refund order A-1001", backoff=0)
    with monkeypatch.context() as patched:
        patched.setattr("passdown.server.a2a.outbound.attempt.RemoteAttempt.observe", crash)
        with pytest.raises(RuntimeError):
            await carry(address, store, sent)
    run.agent("triage").find("Something new, which would change the brief")
    if new_rule:
        refund_limit(run, "Never refund in cash.")
        await claimed(served)
    sending = carry(address, store, sent)
    delivery = await claimed(served)
    delivery.done("Refunded")
    assert (await sending).text == "Refunded"
    assert len(served.handoffs()) == len(delivery.handoff.rules) == 1 + new_rule


async def test_a_cancel_reaches_the_other_stores_worker(store, run, served, address):
    sent = run.agent("triage").hand_off("partner", "Refund order A-1001")
    sending = carry(address, store, sent)
    delivery = await claimed(served)
    run.cancel(sent)
    await sending
    with pytest.raises(passdown.runs.LeaseLost):
        delivery.done("Too late")
