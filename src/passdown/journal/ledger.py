"""Reading the ledger: who was given what, and how each delegation stands."""

import json
from collections.abc import Sequence
from itertools import islice

from passdown.contract.text import clip, one_line
from passdown.journal import head as heads
from passdown.journal.cache import Cache
from passdown.journal.delegation import HELD, Delegation, assemble
from passdown.journal.errors import UnknownHandoff
from passdown.journal.head import Head
from passdown.journal.view import END, View
from passdown.storage import Event, Transaction, events
from passdown.storage.database import Row

_DELEGATIONS = (
    f"SELECT id, {events.COLUMNS}, progress FROM handoffs CROSS JOIN events"
    " WHERE events.run = handoffs.run AND events.seq = handoffs.seq AND handoffs.run = ?"
)
_LATEST_SHOWN = 5
_OPEN_SHOWN = 12


def get(view: View, handoff_id: str) -> Delegation:
    if found := view.known.delegations.get(handoff_id):
        return found
    for found in _where(view, "id = ?", handoff_id):
        return found
    raise _unknown(handoff_id)


def named(view: View, ids: Sequence[str]) -> list[Delegation]:
    """Those that exist, in the order given."""
    held = view.known.delegations
    if missing := [each for each in ids if each not in held]:
        _where(view, f"id IN {view.tx.dialect.each_text}", events.compact_json(missing))
    return [held[each] for each in ids if each in held]


def newest_open(view: View, most: int) -> list[Delegation]:
    """The newest first."""
    return named(view, list(islice(reversed(view.state.open_handoffs), most)))


def all_open(view: View) -> list[Delegation]:
    """In the order sent, as are `newest` and `page`."""
    return named(view, list(view.state.open_handoffs))


def newest(view: View, most: int) -> list[Delegation]:
    latest = view.state.latest_handoffs
    return (
        named(view, latest[-most:]) if min(most, view.state.handoffs) <= len(latest) else before(view, END, most)[::-1]
    )


def page(view: View, after: int, most: int) -> list[Delegation]:
    return _where(view, "handoffs.seq > ? ORDER BY handoffs.seq LIMIT ?", after, most)


def before(view: View, seq: int, most: int) -> list[Delegation]:
    """The newest first."""
    return _where(view, "handoffs.seq < ? ORDER BY handoffs.seq DESC LIMIT ?", seq, most)


def inbox(view: View, agent: str) -> list[Delegation]:
    return [each for each in _where(view, "for_sender = 1 ORDER BY handoffs.seq") if each.requester == agent]


def sent_to(view: View, receiver: str) -> list[Delegation]:
    return _where(view, "receiver = ?", receiver)


def out_of_the_queue(view: View) -> list[Delegation]:
    """The open ones that wait for an answer or a person."""
    return _where(view, "open = 1 AND due IS NULL")


def next_due(view: View, receiver: str) -> Delegation | None:
    return next(iter(_where(view, "open = 1 AND receiver = ? AND due <= ? LIMIT 1", receiver, view.now)), None)


def outstanding(view: View, parent: Delegation) -> list[Delegation]:
    """What its receiver delegated for it and has not had back."""
    return _where(view, "sender = ? AND parent = ? AND open = 1", parent.receiver, parent.id)


def gists(view: View, sender: str, parent: str, most: int) -> list[Row]:
    """The id, receiver and gist of what a sender has sent for one piece of work, the newest first."""
    if view.state.latest_handoffs[-1:] in ([], [parent]):
        return []
    query = "SELECT id, receiver, gist FROM handoffs WHERE run = ? AND sender = ? AND parent = ?"
    return view.tx.all(f"{query} ORDER BY seq DESC LIMIT ?", view.key, sender, parent, most)


def run_of(tx: Transaction, handoff_id: str) -> Head:
    row = tx.one(f"SELECT {heads.COLUMNS} FROM handoffs JOIN runs ON key = run WHERE handoffs.id = ?", handoff_id)
    if row is None:
        raise _unknown(handoff_id)
    return Head(*row)


def of_store(tx: Transaction, cache: Cache, sender: str | None, receiver: str | None, most: int) -> list[Delegation]:
    """Those of the newest runs first."""
    tests = {test: name for test, name in (("sender = ?", sender), ("receiver = ?", receiver)) if name is not None}
    query = (
        f"SELECT {events.COLUMNS}, progress, runs.key, runs.id FROM handoffs JOIN runs ON key = handoffs.run"
        " JOIN events ON events.run = handoffs.run AND events.seq = handoffs.seq"
        f" WHERE {' AND '.join(tests) or '1 = 1'} ORDER BY handoffs.run DESC, handoffs.seq DESC LIMIT ?"
    )
    found = []
    for *columns, progress, key, run_id in tx.all(query, *tests.values(), most):
        sent = Event(*columns)
        terms = cache.get(sent.hash) or events.unpack(tx, key, sent)
        found.append(assemble(run_id, sent.seq, sent.at, terms, json.loads(progress)))
    return found


def _where(view: View, condition: str, *params: object) -> list[Delegation]:
    known, found = view.known, []
    for handoff_id, *columns, progress in view.tx.all(f"{_DELEGATIONS} AND {condition}", view.key, *params):
        if handoff_id not in known.delegations:
            sent = Event(*columns)
            known.add_delegation(assemble(view.head.id, sent.seq, sent.at, view.data(sent), json.loads(progress)))
        found.append(known.delegations[handoff_id])
    return found


def lines(view: View, leave_out: str = "") -> tuple[str, ...]:
    """The ledger for a model: what is open, what fell short, and the latest. Its length has a bound."""
    declined = named(view, list(islice(reversed(view.state.unmet), _OPEN_SHOWN)))
    chosen = {each.seq: each for each in (*newest_open(view, _OPEN_SHOWN), *declined)}
    chosen |= {each.seq: each for each in newest(view, _LATEST_SHOWN)}
    # A handoff that its receiver has handed on says no more than the chain does.
    upstream = {each.parent for each in chosen.values()} if leave_out else set()
    shown = [
        each for _, each in sorted(chosen.items()) if each.id != leave_out and not (each.open and each.id in upstream)
    ]
    listed = [describe(each, view.now) for each in shown]
    earlier = view.state.handoffs - len(chosen)
    return (f"{earlier:,} earlier, not listed", *listed) if earlier and listed else tuple(listed)


def describe(delegation: Delegation, now: float) -> str:
    task = clip(one_line(delegation.task[:400]), 100)
    return f"{delegation.sender} → {delegation.receiver}: {task} ({standing(delegation, now)})"


def standing(delegation: Delegation, now: float) -> str:
    """The status, with what a reader needs in order not to misread it."""
    note = clip(one_line(delegation.note), 160)
    if delegation.status == "done":
        unmet = "; ".join(map(one_line, delegation.unmet))
        review = {True: "accepted", False: f"NOT accepted, unmet: {unmet}", None: "not reviewed"}[delegation.accepted]
        return f"done, result {delegation.result}, {review}" if delegation.result else f"done: {note}"
    if delegation.status in HELD and (delegation.due or 0) <= now:
        note = "its lease has expired"
    if delegation.overdue:
        note = "overdue, nobody has picked it up"
    return f"{delegation.status}: {note}" if note else delegation.status


def _unknown(handoff_id: str) -> UnknownHandoff:
    return UnknownHandoff(f"there is no handoff {handoff_id!r} here: `passdown show RUN` lists a run's handoffs")
