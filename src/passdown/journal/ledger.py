"""Reading the ledger: who was given what, and how each delegation stands."""

import json
from hashlib import sha256
from itertools import islice

from passdown.contract.text import clip, one_line
from passdown.journal.delegation import HELD, Delegation, assemble
from passdown.journal.errors import UnknownHandoff
from passdown.journal.view import View
from passdown.storage import Event, Transaction, events

_DELEGATIONS = (
    f"SELECT {events.COLUMNS}, progress FROM handoffs CROSS JOIN events"
    " WHERE events.run = handoffs.run AND events.seq = handoffs.seq AND handoffs.run = ?"
)
_NEWEST = "ORDER BY handoffs.seq DESC LIMIT ?"
_LATEST_SHOWN = 5
_OPEN_SHOWN = 12


def where(view: View, condition: str, *params: object) -> list[Delegation]:
    found = []
    for row in view.tx.all(f"{_DELEGATIONS} AND {condition}", view.key, *params):
        key = ("delegation", row[4], sha256(row[5].encode()).digest())
        delegation = view.cache.get(key)
        if delegation is None:
            sent = Event._make(row[:5])
            delegation = assemble(view.head.id, sent.seq, sent.at, view.data(sent), json.loads(row[5]))
            view.cache.put(key, delegation)
        view.known.add_delegation(delegation)
        found.append(delegation)
    return found


def get(view: View, handoff_id: str) -> Delegation:
    if handoff_id not in view.known.delegations and not where(view, "id = ?", handoff_id):
        raise _unknown(handoff_id)
    return view.known.delegations[handoff_id]


def run_of(tx: Transaction, handoff_id: str) -> str:
    row = tx.one("SELECT runs.id FROM handoffs JOIN runs ON key = run WHERE handoffs.id = ?", handoff_id)
    if row is None:
        raise _unknown(handoff_id)
    return str(row[0])


def page(view: View, after: int, most: int) -> list[Delegation]:
    return where(view, "handoffs.seq > ? ORDER BY handoffs.seq LIMIT ?", after, most)


def newest_open(view: View, most: int) -> list[Delegation]:
    known, wanted = view.known.delegations, min(most, view.tally.open_handoffs)
    found = list(islice((known[each] for each in reversed(view.known.newest_handoffs) if known[each].open), wanted))
    if len(found) == wanted:
        return found
    found = sorted((each for each in known.values() if each.open), key=lambda each: -each.seq)
    return found[:most] if len(found) == view.tally.open_handoffs else where(view, f"open = 1 {_NEWEST}", most)


def newest(view: View, most: int) -> list[Delegation]:
    known = view.known
    if len(known.newest_handoffs) < min(most, view.tally.handoffs):
        every = len(known.delegations) == view.tally.handoffs
        found = known.delegations.values() if every else where(view, f"1 = 1 {_NEWEST}", most)
        known.newest_handoffs = [each.id for each in sorted(found, key=lambda each: each.seq)]
    return [known.delegations[each] for each in known.newest_handoffs[-most:]]


def inbox(view: View, agent: str) -> list[Delegation]:
    return [each for each in where(view, "for_sender = 1 ORDER BY handoffs.seq") if each.requester == agent]


def hop_reached(view: View, agent: str, turn: int) -> int:
    """The furthest hop from which work has come back to this agent since the user last spoke."""
    reached_in, hop = view.facts.get("hop", agent, [turn, 0])
    return int(hop) if reached_in == turn else 0


def lines(view: View, leave_out: str = "") -> tuple[str, ...]:
    """The ledger for a model: what is open, what fell short, and the latest. Its length has a bound."""
    declined = [get(view, handoff_id) for _, handoff_id in sorted(view.facts.values("unmet"))[-_OPEN_SHOWN:]]
    chosen = {each.seq: each for each in (*newest_open(view, _OPEN_SHOWN), *declined)}
    chosen |= {each.seq: each for each in newest(view, _LATEST_SHOWN)}
    # A handoff that its receiver has handed on says no more than the chain does.
    upstream = {each.parent for each in chosen.values()} if leave_out else set()
    shown = [
        each for _, each in sorted(chosen.items()) if each.id != leave_out and not (each.open and each.id in upstream)
    ]
    listed = [describe(each, view.now) for each in shown]
    earlier = view.tally.handoffs - len(chosen)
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
