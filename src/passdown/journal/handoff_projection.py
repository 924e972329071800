"""What a handoff's events change: its row in the queue and the ledger, and who owns the run."""

from passdown.contract import USER, Json
from passdown.contract.text import clip, one_line
from passdown.journal import ledger
from passdown.journal.delegation import Delegation, advance, assemble, progress_json
from passdown.journal.view import View
from passdown.storage import Event
from passdown.storage.events import compact_json


def inbox_topic(receiver: str) -> str:
    return f"inbox {receiver}"


def apply_sent(view: View, event: Event, data: dict[str, Json]) -> None:
    sent = assemble(view.head.id, event.seq, event.at, data, {"due": event.at})
    view.tx.later(
        ("handoffs", sent.seq),
        "INSERT INTO handoffs VALUES (?, ?, ?, ?, ?, ?, ?, 1, 0, ?, ?, ?, ?)",
        *(view.key, sent.seq, sent.id, sent.sender, sent.parent, sent.receiver, data["gist"]),
        *(sent.due, sent.alarm, compact_json(progress_json(sent)), event.at),
    )
    view.known.add_delegation(sent)
    view.known.newest_handoffs.append(sent.id)
    tally = view.tally
    tally.handoffs += 1
    tally.open_handoffs += 1
    tally.hops_on_base = tally.hops_on_base + 1 if sent.base == tally.base else 1
    tally.base = sent.base
    view.facts.put("received", sent.receiver, sent.id)
    if "key" in data:
        view.facts.put("key", data["key"], [sent.id, data["request"]])
    view.head.title = view.head.title or clip(one_line(sent.task[:1000]), 120)
    view.head.owner, view.head.status = sent.owner, sent.status
    view.tx.topics.add(inbox_topic(sent.receiver))


def apply_progress(view: View, event: Event, data: dict[str, Json]) -> None:
    before = ledger.get(view, data["handoff"])
    after = advance(before, event.type, data, event.seq, event.at)
    _save(view, before, after, event.at, event.type == "renewed")
    if before.open and not after.open:
        view.tally.open_handoffs -= 1
        if after.result or after.status != "done":
            reached = [after.turn, max(after.hop, ledger.hop_reached(view, after.receiver, after.turn))]
            view.facts.put("hop", after.requester, max(reached, view.facts.get("hop", after.requester, reached)))
    if after.receiver != before.receiver:
        view.facts.put("received", after.receiver, after.id)
    if event.type == "reviewed":
        _reviewed(view, after)
    if event.type == "moved" and after.status == "sent":
        view.tx.topics.add(inbox_topic(after.receiver))
    if event.type in ("moved", "overdue"):
        view.tx.topics.add(view.head.id)
    if (after.status, after.owner, after.lapsed) != (before.status, before.owner, before.lapsed):
        _find_owner(view, after)


def _save(view: View, before: Delegation, after: Delegation, at: float, is_renewal: bool) -> None:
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
    if after.due is not None and (after.due != before.due or is_renewal):
        columns["timed_at"] = at
    assignments = ", ".join(f"{column} = ?" for column in columns)
    update = f"UPDATE handoffs SET {assignments} WHERE run = ? AND seq = ?"
    view.tx.later(("handoffs", after.seq), update, *columns.values(), view.key, after.seq)
    view.known.add_delegation(after)


def _reviewed(view: View, delegation: Delegation) -> None:
    if delegation.accepted is False:
        view.facts.put("unmet", delegation.id, [delegation.seq, delegation.id])
    else:
        view.facts.drop("unmet", delegation.id)
    if delegation.follows and delegation.accepted is not None:
        # The review of a follow-up stands for the handoff that it was meant to complete.
        view.facts.drop("unmet", delegation.follows)


def _find_owner(view: View, changed: Delegation) -> None:
    """The newest open handoff names the owner. With none open, the work is back with whoever asked for it."""
    head = view.head
    if newest := ledger.newest_open(view, 1):
        head.owner, head.status = newest[0].owner, "expired" if newest[0].lapsed else newest[0].status
    elif changed.status == "done" and changed.then == "finish":
        head.owner, head.status = USER, "done"
    else:
        head.owner, head.status = changed.requester, "failed" if changed.status == "failed" else "open"
