"""The base of a live brief: compiled and stored once, then reused while a new one would say nothing more."""

import math

from passdown.briefs import Brief
from passdown.briefs.assignment import Assignment
from passdown.briefs.compiler import compile_brief
from passdown.briefs.size import Size
from passdown.contract import Entry, Finding, Json, Rule
from passdown.extract.story import outdates
from passdown.handoffs import working_set
from passdown.journal.delegation import Delegation
from passdown.journal.journal import Journal

READ_WITH = "read(ID), or search(WORDS) to find one"


def reusable(journal: Journal, delegation: Delegation) -> int | None:
    """The event of the receiver's own last base, or of another's that would come out the same for it."""
    own = journal.state.bases.get(delegation.receiver)
    if own and _still_holds(journal, own, delegation):
        return own
    latest = journal.state.last_base
    if latest and latest != own and _still_holds(journal, latest, delegation):
        base = journal.data_at(latest)
        if {base["receiver"].casefold(), delegation.receiver.casefold()}.isdisjoint(base["apart"]):
            return latest
    return None


def store_new(journal: Journal, delegation: Delegation, size: Size) -> int:
    receiver, pattern, through = delegation.receiver, delegation.pattern, journal.head.seq
    entries = working_set.for_base(journal, receiver, "", pattern, through)
    assignment = Assignment(task=delegation.task, receiver=receiver, read_with=READ_WITH)
    whole = working_set.is_whole(journal, entries)
    base = compile_brief(
        entries, assignment, pattern=pattern, size=size, form="base", now=journal.now, whole=whole, stretch=True
    )
    data = {
        "receiver": receiver,
        "apart": _set_apart(entries),
        "through": through,
        "seed": working_set.seed_for(journal, through),
        "shape": _shape(delegation),
        **brief_data(base),
    }
    if expiries := [at for entry in entries if (at := getattr(entry, "expires_at", None)) and at > journal.now]:
        data["stale_at"] = min(expiries)
    return journal.append("base", data).seq


def brief_data(brief: Brief) -> dict[str, Json]:
    data: dict[str, Json] = {"text": brief.text, "manifest": [list(item) for item in brief.manifest]}
    return {**data, "warnings": list(brief.warnings)} if brief.warnings else data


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
    current = journal.state.last_removal < stored and journal.now < base.get("stale_at", math.inf)
    if not (current and base["shape"] == _shape(delegation) and base["through"] >= delegation.base):
        return False
    # Nor is one that shows as current what has since been finished, fixed or asked anew.
    later = journal.entries_between(base["through"], journal.head.seq)
    shown = (item[0] for item in base["manifest"] if item[2] in ("kept", "shortened"))
    return not (later and outdates(later, journal.entries_named(shown)))
