import re
from contextlib import suppress
from html import unescape

import pytest

from passdown.runs import HandoffRefused
from passdown.server.board.pages import HANDOFFS_SHOWN, RUNS_SHOWN
from tests.server.serving import REFUND, RULE, until


def words(response):
    assert response.status_code == 200, response.text
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", response.text)).split())


def press(board, run, action, about="", **fields):
    reply = board.post(f"/runs/{run.id}/actions", data={"action": action, "about": about, **fields})
    assert reply.status_code == 303, reply.text
    return words(board.get(f"/runs/{run.id}"))


@pytest.fixture
def board(site):
    return site.person("*", path="")


def test_an_empty_board_says_how_to_begin(board):
    assert "passdown token create" in words(board.get("/"))
    assert "passdown token create" in words(board.get("/runs"))


def test_each_decision_about_a_call_is_recorded_with_its_person(board, run):
    refunds = run.agent("refunds")
    first = refunds.check(**REFUND)
    assert all(part in words(board.get("/")) for part in ("issue_refund", "amount 450", RULE["text"], "Approve once"))
    page = press(board, run, "refuse", first.id, escalation=run.escalations()[0].seq, text="too much")
    assert f"dana refused call {first.id} : too much" in page
    assert not refunds.check(**REFUND)
    second = refunds.check("issue_refund", {"amount": 300})
    assert f"dana approved call {second.id} once as manager" in press(board, run, "approve", second.id)
    page = press(board, run, "lift", "r1")
    assert "dana lifted rule r1 as manager" in page
    assert "No rules." in page
    started = refunds.begin_call(**REFUND)
    assert not refunds.begin_call(**REFUND)
    assert f"dana settled call {started.id}" in press(board, run, "no_effect", started.id)
    assert "Nothing needs you" in words(board.get("/"))


def test_each_decision_about_a_handoff_is_recorded_with_its_person(board, run, store):
    delivery = run.agent("triage").delegate("refunds", "Refund it", max_attempts=1)
    question = delivery.ask("To which card?")
    assert "To which card?" in words(board.get("/"))
    assert f"dana answered question {question.id}" in press(board, run, "answer", question.id, text="The first")
    store.claim("refunds").fail("the bank is down")
    assert "the bank is down" in words(board.get("/"))
    assert "dana queued a handoff for refunds" in press(board, run, "retry", delivery.id)
    assert "Owner now billing" in press(board, run, "reassign", delivery.id, text="billing")
    assert "dana canceled a handoff : no need" in press(board, run, "cancel", delivery.id, text="no need")


def test_work_that_nobody_picks_up_is_flagged_without_a_worker(board, run):
    run.agent("triage").hand_off("nobody", "Refund it", pickup_within=0.01)
    until(lambda: "nobody has not picked up Refund it" in words(board.get("/")))


def test_a_person_without_the_authority_is_told_who_has_it(site, run):
    run.agent("refunds").check(**REFUND)
    page = words(site.person(path="").get("/"))
    assert "Only manager can approve or refuse this." in page
    assert "Approve once" not in page
    assert "Lift" not in page
    assert "Refuse" not in page


def test_hidden_characters_in_arguments_are_spelt_out(board, run):
    run.agent("refunds").check("issue_refund", {"amount": 450, "to": "acct\u202e123"})
    assert r'"acct\u202e123"' in words(board.get("/"))


def test_the_runs_can_be_searched_filtered_and_paged(board, store):
    for number in range(RUNS_SHOWN + 1):
        last = store.start(f"Errand {number}.", max_tokens=5000)
    with suppress(HandoffRefused):
        last.agent("lead").delegate("packer", "Pack it").agent.hand_off("lead", "You do it")
    assert "Errand 0." not in words(board.get("/runs"))
    assert "Errand 0." in words(board.get(re.search(r'href="([^"]*)" rel="next"', board.get("/runs").text)[1]))
    for params in ({"q": "PACKER errand"}, {"owner": "packer"}, {"status": "needs"}, {"status": "delivered"}):
        page = words(board.get("/runs", params=params))
        assert page.count("Errand") == 1
        assert "1 5,000 tokens" in page
    assert "No run matches" in words(board.get("/runs", params={"q": "zebra"}))


def test_a_long_run_is_shown_a_stretch_at_a_time(board, store):
    run = store.start("Relay", max_hops=100)
    for number in range(HANDOFFS_SHOWN + 1):
        run.agent("lead").delegate(f"runner{number % 3}", f"Leg {number}.", force=True).done("Ran")
    latest = board.get(f"/runs/{run.id}")
    assert "Leg 0." not in words(latest)
    assert f"Budget left {run.agent('lead').hand_off('x', 'More').hop_limit - HANDOFFS_SHOWN - 1} hops" in words(latest)
    earlier = words(board.get(f"/runs/{run.id}" + re.search(r'href="([^"]*)" rel="prev"', latest.text)[1]))
    assert "Leg 0." in earlier
    assert "Leg 1." not in earlier


def test_a_handoffs_page_shows_what_crossed_and_what_did_not(board, run):
    triage = run.agent("triage")
    triage.find("The customer is on a watch list", audience="risk")
    triage.record_call("lookup_order", {"order": "A-1001"}, "450 dollars", read_only=True)
    delivery = triage.delegate("refunds", "Refund it", pattern="state")
    delivery.accept(first_actions=["Ask the manager"]).record_call(
        "lookup_order", {"order": "A-1001"}, "450 dollars", read_only=True
    )
    reply = board.get(f"/handoffs/{delivery.id}")
    shown = re.search(r'<pre class="brief" id="brief">(.*?)</pre>', reply.text, re.DOTALL)[1]
    assert unescape(re.sub(r"<[^>]*>", "", shown)) == delivery.brief.text
    for part in ("watch list Withheld", '"A-1001"} Referenced', "Ask the manager", "Work repeated"):
        assert part in words(reply)


def test_a_page_that_has_not_changed_is_not_sent_again(board, run):
    known = {"If-None-Match": board.get("/").headers["etag"]}
    assert board.get("/", headers=known).status_code == 304
    run.agent("refunds").check(**REFUND)
    assert board.get("/", headers=known).status_code == 200


def test_a_file_that_is_no_transcript_gets_the_reason(board):
    reply = board.post("/audit", files={"file": ("notes.json", b'{"a": 1}')})
    assert reply.status_code == 422
    assert "notes.json: this is not a transcript" in reply.text
