import re

import pytest

from passdown.server import tokens
from passdown.server.web.guard import FAILURES_A_MINUTE
from tests.server.serving import REFUND, ok, refused, serving


def signed_in(site, *authorities):
    browser = site.client()
    reply = browser.get("/signin", params={"token": site.persons_token(*authorities)})
    assert (reply.status_code, reply.headers["location"]) == (303, "/")
    return browser, re.search(r'name="form_key" value="(\w+)"', browser.get("/").text)[1], reply


def test_only_known_hosts_and_the_boards_own_origin_are_answered(store):
    with serving(store, public_url="https://board.example", allowed_hosts=("Inside.example",)) as site:
        client = site.agent("a")
        for host in ("localhost:1", "[::1]:80", "board.example", "inside.example:8750"):
            ok(client.get("/me", headers={"Host": host}))
        for host in ("other.example", "localhost.other.example", "a@localhost", "[", "localhost:x"):
            assert refused(client.get("/me", headers={"Host": host})) == (400, "unknown_host")
        for origin in (site.url, "https://board.example"):
            ok(client.get("/me", headers={"Origin": origin}))
        for origin in ("null", "https://other.example", "http://127.0.0.1:1", "://"):
            assert refused(client.get("/me", headers={"Origin": origin})) == (403, "foreign_origin")
        ok(site.client().get("/healthz", headers={"Host": "pod.example"}))


def test_a_form_needs_its_sessions_key(site, run):
    approval = {"action": "approve", "about": run.agent("refunds").check(**REFUND).id, "back": "//other.example"}
    (browser, key, _), (_, other_key, _) = signed_in(site, "manager"), signed_in(site, "manager")
    for wrong in ("", other_key, "é"):
        assert refused(browser.post(f"/runs/{run.id}/actions", data={**approval, "form_key": wrong})) == (
            403,
            "stale_form",
        )
    assert refused(browser.post("/audit", files={"file": b"[]"})) == refused(browser.post("/signout"))
    assert run.escalations()
    assert (
        browser.post(f"/runs/{run.id}/actions", data={**approval, "form_key": key}).headers["location"]
        == f"/runs/{run.id}"
    )
    assert not run.escalations()


def test_a_session_opens_the_board_and_nothing_else(site):
    browser, key, reply = signed_in(site)
    assert {"HttpOnly", "SameSite=lax"} <= set(reply.headers["set-cookie"].split("; "))
    (session,) = browser.cookies.values()
    assert browser.get("/api/v1/me").status_code == site.client(session).get("/api/v1/me").status_code == 401
    cookies = dict(browser.cookies)
    browser.post("/signout", data={"form_key": key})
    browser.cookies.update(cookies)
    assert browser.get("/").status_code == 401


def test_revoking_a_token_ends_its_sessions(site):
    browser, _, _ = signed_in(site)
    tokens.revoke(site.store, tokens.listed(site.store)[0].id)
    assert browser.get("/").status_code == 401


def test_every_reply_has_a_strict_policy(site):
    person = site.person(path="")
    for reply in (
        person.get("/"),
        person.get("/api/v1/nothing"),
        site.client().get("/", headers={"Accept": "text/html"}),
    ):
        policy = reply.headers["content-security-policy"]
        assert policy.startswith("default-src 'none'")
        assert "unsafe" not in policy
        assert reply.headers["x-content-type-options"] == "nosniff"


@pytest.mark.parametrize("path", ["/api/v1/runs", "/audit", "/mcp", "/a2a/triage"])
def test_a_large_body_is_refused_with_or_without_its_length(store, path):
    with serving(store, max_body=1000) as site:
        person = site.person(path="")
        for content in (b" " * 1001, iter([b" " * 600] * 2)):
            assert refused(person.post(path, content=content)) == (413, "too_large")
        assert person.post(path, content=b"{}".ljust(1000)).status_code != 413
        assert site.client().post(path, content=b"{}").status_code == 401


def test_each_token_has_its_own_rate(store):
    with serving(store, rate_limit=2) as site:
        greedy = site.agent("greedy")
        replies = [greedy.get("/me") for _ in range(4)]
        assert [reply.status_code for reply in replies[:2]] == [200, 200]
        assert refused(replies[-1]) == (429, "rate_limited")
        assert 0 < int(replies[-1].headers["retry-after"]) <= 30
        wrong = site.client("pd_0_0", "/api/v1")
        assert any(wrong.get("/me").status_code == 429 for _ in range(5 * FAILURES_A_MINUTE))
        ok(site.agent("modest").get("/me"))


@pytest.mark.parametrize("body", [b"{", b"\xff", b"[" * 100_000, b'{"deadline": NaN}', b'{"request": "\\ud800"}'])
def test_a_body_that_cannot_be_read_is_a_problem(site, body):
    reply = site.agent("a").post("/runs", content=body, headers={"Content-Type": "application/json"})
    assert refused(reply)[0] in (400, 422)


def test_a_store_that_is_down_fails_the_health_check_and_the_gate(site, run):
    agent = site.agent("refunds")
    site.store.close()
    assert refused(site.client().get("/healthz")) == (503, "store_unreachable")
    assert refused(agent.post(f"/runs/{run.id}/check", json={"tool": "anything"}))[0] == 503
