"""What the routes share: replies as JSON, idempotency keys and paging."""

import inspect
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from hashlib import sha256
from typing import Annotated, Any, Generic, TypeVar

from fastapi import APIRouter, Query, Response
from starlette.concurrency import run_in_threadpool

from passdown.contract import Json, inputs
from passdown.server.idempotency import once
from passdown.server.web.caller import Caller
from passdown.server.web.problems import Problem

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])

LONGEST_WAIT = 60
PRINTABLE = r"^[^\x00-\x1f]*$"
Limit = Annotated[int, Query(ge=1, le=1000, description="The most items to return.")]
Cursor = Annotated[int, Query(ge=0, lt=2**53, description="The `next_cursor` of the page before.")]
Words = Annotated[str, Query(max_length=200, pattern=PRINTABLE)]

_KEY_HEADER = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "Sending the same key and request again within a day returns the first reply and does nothing.",
    "schema": {"type": "string", "minLength": 1, "maxLength": 200, "pattern": "^[!-~]+$"},
}


@dataclass(frozen=True)
class Page(Generic[T]):
    items: list[T]
    next_cursor: str | None
    """Send it as `cursor` for the next page. Only null marks the end: a page can be short."""


def page_of(found: Sequence[T], limit: int, cursor: Callable[[T], object]) -> Page[T]:
    """From a query for one more than `limit`."""
    return Page(list(found[:limit]), str(cursor(found[limit - 1])) if len(found) > limit else None)


class Routes:
    """A route returns plain values, and its annotation describes them in the schema."""

    def __init__(self, tag: str) -> None:
        self.router = APIRouter(tags=[tag], responses={"default": {"model": Problem, "description": "A refusal."}})

    def get(self, path: str, **options: Any) -> Callable[[F], F]:
        return self.add("GET", path, **options)

    def post(self, path: str, status: int = 200, **options: Any) -> Callable[[F], F]:
        return self.add("POST", path, status, **options)

    def add(self, method: str, path: str, status: int = 200, **options: Any) -> Callable[[F], F]:
        def register(route: F) -> F:
            async def answer(**arguments: Any) -> Response:
                # An async route waits, and does not hold its idempotency key while it does.
                if inspect.iscoroutinefunction(route):
                    result = await route(**arguments)
                else:
                    result = await perform(arguments["caller"], lambda: route(**arguments))
                if isinstance(result, Response):
                    return result
                # ASCII, since recorded text can hold half a surrogate pair.
                body = json.dumps(result, default=_plain, separators=(",", ":"))
                return Response(status_code=204) if result is None else Response(body, status, None, "application/json")

            answer.__name__, answer.__doc__ = route.__name__, route.__doc__
            answer.__signature__ = inspect.signature(route)  # type: ignore[attr-defined]
            if method != "GET":
                options["openapi_extra"] = {"parameters": [_KEY_HEADER], **options.get("openapi_extra", {})}
            self.router.add_api_route(path, answer, methods=[method], status_code=status, **options)
            return route

        return register


async def perform(caller: Caller, work: Callable[[], object]) -> Json:
    """Do it in a thread, and only once if the request has an idempotency key."""
    request = caller.request
    key = request.headers.get("idempotency-key")
    if key is None or request.method == "GET":
        return await run_in_threadpool(work)
    asked = [request.method, request.scope["path"], request.url.query, sha256(await request.body()).hexdigest()]

    def as_json() -> Json:
        return json.loads(json.dumps(work(), default=_plain))

    # By token and not by name, so that a narrower token cannot replay a wider one's reply.
    return await run_in_threadpool(once, caller.store, caller.token.id, inputs.name(key, "the key"), asked, as_json)


def _plain(value: Any) -> Json:
    return (
        value.to_json()
        if hasattr(value, "to_json")
        else {each.name: getattr(value, each.name) for each in fields(value)}
    )
