"""Briefs as resources, for hosts that let a person attach one to a conversation."""

from urllib.parse import unquote

from mcp import types

from passdown.contract import UsageError
from passdown.contract.text import clip, one_line
from passdown.server.mcp.caller import Caller
from passdown.server.mcp.reading import own_handoffs
from passdown.text.redaction import redact

MEDIA_TYPE = "text/markdown"
_HANDOFF = "passdown://handoffs/{handoff}/brief"
_RUN = "passdown://runs/{run}/brief"

TEMPLATES = [
    types.ResourceTemplate(
        uri_template=_HANDOFF,
        name="handoff-brief",
        description="Exactly what you were shown when you claimed a handoff.",
        mime_type=MEDIA_TYPE,
    ),
    types.ResourceTemplate(
        uri_template=_RUN,
        name="run-brief",
        description="A brief of a run as it stands, compiled for you.",
        mime_type=MEDIA_TYPE,
    ),
]


def listed(caller: Caller) -> list[types.Resource]:
    return [
        types.Resource(
            uri=_HANDOFF.format(handoff=handoff.id),
            name=handoff.id,
            description=f"From {handoff.sender}: {clip(one_line(redact(handoff.task[:2000])), 120)}",
            mime_type=MEDIA_TYPE,
        )
        for handoff in own_handoffs(caller, "receiver")
        if any(attempt.receiver == caller.name for attempt in handoff.attempts)
    ]


def read(caller: Caller, uri: str) -> str:
    match uri.split("/"):
        case ["passdown:", "", "handoffs", handoff_id, "brief"]:
            return caller.brief(unquote(handoff_id))
        case ["passdown:", "", "runs", run_id, "brief"] if run_id:
            return caller.run(unquote(run_id)).agent(caller.name).brief().text
    raise UsageError(f"there is no such resource: a brief is at {_HANDOFF} or {_RUN}")


def completions(caller: Caller, argument: str, start: str) -> list[str]:
    handoffs = own_handoffs(caller, "receiver")
    known = {
        "handoff": [each.id for each in handoffs],
        "run": [each.run_id for each in (*handoffs, *own_handoffs(caller, "sender"))],
    }
    return [each for each in dict.fromkeys(known.get(argument, ())) if each.startswith(start)]
