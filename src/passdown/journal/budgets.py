"""Hops, tokens, time and retries. Each can only shrink down a chain."""

from collections.abc import Mapping

from passdown.contract import Budget
from passdown.journal.delegation import Delegation
from passdown.journal.journal import Journal
from passdown.journal.policy import policy_of
from passdown.journal.view import View


def hop_limit(view: View) -> int | None:
    limit: int | None = view.state.settings.get("max_hops")
    return limit


def out_of_time(view: View, assignment: Delegation | None) -> bool:
    """Whether an agent is working past its handoff's deadline or, with none open, the run's."""
    deadline = assignment.deadline if assignment and assignment.open else policy_of(view).settings.deadline
    return deadline is not None and view.now >= deadline


def token_limits(view: View, assignment: Delegation | None) -> Mapping[str, int]:
    """The limits that an agent's spending counts against: the run's, and those of the handoffs above it."""
    most = policy_of(view).settings.max_tokens
    return assignment.token_limits if assignment else {} if most is None else {"": most}


def tokens_left(view: View, limits: Mapping[str, int]) -> int | None:
    left = (max(0, limit - view.state.spent.get(meter, 0)) for meter, limit in limits.items())
    return min(left, default=None)


def remaining(view: View, assignment: Delegation | None) -> Budget:
    tokens = tokens_left(view, token_limits(view, assignment))
    if assignment is None:
        settings = policy_of(view).settings
        retries = settings.max_attempts and settings.max_attempts - 1
        return Budget(hops=hop_limit(view), tokens=tokens, deadline=settings.deadline, retries=retries)
    used = assignment.hop if assignment.turn == view.state.last_request else 0
    return Budget(
        hops=None if assignment.hop_limit is None else max(0, assignment.hop_limit - used),
        tokens=tokens,
        deadline=assignment.deadline,
        retries=max(0, assignment.max_attempts - max(1, assignment.tries + (assignment.status == "sent"))),
    )


def spend(journal: Journal, agent: str, assignment: Delegation | None, tokens: int) -> Budget:
    meters = sorted({"", *token_limits(journal, assignment)})
    journal.append("spent", {"agent": agent, "tokens": tokens, "meters": meters})
    return remaining(journal, assignment)
