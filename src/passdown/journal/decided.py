"""What has been decided about a call, a rule, a question or a handoff, and by whom."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from passdown.contract import Call, Entry, Json, Question, Rule
from passdown.contract.text import clip, one_line
from passdown.journal import calls
from passdown.journal.escalations import Escalation
from passdown.journal.view import View
from passdown.storage import Event, events

_ABOUT_ENTRIES = ("approved", "refused", "lifted", "withdrawn", "resolved")
_ABOUT_HANDOFFS = ("moved", "claimed", "accepted")
_STEPS_IN = ("approved", "lifted", "resolved", "moved")
_EVENTS_SEARCHED = 2000
_CALLS_SEARCHED = 200
_EARLIER_SHOWN = 6


class Change(NamedTuple):
    seq: int
    text: str
    """Who did what, and why."""


def changes(view: View, about: str, after: int = 0) -> Iterator[Change]:
    """What has happened to an entry or a handoff since an event, the newest first."""
    entry = next(iter(view.entries_named([about])), None)
    if entry is None:
        found = (each for each in _events(view, _ABOUT_HANDOFFS, after) if view.data(each)["handoff"] == about)
        yield from (Change(each.seq, _of_handoff(each.type, view.data(each))) for each in found)
        return
    if (ending := _ending(view, entry)) and ending.seq > after:
        yield ending
    for event in _events(view, _ABOUT_ENTRIES, after):
        if text := _of_entry(view, entry, event.type, view.data(event)):
            yield Change(event.seq, text)


def with_history(view: View, escalation: Escalation) -> Escalation:
    """For a denied call, add how the same call was decided and how it ended before."""
    call = view.entry(escalation.about) if escalation.kind == "denied" else None
    if not isinstance(call, Call):
        return escalation
    same_tool = calls.newest_to(view, call.tool, _CALLS_SEARCHED)
    ran = (each for each in same_tool if each.args == call.args)
    found = [*changes(view, call.id), *(Change(each.seq, _outcome(each)) for each in ran)]
    return replace(escalation, earlier=tuple(each.text for each in sorted(found)[-_EARLIER_SHOWN:]))


def withdrawal_of(view: View, call: Call) -> str | None:
    """Why a denied call can no longer be approved, if the work that it was for has gone."""
    found = (view.data(each) for each in _events(view, ("withdrawn",), call.seq))
    return next((data["why"] for data in found if data["key"] == _notes(view, call).get("$key")), None)


def by_people(view: View, after: int, before: int, most: int) -> list[Event]:
    """The events at which someone stepped in, the newest first."""
    query = (
        f"SELECT {events.COLUMNS} FROM events WHERE run = ? AND seq > ? AND seq < ? AND type IN {_STEPS_IN}"
        " AND body LIKE '%\"by\":%' ORDER BY seq DESC LIMIT ?"
    )
    return [Event._make(row) for row in view.tx.all(query, view.key, after, before, most)]


def _events(view: View, types: tuple[str, ...], after: int) -> list[Event]:
    query = f"SELECT {events.COLUMNS} FROM events WHERE run = ? AND seq > ? AND type IN {view.tx.dialect.each_text}"
    params = (view.key, after, events.compact_json(types), _EVENTS_SEARCHED)
    return [Event._make(row) for row in view.tx.all(f"{query} ORDER BY seq DESC LIMIT ?", *params)]


def _ending(view: View, entry: Entry) -> Change | None:
    if closer := view.state.closers.get(entry.id):
        closing = view.entry(closer)
        who = _notes(view, closing).get("$person") or closing.author
        verb = "answered" if isinstance(entry, Question) else "settled"
        return Change(closing.seq, _because(f"{who} {verb} {entry.id} in {closer}", getattr(closing, "text", "")))
    if not isinstance(entry, Call) or not _notes(view, entry).get("$finishes"):
        return None
    who = entry.extra.get("settled_by")
    return Change(entry.seq, f"{who} settled {entry.id} as {entry.outcome}" if who else _outcome(entry))


def _of_entry(view: View, entry: Entry, type: str, data: dict[str, Json]) -> str | None:
    who, notes = data.get("person") or data.get("by"), _notes(view, entry)
    if type == "resolved":
        asked = view.data_at(data["escalation"])
        wanted = data.get("dismissed") and asked["about"] == entry.id and asked["kind"] != "denied"
        return _because(f"{who} dismissed {entry.id}", data["note"]) if wanted else None
    if type == "lifted":
        wanted = data["rule"] in (entry.id, *notes.get("$rules", ()))
        return _because(f"{who} lifted rule {data['rule']}", data["reason"]) if wanted else None
    if isinstance(entry, Rule):
        wanted = entry.id in _notes(view, view.entry(data["call"])).get("$rules", ())
    else:
        wanted = "$rules" in notes and data["key"] == notes["$key"]
    if not wanted:
        return None
    if type == "withdrawn":
        return str(data["why"])
    return _because(f"{who} {type} {data['call']}", data["reason"])


def _of_handoff(type: str, data: dict[str, Json]) -> str:
    if type != "moved":
        return f"its receiver has {type} it"
    if not (who := data.get("by")):
        return _because(f"it became {data['status']}", data["note"])
    if data["status"] == "sent":
        return f"{who} queued it for {data['receiver']}" if "receiver" in data else f"{who} answered its question"
    return _because(f"{who} {'canceled' if data['status'] == 'canceled' else 'gave up on'} it", data["note"])


def _outcome(call: Call) -> str:
    ended = {"failed": "failed", "unknown": "may have taken effect"}.get(call.outcome, "succeeded")
    return f"it did not run as {call.id}" if call.outcome == "denied" else f"it ran as {call.id} and {ended}"


def _because(what: str, reason: str) -> str:
    from passdown.text.redaction import redact

    return f"{what}: {clip(one_line(redact(reason[:4000])), 200)}" if reason else what


def _notes(view: View, entry: Entry) -> dict[str, Json]:
    return view.data_at(entry.seq)
