"""Compiling a handoff's brief as a base, which is stored once and reused, and the changes since, then the task."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, TypeVar

from passdown.briefs import Brief, ManifestItem
from passdown.briefs.assignment import Assignment
from passdown.briefs.compiler import compile_base, compile_brief, compile_changes
from passdown.briefs.size import DEFAULT_MAX_TOKENS, Size
from passdown.contract import BriefTooSmall, DeadEnd, Entry, Json, Message, Pattern, Rule
from passdown.contract.text import clip
from passdown.runs.handoffs import notices, working_set
from passdown.runs.record.journal import Journal
from passdown.runs.record.policy import policy_of
from passdown.runs.record.view import View, readable
from passdown.runs.values.delegation import Delegation

T = TypeVar("T")

READ_WITH = "read(ID), or search(WORDS) to find one"
IN_HISTORY = "already in the receiver's history"
_VITAL = ("rule", "request", "dead_end")
_CHANGES_TOKENS = 1000
_MOST_FOR_DEAD_ENDS = 4000
_TASK_REPEATED = 160


class Parts(NamedTuple):
    base: int | None
    """The event that holds the base, if the brief has one."""
    changes: Brief


def compose(journal: Journal, delegation: Delegation) -> Parts:
    limit = Size(delegation.max_tokens, delegation.max_chars)
    assignment = _assignment(journal, delegation, limit)
    stored = journal.facts.get("base", delegation.receiver)
    if stored and _still_holds(journal, stored, delegation):
        base = journal.data_at(stored)
        if changes := _changes_that_fit(journal, delegation, assignment, base["through"], _less(limit, base["text"])):
            return Parts(stored, changes)
    elif changes := _changes_that_fit(journal, delegation, assignment, delegation.base, _share(limit, 0.5)):
        try:
            return Parts(_new_base(journal, delegation, delegation.base, _room_for_base(limit, changes.text)), changes)
        except BriefTooSmall:
            pass
    # The changes have outgrown their room, so they are folded in early.
    through = journal.head.seq
    changes = _stretching(lambda size: _changes(journal, delegation, assignment, through, size), limit)
    room = _less(limit, changes.text)
    return Parts(_stretching(lambda size: _new_base(journal, delegation, through, size), room), changes)


def compose_missing(journal: Journal, delegation: Delegation, has: Callable[[Entry], bool]) -> Parts:
    """A brief for a receiver that has part of the record in its own history. The caller shows it the ledger."""
    receiver, pattern, task = delegation.receiver, delegation.pattern, delegation.task
    limit = Size(delegation.max_tokens, delegation.max_chars)
    assignment = _assignment(journal, delegation, limit)
    if len(task) > _TASK_REPEATED and has(Message(id="task", author=delegation.sender, text=task)):
        task = f"{clip(task, _TASK_REPEATED)} (in full above)"
    others = tuple(notice for notice in assignment.notices if notice.title != notices.LEDGER)
    assignment = replace(assignment, task=task, notices=others)

    entries = working_set.for_base(journal, receiver, delegation.task, pattern, journal.head.seq)
    known = {entry.id: entry.kind for entry in entries if readable(entry, receiver) and has(entry)}
    offered = [replace(entry, seq=0) if entry.id in known else entry for entry in entries]
    brief = _stretching(
        lambda size: compile_brief(offered, assignment, pattern=pattern, size=size, now=journal.now, since=0),
        limit if _is_set(limit) or pattern == "full" else _default_size(entries),
    )
    kept = (ManifestItem(entry_id, kind, "kept", IN_HISTORY) for entry_id, kind in known.items())
    return Parts(None, replace(brief, manifest=(*brief.manifest, *kept)))


def check_size(view: View, delegation: Delegation) -> None:
    """Tell the sender now if the task and the rules cannot fit the size that it chose."""
    limit = Size(delegation.max_tokens, delegation.max_chars)
    if _is_set(limit):
        compile_brief(policy_of(view).rules, _assignment(view, delegation, limit), size=limit)


def changes_since(view: View, receiver: str, pattern: Pattern, since: int) -> Brief | None:
    news = (notices.lifted(view, receiver, since), notices.approved(view, receiver, since))
    entries = working_set.for_changes(view, since)
    # What the receiver did itself is in its own history already.
    entries = [replace(entry, seq=0) if entry.author == receiver else entry for entry in entries]
    if not any(notice.lines for notice in news) and not any(entry.seq > since for entry in entries):
        return None
    assignment = Assignment(receiver=receiver, notices=news, read_with=READ_WITH)
    size = Size() if pattern == "full" else _default_size(entries)
    brief = compile_changes(entries, assignment, since=since, pattern=pattern, size=size, now=view.now)
    return brief if brief.text.strip() else None


def compile_standalone(journal: Journal, receiver: str, task: str, pattern: Pattern, size: Size) -> Brief:
    """A brief outside any handoff, to stand in for an agent's own history."""
    entries = working_set.for_base(journal, receiver, task, pattern, journal.head.seq)
    news = (notices.lifted(journal, receiver), notices.approved(journal, receiver))
    assignment = Assignment(task=task, receiver=receiver, notices=news, read_with=READ_WITH)
    size = size if _is_set(size) or pattern == "full" else _default_size(entries)
    return compile_brief(entries, assignment, pattern=pattern, size=size, now=journal.now)


def brief_data(brief: Brief) -> dict[str, Json]:
    data: dict[str, Json] = {"text": brief.text, "manifest": [list(item) for item in brief.manifest]}
    return {**data, "warnings": list(brief.warnings)} if brief.warnings else data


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


def _still_holds(view: View, stored: int, delegation: Delegation) -> bool:
    base = view.data_at(stored)
    same_shape = base["shape"] == [delegation.pattern, delegation.max_tokens, delegation.max_chars]
    # A base that shows a lifted rule as binding, or an expired finding as fresh, is not worth a cache hit.
    current = view.tally.lifted < stored and view.now < base.get("stale_at", math.inf)
    return bool(same_shape and current and base["through"] >= delegation.base)


def _changes(view: View, delegation: Delegation, assignment: Assignment, since: int, size: Size) -> Brief:
    if not _is_set(size) and delegation.pattern != "full":
        asked = (delegation.task, delegation.done_when, delegation.reason)
        fixed = (*asked, *(line for notice in assignment.notices for line in notice.lines))
        size = Size(_CHANGES_TOKENS + sum(map(len, fixed)) // 3)
    entries = working_set.for_changes(view, since)
    return compile_changes(entries, assignment, since=since, pattern=delegation.pattern, size=size, now=view.now)


def _changes_that_fit(
    view: View, delegation: Delegation, assignment: Assignment, since: int, size: Size
) -> Brief | None:
    try:
        changes = _changes(view, delegation, assignment, since, size)
    except BriefTooSmall:
        return None
    cut = [item for item in changes.manifest if item.fate in ("shortened", "referenced") and not item.why]
    ranked = delegation.pattern in ("summary", "full")
    lost_vital = any(item.kind == "rule" or (ranked and item.kind in _VITAL) for item in cut)
    return None if lost_vital or (ranked and any(item.fate == "referenced" for item in cut)) else changes


def _new_base(journal: Journal, delegation: Delegation, through: int, size: Size) -> int:
    receiver, pattern, focus = delegation.receiver, delegation.pattern, delegation.focus or delegation.task
    entries = working_set.for_base(journal, receiver, focus, pattern, through)
    if not _is_set(size) and pattern != "full":
        size = _default_size(entries)
    assignment = Assignment(task=focus, receiver=receiver, read_with=READ_WITH)
    brief = compile_base(entries, assignment, pattern=pattern, size=size, now=journal.now)
    shape = [pattern, delegation.max_tokens, delegation.max_chars]
    seed = working_set.seed_for(journal, through)
    data = {"receiver": receiver, "through": through, "seed": seed, "shape": shape, **brief_data(brief)}
    if expiries := [at for entry in entries if (at := getattr(entry, "expires_at", None)) and at > journal.now]:
        data["stale_at"] = min(expiries)
    return journal.append("base", data).seq


def _default_size(entries: list[Entry]) -> Size:
    """The usual size, or more where rules and dead ends would leave no room for anything else."""
    rules = sum(
        60 + len(f"{each.text}{each.prerequisite}{each.authority}{each.fallback}{each.consequence}{each.when}") // 3
        for each in entries
        if isinstance(each, Rule) and each.declared
    )
    dead_ends = sum(10 + len(each.text + each.because) // 3 for each in entries if isinstance(each, DeadEnd))
    return Size(max(DEFAULT_MAX_TOKENS, DEFAULT_MAX_TOKENS // 2 + rules + min(2 * dead_ends, _MOST_FOR_DEAD_ENDS)))


def _stretching(compile: Callable[[Size], T], size: Size) -> T:
    """A rule added after the handoff was sent may not fit. The rule matters more than the size."""
    while True:
        try:
            return compile(size)
        except BriefTooSmall as error:
            needed = max(error.needed, error.limit) + 100
            size = replace(size, max_tokens=needed) if error.unit == "tokens" else replace(size, max_chars=needed)


def _is_set(size: Size) -> bool:
    return bool(size.max_tokens or size.max_chars)


def _share(size: Size, part: float) -> Size:
    tokens, chars = (limit and max(1, int(limit * part)) for limit in (size.max_tokens, size.max_chars))
    return Size(tokens, chars)


def _less(size: Size, text: str) -> Size:
    """What is left beside this text and the line break that joins the two."""
    return Size(
        size.max_tokens and max(1, size.max_tokens - size.tokens(text) - 2),
        size.max_chars and max(1, size.max_chars - len(text) - 1),
    )


def _room_for_base(limit: Size, changes: str) -> Size:
    # A fixed share, where the changes allow it, gives siblings the same base and leaves room for later changes.
    return _share(limit, 0.7) if limit.share(changes) < 0.28 else _less(limit, changes)
