"""Servers on loopback for the tests of both protocols."""

import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import uvicorn

from passdown.server import SCOPE_KEY, Principal


def until(look, seconds=90):
    """Wait for `look` to return something, and return that."""
    give_up = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < give_up, "it never happened"
        time.sleep(0.02)
    return found


def named_by_token(app):
    """Stands in for the server's tokens: `NAME`, `NAME/person`, `NAME/agent/RUN` or `NAME/person//AUTHORITY`."""

    async def authenticate(scope, receive, send):
        token = dict(scope.get("headers", ())).get(b"authorization", b"").decode().removeprefix("Bearer ")
        if token:
            name, kind, run, *authorities = [*token.split("/"), "", ""]
            scope[SCOPE_KEY] = Principal(name, kind or "agent", tuple(authorities), run or None)
        await app(scope, receive, send)

    return authenticate


def listener(port=0):
    return socket.create_server(("127.0.0.1", port))


@contextmanager
def in_a_thread(app, listening=None):
    """Yields the address. Leaving cuts any connection that is still open."""
    with listening or listener() as listening:
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=0.05))
        thread = threading.Thread(target=server.run, args=([listening],))
        thread.start()
        try:
            until(lambda: server.started)
            yield f"http://127.0.0.1:{listening.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def passdown_process(*args, **options):
    """Leaving kills it, with no chance to tidy up."""
    command = [sys.executable, "-m", "passdown", *map(str, args)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def passdown_serve(store_url, port=0):
    with passdown_process("serve", "--store", store_url, "--port", port, "--no-link") as process:
        address = process.stdout.readline().strip().rstrip("/")
        assert address.startswith("http://127.0.0.1:")
        yield address
