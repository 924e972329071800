import json
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

import passdown
from passdown.server import tokens
from tests.server.serving import Site, command, metric, ok, until


def test_a_token_is_made_listed_and_revoked(cli, site, run):
    where = ("--store", site.store.location)
    made = cli(
        "token", "create", "dana", "--person", "--authority", "manager", "--run", run.id[:8], "--expires", "8h", *where
    )
    secret = made.stdout.strip()
    client = site.client(secret, "/api/v1")
    limits = {"authorities": ["manager"], "run_id": run.id, "all_runs": False}
    assert ok(client.get("/me")) == {"name": "dana", "kind": "person", **limits}
    (listed,) = json.loads(cli("token", "list", "--json", *where).stdout)
    assert listed["expires_at"] - listed["created_at"] == pytest.approx(8 * 3600)
    stored = str(site.store._database.read(lambda tx: tx.all("SELECT * FROM tokens")))
    assert listed["id"] in stored
    assert secret[-48:] not in stored
    assert cli("token", "revoke", listed["id"], *where).returncode == 0
    assert client.get("/me").status_code == 401
    assert "revoked" in cli("token", "list", "--all", *where).stdout
    assert cli("token", "revoke", "nothing", *where).returncode == 2


@pytest.mark.parametrize(
    "terms", [{"name": " User "}, {"name": "a", "authorities": ["manager"]}, {"name": "a", "run": "none"}]
)
def test_a_token_that_would_mislead_is_not_made(store, terms):
    with pytest.raises(passdown.PassdownError):
        tokens.create(store, **terms)


def test_serve_needs_no_configuration_and_stops_cleanly():
    with (
        command("serve", stderr=subprocess.PIPE) as (process, link),
        ExitStack() as stack,
        ThreadPoolExecutor() as pool,
    ):
        store = stack.enter_context(passdown.connect(create=False))
        site = Site(store, link.partition("/signin")[0], stack)
        assert site.url.startswith("http://127.0.0.1:")
        assert "No runs yet" in site.client().get(link, follow_redirects=True).text
        worker = site.agent("worker")
        stream = stack.enter_context(worker.stream("GET", f"/runs/{store.start('Hi').id}/stream"))
        poll = pool.submit(worker.post, "/claims", json={"wait": 60})
        until(lambda: metric(worker, "passdown_waiting_workers"))
        message = {"messageId": "1", "role": "ROLE_USER", "parts": [{"text": "Paint it"}]}
        asking = {"json": {"message": message}, "headers": {"A2A-Version": "1.0"}}
        blocked = pool.submit(worker.post, f"{site.url}/a2a/painter/message:send", **asking)
        until(lambda: store.handoffs(receiver="painter"))
        process.send_signal(signal.SIGINT)
        assert poll.result().status_code == 204
        assert blocked.result().status_code == 503
        assert b"data:" in stream.read()
        assert process.wait(60) == 0
        assert all(line.startswith("passdown: ") for line in process.stderr)
        assert [token.state for token in tokens.listed(store) if token.principal.name == "operator"] == ["revoked"]


def test_a_port_in_use_is_a_plain_error(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = cli("serve", "--port", taken.getsockname()[1])
    assert (done.returncode, done.stdout) == (2, "")
    assert "choose another --port" in done.stderr
