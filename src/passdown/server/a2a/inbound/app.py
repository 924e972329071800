"""The routes of both HTTP bindings."""

import os
from collections.abc import Awaitable, Callable

from a2a.extensions.common import HTTP_EXTENSION_HEADER, get_requested_extensions
from a2a.server.context import ServerCallContext
from a2a.server.routes import DefaultServerCallContextBuilder, create_jsonrpc_routes, create_rest_routes
from a2a.utils.constants import A2A_JSON_MEDIA_TYPE, AGENT_CARD_WELL_KNOWN_PATH
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from passdown.runs import Store
from passdown.server.a2a.extension import EXTENSION
from passdown.server.a2a.inbound.caller import Caller
from passdown.server.a2a.inbound.card import serve_card
from passdown.server.a2a.inbound.handler import CALLER, HAS_LEFT, InboxHandler
from passdown.server.a2a.inbound.screening import JSON, refusal_of
from passdown.server.principal import SCOPE_KEY

Endpoint = Callable[[Request], Awaitable[Response]]


def a2a_app(store: Store, *, rules: str | os.PathLike[str] | None = None) -> Starlette:
    """Each agent at `/NAME`, over JSON-RPC and HTTP+JSON. `rules` go into each run that a message starts.

    Whatever serves it must check Host and Origin, and leave a `Principal` in the scope.
    """
    handler, contexts = InboxHandler(), _Contexts(store, rules)
    rpc = [route for path in ("/{agent}", "/{agent}/") for route in create_jsonrpc_routes(handler, path, contexts)]
    # The one that is not a Route is a mount for tenants, which the card does not offer.
    rest = [each for each in create_rest_routes(handler, contexts, path_prefix="/{agent}") if isinstance(each, Route)]
    card = Route("/{agent}" + AGENT_CARD_WELL_KNOWN_PATH, serve_card)
    return Starlette(
        routes=[
            Route(route.path, _guarded(route.endpoint, is_rpc=route in rpc), methods=route.methods)
            for route in (card, *rpc, *rest)
        ]
    )


class _Contexts(DefaultServerCallContextBuilder):
    def __init__(self, store: Store, rules: str | os.PathLike[str] | None) -> None:
        self._store = store
        self._rules = rules

    def build(self, request: Request) -> ServerCallContext:
        context = super().build(request)
        agent = request.path_params["agent"].strip()
        context.state[CALLER] = Caller(self._store, request.scope[SCOPE_KEY], agent, _activates(request), self._rules)
        context.state[HAS_LEFT] = request.is_disconnected
        return context


def _guarded(endpoint: Endpoint, *, is_rpc: bool) -> Endpoint:
    async def guarded(request: Request) -> Response:
        response = await refusal_of(request, is_rpc) or await endpoint(request)
        if _activates(request):
            response.headers[HTTP_EXTENSION_HEADER] = EXTENSION
        # A client that never names A2A's own media type may not know it.
        named = request.headers.get("accept", "") + request.headers.get("content-type", "")
        if response.media_type == A2A_JSON_MEDIA_TYPE and A2A_JSON_MEDIA_TYPE not in named:
            response.headers["Content-Type"] = JSON
        return response

    return guarded


def _activates(request: Request) -> bool:
    return EXTENSION in get_requested_extensions(request.headers.getlist(HTTP_EXTENSION_HEADER))
