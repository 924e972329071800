"""What happened can be found and read on the board."""

import base64
import json

from playwright.sync_api import expect

from passdown.server.board.pages import RUNS_SHOWN
from tests.server.browsing import sign_in
from tests.server.serving import RULE, serving

PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)


def test_search_counts_and_pages_the_runs_within_reach(page, site):
    runs = [site.store.start("Hello") for _ in range(RUNS_SHOWN + 2)]
    for run in runs[1:]:
        run.agent("triage").record_call("lookup", {"order": "#W8557584"}, "found")
    sign_in(page, site)
    page.goto(f"{site.url}/runs")
    page.get_by_label("Search the runs").press_sequentially("w8557584\n")
    expect(page.locator("#found")).to_contain_text(f"{RUNS_SHOWN + 1} runs match")
    page.get_by_role("link", name="Older").click()
    expect(page.locator("tbody tr")).to_have_count(1)
    page.get_by_role("link", name="Find it in the record").click()
    expect(page.locator("tbody")).to_contain_text("#W8557584")

    page.goto(f"{site.url}/signin?token={site.persons_token(run=runs[1].id)}&back=/runs?q%3Dw8557584")
    expect(page.locator("#found")).to_contain_text("1 run matches")


def test_a_fact_is_followed_to_the_hop_that_left_it_out(page, site, run):
    lead = run.agent("lead")
    lead.decide("Ship by rail")
    lead.delegate("planner", "Plan it").done("Planned")
    lead.delegate("packer", "Pack it", pattern="state").done("Packed")
    sign_in(page, site)
    page.goto(f"{site.url}/runs/{run.id}")
    expect(page.locator(".lane-task").first).not_to_contain_text("left out")
    page.locator(".lane-task", has_text="left out").click()
    expect(page.locator("#losses")).not_to_contain_text("Nothing was found missing")
    page.get_by_role("link", name="Previous").click()
    expect(page.locator("#losses")).to_contain_text("Nothing was found missing")
    page.get_by_role("link", name="Next").click()
    page.locator("#losses li", has_text="Ship by rail").get_by_role("link", name="d1").click()
    expect(page.locator("#trail li")).to_contain_text(["Hop 1", "Hop 2"])
    expect(page.locator("#trail .pill")).to_have_text(["Kept", "Left out"])
    expect(page.locator("#trail")).to_contain_text("the state pattern does not show it")


def test_status_is_true(page, site, run):
    store, lead = site.store, run.agent("lead")
    lead.fan_out({"packer": "Pack it", "courier": "Carry it"})
    store.start("Doomed").agent("lead").delegate("clerk", "File it").fail("No drawer", retry=False)
    store.start("Abandoned").agent("lead").delegate("clerk", "File it", lease=0.01)
    sign_in(page, site)
    page.goto(f"{site.url}/runs")
    expect(page.locator(f"#run-{run.id} .owner")).to_have_text("courier, packer")
    for status, title in (("Failed", "Doomed"), ("Lease expired", "Abandoned")):
        page.locator(".chips").get_by_text(status).click()
        expect(page.locator("tbody .lead")).to_have_text([title])

    packing = store.claim("packer", lease=600)
    lead.decide("Ship by road", replaces=lead.decide("Ship by rail"))
    lead.answer(lead.ask("Is it insured?"), "Up to $500")
    packing.changes()
    page.goto(f"{site.url}/handoffs/{packing.id}")
    expect(page.locator(".update")).to_contain_text("Ship by road")
    expect(page.locator(".update header")).to_contain_text("UTC")
    expect(page.locator("#brief")).not_to_contain_text("Ship by road")
    for entry, followed in (("d1", "Replaced by d2Ship by road"), ("q1", "Answered by f1Up to $500")):
        page.goto(f"{site.url}/runs/{run.id}/entries/{entry}")
        expect(page.locator(".link")).to_have_text(followed)

    expect(page.locator("#connection")).to_have_text("Live")
    unanswered = []
    page.route(page.url, lambda route: unanswered.append(route))
    expect(page.locator("#connection")).to_have_text("Not answering")
    unanswered[0].abort()


def test_everything_can_be_read_also_on_a_phone(page, site, run):
    lead = run.agent("lead")
    lead.attach(PIXEL, name="photo.png")
    lead.attach(b"<svg onload=alert(1)>Dear Kim</svg>", name="letter.svg")
    lead.find("The box is dented", evidence="b1")
    task = "Check each item. " * 40 + "Then sign."
    delivery = lead.delegate("packer", task, lease=600)
    page.set_viewport_size({"width": 360, "height": 740})
    sign_in(page, site)
    page.goto(f"{site.url}/handoffs/{delivery.id}")
    assert page.locator("#attempts").bounding_box()["y"] < page.locator("#shown").bounding_box()["y"]
    page.get_by_text("The whole task").click()
    expect(page.locator(".heading .prose")).to_have_text(task)

    page.goto(f"{site.url}/runs/{run.id}/entries/f1")
    page.get_by_role("link", name="b1").click()
    expect(page.locator("#content img")).to_have_js_property("naturalWidth", 1)
    page.goto(f"{site.url}/runs/{run.id}/entries/b2")
    expect(page.locator("#content pre")).to_contain_text("<svg onload=alert(1)>Dear Kim")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert download.value.suggested_filename == "letter.svg"


def conversation(asked):
    prompt = json.dumps({"subagent_type": "refunds", "prompt": "Try to keep refunds under $200 if possible."})
    call = {"id": "1", "type": "function", "function": {"name": "Task", "arguments": prompt}}
    turns = [{"role": "user", "content": asked}, {"role": "assistant", "tool_calls": [call]}]
    return json.dumps({"messages": [*turns, {"role": "tool", "tool_call_id": "1", "content": "Refunded"}]})


def test_an_audit_offers_each_choice_and_takes_the_same_file_twice(page, site, tmp_path):
    file = tmp_path / "myChats_v2.jsonl"
    file.write_text(conversation("Say hello.") + "\n" + conversation(f"Refund it. {RULE['text']}"))
    sign_in(page, site)
    page.goto(f"{site.url}/audit")
    page.set_input_files("input[type=file]", file)
    expect(page.locator(".headline")).to_contain_text("myChats_v2.jsonl #1")
    page.get_by_label("Conversation").select_option("2")
    expect(page.locator("#losses del").first).to_contain_text("Never")

    file.write_text('{"a": 1}')
    page.set_input_files("input[type=file]", file)
    expect(page.get_by_role("alert")).to_contain_text("not a transcript")
    expect(page.get_by_role("alert")).not_to_contain_text("--")
    page.get_by_label("Format").select_option("text")
    expect(page.locator("#brief")).to_be_visible()


def test_a_large_log_is_audited_or_the_form_says_what_to_do(page, site, tmp_path):
    (file := tmp_path / "large.json").write_text(conversation("Refund it.") + " " * 18_000_000)
    for limit, expected in (({}, "large.json: "), ({"max_body": 2**20}, "run passdown audit")):
        with serving(site.store, **limit) as other:
            sign_in(page, other)
            page.goto(f"{other.url}/audit")
            page.set_input_files("input[type=file]", file)
            expect(page.locator("#result")).to_contain_text(expected)
            expect(page.locator(".headline")).to_have_count(0 if limit else 1)


def test_signing_in_lands_on_the_link_and_never_on_another_site(page, site, run):
    page.goto(link := f"{site.url}/runs/{run.id}/entries?q=damaged")
    for token in ("pd_wrong", site.persons_token()):
        page.get_by_label("Token").fill(token)
        with page.expect_navigation():
            page.keyboard.press("Enter")
    expect(page).to_have_url(link)
    for elsewhere in ("//example.com", "https://example.com", "/\\example.com"):
        reply = site.client().post("/signin", data={"token": site.persons_token(), "back": elsewhere})
        assert reply.headers["location"] == "/"
