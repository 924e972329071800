"""Another protocol's application, inside this server."""

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from passdown.server.web.problems import Refusal
from passdown.server.web.waiting import Waiting


class Mounted:
    """Its requests can wait for work without end, so a shutdown ends them with an answer."""

    def __init__(self, app: ASGIApp, waiting: Waiting) -> None:
        self._app = app
        self._waiting = waiting

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        last: Message | None = None

        async def note_and_send(message: Message) -> None:
            nonlocal last
            last = message
            await send(message)

        try:
            async with self._waiting.until_stopped():
                await self._app(scope, receive, note_and_send)
        except TimeoutError:
            if not self._waiting.stopping:
                raise
            if last is None:
                refusal = Refusal(503, "stopping", "this server is stopping; work that it accepted is kept")
                await refusal.response()(scope, receive, send)
            elif last["type"] == "http.response.start" or last.get("more_body"):
                await send({"type": "http.response.body"})
