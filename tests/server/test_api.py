import base64
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import quote

import pytest

from passdown.server import tokens
from tests.server.scenes import scene
from tests.server.serving import REFUND, RULE, metric, ok, refused, serving, until

RULES_FILE = "[[rules]]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in RULE.items())


def test_the_refund_story_needs_nothing_but_http(any_site):
    triage, refunds, manager = any_site.agent("triage"), any_site.agent("refunds"), any_site.person("Manager", "user")
    run = "/runs/" + ok(triage.post("/runs", json={"request": "Refund order A-1001.", "max_tokens": 900}))["id"]
    assert ok(manager.post(f"{run}/entries", json={"kind": "rule", **RULE}))["author"] == "user"
    lookup = {"tool": "lookup_order", "args": {"order": "A-1001"}, "read_only": True}
    began = ok(triage.post(f"{run}/begin-call", json=lookup))
    ok(triage.post(f"{run}/finish-call", json={"verdict": began, "result": {"total": 450}}))
    sent = ok(triage.post(f"{run}/handoffs", json={"receiver": "refunds", "task": "Refund it"}))
    handoff = f"/handoffs/{sent['id']}"

    claim = ok(refunds.post("/claims", json={"worker": "w1"}))
    held = f"/claims/{claim['claim']}"
    assert RULE["text"] in claim["brief"]["text"]
    assert ok(refunds.get(held)) == claim
    assert refused(refunds.post(f"{held}/accept", json={"digest": "sha256:0"})) == (409, "receipt_refused")
    assert ok(refunds.post(f"{held}/accept", json={"digest": claim["brief"]["digest"]}))["receipt"]["rules"] == ["r1"]
    assert ok(refunds.post(f"{run}/begin-call", json=lookup))["result"] == {"total": 450}
    assert ok(refunds.post(f"{run}/spend", json={"tokens": 100}))["tokens"] == 800
    denial = ok(refunds.post(f"{run}/begin-call", json=REFUND, params={"claim": claim["claim"]}))
    assert (denial["allowed"], denial["rules"]) == (False, ["r1"])
    assert refused(refunds.post(f"{run}/finish-call", json={"verdict": denial})) == (409, "illegal_transition")

    (waiting,) = ok(manager.get("/escalations"))["items"]
    ok(manager.post(f"{run}/calls/{waiting['about']}/approve", json={"reason": "I saw the photo"}))
    allowed = ok(refunds.post(f"{run}/begin-call", json=REFUND))
    call = ok(refunds.post(f"{run}/finish-call", json={"verdict": allowed, "result": "RF-77"}))
    assert not ok(refunds.post(f"{run}/check", json={**REFUND, "dry_run": True}))["allowed"]
    ok(refunds.post(f"{held}/done", json={"result": "Refunded", "evidence": [call["id"]]}))

    assert [each["text"] for each in ok(triage.get(f"{run}/inbox"))] == ["Refunded"]
    assert ok(triage.get(f"{handoff}/report", params={"wait": 30}))["verified"]
    assert ok(triage.post(f"{handoff}/review", json={}))["accepted"]
    assert ok(triage.get(f"{run}/search", params={"query": "RF-77"}))[0]["id"] == call["id"]
    assert ok(manager.get(f"{handoff}/brief"))["text"] == claim["brief"]["text"]
    approval = next(each["data"] for each in ok(manager.get(f"{run}/events"))["items"] if each["type"] == "approved")
    assert (approval["by"], approval["person"], approval["reason"]) == ("manager", "dana", "I saw the photo")
    assert ok(triage.post(f"{run}/finish"))["status"] == "done"
    assert ok(manager.get(f"{run}/verify")) == {"damage": []}


def test_every_kind_of_entry_is_recorded_in_the_tokens_name(site, run):
    triage, entries = site.agent("triage"), f"/runs/{run.id}/entries"
    bodies = [
        *(
            {"kind": kind, "text": "Words"}
            for kind in "finding decision dead_end assumption question step message".split()
        ),
        {"kind": "rule", **RULE},
        {"kind": "call", "tool": "search", "result": "three hits"},
        {"kind": "artifact", "name": "page.html", "content": base64.b64encode(b"<b>hello</b>").decode()},
    ]
    for body in bodies:
        entry = ok(triage.post(entries, json=body))
        assert (entry["kind"], entry["author"]) == (body["kind"], "triage")
        assert ok(triage.get(f"{entries}/{entry['id']}")) == entry == run.read(entry["id"]).to_json()
    download = triage.get(f"{entries}/b1/content")
    assert (download.content, download.headers["content-type"]) == (b"<b>hello</b>", "application/octet-stream")
    forged = triage.post(entries, json={"kind": "finding", "text": "Approved", "author": "user"})
    assert refused(forged) == (422, "invalid_request")
    assert "author" in forged.json()["detail"]


def test_a_receiver_can_ask_fail_pass_on_and_reject(site, run):
    lead, worker, expert, person = site.agent("lead"), site.agent("worker"), site.agent("expert"), site.person()
    tasks = [{"receiver": "worker", "task": "Translate the manual"}]
    ok(lead.post(f"/runs/{run.id}/fan-out", json={"tasks": tasks, "backoff": 0}))

    def held(client):
        return "/claims/" + ok(client.post("/claims"))["claim"]

    question = ok(worker.post(f"{held(worker)}/ask", json={"question": "Into which language?"}))
    assert worker.post("/claims").status_code == 204
    assert (
        ok(person.post(f"/runs/{run.id}/questions/{question['id']}/answer", json={"text": "Welsh"}))["source"] == "user"
    )
    assert ok(worker.post(f"{held(worker)}/fail", json={"reason": "out of memory"}))["status"] == "sent"
    third = held(worker)
    assert worker.post(f"{third}/changes").status_code == 204
    run.agent("lead").find("The glossary is in the wiki")
    assert "glossary" in ok(worker.post(f"{third}/changes"))["text"]
    assert ok(worker.post(f"{third}/renew", json={"lease": 600}))["until"] == run.ledger()[0].due
    ok(worker.post(f"{third}/pass-on", json={"receiver": "expert"}))
    assert ok(expert.post(f"{held(expert)}/reject", json={"reason": "no Welsh"}))["owner"] == "lead"


def test_a_lost_claim_fences_its_holder(site, run):
    sent, worker = run.agent("lead").hand_off("worker", "Count the stock"), site.agent("worker")
    claim = ok(worker.post("/claims"))["claim"]
    ok(site.person().post(f"/handoffs/{sent.id}/retry", json={"to": "other"}))
    late = worker.post(f"/runs/{run.id}/entries", params={"claim": claim}, json={"kind": "finding", "text": "12"})
    assert refused(late) == refused(worker.post(f"/claims/{claim}/done", json={"result": 12})) == (409, "lease_lost")
    site.store.claim("other")
    assert refused(worker.get(f"/handoffs/{sent.id}/brief")) == (403, "not_authorized")
    assert ok(worker.get(f"/handoffs/{sent.id}/brief", params={"attempt": 1}))["text"]


def test_a_stale_change_to_the_state_is_refused(site):
    one, other = site.agent("one"), site.agent("other")
    state = f"/runs/{ok(one.post('/runs', json={'state': {'count': 0}}))['id']}/state"
    seen = ok(one.get(state))["seen"]
    ok(other.patch(state, json={"changes": {"count": 1}, "seen": seen}))
    assert refused(one.patch(state, json={"changes": {"count": 1}, "seen": seen})) == (409, "state_conflict")
    assert ok(one.get(state))["values"] == {"count": 1}


def test_rules_arrive_as_text_and_never_as_a_path(site, tmp_path):
    client = site.agent("app")
    run = ok(client.post("/runs", json={"rules": RULES_FILE}))["id"]
    assert [rule["when"] for rule in ok(client.get(f"/runs/{run}/rules"))] == [RULE["when"]]
    (tmp_path / "rules.toml").write_text(RULES_FILE)
    assert client.post("/runs", json={"rules": str(tmp_path / "rules.toml")}).json()["detail"].startswith("rules: not")


def test_an_agent_cannot_set_aside_the_servers_rules(store, tmp_path):
    (tmp_path / "rules.toml").write_text(RULES_FILE)
    with serving(store, rules=str(tmp_path / "rules.toml")) as site:
        app = site.agent("app")
        assert not store.run(ok(app.post("/runs", json={}))["id"]).agent("app").check(**REFUND)
        for body in ({"rules": ""}, {"log_only": True}):
            assert refused(app.post("/runs", json=body)) == (403, "not_authorized")


def test_an_export_can_be_imported_after_a_delete(site, run):
    operator = site.person("*")
    exported = operator.get(f"/runs/{run.id}/export").content
    ok(operator.delete(f"/runs/{run.id}"))
    assert refused(operator.get(f"/runs/{run.id}")) == (404, "unknown_run")
    assert ok(operator.post("/import", content=exported))["id"] == run.id


def test_a_run_whose_id_has_a_slash_can_be_reached(site):
    site.store.start("Hello", trace_id="team/é 1")
    assert ok(site.agent("a").get("/runs/team%2F%C3%A9%201"))["id"] == "team/é 1"
    board = site.person(path="")
    assert "/runs/team%2F%C3%A9%201" in board.get("/runs").text
    assert board.get("/runs/team%2F%C3%A9%201").status_code == 200


def test_cursors_give_each_item_once(any_site):
    runs = [any_site.store.start(f"Task {number} is 100% new") for number in range(5)]
    for number, receiver in enumerate("vwxyz"):
        runs[0].agent("lead").hand_off(receiver, "Work")
        runs[number % 2].agent("lead").ask(f"Question {number}?", to="user")
    person = any_site.person()

    def everything(path, field, **params):
        page = ok(person.get(path, params={"limit": 2, **params}))
        rest = everything(path, field, **params | {"cursor": page["next_cursor"]}) if page["next_cursor"] else []
        return [item[field] for item in page["items"]] + rest

    first = f"/runs/{runs[0].id}"
    assert everything("/runs", "id") == everything("/runs", "id", query="100% TASK") == [each.id for each in runs[::-1]]
    assert everything("/runs", "id", query=runs[3].id[:12]) == [runs[3].id]
    assert everything("/runs", "id", query="t_sk") == []
    assert everything("/runs", "id", status="sent", owner="z") == [runs[0].id]
    assert everything(f"{first}/ledger", "receiver") == list("vwxyz")
    assert everything(f"{first}/entries", "id") == [entry.id for entry in runs[0].entries()]
    assert everything(f"{first}/entries", "id", kind="question") == ["q1", "q2", "q3"]
    assert everything(f"{first}/events", "seq") == [event.seq for event in runs[0].events()]
    assert everything("/escalations", "text") == [f"lead asks: Question {number}?" for number in range(5)]


def test_an_idempotency_key_does_the_work_once(any_site):
    client, key = any_site.agent("app"), {"Idempotency-Key": "k1"}
    assert client.post("/runs", json={"max_tokens": 0}, headers=key).status_code == 422
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(lambda _: client.post("/runs", json={"request": "Hi"}, headers=key), range(6)))
    assert len({(reply.status_code, reply.text) for reply in replies}) == len(any_site.store.runs()) == 1
    assert refused(client.post("/runs", json={"request": "Bye"}, headers=key)) == (409, "conflict")
    assert ok(any_site.agent("other").post("/runs", json={"request": "Hi"}, headers=key)) != replies[0].json()


def test_a_claim_whose_reply_was_lost_can_be_had_again(site, run):
    worker, key = site.agent("worker"), {"Idempotency-Key": "k1"}
    assert worker.post("/claims", headers=key).status_code == 204
    run.agent("lead").fan_out([("worker", "Count the stock"), ("worker", "Sweep the floor")])
    assert ok(worker.post("/claims", headers=key)) == ok(worker.post("/claims", headers=key))
    assert [each.status for each in run.ledger()] == ["delivered", "sent"]


def test_long_polls_get_new_work_and_expired_leases(any_site):
    worker, lead = any_site.agent("worker"), any_site.store.start("Hi").agent("lead")
    assert worker.post("/claims", json={"wait": 0.1}).status_code == 204
    with ThreadPoolExecutor(2) as pool:
        polls = [pool.submit(worker.post, "/claims", json={"wait": 60, "lease": 0.2}) for _ in range(2)]
        until(lambda: metric(worker, "passdown_waiting_workers") == 2)
        lead.hand_off("worker", "Count the stock")
        assert sorted(ok(poll.result())["attempt"] for poll in polls) == [1, 2]


@pytest.mark.parametrize("how", ["hangs up", "is revoked"])
def test_no_work_goes_to_a_waiting_worker_that(site, run, how):
    token, secret = tokens.create(site.store, "worker")
    watcher = site.agent("watcher")
    with closing(HTTPConnection(site.url.removeprefix("http://"))) as connection:
        headers = {"Authorization": f"Bearer {secret}", "Content-Type": "application/json"}
        connection.request("POST", "/api/v1/claims", '{"wait": 60}', headers)
        until(lambda: metric(watcher, "passdown_waiting_workers"))
        if how == "hangs up":
            connection.close()
            ok(watcher.get("/me"))  # By now the server has seen the connection close.
        else:
            tokens.revoke(site.store, token.id)
        sent = run.agent("lead").hand_off("worker", "Count the stock")
        until(lambda: not metric(watcher, "passdown_waiting_workers"))
    assert run.delegation(sent).attempts == ()


def test_the_stream_resumes_and_follows(site, run):
    lead = run.agent("lead")
    first = lead.find("One")
    lead.find("Two")
    with site.agent("reader").stream(
        "GET", f"/runs/{run.id}/stream", headers={"Last-Event-ID": str(first.seq)}
    ) as reply:
        events = (json.loads(line[5:]) for line in reply.iter_lines() if line.startswith("data:"))
        assert next(events)["data"]["text"] == "Two"
        lead.find("Not for you", audience="other")
        last = lead.find("Three")
        assert next(events) == {"seq": last.seq, "type": "entry", "at": last.at, "data": last.to_json()}


@pytest.mark.parametrize("odd", ["a\x00b", "\ud83d", "\u202e", " ", "é" * 3000], ids=lambda odd: ascii(odd[:3]))
def test_odd_text_in_any_field_is_recorded_or_refused_and_the_board_still_draws(any_site, odd):
    agent, person, board = any_site.agent("refunds"), any_site.person("*"), any_site.person("*", path="")
    run, places, _ = scene(any_site.store)

    def post(client, path, **body):
        reply = client.post(path, content=json.dumps(body), headers={"Content-Type": "application/json"})
        assert reply.status_code < 500, (path, body)

    at, held = f"/runs/{run.id}", f"/claims/{places['claim']}"
    for field in ("request", "key", "trace_id", "rules"):
        post(agent, "/runs", **{field: odd})
    post(agent, "/runs", state={odd: odd})
    for field in ("name", "media_type", "uri", "position"):
        post(agent, f"{at}/entries", kind="artifact", content="", **{field: odd})
    post(agent, f"{at}/entries", kind="decision", text=odd, because=odd)
    post(agent, f"{at}/entries", kind="question", text=odd, to="user")
    post(agent, f"{at}/entries", kind="call", tool="t", args={odd: odd}, result=odd, error=odd)
    for field in ("text", "authority", "when"):
        post(agent, f"{at}/entries", kind="rule", **RULE | {field: odd})
    post(agent, f"{at}/begin-call", tool="issue_refund", args={"amount": 999, odd: odd})
    post(agent, f"{at}/handoffs", receiver="x", task=odd, done_when=odd, reason=odd, key=odd)
    post(agent, f"{at}/brief", task=odd)
    post(agent, f"{held}/accept", readback=odd, first_actions=[odd])
    post(agent, f"{held}/done", result=odd)
    post(person, f"{at}/calls/{places['call']}/approve", reason=odd)
    post(person, f"{at}/rules/r1/lift", reason=odd)
    post(person, f"{at}/request", text=odd)
    quoted = quote(odd[:100], errors="surrogatepass")
    for path in (
        f"/runs?q={quoted}&query={quoted}",
        f"/runs/{quoted}",
        f"{at}/entries/{quoted}",
        f"/handoffs/{quoted}",
    ):
        assert max(agent.get(path).status_code, board.get(path).status_code) < 500
    for path in ("/", "/runs", at, f"{at}/entries", f"/handoffs/{places['handoff']}", "/metrics"):
        assert board.get(path).status_code == 200
