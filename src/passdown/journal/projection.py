"""From each event to the tables that are derived from it.

Nothing else writes those tables, and this reads no clock, so replaying a run's events rebuilds them exactly.
"""

from collections.abc import Callable

from passdown.contract import USER, Json
from passdown.journal import members
from passdown.journal.entry_projection import apply_entry
from passdown.journal.handoff_projection import apply_progress, apply_sent
from passdown.journal.view import View
from passdown.storage import Event

Data = dict[str, Json]


def apply(view: View, event: Event, data: Data) -> None:
    head = view.head
    head.seq, head.hash, head.updated_at = event.seq, event.hash, event.at
    if event.seq == 1:
        head.created_at, head.owner, head.status = event.at, USER, "open"
    if handler := _HANDLERS.get(event.type):
        handler(view, event, data)
    members.apply(view, event.type, data)


def _configured(view: View, event: Event, data: Data) -> None:
    view.facts.put("settings", "", {**view.facts.get("settings", default={}), **data["settings"]})
    for mark in data.get("forgets", ()):
        view.facts.drop("from_file", mark)
    view.tally.policy = event.hash


def _finished(view: View, event: Event, data: Data) -> None:
    view.head.owner, view.head.status = USER, "done"


def _lifted(view: View, event: Event, data: Data) -> None:
    view.facts.drop("rule", data["rule"])
    if not data.get("reworded"):
        view.facts.put("lifted", data["rule"], [event.seq, data["rule"], data["by"]])
    view.tally.policy = event.hash
    view.tally.lifted = view.tally.news = event.seq


def _approved(view: View, event: Event, data: Data) -> None:
    granted = dict.fromkeys(data["rules"], data["by"])
    view.facts.put("approval", data["key"], view.facts.get("approval", data["key"], {}) | granted)
    view.facts.put("granted", data["key"], [event.seq, data["call"], data["by"]])
    view.facts.put("approved", data["call"], view.facts.get("approved", data["call"], []) + data["rules"])
    view.tally.news = event.seq


def _approval_used(view: View, event: Event, data: Data) -> None:
    view.facts.drop("approval", data["key"])
    view.facts.drop("granted", data["key"])
    view.facts.drop("denial", data["key"])


def _approval_returned(view: View, event: Event, data: Data) -> None:
    view.facts.put("approval", data["key"], data["rules"])
    view.facts.put("granted", data["key"], data["granted"])


def _no_longer_denied(view: View, event: Event, data: Data) -> None:
    view.facts.drop("denial", data["key"])


def _refused(view: View, event: Event, data: Data) -> None:
    view.facts.put("refusal", data["key"], {name: data[name] for name in ("by", "reason", "person")})
    view.tally.news = event.seq


def _reused(view: View, event: Event, data: Data) -> None:
    if data.get("write"):
        view.facts.put("replayed", data["call"], event.seq)


def _withheld(view: View, event: Event, data: Data) -> None:
    view.withheld = {key: names for key, names in (view.withheld | data["entries"]).items() if names}
    view.facts.put("withheld", "", view.withheld)
    view.tally.policy, view.tally.lifted = event.hash, event.seq


def _spent(view: View, event: Event, data: Data) -> None:
    for meter in data["meters"]:
        view.facts.put("spent", meter, view.facts.get("spent", meter, 0) + data["tokens"])


def _base(view: View, event: Event, data: Data) -> None:
    view.facts.put("base", data["receiver"], event.seq)
    view.facts.put("base", "", event.seq)


def _escalated(view: View, event: Event, data: Data) -> None:
    view.tx.run("INSERT INTO escalations VALUES (?, ?, ?, ?)", view.key, event.seq, data["subject"], event.at)
    view.tally.escalations += 1


def _resolved(view: View, event: Event, data: Data) -> None:
    view.tx.run("DELETE FROM escalations WHERE run = ? AND seq = ?", view.key, data["escalation"])
    view.tally.escalations -= 1


_HANDLERS: dict[str, Callable[[View, Event, Data], None]] = {
    "started": _configured,
    "configured": _configured,
    "finished": _finished,
    "entry": apply_entry,
    "lifted": _lifted,
    "approved": _approved,
    "approval_used": _approval_used,
    "approval_returned": _approval_returned,
    "approved_in_framework": _no_longer_denied,
    "withdrawn": _no_longer_denied,
    "refused": _refused,
    "reused": _reused,
    "spent": _spent,
    "withheld": _withheld,
    "base": _base,
    "escalated": _escalated,
    "resolved": _resolved,
    "sent": apply_sent,
    **dict.fromkeys(
        ("claimed", "shown", "accepted", "renewed", "moved", "lapsed", "overdue", "reviewed"), apply_progress
    ),
}
