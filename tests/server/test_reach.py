"""An agent's token reaches the runs where it has work, and a deleted run is not replayed."""

import pytest

from passdown.server import tokens
from tests.server.serving import ok, refused


def listed(client):
    return {each["id"] for each in ok(client.get("/runs"))["items"]}


def test_a_token_reaches_only_the_runs_where_its_agent_has_work(any_site):
    store, clerk = any_site.store, any_site.agent("clerk", all_runs=False)
    other = store.start("Another customer's order", key="ticket-1")
    sent = other.agent("lead").hand_off("packer", "Pack it")
    for path in (f"/runs/{other.id}", f"/runs/{other.id[:8]}/entries", "/runs/ticket-1/events", f"/handoffs/{sent.id}"):
        assert refused(clerk.get(path))[0] == 404
    assert refused(clerk.post(f"/runs/{other.id}/entries", json={"kind": "finding", "text": "I am in"}))[0] == 404
    assert refused(clerk.post("/runs", json={"key": "ticket-1"})) == (403, "not_authorized")
    assert listed(clerk) == set()

    started = ok(clerk.post("/runs", json={"request": "Mine", "key": "ticket-2"}))["id"]
    named, recorded_in = store.start("Named", agents=["clerk"]), store.start("Recorded in")
    recorded_in.agent("clerk").find("From Python")
    other.retry(sent, to="clerk")
    assert listed(clerk) == {started, named.id, recorded_in.id, other.id}
    assert ok(clerk.post("/runs", json={"key": "ticket-2"}))["id"] == started
    assert ok(clerk.post("/claims"))["id"] == sent.id
    assert store.verify() == []


def test_a_run_with_no_agent_yet_goes_to_the_first_that_writes_under_its_whole_id(site):
    first, second = (site.agent(name, all_runs=False) for name in ("first", "second"))
    run, guessable = site.store.start("Help"), site.store.start("Help", trace_id="order-1001")
    finding = {"kind": "finding", "text": "Begun"}
    assert refused(first.get(f"/runs/{run.id}/entries"))[0] == 404
    for name in (run.id[:20], guessable.id):
        assert refused(first.post(f"/runs/{name}/entries", json=finding))[0] == 404
    ok(first.post(f"/runs/{run.id}/entries", json=finding))
    assert refused(second.post(f"/runs/{run.id}/entries", json=finding))[0] == 404
    assert (listed(first), listed(second)) == ({run.id}, set())


def test_every_run_is_reached_only_when_that_is_asked_for(store, cli):
    for flags in ([], ["--all-runs"], ["--person"]):
        secret = cli("token", "create", "x", *flags, "--store", store.location).stdout.strip()
        assert tokens.authenticate(store, secret).principal.all_runs is bool(flags)


@pytest.mark.parametrize("path", ["/runs/{}/entries", "/claims", "/runs"])
def test_the_reply_about_a_deleted_run_is_not_replayed(any_site, path):
    store, clerk = any_site.store, any_site.agent("clerk")
    run = store.start("Card zq4242", key="ticket")
    run.agent("lead").hand_off("clerk", "Check zq4242")
    body = {"/claims": {}, "/runs": {"key": "ticket"}}.get(path, {"kind": "finding", "text": "zq4242"})

    def post(key):
        return clerk.post(path.format(run.id), json=body, headers={"Idempotency-Key": key})

    def start_another():
        return clerk.post("/runs", json={"request": "Kept"}, headers={"Idempotency-Key": "other"})

    assert "zq4242" in post("k").text
    kept = ok(start_another())
    store.delete(run)
    assert refused(post("k")) == (404, "unknown_run")
    assert ok(start_another()) == kept
