"""A person's decision on the board is about what they saw, and they learn of anyone else's."""

import pytest
from playwright.sync_api import expect

from tests.server.browsing import sign_in
from tests.server.serving import REFUND, RULE


@pytest.fixture
def held(run):
    return run.agent("triage").delegate("refunds", "Refund it", lease=600)


def stop_updates(page, site):
    """As in the moment between two of the page's looks."""
    page.route(page.url, lambda route: route.fulfill(status=304) if route.request.method == "GET" else route.fallback())


def test_the_second_of_two_people_is_told_who_decided(page, site, run, held):
    held.agent.check(**REFUND)
    sign_in(page, site, "manager")
    stop_updates(page, site)
    run.dismiss(run.escalations()[0], by="manager", person="kim", reason="far too much")
    page.get_by_role("button", name="Approve once").click()
    expect(page.locator("#toast.bad")).to_contain_text("kim refused c1: far too much")
    assert not held.agent.check(**REFUND)


def test_a_reassign_that_was_begun_before_anothers_is_refused(page, site, run, held):
    sign_in(page, site)
    page.goto(f"{site.url}/handoffs/{held.id}")
    page.get_by_text("Reassign…").click()
    page.get_by_label("Agent's name").fill("courier")
    run.retry(held, to="billing", person="kim")
    site.store.claim("billing", lease=600).accept()
    expect(page.locator(".facts").first).to_contain_text("billing")
    page.keyboard.press("Enter")
    expect(page.locator("#toast.bad")).to_contain_text("kim queued it for billing")
    expect(page.get_by_label("Agent's name")).to_have_value("courier")
    assert run.delegation(held).receiver == "billing"


def test_a_resolved_card_stays_under_the_pointer_with_what_was_typed(page, site, run, held):
    small, large = (held.agent.check("issue_refund", {"amount": amount}) for amount in (450, 9000))
    sign_in(page, site, "manager")
    first, second = page.locator(".need").all()
    first.get_by_label("Reason", exact=True).fill("Checked the photo")
    place = first.get_by_role("button", name="Approve once").bounding_box()
    run.approve(small, by="manager", person="kim")
    expect(first).to_contain_text("Resolved: kim approved c1")
    assert first.get_by_role("button", name="Approve once").bounding_box() == place
    page.mouse.click(place["x"] + 5, place["y"] + 5)
    expect(first.get_by_label("Reason", exact=True)).to_have_value("Checked the photo")
    assert [each.about for each in run.escalations()] == [large.id]

    second.get_by_role("button", name="Approve once").click()
    expect(page.locator("#toast")).to_have_text('Approved issue_refund {"amount": 9000} once.')


def test_a_refund_that_was_paid_says_so_on_its_next_card(page, site, run, held):
    run.approve(held.agent.check(**REFUND), by="manager", person="kim")
    held.agent.finish_call(held.agent.begin_call(**REFUND), "RF-77")
    held.agent.check(**REFUND)
    sign_in(page, site, "manager")
    expect(page.locator(".earlier li")).to_have_text(["kim approved c1", "it ran as c2 and succeeded"])


def test_the_agent_hears_a_refusal_and_raises_no_new_card(page, site, run, held):
    held.agent.check(**REFUND)
    sign_in(page, site)
    expect(page.locator(".need button")).to_have_count(0)
    sign_in(page, site, "manager")
    page.get_by_label("Reason", exact=True).fill("Offer a voucher")
    page.get_by_role("button", name="Refuse").click()
    expect(page.locator(".resolved")).to_contain_text("dana refused c1")
    message = held.agent.begin_call(**REFUND).message
    assert ("dana" in message, "Offer a voucher" in message, run.escalations()) == (True, True, [])


def test_answers_in_reverse_order_stay_whole_and_beside_their_questions(page, site, run, held):
    answers = {"May I email them?": "No. " + "They asked us not to. " * 30 + "Phone.", "May I refund?": "Yes"}
    for question in answers:
        held.agent.ask(question, to="user")
    sign_in(page, site)
    for question in reversed(answers):
        card = page.locator(".need", has_text=question)
        card.get_by_label("Your answer").fill(answers[question])
        card.get_by_role("button", name="Answer").click()
        expect(card).to_contain_text("Resolved: dana answered")
    page.goto(f"{site.url}/runs/{run.id}")
    lines = held.agent.brief().text.replace("\n  ", " ").splitlines()
    for question, answer in answers.items():
        expect(page.locator("#answers li", has_text=question)).to_contain_text(answer)
        assert any(question in line and answer in line for line in lines)


def test_a_card_appears_when_a_worker_dies_during_a_charge(page, site, run):
    sign_in(page, site)
    worker = run.agent("triage").delegate("billing", "Charge the card", lease=600)
    worker.agent.begin_call("charge", {"amount": 20})
    worker.renew(0.01)
    page.locator(".need", has_text="call to charge take effect?").get_by_role("button", name="It took effect").click()
    expect(page.locator("#toast")).to_have_text('Settled charge {"amount": 20}: it took effect.')


def test_reassigning_offers_known_agents_and_keeps_a_limit(page, site, run, held):
    run.rule(**RULE | {"text": "No vouchers.", "authority": "finance", "applies_to": "refunds"})
    site.store.start("Other work").agent("lead").hand_off("courier", "Carry it")
    sign_in(page, site, "manager")
    page.goto(f"{site.url}/handoffs/{held.id}")
    expect(page.locator("datalist option[value=courier]")).to_have_count(1)
    page.get_by_text("Reassign…").click()
    for name, refusal in (("Courier", "did you mean 'courier'"), ("courier", "only finance")):
        page.get_by_label("Agent's name").fill(name)
        page.keyboard.press("Enter")
        expect(page.locator("#toast.bad")).to_contain_text(refusal)
    site.person("finance").post(f"/handoffs/{held.id}/retry", json={"to": "courier"}).raise_for_status()


def test_cards_follow_their_handoff(page, site, run, held):
    held.agent.check(**REFUND)
    held.ask("To which card?")
    sign_in(page, site, "manager")
    run.retry(held, to="billing", person="kim")
    expect(page.locator(".resolved").first).to_contain_text("kim gave its handoff to billing")
    expect(page.locator(".need:not(.resolved)")).to_contain_text("To which card?")
    run.cancel(held, by="kim")
    expect(page.locator(".resolved").last).to_contain_text("kim canceled its handoff")
