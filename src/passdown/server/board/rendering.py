"""From a template to a response."""

import base64
import time
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from passdown.contract.text import count_of, printable
from passdown.runs.overview import count_needs, known_agents
from passdown.server.board import wording
from passdown.server.web import sessions
from passdown.server.web.caller import Caller
from passdown.server.web.guard import POLICY
from passdown.server.web.problems import Refusal

ASSETS = {
    name: files(__package__).joinpath("static", name).read_text(encoding="utf-8")
    for name in ("board.css", "board.js", "icon.svg")
}
_VERSION = sha256("".join(ASSETS.values()).encode()).hexdigest()[:12]
_STYLE_HASH = base64.b64encode(sha256(ASSETS["board.css"].encode()).digest()).decode()


def _as_text(value: object) -> object:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


_templates = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=_as_text,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters.update(wording.FILTERS, count_of=count_of)
_templates.tests.update(held_by=lambda authority, principal: principal.holds(authority), decision=wording.decision)
_templates.globals.update(version=_VERSION, STATUSES=wording.STATUSES, NEEDS=wording.NEEDS)


def render(caller: Caller, template: str, status: int = 200, /, **values: Any) -> Response:
    request = caller.request
    html = _templates.get_template(f"{template}.html").render(
        me=caller.principal,
        form_key=sessions.form_key(request),
        need_count=count_needs(caller.store, caller.principal.run_id),
        here=request.scope["raw_path"].decode("latin-1"),
        now=time.time(),
        agents_in=cache(lambda run_id: _agents_in(caller, run_id)),
        **values,
    )
    # An open page asks again and again, and is sent nothing while it would look the same.
    tag = f'"{sha256(html.encode()).hexdigest()[:24]}"'
    if request.headers.get("if-none-match") == tag:
        return Response(status_code=304, headers={"etag": tag})
    return HTMLResponse(html, status, {"etag": tag})


def _agents_in(caller: Caller, run_id: str) -> list[str]:
    return known_agents(caller.run(run_id), elsewhere=caller.principal.run_id is None)


def refusal_page(request: Request, refusal: Refusal) -> Response:
    """It carries its own styles and reads nothing, as its reader may not be signed in and the store may be down."""
    html = _templates.get_template("refusal.html").render(
        problem=refusal.problem, style=Markup(ASSETS["board.css"]), back=sessions.wanted_page(request)
    )
    policy = POLICY.replace("style-src 'self'", f"style-src 'sha256-{_STYLE_HASH}'")
    return HTMLResponse(html, refusal.problem.status, {**refusal.headers, "content-security-policy": policy})
