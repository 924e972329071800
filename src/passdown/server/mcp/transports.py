"""The two ways in, and where each learns who is calling."""

import os
from typing import Any

from mcp.server import Server
from mcp.server.stdio import stdio_server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from passdown.runs import Store
from passdown.server.mcp.caller import LEASE, Caller
from passdown.server.mcp.handlers import Context, build_server
from passdown.server.principal import SCOPE_KEY, Principal
from passdown.server.settings import Settings

RulesPath = str | os.PathLike[str] | None


def mcp_server(store: Store, principal: Principal, *, rules: RulesPath = None, lease: float = LEASE) -> Server[Any]:
    """The SDK's server for one agent, whose identity is fixed here. `rules` go into each run that it starts."""
    caller = Caller(store, principal, rules, lease)
    return build_server(lambda _context: caller)


async def serve_stdio(server: Server[Any]) -> None:
    """Answer on standard input and output until the client closes them."""
    async with stdio_server() as (reader, writer):
        await server.run(reader, writer, server.create_initialization_options())


def mcp_app(
    store: Store, *, rules: RulesPath = None, lease: float = LEASE, max_body: int = Settings.max_body
) -> Starlette:
    """Streamable HTTP at `/mcp`, or at `/` under a mount.

    Whatever serves it must enter its lifespan, check Host and Origin, and leave a `Principal` in the scope.
    """

    def caller_of(context: Context) -> Caller:
        request: Any = context.request
        return Caller(store, request.scope[SCOPE_KEY], rules, lease)

    manager = StreamableHTTPSessionManager(build_server(caller_of), stateless=True, max_request_body_size=max_body)
    endpoint = _Endpoint(manager)
    return Starlette(
        routes=[Route(path, endpoint) for path in ("/mcp", "/")], lifespan=lambda _: endpoint.manager.run()
    )


class _Endpoint:
    def __init__(self, manager: StreamableHTTPSessionManager) -> None:
        self.manager = manager

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if isinstance(scope.get(SCOPE_KEY), Principal):
            await self.manager.handle_request(scope, receive, send)
        else:
            refusal = JSONResponse({"error": "send a bearer token"}, 401, {"WWW-Authenticate": "Bearer"})
            await refusal(scope, receive, send)
