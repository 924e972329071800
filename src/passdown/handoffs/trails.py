"""What became of entries in the briefs of a run's handoffs."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from functools import cache
from typing import Literal

from passdown.contract import Entry, Json, Rule
from passdown.journal import ledger
from passdown.journal.delegation import Attempt, Delegation
from passdown.journal.view import View

Fate = Literal["kept", "shortened", "left out", "withheld", "ended"]

MOST_HANDOFFS = 1000
_FACTS = ("request", "rule", "finding", "decision", "dead_end", "question", "assumption")
_FACTS_COMPARED = 2000


@dataclass(frozen=True, kw_only=True)
class Stop:
    """One entry at one attempt at a handoff."""

    entry: str
    handoff: str
    hop: int
    attempt: int
    receiver: str
    fate: Fate
    """`ended` is left out too, and rightly: it had been replaced, settled or lifted."""
    why: str

    def to_json(self) -> dict[str, Json]:
        return asdict(self)


def of_entry(view: View, entry: Entry) -> list[Stop]:
    """Each attempt that was shown a brief after the entry was recorded, among the newest handoffs."""
    return [
        _stop(view, entry, handoff, attempt, _accounts(view, attempt))
        for handoff in ledger.newest(view, MOST_HANDOFFS)
        for attempt in handoff.attempts
        if attempt.shown[-1] > view.data_at(entry.seq).get("$began", entry.seq)
    ]


def losses_at(view: View, attempts: Iterable[tuple[Delegation, Attempt]]) -> Iterator[list[Stop]]:
    """For each attempt, the facts that still held and did not reach it whole.

    Calls and chat do not count, since a brief is meant to thin them out.
    """
    facts = cache(lambda: view.newest_entries(_FACTS, _FACTS_COMPARED)[::-1])
    for handoff, attempt in attempts:
        key = "losses" + view.event(attempt.shown[-1]).hash
        if (losses := view.cache.get(key)) is None:
            accounts = _accounts(view, attempt)
            stops = (_stop(view, each, handoff, attempt, accounts) for each in facts() if each.seq < attempt.shown[0])
            losses = [stop for stop in stops if stop.fate not in ("kept", "ended")]
            view.cache.put(key, losses)
        yield losses


def _accounts(view: View, attempt: Attempt) -> dict[str, list[str]]:
    parts = [view.data_at(seq) for seq in attempt.shown]
    parts[:0] = [view.data_at(parts[0]["base"])] if parts[0]["base"] else []
    return {item[0]: item for part in parts for item in part["manifest"]}


def _stop(view: View, entry: Entry, handoff: Delegation, attempt: Attempt, accounts: dict[str, list[str]]) -> Stop:
    fate: Fate
    _, _, said, why = accounts.get(entry.id, ("", "", "", ""))
    if said == "withheld" or (not said and not entry.readable_by(attempt.receiver)):
        fate, why = "withheld", why or "meant for another agent"
    elif said == "kept":
        fate = "kept"
    elif said == "shortened":
        fate, why = "shortened", why or "cut to fit, or it holds a secret"
    elif ending := _ending(view, entry, attempt, said):
        fate, why = "ended", ending
    elif entry.seq > attempt.shown[0] and entry.author == attempt.receiver:
        fate, why = "kept", "its own"
    elif handoff.pattern in ("state", "memory"):
        fate, why = "left out", why or f"the {handoff.pattern} pattern does not show it"
    else:
        fate, why = "left out", why or ("other entries ranked higher" if said else "too old to be considered")
    place = {"handoff": handoff.id, "receiver": attempt.receiver}
    return Stop(entry=entry.id, hop=handoff.hop, attempt=attempt.number, fate=fate, why=why, **place)


def _ending(view: View, entry: Entry, attempt: Attempt, said: str) -> str:
    if isinstance(entry, Rule):
        # Every rule in force is offered to the compiler.
        return "" if said else "no longer in force"
    if (closer := view.state.closers.get(entry.id)) and view.entry(closer).seq < attempt.shown[-1]:
        return f"{'settled' if entry.id in view.entry(closer).settles else 'replaced'} by {closer}"
    return ""
