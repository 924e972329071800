"""The one way in. A route is closed unless it is listed here, whichever protocol serves it."""

from collections.abc import Callable
from urllib.parse import parse_qs, unquote_to_bytes, urlsplit

from opentelemetry import context, propagate
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from passdown.contract import PassdownError
from passdown.runs import Store
from passdown.server import tokens
from passdown.server.principal import SCOPE_KEY
from passdown.server.settings import Settings, host_names, host_of
from passdown.server.web import sessions
from passdown.server.web.limits import RateLimit, read_body
from passdown.server.web.problems import Refusal, unauthenticated

TOKEN_KEY = "passdown.token"
FAILURES_A_MINUTE = 120
SLASH = "\x1f"
"""Stands for `%2F` in a path, so that a run whose id has a slash can be routed to. No id holds this character."""
AUDIT = "/audit"
_LARGEST_LOG = 64 * 2**20
_USE_THE_COMMAND = ". Compress the file with gzip, or run `passdown audit FILE` where it is"
_HEALTH = "/healthz"
_SCHEMA = "/openapi.json"
_FOR_PROGRAMS = ("api", "mcp", "a2a", "metrics", "healthz", "openapi.json")
_SIGN_IN_BODY = 4096
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "content-security-policy": POLICY,
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "cache-control": "no-store",
}


def largest_upload(settings: Settings) -> int:
    """A session's log is often larger than any request of an agent's. An operator who lowered the limit meant it."""
    return settings.max_body if settings.max_body < Settings.max_body else max(settings.max_body, _LARGEST_LOG)


def is_for_programs(request: Request) -> bool:
    """Those routes take a bearer token and never a cookie."""
    return request.scope["path"].lstrip("/").partition("/")[0] in _FOR_PROGRAMS


class Guard:
    def __init__(
        self, app: ASGIApp, store: Store, settings: Settings, explain: Callable[[Request, Exception], Response]
    ) -> None:
        self._app = app
        self._store = store
        self._settings = settings
        self._hosts = host_names(settings)
        self._explain = explain
        self._requests = RateLimit(settings.rate_limit)
        self._failures = RateLimit(FAILURES_A_MINUTE)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        if scope["type"] != "http":
            return await send({"type": "websocket.close"})

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        if scope["path"].startswith(("/runs/", "/api/")) and b"%2F" in (scope.get("raw_path") or b""):
            scope["path"] = unquote_to_bytes(scope["raw_path"].replace(b"%2F", SLASH.encode())).decode(errors="replace")
        request = Request(scope, receive)
        try:
            unread = [{"type": "http.request", "body": await self._admit(request)}]
        except (Refusal, PassdownError) as error:
            return await self._explain(request, error)(scope, receive, send_with_headers)
        except ClientDisconnect:
            return None

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        callers_trace = context.attach(propagate.extract(request.headers, context.get_current()))
        try:
            return await self._app(scope, receive_again, send_with_headers)
        finally:
            context.detach(callers_trace)

    async def _admit(self, request: Request) -> bytes:
        path = request.scope["path"]
        if path == _HEALTH:  # A load balancer asks by whatever address it has.
            return b""
        self._check_address(request)
        if path == _SCHEMA:
            return b""
        body = await read_body(request, _SIGN_IN_BODY) if path == sessions.SIGN_IN else None
        token = await self._identify(request, body)
        self._requests.spend(token.id)
        request.scope[TOKEN_KEY], request.scope[SCOPE_KEY] = token, token.principal
        if token.principal.kind != "person" and not is_for_programs(request):
            raise Refusal(403, "not_authorized", "the board is for people, and this is an agent's token")
        most = largest_upload(self._settings) if path == AUDIT else self._settings.max_body
        return await read_body(request, most, _USE_THE_COMMAND * (path == AUDIT)) if body is None else body

    def _check_address(self, request: Request) -> None:
        host = request.headers.get("host", "")
        if "@" in host or host_of(f"//{host}") not in self._hosts:
            raise Refusal(400, "unknown_host", "this server does not answer to that name: start it with --allow-host")
        origin = request.headers.get("origin")
        public = urlsplit(self._settings.public_url)
        own = (f"http://{host}", f"https://{host}", f"{public.scheme}://{public.netloc}")
        if origin is not None and origin.lower() not in map(str.lower, own):
            raise Refusal(403, "foreign_origin", "a page on another site cannot call this server")

    async def _identify(self, request: Request, sign_in_form: bytes | None) -> tokens.Token:
        session = False
        if sign_in_form is not None:
            fields = parse_qs((sign_in_form or request.scope["query_string"]).decode("latin-1"))
            secret, request.scope[sessions.BACK_KEY] = (fields.get(name, [""])[0] for name in ("token", "back"))
        elif "authorization" in request.headers or is_for_programs(request):
            scheme, _, secret = request.headers.get("authorization", "").partition(" ")
            secret = secret if scheme.lower() == "bearer" else ""
        else:
            secret, session = sessions.secret_of(request), True
        secret = secret.strip()
        if secret and (token := await run_in_threadpool(tokens.authenticate, self._store, secret, session=session)):
            return token
        self._failures.spend(request.client.host if request.client else "")
        if secret:
            raise unauthenticated("bad_token", "this token is unknown, expired or revoked")
        detail = "send a token as `Authorization: Bearer ...`; `passdown token create` makes one"
        raise unauthenticated("no_token", detail)
