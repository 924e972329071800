"""What an `entry` event changes. Keys that start with `$` are notes for this code and not part of the entry."""

import re

from passdown.contract import USER, Call, Entry, Json, Message, Request, Rule, StateChange, Step
from passdown.contract.text import clip, one_line
from passdown.journal.facts import storable
from passdown.journal.policy import wording
from passdown.journal.view import View
from passdown.rules.proposal import CLAIMED
from passdown.storage import Event
from passdown.storage.events import compact_json

_NUMBERED = re.compile(r"([a-z]{1,20})([0-9]{1,15})")
_PUT_CALL = "INSERT INTO calls VALUES (?, ?, ?, ?) ON CONFLICT (run, tool, id) DO UPDATE SET seq = excluded.seq"
_MOST_RUNS_OF_A_CALL = 200
_ALWAYS_PINNED = ("request", "dead_end", "question", "assumption")


def apply_entry(view: View, event: Event, data: dict[str, Json]) -> None:
    entry = view.entry_of(event)
    if data.get("$finishes"):
        view.entries_named([entry.id])  # So that whatever has closed it is known.
        # A finished call keeps its id and takes a new place, so that it counts as a change since any earlier base.
        _update(view, entry.id, "seq", event.seq)
        view.facts.drop("pinned", entry.id)
    else:
        _insert(view, entry)
    view.known.add_entry(entry.id, event)
    if _pinned(entry):
        view.facts.put("pinned", entry.id, entry.id)
    for closed in (*entry.settles, *filter(None, [getattr(entry, "replaces", None)])):
        _update(view, closed, "closed_by", entry.id)
        if closed in view.known.entry_seqs:
            view.closers[closed] = entry.id
        view.facts.drop("pinned", closed)
    if not isinstance(entry, Message) and not (isinstance(entry, Call) and entry.outcome == "denied"):
        view.tally.news = event.seq
    if not view.tally.open_handoffs and view.head.status == "open" and entry.author != USER:
        view.head.owner = one_line(entry.author)

    if isinstance(entry, Call):
        _called(view, entry, data)
    elif isinstance(entry, Rule):
        _ruled(view, event, entry, data)
    elif isinstance(entry, Request):
        _requested(view, entry)
    elif isinstance(entry, StateChange):
        for name in entry.changes:
            view.facts.put("state", name, [name, entry.id])


def _insert(view: View, entry: Entry) -> None:
    allowed = entry.readers
    view.tx.later(
        ("entries", entry.id),
        "INSERT INTO entries VALUES (?, ?, ?, ?, ?, NULL)",
        *(view.key, entry.seq, entry.id, entry.kind, compact_json(allowed) if allowed else ""),
    )
    view.tally.entries += 1
    if numbered := _NUMBERED.fullmatch(entry.id):
        view.tally.ids[numbered[1]] = max(int(numbered[2]), view.tally.ids.get(numbered[1], 0))


def _update(view: View, entry_id: str, column: str, value: object) -> None:
    update = f"UPDATE entries SET {column} = ? WHERE run = ? AND id = ?"
    view.tx.later(("entries", entry_id), update, value, view.key, entry_id)


def _pinned(entry: Entry) -> bool:
    if isinstance(entry, Call):
        return entry.unsettled and entry.changed is not False
    if isinstance(entry, Step):
        return entry.status in ("pending", "in_progress")
    if isinstance(entry, (Rule, StateChange, Message)):
        return False
    # What is meant for one agent would otherwise age out of the briefs of those who cannot see it.
    return entry.kind in _ALWAYS_PINNED or bool(entry.audience)


def _called(view: View, call: Call, data: dict[str, Json]) -> None:
    key, finishes = data.get("$key"), data.get("$finishes")
    row = (view.key, storable(call.tool.casefold()), call.id)
    if call.outcome == "denied":
        if key and data.get("$rules"):
            view.facts.put("denial", key, call.id)
        if finishes:
            view.tx.later(("calls", call.id), "DELETE FROM calls WHERE run = ? AND tool = ? AND id = ?", *row)
        return
    # A tool whose name suggests a read still counts as a write here, unless it was declared to be one.
    if not data.get("$read") and (call.changed is not False or finishes or data.get("$writes")):
        view.tally.wrote = call.seq
    if call.unproven != CLAIMED:
        view.tx.later(("calls", call.id), _PUT_CALL, *row, call.seq)
    if key and call.id not in (runs := view.facts.get("call", key, [])):
        view.facts.put("call", key, [*runs[-_MOST_RUNS_OF_A_CALL:], call.id])


def _ruled(view: View, event: Event, rule: Rule, data: dict[str, Json]) -> None:
    view.facts.put("rule", rule.id, rule.id)
    words = wording(rule.text)
    view.facts.put("worded", words, [*view.facts.get("worded", words, ()), rule.id])
    view.tally.policy = event.hash
    for restated in data.get("$restates", ()):
        view.facts.drop("rule", restated)
        view.tally.lifted = event.seq
    if "$from_file" in data:
        view.facts.put("from_file", data["$from_file"], rule.id)


def _requested(view: View, request: Request) -> None:
    view.tally.last_request = request.seq
    if not view.tally.first_request:
        view.tally.first_request = request.seq
        view.head.title = clip(one_line(request.text[:1000]), 120)
    if view.head.status in ("done", "failed"):
        view.head.status = "open"
