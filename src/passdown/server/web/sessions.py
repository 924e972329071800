"""A browser's sign-in: its cookie, and the value that shows that a form came from the board."""

import hmac
import re

from starlette.requests import Request
from starlette.responses import Response

from passdown.server.tokens import SESSION_LASTS
from passdown.server.web.problems import Refusal

SIGN_IN = "/signin"
BACK_KEY = "passdown.back"
_PAGE = r"/(audit|runs(/[\w%.~-]+(/entries(/[\w%.~-]+)?)?)?|handoffs/[\w%.~-]+)?(\?[\w%.~=&+*-]{0,1000})?"


def page_on_board(address: str) -> str:
    """The address if it is one of the board's own pages, and else the first page. No other may be redirected to."""
    return address if re.fullmatch(_PAGE, address, re.ASCII) else "/"


def wanted_page(request: Request) -> str:
    """Where someone who has to sign in first was going."""
    if request.scope["path"] == SIGN_IN:
        return page_on_board(request.scope.get(BACK_KEY, ""))
    query = request.scope["query_string"].decode("latin-1")
    return page_on_board(request.scope["raw_path"].decode("latin-1") + f"?{query}" * bool(query))


def cookie_name(request: Request) -> str:
    # Browsers share cookies between ports, and two boards on one machine must not sign each other out.
    port = re.search(r":([0-9]{1,5})$", request.headers.get("host", ""))
    return f"passdown_{port[1]}" if port else "passdown"


def secret_of(request: Request) -> str:
    return request.cookies.get(cookie_name(request), "")


def set_cookie(request: Request, response: Response, secret: str, public_url: str) -> None:
    secure = request.url.scheme == "https" or public_url == f"https://{request.headers.get('host')}"
    # Lax, so that a link in a chat message opens signed in. No GET changes anything.
    response.set_cookie(
        cookie_name(request), secret, max_age=SESSION_LASTS, httponly=True, samesite="lax", secure=secure
    )


def form_key(request: Request) -> str:
    return hmac.new(secret_of(request).encode(errors="replace"), b"form", "sha256").hexdigest()


def check_form(request: Request, given: str) -> None:
    """No browser adds a bearer token by itself, so a request that has one needs no more proof."""
    if "authorization" in request.headers:
        return
    if not hmac.compare_digest(given.encode(errors="replace"), form_key(request).encode()):
        raise Refusal(403, "stale_form", "this form is not from your session: reload the page and try again")
