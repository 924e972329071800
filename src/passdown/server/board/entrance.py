"""Signing in and out, and the files that the pages load."""

from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Response
from starlette.responses import RedirectResponse

from passdown.server import tokens
from passdown.server.board.rendering import ASSETS
from passdown.server.web import sessions
from passdown.server.web.caller import Calling

router = APIRouter()

_MEDIA_TYPES = {"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}


@router.api_route(sessions.SIGN_IN, methods=["GET", "POST"])
def sign_in(caller: Calling) -> Response:
    """The guard has checked the token in the link or the form. The redirect takes it out of the address bar."""
    response = RedirectResponse(sessions.wanted_page(caller.request), 303)
    secret = tokens.start_session(caller.store, caller.token)
    sessions.set_cookie(caller.request, response, secret, caller.request.app.state.settings.public_url)
    return response


@router.post("/signout")
def sign_out(caller: Calling, form_key: Annotated[str, Form()] = "") -> Response:
    sessions.check_form(caller.request, form_key)
    if "authorization" not in caller.request.headers:
        tokens.revoke(caller.store, caller.token.id)
    response = RedirectResponse("/", 303)
    response.delete_cookie(sessions.cookie_name(caller.request))
    return response


@router.get("/static/{name}")
async def asset(name: str) -> Response:
    if name not in ASSETS:
        raise HTTPException(404)
    # The pages ask for each with its version.
    kept = {"cache-control": "private, max-age=31536000, immutable"}
    return Response(ASSETS[name], headers=kept, media_type=_MEDIA_TYPES[name.rpartition(".")[2]])
