"""The ASGI application: the API, the board, and MCP and A2A where their extras are installed."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from importlib import import_module

from passdown.contract import PassdownError
from passdown.contract.extras import needs_extra
from passdown.journal.listing import update_index
from passdown.rules.rules_file import read_rules
from passdown.runs import Store
from passdown.runs.internals import database_of
from passdown.server.settings import Settings

with needs_extra("server"):
    from fastapi import FastAPI
    from fastapi.exceptions import RequestValidationError
    from starlette.applications import Starlette
    from starlette.concurrency import run_in_threadpool
    from starlette.exceptions import HTTPException
    from starlette.requests import ClientDisconnect, Request
    from starlette.responses import Response
    from starlette.routing import Route

    from passdown.server import api, board
    from passdown.server.operations import metrics
    from passdown.server.operations.webhook import Webhook
    from passdown.server.web.guard import Guard, is_for_programs
    from passdown.server.web.mounted import Mounted
    from passdown.server.web.problems import Refusal, refusal_for
    from passdown.server.web.waiting import Waiting

_CHORES_EVERY = 0.5
_INDEX_EVERY = 10


def create_app(store: Store, settings: Settings | None = None) -> FastAPI:
    """It does not close the store."""
    settings = settings or Settings()
    if settings.rules:
        read_rules(settings.rules)  # A fault should stop the server, and not its first run.
    waiting = Waiting(store)
    webhook = Webhook(store, settings) if settings.webhook_url else None
    protocols = {name: found for name in ("mcp", "a2a") if (found := _protocol(name, store, settings))}

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            for mounted in protocols.values():
                await stack.enter_async_context(mounted.router.lifespan_context(mounted))
            chores: list[Callable[[], object]] = [
                store.sweep,
                _Indexing(store),
                *([webhook.send_next] if webhook else []),
            ]
            tasks = [asyncio.create_task(each) for each in (waiting.keep_looking(), *map(_repeat, chores))]
            try:
                yield
            finally:
                waiting.stop()
                for task in tasks:
                    task.cancel()
                await asyncio.wait(tasks)

    app = FastAPI(
        **api.DESCRIPTION,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        lifespan=lifespan,
        # FastAPI sets up the OTLP exporter. Its own spans hold URLs, and so search words and sign-in links.
        telemetry={"auto_configure": True, "metrics": False, "logs": False, "exclude": lambda scope: True},
    )
    app.state.store, app.state.settings, app.state.waiting, app.state.protocols = store, settings, waiting, protocols
    api.add_to(app)
    app.include_router(metrics.router)
    app.include_router(board.router)
    if "mcp" in protocols:
        app.router.routes.append(Route("/mcp", Mounted(protocols["mcp"], waiting)))
    if "a2a" in protocols:
        app.mount("/a2a", Mounted(protocols["a2a"], waiting))
    for kind in (PassdownError, Refusal, HTTPException, RequestValidationError, ClientDisconnect, Exception):
        app.add_exception_handler(kind, _explain)
    app.add_middleware(Guard, store=store, settings=settings, explain=_explain)
    return app


def _protocol(name: str, store: Store, settings: Settings) -> Starlette | None:
    options = {"rules": settings.rules} | ({"max_body": settings.max_body} if name == "mcp" else {})
    try:
        made: Starlette = getattr(import_module(f"passdown.server.{name}"), f"{name}_app")(store, **options)
    except ImportError:
        return None
    return made


def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, ClientDisconnect):
        return Response(status_code=204)
    refusal = refusal_for(error)
    if is_for_programs(request) or "text/html" not in request.headers.get("accept", ""):
        return refusal.response()
    return board.refusal_page(request, refusal)


class _Indexing:
    """Keeps a search of all runs from having much to catch up on."""

    def __init__(self, store: Store) -> None:
        self._database, self._next = database_of(store), 0.0

    def __call__(self) -> bool:
        if time.monotonic() >= self._next and not update_index(self._database, seconds=0.3, idle_for=_INDEX_EVERY):
            self._next = time.monotonic() + _INDEX_EVERY
        return False  # The pause between turns lets other writers in.


async def _repeat(chore: Callable[[], object]) -> None:
    """Again at once while it finds work. A failure is logged once, however long it lasts."""
    failing = False
    while True:
        busy = None
        try:
            busy, failing = await run_in_threadpool(chore), False
        except Exception as error:
            if not failing:
                logging.getLogger("passdown").warning("%s", error, exc_info=not isinstance(error, PassdownError))
            failing = True
        await asyncio.sleep(0 if busy else _CHORES_EVERY)
