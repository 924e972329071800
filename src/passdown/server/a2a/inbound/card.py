"""An agent's card. Any name has an inbox, so any name has a card."""

from email.utils import formatdate
from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote

from a2a.server.routes import create_agent_card_routes
from a2a.types import (
    AgentCapabilities,
    AgentCard,
    AgentExtension,
    AgentInterface,
    AgentSkill,
    HTTPAuthSecurityScheme,
    SecurityRequirement,
    SecurityScheme,
    StringList,
)
from a2a.utils.constants import AGENT_CARD_WELL_KNOWN_PATH, PROTOCOL_VERSION_1_0
from starlette.requests import Request
from starlette.responses import Response

from passdown.server.a2a.extension import EXTENSION

_MODES = ["text/plain", "application/json", "*/*"]
_VERSION = version("passdown")
# A card changes only when this code does, and every process of one installation gives the same date.
_LAST_MODIFIED = formatdate(Path(__file__).stat().st_mtime, usegmt=True)


def card_of(agent: str, url: str) -> AgentCard:
    extension = AgentExtension(uri=EXTENSION, description="Carries a handoff with its rules, and returns a receipt.")
    skill = AgentSkill(
        id="handoff",
        name=f"Hand a task to {agent}",
        description="The task is stored, and stays queued until one of this agent's workers has done it.",
        tags=["handoff"],
    )
    return AgentCard(
        name=agent,
        description=f"The inbox of the agent {agent}, kept by Passdown.",
        version=_VERSION,
        supported_interfaces=[
            AgentInterface(url=url, protocol_binding=binding, protocol_version=PROTOCOL_VERSION_1_0)
            for binding in ("JSONRPC", "HTTP+JSON")
        ],
        capabilities=AgentCapabilities(streaming=True, push_notifications=False, extensions=[extension]),
        security_schemes={"token": SecurityScheme(http_auth_security_scheme=HTTPAuthSecurityScheme(scheme="Bearer"))},
        security_requirements=[SecurityRequirement(schemes={"token": StringList()})],
        default_input_modes=_MODES,
        default_output_modes=_MODES,
        skills=[skill],
    )


async def serve_card(request: Request) -> Response:
    address = f"{request.url.scheme}://{request.url.netloc}{quote(request.scope['path'])}"
    card = card_of(request.path_params["agent"], address.removesuffix(AGENT_CARD_WELL_KNOWN_PATH))
    (route,) = create_agent_card_routes(card, cache_control="private, max-age=300")
    response: Response = await route.endpoint(request)
    response.headers["Last-Modified"] = _LAST_MODIFIED
    if request.headers.get("if-modified-since") == _LAST_MODIFIED and "if-none-match" not in request.headers:
        return Response(None, 304, {name: response.headers[name] for name in ("ETag", "Cache-Control")})
    return response
