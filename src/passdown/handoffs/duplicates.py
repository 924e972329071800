"""Telling whether a task has been delegated before. A false match would drop real work, so any doubt means no."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from passdown.contract import Call, Entry, Json, StateChange
from passdown.handoffs import results
from passdown.journal import ledger
from passdown.journal.delegation import Delegation
from passdown.journal.view import View
from passdown.text.terms import terms

_COMPARED = 100
_MOST_TERMS = 200
_OVERLAP = 0.6
_FILLER = frozenset(terms("a an the this that please can could would you it its is are be of for and in our"))
_QUOTES_SOMETHING = re.compile(r"[\"'`“‘«:\n]")
_COURTESY = re.compile(r"^[Pp]lease,? |(?<= )the |(?<=\w)\.$")
_SAME_TERMS = {"done_when": None, "then": "return", "follows": None}


class Earlier(NamedTuple):
    handoff: Delegation
    answers: bool
    """Whether it stands for the new request, as opposed to being worth a look."""


def gist(task: str) -> str:
    """The task's content words, by which a similar one is found."""
    return " ".join([term for term in terms(task[:4000]) if term not in _FILLER][:_MOST_TERMS])


def same_task(earlier: str, later: str) -> bool:
    return _plain(earlier) == _plain(later)


def find(view: View, sender: str, parent: Delegation | None, request: Mapping[str, Json]) -> Earlier | None:
    """Among what this sender has sent to this receiver for the same piece of work."""
    siblings = ledger.gists(view, sender, parent.id if parent else "", _COMPARED)
    asked, closest, best = set(gist(request["task"]).split() if siblings else ()), None, 0.0
    for handoff_id, receiver, theirs in siblings:
        if receiver != request["receiver"] or (overlap := _overlap(asked, set(theirs.split()))) < _OVERLAP:
            continue
        earlier = ledger.get(view, handoff_id)
        if _same_request(earlier, request) and _still_answers(view, earlier):
            return Earlier(earlier, answers=True)
        if asked and overlap > best:
            closest, best = Earlier(earlier, answers=False), overlap
    return closest


def _plain(task: str) -> str:
    """Letter case and endings stay: `US` is not `us`, and `user.py` is not `users.py`."""
    if _QUOTES_SOMETHING.search(task := task.strip()):
        return task
    first, _, rest = _COURTESY.sub("", " ".join(task.split())).partition(" ")
    return f"{first.lower() if first.isalpha() and first.istitle() else first} {rest}"


def _overlap(one: set[str], other: set[str]) -> float:
    return len(one & other) / max(len(one), len(other)) if one or other else 1


def _same_request(earlier: Delegation, request: Mapping[str, Json]) -> bool:
    return same_task(earlier.task, request["task"]) and all(
        getattr(earlier, name) == request.get(name, default) for name, default in _SAME_TERMS.items()
    )


def _still_answers(view: View, earlier: Delegation) -> bool:
    """Work under way does. A result does until the user speaks, or something else changes the world."""
    line = results.line_of(view, earlier.id)
    last = line[-1]
    if last.open:
        return last.deadline is None or view.now < last.deadline
    if last.status != "done" or last.accepted is False or earlier.turn != view.state.last_request:
        return False
    writes = list(filter(_may_have_written, view.entries_between(earlier.attempts[0].shown[0], view.head.seq)))
    return len(results.recorded_for(view, line, writes)) == len(writes)


def _may_have_written(entry: Entry) -> bool:
    return isinstance(entry, StateChange) or (isinstance(entry, Call) and entry.changed is not False)
