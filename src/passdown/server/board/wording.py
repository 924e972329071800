"""The record in the board's words. These are the templates' filters, and return plain text for them to escape."""

import json
from datetime import UTC, datetime
from typing import NamedTuple
from urllib.parse import quote

from passdown.contract import Call, Entry, Finding, Json, Statement
from passdown.contract.text import clip, one_line, printable
from passdown.journal.delegation import HELD
from passdown.journal.searching import text_of
from passdown.runs import Delegation
from passdown.runs.run import RunEvent
from passdown.text.redaction import redact

_UNITS = (("d", 86400), ("h", 3600), ("min", 60))
_LAST_DATE = 2e11


class Label(NamedTuple):
    text: str
    tone: str


STATUSES = {
    "open": Label("Open", "plain"),
    "sent": Label("Queued", "plain"),
    "delivered": Label("Delivered", "busy"),
    "processing": Label("In progress", "busy"),
    "expired": Label("Lease expired", "bad"),
    "waiting": Label("Waiting", "warn"),
    "done": Label("Done", "good"),
    "failed": Label("Failed", "bad"),
}
_ENDINGS = {
    "rejected": Label("Rejected", "bad"),
    "canceled": Label("Canceled", "plain"),
    "reassigned": Label("Reassigned", "plain"),
    "asked": Label("Asked a question", "warn"),
    None: Label("Holds it", "busy"),
}
NEEDS = {
    "denied": Label("Denied call", "bad"),
    "unknown_call": Label("Outcome unknown", "warn"),
    "question": Label("Question", "busy"),
    "overdue": Label("Not picked up", "warn"),
    "exhausted": Label("Stuck", "warn"),
    "budget": Label("Over budget", "warn"),
    "loop": Label("Loop stopped", "warn"),
}
_SOURCES = {"tool": "a tool", "user": "the user", "inference": "an inference", "inherited": "elsewhere"}


def status(name: str | None) -> Label:
    """Of a run, a handoff or an attempt."""
    return STATUSES.get(name or "") or _ENDINGS.get(name) or Label(str(name), "plain")


def standing(handoff: Delegation, now: float) -> Label:
    if handoff.overdue:
        return Label("Overdue", "warn")
    if handoff.status in HELD and (handoff.due or 0) <= now:
        return STATUSES["expired"]
    if handoff.accepted is not None:
        return Label("Accepted", "good") if handoff.accepted else Label("Done, declined", "bad")
    return Label("Passed on", "good") if handoff.passed_to else status(handoff.status)


def source(finding: Finding) -> Label:
    if finding.source == "inherited":
        return Label(f"Inherited from {_SOURCES[finding.original_source or 'inherited']}", "plain")
    tone = "warn" if finding.source == "inference" else "good"
    return Label("Inferred" if tone == "warn" else f"From {_SOURCES[finding.source]}", tone)


def decision(event: RunEvent) -> tuple[str, str, str] | None:
    """Who stepped in, what they did and why. None for a move that code made."""
    data = event.data
    who = data.get("person") or data.get("by", "")
    role = f" as {data['by']}" if who != data.get("by") else ""
    if event.type == "approved":
        return who, f"approved call {data['call']} once{role}", data["reason"]
    if event.type == "lifted":
        return who, f"lifted rule {data['rule']}{role}", data["reason"]
    if event.type == "moved":
        if data["ending"] == "reassigned":
            return who, f"queued a handoff for {data['receiver']}", ""
        verb = {"canceled": "canceled a handoff", "failed": "gave up on a handoff"}.get(data["status"])
        return (who, verb, data["note"]) if verb else None
    if data.get("dismissed"):
        what = f"refused call {data['about']}" if data["kind"] == "denied" else f"dismissed “{clip(data['text'], 60)}”"
        return who, what, data["note"]
    if data["kind"] == "question" and data["note"] in ("", "sent"):
        return who, f"answered question {data['about']}", ""
    return (who, f"settled call {data['about']}", "") if data["kind"] == "unknown_call" else None


def duration(seconds: float) -> str:
    return next((f"{seconds // size:,.0f} {unit}" for unit, size in _UNITS if seconds >= size), "under 1 min")


def date(moment: float) -> str:
    return f"{datetime.fromtimestamp(min(max(moment, 0), _LAST_DATE), UTC):%Y-%m-%d %H:%M:%S} UTC"


def value(argument: Json) -> str:
    """As JSON, with hidden characters spelt out, since a person approves exactly this."""
    text = json.dumps(argument, ensure_ascii=False)
    return text if printable(text) == text else json.dumps(argument)


def pretty(data: Json) -> str:
    return data if isinstance(data, str) else json.dumps(data, indent=2, ensure_ascii=False)


def gist(entry: Entry) -> str:
    if isinstance(entry, Call):
        text = f"{entry.tool} {value(entry.args)}"
    else:
        text = entry.text if isinstance(entry, Statement) else text_of(entry)
    return clip(one_line(redact(text[:2000])), 140)


def sentence(text: str) -> str:
    """With a capital, unless it starts with something that may be a name from a program."""
    first = text.partition(" ")[0]
    return text[:1].upper() + text[1:] if first.isalpha() and first.islower() else text


def run_url(run_id: str) -> str:
    return f"/runs/{quote(run_id, safe='')}"


FILTERS = {
    each.__name__: each
    for each in (
        *(status, standing, source, decision, duration, date),
        *(value, pretty, gist, sentence, run_url, clip, redact),
    )
}
