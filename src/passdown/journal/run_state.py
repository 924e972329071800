"""How a run stands, as a function of its events alone.

`apply` reads no table and no clock, so any process gets the same state from the same events. A copy is saved now and
then, and so a change to these fields or to `apply` needs a migration that rebuilds the runs.
"""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from hashlib import sha256
from typing import NamedTuple, TypeAlias

from passdown.contract import Json
from passdown.journal.delegation import OPEN
from passdown.storage import Event
from passdown.storage.events import compact_json

Data: TypeAlias = Mapping[str, Json]

LATEST_HANDOFFS = 64
UNREAD_FIELDS = frozenset(("args", "result", "error", "text", "because", "data", "manifest", "marks"))
"""The long fields that `apply` does without, except in a rule."""
_ALWAYS_PINNED = ("request", "dead_end", "question", "assumption")
_NAMING_FIELDS = {"entry": ("author",), "joined": ("agent",), "sent": ("sender", "receiver"), "moved": ("receiver",)}


class Lifting(NamedTuple):
    seq: int
    by: str


class Approval(NamedTuple):
    rules: Mapping[str, str]
    """Who has approved the call under each rule."""
    seq: int
    call: str
    by: str


class OpenHandoff(NamedTuple):
    requester: str
    receiver: str
    turn: int
    hop: int


class Reach(NamedTuple):
    turn: int
    hop: int


@dataclass(eq=False, repr=False)
class RunState:
    """Only `apply` changes it. Unless it says otherwise, a number is that of an event, and 0 is none."""

    hash: str
    seq: int = 0
    members: dict[str, None] = field(default_factory=dict)
    """The agents that have work in the run."""

    # Entries

    entries: int = 0
    """How many there are."""
    ids: dict[str, int] = field(default_factory=dict)
    """The highest number used with each id prefix."""
    pinned: dict[str, None] = field(default_factory=dict)
    """The entries that every brief must consider."""
    closers: dict[str, str] = field(default_factory=dict)
    """For each entry that has been settled or replaced, the entry that did it."""
    withheld: dict[str, list[str]] = field(default_factory=dict)
    """By entry, the agents that the application has kept it from."""
    changed_by: dict[str, str] = field(default_factory=dict)
    """For each field of the typed state, the entry that last changed it."""
    first_request: int = 0
    last_request: int = 0
    last_write: int = 0
    """When a call last might have changed the world."""
    last_news: int = 0
    """When something was last learned or done."""
    last_removal: int = 0
    """When a rule last ended, or an entry was withheld."""

    # Policy

    policy: str = ""
    """The hash of the last event that changed it."""
    settings: Data = field(default_factory=dict)
    rules: dict[str, None] = field(default_factory=dict)
    """Those in force."""
    worded: dict[str, list[str]] = field(default_factory=dict)
    """By `wording_key`, the rules that have had those words."""
    from_file: dict[str, str] = field(default_factory=dict)
    """By its mark in a rules file, the rule that was loaded for it."""
    lifted: dict[str, Lifting] = field(default_factory=dict)

    # The gate. The first three go by a call's key.

    denials: dict[str, str] = field(default_factory=dict)
    """The last denied call, until an approval of it is used."""
    approvals: dict[str, Approval] = field(default_factory=dict)
    """Those that have not been used."""
    refusals: dict[str, Mapping[str, str]] = field(default_factory=dict)
    approved: dict[str, list[str]] = field(default_factory=dict)
    """By denied call, the rules that have been approved for it."""
    replayed: dict[str, int] = field(default_factory=dict)
    """By call, when its result last answered a repeat of that write."""
    escalations: dict[str, int] = field(default_factory=dict)
    """The open ones, by subject, the oldest first."""

    # Handoffs

    handoffs: int = 0
    """How many there are."""
    latest_handoffs: list[str] = field(default_factory=list)
    open_handoffs: dict[str, OpenHandoff] = field(default_factory=dict)
    """In the order sent."""
    received: dict[str, str] = field(default_factory=dict)
    """By agent, the last handoff sent to it."""
    reached: dict[str, Reach] = field(default_factory=dict)
    """By agent, the furthest that work has gone before it came back."""
    keyed: dict[str, str] = field(default_factory=dict)
    """By idempotency key, its handoff."""
    unmet: dict[str, None] = field(default_factory=dict)
    """The handoffs whose results were declined, until a follow-up is reviewed."""
    follow_ups: dict[str, str] = field(default_factory=dict)
    """By handoff, the declined one that it is meant to complete."""
    spent: dict[str, int] = field(default_factory=dict)
    """The tokens spent under each handoff, and under "" in the run."""
    bases: dict[str, int] = field(default_factory=dict)
    """By receiver, the last base compiled for it."""
    last_base: int = 0
    base_through: int = 0
    """What the last handoff's base has to cover."""
    hops_on_base: int = 0
    """How many handoffs in a row have shared that."""

    def hop_reached(self, agent: str, turn: int) -> int:
        """The furthest hop from which work has come back to this agent in one turn of the user's."""
        reach = self.reached.get(agent)
        return reach.hop if reach and reach.turn == turn else 0


_TUPLES = {"lifted": Lifting, "approvals": Approval, "open_handoffs": OpenHandoff, "reached": Reach}


def encode(state: RunState) -> str:
    return compact_json(vars(state))


def decode(text: str) -> RunState:
    values = json.loads(text)
    for name, kind in _TUPLES.items():
        values[name] = {key: kind(*each) for key, each in values[name].items()}
    return RunState(**values)


def wording(text: str) -> str:
    return " ".join(text.casefold().rstrip(". ").split())


def wording_key(text: str) -> str:
    return sha256(wording(text).encode(errors="surrogatepass")).hexdigest()[:24]


def apply(state: RunState, event: Event, data: Data) -> None:
    """`data` is the event's fields. The state may keep parts of it, and never changes those."""
    state.seq, state.hash = event.seq, event.hash
    if change := _CHANGES.get(event.type):
        change(state, data)
    for name in _agents_named(event.type, data):
        state.members[name] = None


def _agents_named(type: str, data: Data) -> Iterable[str]:
    if type in ("started", "configured"):
        return data["settings"].get("agents") or ()
    return [name for each in _NAMING_FIELDS.get(type, ()) if isinstance(name := data.get(each), str)]


def closed_by(entry: Data) -> list[str]:
    """The entries that this one settles or replaces."""
    replaced = entry.get("replaces") if entry["kind"] in ("decision", "step") else None
    return [*entry.get("settles", ()), *([replaced] if replaced else ())]


def _entry(state: RunState, data: Data) -> None:
    """Keys that start with `$` are notes for the run, and not part of the entry."""
    kind, entry_id = data["kind"], data["id"]
    if data.get("$finishes"):
        state.pinned.pop(entry_id, None)
    else:
        _count(state, entry_id)
        state.closers.pop(entry_id, None)  # Nothing closes an entry before it exists.
    if _is_pinned(data):
        state.pinned[entry_id] = None
    for closed in closed_by(data):
        state.closers[closed] = entry_id
        state.pinned.pop(closed, None)
    if kind != "message" and not (kind == "call" and data["outcome"] == "denied"):
        state.last_news = state.seq
    if kind == "call":
        _call(state, data)
    elif kind == "rule":
        _rule(state, data)
    elif kind == "request":
        state.first_request, state.last_request = state.first_request or state.seq, state.seq
    elif kind == "state":
        state.changed_by |= dict.fromkeys(data["changes"], entry_id)


def _count(state: RunState, entry_id: str) -> None:
    state.entries += 1
    prefix = entry_id.rstrip("0123456789")
    if 0 < len(entry_id) - len(prefix) <= 15 and prefix.isalpha():
        state.ids[prefix] = max(int(entry_id[len(prefix) :]), state.ids.get(prefix, 0))


def _is_pinned(entry: Data) -> bool:
    kind = entry["kind"]
    if kind == "call":
        return entry["outcome"] == "unknown" and not entry.get("unproven") and entry.get("changed") is not False
    if kind == "step":
        return entry.get("status", "pending") in ("pending", "in_progress")
    # What is meant for one agent would otherwise age out of the briefs of those who cannot see it.
    return kind in _ALWAYS_PINNED or (kind not in ("rule", "state", "message") and bool(entry.get("audience")))


def _call(state: RunState, data: Data) -> None:
    if data["outcome"] == "denied":
        if data.get("$key") and data.get("$rules"):
            state.denials[data["$key"]] = data["id"]
    # A tool whose name suggests a read still counts as a write here, unless it was declared to be one.
    elif not data.get("$read") and (data.get("changed") is not False or data.get("$finishes") or data.get("$writes")):
        state.last_write = state.seq


def _rule(state: RunState, data: Data) -> None:
    state.rules[data["id"]] = None
    state.worded.setdefault(wording_key(data["text"]), []).append(data["id"])
    state.policy = state.hash
    for restated in data.get("$restates", ()):
        state.rules.pop(restated, None)
        state.last_removal = state.seq
    if "$from_file" in data:
        state.from_file[data["$from_file"]] = data["id"]


def _configured(state: RunState, data: Data) -> None:
    state.settings, state.policy = {**state.settings, **data["settings"]}, state.hash
    for mark in data.get("forgets", ()):
        state.from_file.pop(mark, None)


def _lifted(state: RunState, data: Data) -> None:
    state.rules.pop(data["rule"], None)
    if not data.get("reworded"):
        state.lifted[data["rule"]] = Lifting(state.seq, data["by"])
    state.policy = state.hash
    state.last_removal = state.last_news = state.seq


def _withheld(state: RunState, data: Data) -> None:
    state.withheld = {key: names for key, names in (state.withheld | data["entries"]).items() if names}
    state.policy, state.last_removal = state.hash, state.seq


def _approved(state: RunState, data: Data) -> None:
    earlier = state.approvals.pop(data["key"], None)
    rules: dict[str, Json] = {**(earlier.rules if earlier else {}), **dict.fromkeys(data["rules"], data["by"])}
    state.approvals[data["key"]] = Approval(rules, state.seq, data["call"], data["by"])
    state.approved.setdefault(data["call"], []).extend(data["rules"])
    state.last_news = state.seq


def _approval_used(state: RunState, data: Data) -> None:
    state.approvals.pop(data["key"], None)
    state.denials.pop(data["key"], None)


def _approval_returned(state: RunState, data: Data) -> None:
    state.approvals[data["key"]] = Approval(data["rules"], *data["granted"])


def _no_longer_denied(state: RunState, data: Data) -> None:
    state.denials.pop(data["key"], None)


def _refused(state: RunState, data: Data) -> None:
    state.refusals[data["key"]] = {name: data[name] for name in ("by", "reason", "person")}
    state.last_news = state.seq


def _reused(state: RunState, data: Data) -> None:
    if data.get("write"):
        state.replayed[data["call"]] = state.seq


def _escalated(state: RunState, data: Data) -> None:
    state.escalations[data["subject"]] = state.seq


def _resolved(state: RunState, data: Data) -> None:
    state.escalations = {subject: seq for subject, seq in state.escalations.items() if seq != data["escalation"]}


def _sent(state: RunState, data: Data) -> None:
    handoff, requester = data["id"], data.get("return_to") or data["sender"]
    state.handoffs += 1
    state.latest_handoffs.append(handoff)
    del state.latest_handoffs[:-LATEST_HANDOFFS]
    state.open_handoffs[handoff] = OpenHandoff(requester, data["receiver"], data["turn"], data["hop"])
    state.received[data["receiver"]] = handoff
    state.hops_on_base = state.hops_on_base + 1 if data["base"] == state.base_through else 1
    state.base_through = data["base"]
    if "key" in data:
        state.keyed[data["key"]] = handoff
    if data.get("follows"):
        state.follow_ups[handoff] = data["follows"]


def _moved(state: RunState, data: Data) -> None:
    handoff = data["handoff"]
    work = state.open_handoffs[handoff]
    if data.get("receiver", work.receiver) != work.receiver:
        work = state.open_handoffs[handoff] = work._replace(receiver=data["receiver"])
        state.received[work.receiver] = handoff
    if data["status"] not in OPEN:
        del state.open_handoffs[handoff]
        if data.get("result") or data["status"] != "done":  # Work that was passed on has not come back.
            reach = Reach(work.turn, max(work.hop, state.hop_reached(work.receiver, work.turn)))
            state.reached[work.requester] = max(reach, state.reached.get(work.requester, reach))


def _reviewed(state: RunState, data: Data) -> None:
    if data["accepted"] is False:
        state.unmet[data["handoff"]] = None
    # The review of a follow-up stands for the handoff that it was meant to complete.
    if (followed := state.follow_ups.pop(data["handoff"], None)) and data["accepted"] is not None:
        state.unmet.pop(followed, None)


def _spent(state: RunState, data: Data) -> None:
    for meter in data["meters"]:
        state.spent[meter] = state.spent.get(meter, 0) + data["tokens"]


def _base(state: RunState, data: Data) -> None:
    state.bases[data["receiver"]] = state.last_base = state.seq


_CHANGES: dict[str, Callable[[RunState, Data], None]] = {
    "entry": _entry,
    "started": _configured,
    "configured": _configured,
    "lifted": _lifted,
    "withheld": _withheld,
    "approved": _approved,
    "approval_used": _approval_used,
    "approval_returned": _approval_returned,
    "approved_in_framework": _no_longer_denied,
    "withdrawn": _no_longer_denied,
    "refused": _refused,
    "reused": _reused,
    "escalated": _escalated,
    "resolved": _resolved,
    "sent": _sent,
    "moved": _moved,
    "reviewed": _reviewed,
    "spent": _spent,
    "base": _base,
}
