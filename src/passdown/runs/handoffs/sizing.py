"""How much room the parts of a live brief get."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from passdown.briefs.assignment import Assignment
from passdown.briefs.size import DEFAULT_MAX_TOKENS, Size
from passdown.contract import BriefTooSmall, DeadEnd, Entry, Pattern, Rule

T = TypeVar("T")

_CHANGES_TOKENS = 1000
_MOST_FOR_DEAD_ENDS = 4000


def for_entries(limit: Size, pattern: Pattern, entries: list[Entry]) -> Size:
    """With no limit set: the usual size, or more where rules and dead ends would leave no room for anything else."""
    if limit.is_set or pattern == "full":
        return limit
    rules = sum(
        60 + len(f"{each.text}{each.prerequisite}{each.authority}{each.fallback}{each.consequence}{each.when}") // 3
        for each in entries
        if isinstance(each, Rule) and each.declared
    )
    dead_ends = sum(10 + len(each.text + each.because) // 3 for each in entries if isinstance(each, DeadEnd))
    return Size(max(DEFAULT_MAX_TOKENS, DEFAULT_MAX_TOKENS // 2 + rules + min(2 * dead_ends, _MOST_FOR_DEAD_ENDS)))


def for_changes(limit: Size, pattern: Pattern, assignment: Assignment) -> Size:
    """With no limit set: the usual size, besides the task and the notices."""
    if limit.is_set or pattern == "full":
        return limit
    asked = len(assignment.task) + len(assignment.done_when) + len(assignment.reason)
    return Size(_CHANGES_TOKENS + (asked + sum(len(line) for each in assignment.notices for line in each.lines)) // 3)


def beside_changes(limit: Size, changes: str) -> Size:
    # A fixed share, where the changes allow it, gives siblings the same base and leaves room for later changes.
    return part(limit, 0.7) if limit.share(changes) < 0.28 else beside(limit, changes)


def beside(limit: Size, text: str) -> Size:
    """What is left beside this text and the line break that joins the two."""
    return Size(
        limit.max_tokens and max(1, limit.max_tokens - limit.count_tokens(text) - 2),
        limit.max_chars and max(1, limit.max_chars - len(text) - 1),
    )


def part(limit: Size, share: float) -> Size:
    tokens, chars = (most and max(1, int(most * share)) for most in (limit.max_tokens, limit.max_chars))
    return Size(tokens, chars)


def stretching(compile: Callable[[Size], T], size: Size) -> T:
    """A rule added after the handoff was sent may not fit. The rule matters more than the size."""
    while True:
        try:
            return compile(size)
        except BriefTooSmall as error:
            needed = max(error.needed, error.limit) + 100
            size = replace(size, max_tokens=needed) if error.unit == "tokens" else replace(size, max_chars=needed)
