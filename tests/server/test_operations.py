import base64
import hashlib
import hmac
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from prometheus_client.parser import text_string_to_metric_families

import passdown
from passdown.contract import UsageError
from passdown.server import Settings, create_app
from passdown.server.operations.webhook import Webhook
from tests.runs.story import Clock
from tests.server.serving import REFUND, RULE, metric, serving, until

KEY = b"0123456789abcdef0123456789abcdef"
SECRET = "whsec_" + base64.b64encode(KEY).decode()


@contextmanager
def receiver(*statuses):
    """Answers with these statuses in turn, and then 204."""
    posts, replies = [], iter(statuses)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            posts.append((self.path, self.headers, self.rfile.read(int(self.headers["content-length"]))))
            self.send_response(next(replies, 204))
            self.send_header("Retry-After", "120" if len(statuses) == 1 and statuses[0] == 503 else "")
            self.send_header("Location", "/elsewhere")
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield {"webhook_url": f"http://127.0.0.1:{server.server_port}/hook?a=1", "webhook_secret": SECRET}, posts
        finally:
            server.shutdown()


def test_a_webhook_is_signed_and_retried_across_a_restart(url):
    with passdown.connect(url) as store, receiver(307) as (settings, posts):
        run = store.start("Refund it")
        run.rule(**RULE)
        run.agent("refunds").check(**REFUND)
        with serving(store, **settings):
            until(lambda: posts)
        with serving(store, **settings, public_url="https://board.example") as site:
            watcher = site.agent("watcher")
            until(lambda: len(posts) == 2 and metric(watcher, "passdown_webhooks_failing") == 0)
    assert {(path, headers["webhook-id"]) for path, headers, _ in posts} == {("/hook?a=1", posts[0][1]["webhook-id"])}
    _, headers, body = posts[1]
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.{body.decode()}".encode()
    assert (
        headers["webhook-signature"]
        == "v1," + base64.b64encode(hmac.new(KEY, signed, hashlib.sha256).digest()).decode()
    )
    assert json.loads(body)["type"] == "escalation.denied"


@pytest.mark.parametrize(("status", "pause"), [(410, 1), (429, 30), (503, 120)])
def test_a_receiver_that_asks_for_quiet_gets_it(tmp_path, status, pause):
    clock = Clock()
    with passdown.connect(tmp_path / "store.db", clock=clock) as store, receiver(status) as (settings, posts):
        lead, webhook = store.start("Hello").agent("lead"), Webhook(store, Settings(**settings))
        lead.ask("First?", to="user")
        assert webhook.send_next()
        restarted = Webhook(store, Settings(**settings))
        clock.advance(pause - 0.5)
        assert not restarted.send_next()
        clock.advance(1)
        assert (webhook.send_next(), restarted.send_next(), len(posts)) == (False, True, 2)


def test_two_servers_send_each_webhook_once(url):
    with (
        receiver() as (settings, posts),
        passdown.connect(url) as one,
        passdown.connect(url) as other,
        serving(one, **settings, public_url="https://board.example"),
        serving(other, **settings, public_url="https://board.example"),
    ):
        run = one.start("Hello")
        for number in range(20):
            run.agent("lead").ask(f"Question {number}?", to="user")
        until(lambda: len({headers["webhook-id"] for _, headers, _ in posts}) == 20)
    assert len(posts) == 20
    assert json.loads(posts[0][2])["data"]["url"] == f"https://board.example/runs/{run.id}"


@pytest.mark.parametrize(
    "settings",
    [
        {"webhook_url": "https://hooks.example"},
        {"webhook_url": "https://hooks.example", "webhook_secret": "c2hvcnQ="},
        {"webhook_url": "hooks.example", "webhook_secret": SECRET},
        {"public_url": "https://board.example/passdown"},
        {"public_url": "https://[board"},
    ],
)
def test_settings_that_cannot_work_are_refused_at_the_start(store, settings):
    with pytest.raises(UsageError):
        create_app(store, Settings(**settings))


def test_metrics_count_what_any_process_did_once(url):
    now = [1e9]
    with passdown.connect(url, clock=lambda: now[0]) as store, serving(store) as one, serving(store) as other:
        run = store.start("Refund it")
        run.rule(**RULE)
        lead = run.agent("lead")
        lead.fan_out([("refunds", "Refund it"), ("mail", "Write to them"), ("mail", "Post the label")])
        now[0] += 10
        store.claim("refunds", lease=5)
        assert metric(one.agent("watcher"), "passdown_pickup_seconds_count") == 1
        now[0] += 10
        store.claim("refunds").agent.check(**REFUND)
        lead.record_call("search", {}, {"outcome": "denied", "ending": "expired"})
        for site in (one, other):
            text = site.person(path="").get("/metrics").text
            families = text_string_to_metric_families(text)
            found = {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}
            assert (
                found.items()
                >= {
                    ("passdown_queue_depth", "mail"): 2,
                    ("passdown_queue_oldest_seconds", "mail"): 20,
                    ("passdown_open_handoffs",): 3,
                    ("passdown_escalations",): 1,
                    ("passdown_denials_total",): 1,
                    ("passdown_expired_leases_total",): 1,
                    ("passdown_pickup_seconds_sum",): 10,
                    ("passdown_pickup_seconds_bucket", "5.0"): 0,
                    ("passdown_pickup_seconds_bucket", "15.0"): 1,
                }.items()
            )


def test_mcp_takes_a_body_as_large_as_the_api_does(site, run):
    arguments = {"run": run.id, "kind": "artifact", "text": "x" * 5_000_000}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "record", "arguments": arguments}}
    accept = {"Accept": "application/json, text/event-stream"}
    assert "Recorded b1" in site.agent("clerk").post(f"{site.url}/mcp", json=call, headers=accept).text
