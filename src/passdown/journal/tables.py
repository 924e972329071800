"""From each event to the rows by which runs, entries, calls and handoffs are found.

Nothing else writes those rows, and this reads no clock, so replaying a run's events rebuilds them exactly.
"""

from hashlib import sha256
from itertools import islice

from passdown.contract import USER, Call, Entry, Request
from passdown.contract.text import clip, one_line
from passdown.journal import ledger
from passdown.journal.delegation import PROGRESS_EVENTS, Delegation, progress_json
from passdown.journal.run_state import Data, closed_by
from passdown.journal.view import View
from passdown.rules.proposal import counts
from passdown.storage import Event
from passdown.storage.events import compact_json

ACROSS_RUNS = ("members", "handoffs", "escalations")
REPLAYED = ("entries", "calls", *ACROSS_RUNS)
DERIVED = (*REPLAYED, "states", "call_indexes")
_PUT_CALL = "INSERT INTO calls VALUES (?, ?, ?, ?, ?) ON CONFLICT (run, tool, id) DO UPDATE SET seq = excluded.seq"


def inbox_topic(receiver: str) -> str:
    return f"inbox {receiver}"


def storable(name: str) -> str:
    """A name that both databases can hold and index."""
    if len(name) <= 200 and name.isprintable():
        return name
    return sha256(name.encode(errors="surrogatepass")).hexdigest()


def apply(view: View, event: Event, data: Data) -> None:
    """Advance the run by one event: first what is known of it, then its rows."""
    head, known, type = view.head, view.known, event.type
    before = ledger.get(view, data["handoff"]) if type in PROGRESS_EVENTS else None
    members = len(known.state.members)
    known.apply(event, data)
    head.seq, head.hash, head.updated_at = event.seq, event.hash, event.at
    if event.seq == 1:
        head.created_at, head.owner, head.status = event.at, USER, "open"
    for name in islice(reversed(known.state.members), len(known.state.members) - members):
        view.tx.later("INSERT INTO members VALUES (?, ?)", view.key, storable(name))

    if type == "entry":
        _entered(view, view.entry_of(event), data)
    elif type == "sent":
        _sent(view, known.delegations[data["id"]], data)
    elif before:
        _progressed(view, before, known.delegations[before.id], event)
    elif type == "escalated":
        view.tx.later("INSERT INTO escalations VALUES (?, ?, ?, ?)", view.key, event.seq, data["subject"], event.at)
    elif type == "resolved":
        view.tx.later("DELETE FROM escalations WHERE run = ? AND seq = ?", view.key, data["escalation"])
    elif type == "finished":
        head.owner, head.status = USER, "done"


def _entered(view: View, entry: Entry, data: Data) -> None:
    head, tx = view.head, view.tx
    if data.get("$finishes"):
        # A finished call keeps its id and takes a new place, so that it counts as a change since any earlier base.
        tx.later("UPDATE entries SET seq = ? WHERE run = ? AND id = ?", entry.seq, view.key, entry.id)
    else:
        readers = compact_json(allowed) if (allowed := entry.readers) else ""
        tx.later("INSERT INTO entries VALUES (?, ?, ?, ?, ?, NULL)", view.key, entry.seq, entry.id, entry.kind, readers)
    for closed in closed_by(data):
        tx.later("UPDATE entries SET closed_by = ? WHERE run = ? AND id = ?", entry.id, view.key, closed)
    if not view.state.open_handoffs and head.status == "open" and entry.author != USER:
        head.owner = one_line(entry.author)
    if isinstance(entry, Call):
        row = (view.key, storable(entry.tool.casefold()), entry.id)
        if counts(entry):
            tx.later(_PUT_CALL, *row, entry.seq, data.get("$key"))
        elif data.get("$finishes"):
            tx.later("DELETE FROM calls WHERE run = ? AND tool = ? AND id = ?", *row)
    elif isinstance(entry, Request):
        if entry.seq == view.state.first_request:
            head.title = _title(entry.text)
        if head.status in ("done", "failed"):
            head.status = "open"


def _sent(view: View, sent: Delegation, data: Data) -> None:
    view.tx.later(
        "INSERT INTO handoffs VALUES (?, ?, ?, ?, ?, ?, ?, 1, 0, ?, ?, ?, ?)",
        *(view.key, sent.seq, sent.id, sent.sender, sent.parent, sent.receiver, data["gist"]),
        *(sent.due, sent.alarm, compact_json(progress_json(sent)), sent.sent_at),
    )
    view.head.title = view.head.title or _title(sent.task)
    view.head.owner, view.head.status = sent.owner, sent.status
    view.tx.topics.add(inbox_topic(sent.receiver))


def _progressed(view: View, before: Delegation, after: Delegation, event: Event) -> None:
    # Only what changed is named, because each column named has its indexes rewritten.
    columns: dict[str, object] = {"progress": compact_json(progress_json(after))}
    for column, old, new in (
        ("receiver", before.receiver, after.receiver),
        ("open", int(before.open), int(after.open)),
        ("for_sender", int(before.needs_sender), int(after.needs_sender)),
        ("due", before.due, after.due),
        ("alarm", before.alarm, after.alarm),
    ):
        if old != new:
            columns[column] = new
    if after.due is not None and (after.due != before.due or event.type == "renewed"):
        columns["timed_at"] = event.at
    update = f"UPDATE handoffs SET {' = ?, '.join(columns)} = ? WHERE run = ? AND seq = ?"
    view.tx.later(update, *columns.values(), view.key, after.seq)
    if event.type == "moved" and after.status == "sent":
        view.tx.topics.add(inbox_topic(after.receiver))
    if event.type in ("moved", "overdue"):
        view.tx.topics.add(view.head.id)
    if (after.status, after.owner, after.lapsed) != (before.status, before.owner, before.lapsed):
        _find_owner(view, after)


def _find_owner(view: View, changed: Delegation) -> None:
    """The newest open handoff names the owner. With none open, the work is back with whoever asked for it."""
    head = view.head
    if newest := ledger.newest_open(view, 1):
        head.owner, head.status = newest[0].owner, "expired" if newest[0].lapsed else newest[0].status
    elif changed.status == "done" and changed.then == "finish":
        head.owner, head.status = USER, "done"
    else:
        head.owner, head.status = changed.requester, "failed" if changed.status == "failed" else "open"


def _title(text: str) -> str:
    return clip(one_line(text[:1000]), 120)
