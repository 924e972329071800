"""Every route with every kind of token."""

import pytest

import passdown
from passdown.server import board, tokens
from tests.server.scenes import scene
from tests.server.serving import REFUND, RULE, ok, serving

NOBODY = {"missing", "made up", "revoked", "expired"}
AGENTS = {"sender", "receiver", "bystander", "agent in run"}
PEOPLE = {"person", "manager", "operator", "operator in run"}
ELSEWHERE = {"agent elsewhere", "operator elsewhere"}
ALL = AGENTS | PEOPLE
RECEIVER = {"receiver", "agent in run"}
OPERATOR = {"operator", "operator in run"}
UNLIMITED = ALL - {"agent in run", "operator in run"}
ANY_PERSON = PEOPLE | {"operator elsewhere"}

# The route, its body, and who is let through.
API = [
    ("GET /me", None, ALL | ELSEWHERE),
    ("GET /runs", None, ALL | ELSEWHERE),
    ("POST /runs", {}, UNLIMITED),
    ("POST /import", {}, {"operator"}),
    ("GET /escalations", None, ANY_PERSON),
    ("POST /claims", {}, AGENTS | {"agent elsewhere"}),
    ("GET /runs/{run}", None, ALL),
    ("PATCH /runs/{run}", {"log_only": True}, OPERATOR),
    ("DELETE /runs/{run}", None, OPERATOR),
    ("POST /runs/{run}/finish", None, ALL),
    ("GET /runs/{run}/verify", None, PEOPLE),
    ("GET /runs/{run}/export", None, PEOPLE),
    ("POST /runs/{run}/request", {"text": "Hurry"}, OPERATOR),
    ("POST /runs/{run}/entries", {"kind": "finding", "text": "Hi"}, ALL),
    ("GET /runs/{run}/entries", None, ALL),
    ("GET /runs/{run}/entries/{entry}", None, PEOPLE | RECEIVER),
    ("GET /runs/{run}/entries/{entry}/content", None, PEOPLE | RECEIVER),
    ("GET /runs/{run}/entries/{entry}/trail", None, PEOPLE),
    ("GET /runs/{run}/search", None, ALL),
    ("GET /runs/{run}/rules", None, ALL),
    ("GET /runs/{run}/state", None, ALL),
    ("PATCH /runs/{run}/state", {"changes": {"a": 1}, "seen": 0}, ALL),
    ("GET /runs/{run}/reminder", None, ALL),
    ("POST /runs/{run}/brief", {}, ALL),
    ("GET /runs/{run}/budget", None, ALL),
    ("POST /runs/{run}/spend", {"tokens": 1}, ALL),
    ("GET /runs/{run}/events", None, ALL),
    ("GET /runs/{run}/stream", None, ALL),
    ("POST /runs/{run}/check", REFUND, AGENTS),
    ("POST /runs/{run}/begin-call", REFUND, AGENTS),
    ("POST /runs/{run}/finish-call", "the started call", RECEIVER),
    ("POST /runs/{run}/calls/{call}/approve", None, OPERATOR | {"manager"}),
    ("POST /runs/{run}/rules/{rule}/lift", None, OPERATOR | {"manager"}),
    ("POST /runs/{run}/calls/{call}/settle", {"outcome": "ok"}, PEOPLE),
    ("POST /runs/{run}/escalations/{seq}/dismiss", None, OPERATOR | {"manager"}),
    ("POST /runs/{run}/questions/{question}/answer", {"text": "Yes"}, PEOPLE),
    ("POST /runs/{run}/handoffs", {"receiver": "x", "task": "Go"}, ALL),
    ("POST /runs/{run}/fan-out", {"tasks": [{"receiver": "x", "task": "Go"}]}, ALL),
    ("GET /runs/{run}/ledger", None, ALL),
    ("GET /runs/{run}/inbox", None, ALL),
    ("GET /handoffs/{handoff}", None, ALL),
    ("GET /handoffs/{handoff}/contract", None, ALL),
    ("GET /handoffs/{handoff}/brief", None, PEOPLE | RECEIVER),
    ("GET /handoffs/{handoff}/receipt", None, ALL),
    ("GET /handoffs/{handoff}/report", None, ALL),
    ("POST /handoffs/{handoff}/review", {}, {"sender"}),
    ("POST /handoffs/{handoff}/cancel", None, PEOPLE | {"sender"}),
    ("POST /handoffs/{handoff}/retry", {"to": "x"}, OPERATOR | {"manager"}),
    ("GET /claims/{claim}", None, RECEIVER),
    *((f"POST /claims/{{claim}}/{verb}", None, RECEIVER) for verb in ("accept", "renew", "changes")),
    ("POST /claims/{claim}/done", {"result": "Done"}, RECEIVER),
    ("POST /claims/{claim}/fail", {"reason": "No"}, RECEIVER),
    ("POST /claims/{claim}/reject", {"reason": "No"}, RECEIVER),
    ("POST /claims/{claim}/ask", {"question": "Why?"}, RECEIVER),
    ("POST /claims/{claim}/pass-on", {"receiver": "x"}, RECEIVER),
]
OTHERS = [
    ("GET /healthz", None, ALL | ELSEWHERE | NOBODY),
    ("GET /openapi.json", None, ALL | ELSEWHERE | NOBODY),
    ("GET /metrics", None, UNLIMITED),
    *((f"GET {path}", None, ANY_PERSON) for path in ("/", "/runs", "/audit", "/static/{name}", "/signin")),
    *((f"POST {path}", None, ANY_PERSON) for path in ("/audit", "/signin", "/signout")),
    ("GET /runs/{run_id}", None, PEOPLE),
    ("GET /runs/{run_id}/entries", None, PEOPLE),
    ("GET /runs/{run_id}/entries/{entry_id}", None, PEOPLE),
    ("GET /runs/{run_id}/entries/{entry_id}/content", None, PEOPLE),
    ("GET /runs/{run_id}/needs/{seq}", None, PEOPLE),
    ("GET /handoffs/{handoff_id}", None, PEOPLE),
    ("POST /runs/{run_id}/actions", None, OPERATOR | {"manager"}),
]
TABLE = [(route.replace(" ", " /api/v1"), *rest) for route, *rest in API] + OTHERS


@pytest.fixture(scope="module")
def site():
    with passdown.connect(":memory:") as store, serving(store) as served:
        served.app.state.waiting.stopping = True  # So that a stream ends.
        yield served


def secret_for(store, kind, run):
    if kind in ("missing", "made up"):
        return "pd_0_0" if kind == "made up" else ""
    limit = run.id if "in run" in kind else store.start("Another").id if "elsewhere" in kind else None
    if kind in AGENTS or kind == "agent elsewhere":
        # The bystander's name is the rule's authority, which must count for nothing.
        return tokens.create(
            store, {"sender": "triage", "bystander": "manager"}.get(kind, "refunds"), run=limit, all_runs=not limit
        )[1]
    authorities = {"person": (), "manager": ["manager"]}.get(kind, ["*"])
    lifetime = 1e-6 if kind == "expired" else None
    token, secret = tokens.create(store, "dana", kind="person", authorities=authorities, run=limit, lifetime=lifetime)
    if kind == "revoked":
        tokens.revoke(store, token.id)
    return secret


def test_the_table_has_every_route(site):
    served = {f"{method.upper()} {path}" for path, each in site.app.openapi()["paths"].items() for method in each}
    for module in (board.pages, board.entry_pages, board.audit_pages, board.actions, board.entrance):
        served |= {f"{method} {route.path}" for route in module.router.routes for method in route.methods}
    assert served | {"GET /metrics", "GET /openapi.json"} == {route for route, _, _ in TABLE}


@pytest.mark.parametrize(("route", "body", "allowed"), TABLE, ids=[row[0] for row in TABLE])
def test_who_is_let_through(site, route, body, allowed):
    method, path = route.split()
    client, changed = site.client(), True
    for kind in sorted(ALL | ELSEWHERE | NOBODY):
        if changed:
            run, places, started = scene(site.store)
            before = run.summary().events
        secret = secret_for(site.store, kind, run)
        sending = {"json": {"verdict": started.to_json()} if body == "the started call" else body}
        if path.endswith("/actions"):
            sending = {"data": {"action": "approve", "about": places["call"]}}
        elif route == "POST /audit":
            sending = {"files": {"file": b'[{"role": "user", "content": "Hi"}]'}}
        params = {"token": secret} if path == "/signin" else {"query": "vault"} if path.endswith("search") else None
        headers = {"Authorization": f"Bearer {secret}"} if secret and path != "/signin" else {}
        client.cookies.clear()
        reply = client.request(method, path.format(**places), params=params, headers=headers, **sending)

        changed = (method == "DELETE" and reply.is_success) or run.summary().events != before
        if kind in allowed:
            assert reply.status_code in (200, 201, 204, 303, 409, 422), (kind, reply.text)
            assert "invalid_request" not in reply.text
        else:
            assert reply.status_code in ((401, 429) if kind in NOBODY else (403, 404)), (kind, reply.text)
            assert not changed, kind
        if kind not in PEOPLE | RECEIVER:
            assert "tangerine" not in reply.text, kind
        if kind in ELSEWHERE:
            assert run.id not in reply.text, kind


@pytest.mark.parametrize("kind", sorted(NOBODY | {"sender", "agent elsewhere", "operator"}))
def test_the_token_decides_who_acts_over_mcp_and_a2a(site, kind):
    run = site.store.start("Hello")
    client = site.client(secret_for(site.store, kind, run))

    def call(path, method, params):
        headers = {"Accept": "application/json, text/event-stream", "A2A-Version": "1.0"}
        return client.post(path, json={"jsonrpc": "2.0", "id": 1, "method": method, "params": params}, headers=headers)

    finding = {"run": run.id, "kind": "finding", "text": "It is blue"}
    message = {"messageId": run.id, "role": "ROLE_USER", "parts": [{"text": "Paint it"}]}
    over_mcp = call("/mcp", "tools/call", {"name": "record", "arguments": finding})
    over_a2a = call(f"/a2a/{run.id}", "SendMessage", {"message": message, "configuration": {"returnImmediately": True}})
    if kind in NOBODY:
        assert {over_mcp.status_code, over_a2a.status_code} <= {401, 429}
    assert [entry.author for entry in run.entries()[1:]] == (["triage"] if kind == "sender" else [])
    sent = site.store.handoffs(receiver=run.id)
    assert all(each.run_id != run.id and kind not in NOBODY for each in sent)
    if kind == "sender":
        assert [each.sender for each in sent] == ["triage"]


def test_an_agent_claims_only_its_own_work_in_its_own_run(site):
    mine, other = site.store.start("Mine"), site.store.start("Other")
    theirs = other.agent("lead").hand_off("packer", "Pack it")
    limited = site.agent("packer", run=mine.id)
    assert site.agent("thief").post("/claims", json={"handoff": theirs.id}).status_code == 204
    assert site.agent("thief").post("/claims", json={"receiver": "packer"}).status_code == 422
    assert limited.post("/claims").status_code == 204
    assert limited.post("/claims", json={"run": other.id}).status_code == 403
    assert limited.post("/claims", json={"handoff": theirs.id}).status_code == 404
    assert ok(site.agent("packer").post("/claims"))["handoff"]["id"] == theirs.id


def test_a_call_under_two_authorities_needs_both(site):
    run = site.store.start("Refund it")
    run.rule(**RULE)
    run.rule(**RULE | {"authority": "finance"})
    refunds = run.agent("refunds")
    approve = f"/runs/{run.id}/calls/{refunds.check(**REFUND).id}/approve"
    manager = site.person("manager")
    ok(manager.post(approve))
    assert not refunds.check(**REFUND, dry_run=True)
    assert manager.post(approve).status_code == 403
    ok(site.person("finance").post(approve))
    assert refunds.check(**REFUND)
    ok(site.person("*").post(f"/runs/{run.id}/calls/{refunds.check(**REFUND).id}/approve"))
    assert refunds.check(**REFUND)
