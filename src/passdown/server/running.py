"""Running the server until it is told to stop."""

import os
import signal
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import NamedTuple

from passdown.contract import UsageError
from passdown.contract.extras import needs_extra
from passdown.runs import Store
from passdown.server import tokens
from passdown.server.app import create_app
from passdown.server.settings import Settings
from passdown.storage import StoreError

with needs_extra("server"):
    import uvicorn

LINK_LASTS = 24 * 3600
_GRACE = 10


class Started(NamedTuple):
    url: str
    link: str | None
    """It signs the operator in, until the server stops."""
    protocols: tuple[str, ...]


def serve(
    store: Store, settings: Settings, host: str, port: int, operator: str | None, announce: Callable[[Started], object]
) -> None:
    """Returns after SIGINT or SIGTERM, once the requests under way have ended."""
    with _listen(host, port) as listener:
        reached_at = {"0.0.0.0": "127.0.0.1", "::": "::1", "": "127.0.0.1"}.get(host, host)
        own = f"http://{f'[{reached_at}]' if ':' in reached_at else reached_at}:{listener.getsockname()[1]}"
        url = settings.public_url.rstrip("/") or own
        app = create_app(store, replace(settings, public_url=url, allowed_hosts=(*settings.allowed_hosts, reached_at)))
        # No access log: it would hold the sign-in link.
        config = uvicorn.Config(
            app, log_level="warning", access_log=False, server_header=False, ws="none", timeout_graceful_shutdown=_GRACE
        )
        with _operators_link(store, url, operator) as link:
            started = Started(url, link, tuple(app.state.protocols))
            _Server(config, lambda: announce(started), app.state.waiting.stop).run([listener])


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, on_start: Callable[[], object], on_stop: Callable[[], object]) -> None:
        super().__init__(config)
        self._on_start, self._on_stop = on_start, on_stop

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        if self.started:
            self._on_start()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._on_stop()
        await super().shutdown(sockets)

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        # Uvicorn's own raises the signal again afterwards, which would end the process before the store is closed.
        earlier = {number: signal.signal(number, self.handle_exit) for number in (signal.SIGINT, signal.SIGTERM)}
        try:
            yield
        finally:
            for number, handler in earlier.items():
                signal.signal(number, handler)


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, TypeError) as error:
        number = getattr(error, "errno", None) or 0
        cause = os.strerror(number) if number > 0 else "the name is not known"
        raise UsageError(f"cannot listen on {host} port {port} ({cause}): choose another --port or --host") from None
    # Connections inherit this. Without it, each small reply waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@contextmanager
def _operators_link(store: Store, url: str, operator: str | None) -> Iterator[str | None]:
    if operator is None:
        yield None
        return
    token, secret = tokens.create(store, operator, kind="person", authorities=["*"], lifetime=LINK_LASTS)
    try:
        yield f"{url}/signin?token={secret}"
    finally:
        with suppress(StoreError):  # It still expires.
            tokens.revoke(store, token.id)
