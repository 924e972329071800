"""Errors as `application/problem+json` (RFC 9457)."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from http import HTTPStatus

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import Response

from passdown.contract import PassdownError
from passdown.runs import Conflict, DuplicateTask, HandoffRefused, IllegalTransition, NotAuthorized, ReceiptRefused
from passdown.storage import StoreError, TooLarge
from passdown.text.redaction import redact

MEDIA_TYPE = "application/problem+json"
_STATUSES: tuple[tuple[int, tuple[type[Exception], ...]], ...] = (
    (403, (NotAuthorized,)),
    (404, (LookupError,)),
    (409, (Conflict, DuplicateTask, HandoffRefused, IllegalTransition, ReceiptRefused)),
    (413, (TooLarge,)),
    (503, (StoreError,)),
)


@dataclass(frozen=True, kw_only=True)
class Problem:
    """Why a request was refused."""

    type: str = "about:blank"
    title: str
    status: int
    code: str
    """A stable name for programs, such as `lease_lost`."""
    detail: str


class Refusal(Exception):
    """The server's own refusals, as opposed to a run's."""

    def __init__(self, status: int, code: str, detail: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(detail)
        self.problem = Problem(title=HTTPStatus(status).phrase, status=status, code=code, detail=detail)
        self.headers = dict(headers or {})

    def response(self) -> Response:
        return Response(json.dumps(vars(self.problem)), self.problem.status, self.headers, MEDIA_TYPE)


def unauthenticated(code: str, detail: str) -> Refusal:
    return Refusal(401, code, detail, {"WWW-Authenticate": "Bearer"})


def refusal_for(error: Exception) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, PassdownError):
        status = next((status for status, kinds in _STATUSES if isinstance(error, kinds)), 422)
        code = re.sub(r"(?<!^)(?=[A-Z])", "_", type(error).__name__).lower()
        return Refusal(status, code, redact(str(error)), {"Retry-After": "1"} if status == 503 else None)
    if isinstance(error, RequestValidationError):
        faults = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()[:10])
        return Refusal(422, "invalid_request", "; ".join(faults))
    if isinstance(error, HTTPException):
        return Refusal(error.status_code, HTTPStatus(error.status_code).name.lower(), error.detail, error.headers)
    return Refusal(500, "internal_error", "the server could not finish this request: its log says why")
