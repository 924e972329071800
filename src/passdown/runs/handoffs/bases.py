"""The base of a live brief: compiled and stored once, then reused while a new one would say nothing more."""

import math

from passdown.briefs import Brief
from passdown.briefs.assignment import Assignment
from passdown.briefs.compiler import compile_base
from passdown.briefs.size import Size
from passdown.contract import Entry, Finding, Json, Rule
from passdown.runs.handoffs import sizing, working_set
from passdown.runs.record import searching
from passdown.runs.record.journal import Journal
from passdown.runs.values.delegation import Delegation
from passdown.storage import search as index
from passdown.storage.terms import terms

READ_WITH = "read(ID), or search(WORDS) to find one"
_MOST_OTHER_TERMS = 8
_MOST_LATER_USES = 8


def reusable(journal: Journal, delegation: Delegation) -> int | None:
    """The event of the receiver's own last base, or of another's that would come out the same for it."""
    own: int | None = journal.facts.get("base", delegation.receiver)
    if own and _still_holds(journal, own, delegation):
        return own
    latest: int | None = journal.facts.get("base")
    if latest and _still_holds(journal, latest, delegation) and _suits(journal, journal.data_at(latest), delegation):
        return latest
    return None


def store_new(journal: Journal, delegation: Delegation, through: int, size: Size) -> int:
    receiver, pattern, focus = delegation.receiver, delegation.pattern, _focus(delegation)
    entries = working_set.for_base(journal, receiver, focus, pattern, through)
    assignment = Assignment(task=focus, receiver=receiver, read_with=READ_WITH)
    size = sizing.for_entries(size, pattern, entries)
    data = {
        "receiver": receiver,
        "focus": focus,
        "apart": _set_apart(entries),
        "through": through,
        "seed": working_set.seed_for(journal, through),
        "shape": _shape(delegation),
        **brief_data(compile_base(entries, assignment, pattern=pattern, size=size, now=journal.now)),
    }
    if expiries := [at for entry in entries if (at := getattr(entry, "expires_at", None)) and at > journal.now]:
        data["stale_at"] = min(expiries)
    return journal.append("base", data).seq


def brief_data(brief: Brief) -> dict[str, Json]:
    data: dict[str, Json] = {"text": brief.text, "manifest": [list(item) for item in brief.manifest]}
    return {**data, "warnings": list(brief.warnings)} if brief.warnings else data


def _focus(delegation: Delegation) -> str:
    return delegation.focus or delegation.task


def _shape(delegation: Delegation) -> list[Json]:
    return [delegation.pattern, delegation.max_tokens, delegation.max_chars]


def _set_apart(entries: list[Entry]) -> list[str]:
    """The agents whose base differs from anyone else's: they see more, are bound by more, or made one of its claims."""
    agents: set[str] = set()
    for entry in entries:
        if entry.audience or isinstance(entry, Finding):
            agents.update(entry.audience, [entry.author])
        if isinstance(entry, Rule):
            agents.update(entry.applies_to)
    return sorted({agent.casefold() for agent in agents})


def _still_holds(journal: Journal, stored: int, delegation: Delegation) -> bool:
    # An event from before the point that it must cover cannot cover it, so it need not be read.
    if stored <= delegation.base:
        return False
    base = journal.data_at(stored)
    # A base that shows a lifted rule as binding, or an expired finding as fresh, is not worth a cache hit.
    current = journal.tally.lifted < stored and journal.now < base.get("stale_at", math.inf)
    return bool(current and base["shape"] == _shape(delegation) and base["through"] >= delegation.base)


def _suits(journal: Journal, base: dict[str, Json], delegation: Delegation) -> bool:
    if base["receiver"].casefold() in base["apart"] or delegation.receiver.casefold() in base["apart"]:
        return False
    if delegation.pattern == "full" or _holds_everything(journal, base):
        return True
    # A task ranks entries by the words that it shares with them, so only those words have to agree.
    differing = set(terms(base["focus"])) ^ set(terms(_focus(delegation)))
    return len(differing) <= _MOST_OTHER_TERMS and not any(
        _used_by(journal, term, base["through"]) for term in differing
    )


def _holds_everything(journal: Journal, base: dict[str, Json]) -> bool:
    return working_set.is_whole(journal) and all(fate == "kept" or why for _, _, fate, why in base["manifest"])


def _used_by(journal: Journal, term: str, through: int) -> bool:
    """Whether an entry up to this event may have the term."""
    if journal.head.indexed < through:
        searching.catch_up(journal)
    seqs = index.newest(journal.tx, journal.key, [term], None, _MOST_LATER_USES)
    return len(seqs) == _MOST_LATER_USES or any(seq <= through for seq in seqs)
