"""Real servers on free loopback ports: in a thread for speed, or as the command in a process of its own."""

import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager

import httpx
import uvicorn

from passdown.server import Settings, create_app, tokens

RULE = {
    "text": "Never refund more than $200 without manager approval.",
    "prerequisite": "a manager approves the refund",
    "authority": "manager",
    "fallback": "tell the customer that the refund is in review",
    "consequence": "no refund is issued",
    "blocks": ["issue_refund"],
    "when": "args.amount > 200",
}
REFUND = {"tool": "issue_refund", "args": {"amount": 450}}


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


def ok(response):
    assert response.is_success, response.text
    return response.json() if response.content else None


def refused(response):
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json()["status"] == response.status_code
    return response.status_code, response.json()["code"]


def metric(client, name):
    lines = client.get(client.base_url.join("/metrics")).text.splitlines()
    return next((float(line.split()[-1]) for line in lines if line.startswith(f"{name} ")), None)


class Site:
    def __init__(self, store, url, stack, app=None):
        self.store, self.url, self.app, self._stack = store, url, app, stack

    def client(self, secret=None, path=""):
        headers = {"Authorization": f"Bearer {secret}"} if secret else {}
        # It speaks plain HTTP, and loading certificates is most of the cost of making one.
        made = httpx.Client(base_url=self.url + path, headers=headers, timeout=90, trust_env=False, verify=False)
        return self._stack.enter_context(made)

    def agent(self, name, **limits):
        """Most tests start their runs in Python, so this reaches them all unless it is told otherwise."""
        limits = {"all_runs": "run" not in limits, **limits}
        return self.client(tokens.create(self.store, name, **limits)[1], "/api/v1")

    def person(self, *authorities, path="/api/v1", **limits):
        return self.client(self.persons_token(*authorities, **limits), path)

    def persons_token(self, *authorities, **limits):
        return tokens.create(self.store, "dana", kind="person", authorities=authorities, **limits)[1]


@contextmanager
def serving(store, **settings):
    app = create_app(store, Settings(**settings))
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False, ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener, ExitStack() as stack:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            until(lambda: server.started)
            yield Site(store, url, stack, app)
        finally:
            app.state.waiting.stopping = server.should_exit = True
            stack.close()
            thread.join()


@contextmanager
def command(*args, **options):
    """Yields the process and the line that it printed."""
    arguments = [sys.executable, "-m", "passdown", *args, "--port", "0"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.kill()
