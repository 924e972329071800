"""Compiling a handoff's brief as a base, which is stored once and reused, and the changes since, then the task."""

from contextlib import suppress
from typing import NamedTuple

from passdown.briefs import Brief
from passdown.briefs.assignment import Assignment
from passdown.briefs.compiler import compile_brief
from passdown.briefs.framing import cut_for_size
from passdown.briefs.size import Size
from passdown.contract import BriefTooSmall, Json, Pattern
from passdown.handoffs import bases, notices, sizing, working_set
from passdown.handoffs.bases import READ_WITH
from passdown.journal.delegation import Delegation
from passdown.journal.journal import Journal
from passdown.journal.policy import policy_of
from passdown.journal.view import View

IN_HISTORY = "already in the receiver's history"
_VITAL = ("rule", "request", "dead_end")


class Parts(NamedTuple):
    base: int | None
    """The event that holds the base, if the brief has one."""
    changes: Brief


def compose(journal: Journal, delegation: Delegation) -> Parts:
    limit = Size(delegation.max_tokens, delegation.max_chars)
    assignment = _assignment(journal, delegation, limit)
    if stored := bases.reusable(journal, delegation):
        with suppress(BriefTooSmall):
            changes = _changes(journal, delegation, assignment, journal.data_at(stored), limit, stretch=False)
            if _holds_what_is_new(changes, delegation.pattern):
                return Parts(stored, changes)
    room = limit
    if limit.is_set:
        task = compile_brief((), assignment, size=limit, form="update", stretch=True)
        room = sizing.beside_changes(limit, task.text)
    stored = bases.store_new(journal, delegation, room)
    return Parts(stored, _changes(journal, delegation, assignment, journal.data_at(stored), limit, stretch=True))


def check_size(view: View, delegation: Delegation) -> None:
    """Tell the sender now if the task and the rules cannot fit the size that it chose."""
    limit = Size(delegation.max_tokens, delegation.max_chars)
    if limit.is_set:
        compile_brief(policy_of(view).rules, _assignment(view, delegation, limit), size=limit)


def changes_since(view: View, receiver: str, pattern: Pattern, since: int) -> Brief | None:
    news = (notices.lifted(view, receiver, since), notices.approved(view, receiver, since))
    entries = working_set.for_changes(view, since)
    # What the receiver did itself is in its own history already.
    known = {entry.id for entry in entries if entry.seq <= since or entry.author == receiver}
    if len(known) == len(entries) and not any(notice.lines for notice in news):
        return None
    assignment = Assignment(receiver=receiver, notices=news, read_with=READ_WITH)
    brief = compile_brief(entries, assignment, form="update", known=known, pattern=pattern, now=view.now)
    return brief if brief.text.strip() else None


def compile_standalone(journal: Journal, receiver: str, task: str, pattern: Pattern, size: Size) -> Brief:
    """A brief outside any handoff, to stand in for an agent's own history."""
    entries = working_set.for_base(journal, receiver, task, pattern, journal.head.seq)
    news = (notices.lifted(journal, receiver), notices.approved(journal, receiver))
    assignment = Assignment(task=task, receiver=receiver, notices=news, read_with=READ_WITH)
    whole = working_set.is_whole(journal, entries)
    return compile_brief(entries, assignment, pattern=pattern, size=size, now=journal.now, whole=whole)


def _assignment(view: View, delegation: Delegation, limit: Size) -> Assignment:
    then = {"return": f"report back to {delegation.requester}", "finish": "finish; nobody is waiting for a report"}
    return Assignment(
        task=delegation.task,
        sender=delegation.sender,
        receiver=delegation.receiver,
        done_when=delegation.done_when,
        reason=delegation.reason,
        then=then.get(delegation.then, f"the work goes on to {delegation.then}"),
        notices=notices.for_handoff(view, delegation, limit.rough_chars / 6),
        read_with=READ_WITH,
    )


def _changes(
    journal: Journal,
    delegation: Delegation,
    assignment: Assignment,
    base: dict[str, Json],
    limit: Size,
    *,
    stretch: bool,
) -> Brief:
    recalled = working_set.for_task(journal, delegation, base)
    entries = working_set.for_changes(journal, base["through"], recalled)
    return compile_brief(
        entries,
        assignment,
        pattern=delegation.pattern,
        size=sizing.beside(limit, base["text"]),
        form="update",
        now=journal.now,
        known={entry.id for entry in entries if entry.seq <= base["through"]},
        recalled={entry.id for entry in recalled},
        stretch=stretch,
    )


def _holds_what_is_new(changes: Brief, pattern: Pattern) -> bool:
    """If not, the changes have outgrown their room, and are folded into a new base early."""
    cut = cut_for_size(changes.manifest)
    if pattern in ("summary", "full"):
        return not any(item.kind in _VITAL or item.fate == "referenced" for item in cut)
    return not any(item.kind == "rule" for item in cut)
