import json
import re
from contextlib import suppress

from playwright.sync_api import expect

from passdown.runs import HandoffRefused
from tests.server.browsing import sign_in
from tests.server.serving import REFUND, RULE, command, ok

MARKUP = "<img src=x onerror=alert(1)>\"'</pre></title><marquee>"


def test_a_person_approves_a_denied_call_and_sees_the_owner_change(page, site, run):
    refunds = site.agent("refunds")
    run.agent("triage").hand_off("refunds", "Refund order A-1001")
    claim = ok(refunds.post("/claims", json={"lease": 600}))["claim"]
    sign_in(page, site, "manager")
    expect(page.get_by_text("Nothing needs you")).to_be_visible()
    watching = page.context.new_page()
    watching.goto(f"{site.url}/runs/{run.id}")
    expect(watching.locator("#owner")).to_have_text("refunds")
    for each in (page, watching):
        each.evaluate("window.sameLoad = true")

    assert not ok(refunds.post(f"/runs/{run.id}/begin-call", json=REFUND))["allowed"]
    expect(page.locator(".need")).to_contain_text(RULE["text"])
    expect(page).to_have_title(re.compile(r"^\(1\)"))
    page.get_by_role("button", name="Approve once").click()
    expect(page.get_by_text("Nothing needs you")).to_be_visible()

    retry = ok(refunds.post(f"/runs/{run.id}/begin-call", json=REFUND))
    assert retry["should_run"]
    ok(refunds.post(f"/runs/{run.id}/finish-call", json={"verdict": retry, "result": "RF-77"}))
    ok(refunds.post(f"/claims/{claim}/done", json={"result": "Refunded"}))
    expect(watching.locator("#owner")).to_have_text("triage")
    expect(watching.locator("#stepped-in")).to_contain_text("dana approved call c1 once as manager")
    assert page.evaluate("window.sameLoad") is watching.evaluate("window.sameLoad") is True


def test_the_keyboard_is_enough_and_updates_keep_what_was_typed(page, site, run):
    agent = run.agent("refunds")
    earlier = agent.ask("Which card?", to="user")
    agent.ask("Which address?", to="user")
    page.goto(site.url)
    expect(page.get_by_label("Token")).to_be_focused()
    page.keyboard.type(site.persons_token("manager") + "\n")
    answer = page.locator(".need", has_text="Which address?").get_by_label("Your answer")
    expect(answer).to_be_visible()
    for _ in range(20):
        if not answer.evaluate("field => field === document.activeElement"):
            page.keyboard.press("Tab")
    page.keyboard.type("Mill ")
    run.answer(earlier, "The first")
    agent.check(**REFUND)
    expect(page.get_by_text("Approve once")).to_be_visible()
    page.keyboard.type("Lane\nBergen")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".need:not(.resolved)")).to_have_count(1)
    assert run.entries()[-1].text == "Mill Lane\nBergen"

    page.get_by_label("Reason", exact=True).press_sequentially("far too much\n")
    page.get_by_role("button", name="Refuse").press("Enter")
    expect(page.locator("#toast")).to_have_text('Refused issue_refund {"amount": 450}.')
    assert not agent.check(**REFUND)


def test_markup_in_any_text_shows_as_text(page, site):
    store, name = site.store, MARKUP
    run = store.start(MARKUP, trace_id=MARKUP)
    tools = "<img src=x *</pre></title><marquee>"  # A name with quotes or brackets is refused.
    run.rule(MARKUP, prerequisite=MARKUP, authority=MARKUP, fallback=MARKUP, consequence=MARKUP, blocks=tools)
    agent = run.agent(name)
    for record in (agent.find, agent.assume, agent.step, agent.say):
        record(MARKUP, audience=name + "2")
    for record in (agent.decide, agent.dead_end):
        record(MARKUP, because=MARKUP)
    agent.ask(MARKUP, to="user")
    run.approve(agent.check(MARKUP, {}), by=MARKUP, reason=MARKUP, person=MARKUP)
    agent.check(MARKUP, {MARKUP: MARKUP})
    sent = agent.hand_off(name + "1", MARKUP, done_when=MARKUP, reason=MARKUP, max_attempts=1)
    delivery = store.claim(name + "1", worker=MARKUP)
    with suppress(HandoffRefused):
        delivery.accept(first_actions=[MARKUP]).hand_off(name, MARKUP)
    delivery.fail(MARKUP)

    def check():
        assert MARKUP in page.locator("main").inner_text(), page.url
        assert page.locator("img, marquee").count() == 0, page.url

    sign_in(page, site, "*")
    check()
    run_url = site.url + page.locator(".need-meta a").first.get_attribute("href")
    pages = [f"{run_url}/entries/{entry.id}" for entry in run.entries()]
    for url in (f"{site.url}/runs?q={MARKUP}&owner=a person", run_url, f"{run_url}/entries?q={MARKUP}", *pages):
        page.goto(url)
        check()
    page.goto(f"{site.url}/handoffs/{sent.id}")
    check()
    page.get_by_text("Reassign…").click()
    page.get_by_label("Agent's name").press_sequentially(MARKUP + "\n")
    expect(page.locator("#toast")).to_contain_text(f"for {MARKUP}.")
    page.goto(f"{site.url}/runs/{MARKUP[:28]}!")
    expect(page.locator("main")).to_contain_text(MARKUP[:28])
    assert page.locator("img").count() == 0


def test_a_dropped_transcript_gets_its_report_and_brief(page, site):
    prompt = json.dumps({"subagent_type": "refunds", "prompt": "Try to keep refunds under $200 if possible."})
    call = {"id": "1", "type": "function", "function": {"name": "Task", "arguments": prompt}}
    messages = [
        {"role": "user", "content": f"Refund it {MARKUP}. {RULE['text']}"},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "Refunded"},
    ]
    sign_in(page, site)
    page.get_by_role("link", name="Audit a file").click()
    page.wait_for_load_state()
    file = {"name": "chat.json", "mimeType": "application/json", "buffer": json.dumps(messages).encode()}
    page.set_input_files("input[type=file]", file)
    expect(page.locator("#losses del").first).to_contain_text("Never")
    expect(page.locator("#brief")).to_contain_text(MARKUP)
    assert site.store.runs() == []


def test_the_demo_fits_a_phone_and_carries_on_after_an_approval(page):
    with command("demo", "--serve") as (process, link):
        page.set_viewport_size({"width": 360, "height": 740})

        def fits():
            page.wait_for_load_state()
            return page.evaluate("document.documentElement.scrollWidth <= innerWidth")

        page.goto(link)
        assert page.locator(".need").count() > 4
        for text in ("Audit a file", "Runs", "Order A-1001 arrived damaged"):
            assert fits(), page.url
            page.get_by_role("link", name=text).first.click()
        page.get_by_role("button", name="Approve once").click()
        expect(page.locator("#owner")).to_have_text("triage")
        assert fits()
        page.locator("#ledger").get_by_text("Refund order A-1001").click()
        expect(page.locator("#manifest")).to_contain_text("one earlier claim")
        assert fits()
        process.terminate()
        assert process.wait(60) == 0
        expect(page.locator("#connection")).to_have_text("Reconnecting")
