"""What is refused before the SDK sees it. The SDK would take these for its own faults, and answer with a 500."""

import json
import math

from a2a.server.request_handlers import build_error_response
from a2a.utils.constants import A2A_JSON_MEDIA_TYPE, VERSION_HEADER
from a2a.utils.error_handlers import build_rest_error_payload
from a2a.utils.errors import A2AError, ContentTypeNotSupportedError, InvalidRequestError, VersionNotSupportedError
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from passdown.contract import Json, UsageError, inputs
from passdown.server.principal import SCOPE_KEY, Principal

JSON = "application/json"

_DEEPEST = 30
"""Protobuf reads 100 levels, and spends three on each JSON object."""
_TOO_DEEP = f"it is nested more than {_DEEPEST} levels deep"
_LONGEST_VERSION = 20


async def refusal_of(request: Request, is_rpc: bool) -> Response | None:
    if not isinstance(request.scope.get(SCOPE_KEY), Principal):
        return _error(401, "UNAUTHENTICATED", "send a bearer token", {"WWW-Authenticate": "Bearer"})
    try:
        inputs.name(request.path_params["agent"], "an agent's name")
    except UsageError as error:
        return _error(404, "NOT_FOUND", str(error))
    if len(request.headers.get(VERSION_HEADER, "")) > _LONGEST_VERSION:
        return _in_binding(VersionNotSupportedError(f"send the header {VERSION_HEADER}: 1.0"), 400, is_rpc)
    if request.method != "POST":
        return None
    if request.headers.get("content-type", JSON).partition(";")[0].strip().lower() not in (JSON, A2A_JSON_MEDIA_TYPE):
        return _in_binding(ContentTypeNotSupportedError(f"send the request as {JSON}"), 415, is_rpc)
    if fault := _fault_in_body(await request.body()):
        return _in_binding(InvalidRequestError(f"A2A cannot carry this request: {fault}"), 400, is_rpc)
    return None


def _fault_in_body(body: bytes) -> str | None:
    try:
        return _fault_in(json.loads(body, parse_int=float), 0)
    except RecursionError:
        return _TOO_DEEP
    except UnicodeError:
        return "its text is not valid Unicode"
    except ValueError:  # The SDK has the right answer for what is not JSON.
        return None


def _fault_in(value: Json, depth: int) -> str | None:
    if isinstance(value, str):
        value.encode()  # Half of a surrogate pair raises.
    elif isinstance(value, float) and not math.isfinite(value):
        return "a number in it is NaN, infinite or too large"
    elif isinstance(value, (list, dict)):
        inner = (*value, *value.values()) if isinstance(value, dict) else value
        return _TOO_DEEP if depth == _DEEPEST else next(filter(None, (_fault_in(x, depth + 1) for x in inner)), None)
    return None


def _in_binding(error: A2AError, status: int, is_rpc: bool) -> Response:
    if is_rpc:
        return JSONResponse(build_error_response(None, error))
    return JSONResponse({"error": build_rest_error_payload(error)["error"] | {"code": status}}, status)


def _error(code: int, status: str, message: str, headers: dict[str, str] | None = None) -> Response:
    return JSONResponse({"error": {"code": code, "status": status, "message": message}}, code, headers)
