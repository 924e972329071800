"""What code tells a receiver besides the entries: the ledger, the budget and how earlier attempts went."""

from collections.abc import Sequence
from datetime import UTC, datetime

from passdown.briefs.assignment import Notice
from passdown.briefs.whole import rule_text
from passdown.contract import Budget, Call, Rule, Statement
from passdown.contract.entries import readable
from passdown.contract.text import clip, count_of, one_line, printable
from passdown.journal import budgets, ledger
from passdown.journal.delegation import Delegation
from passdown.journal.policy import policy_of
from passdown.journal.view import View
from passdown.text.redaction import redact

LEDGER = "Already delegated"
_CHAIN_SHOWN = 6


def for_handoff(view: View, delegation: Delegation, ledger_chars: float) -> tuple[Notice, ...]:
    lines = list(ledger.lines(view, leave_out=delegation.id))
    while lines and sum(map(len, lines)) > ledger_chars:
        del lines[0]
    chain = ("…",) * (len(delegation.chain) > _CHAIN_SHOWN) + delegation.chain[-_CHAIN_SHOWN:]
    terms = [f"Budget left: {_budget_text(budgets.remaining(view, delegation))}"]
    if len(chain) > 1:
        terms.append(f"Came through: {' → '.join(chain)}")
    if policy_of(view).settings.log_only:
        terms.append("The gate is in log-only mode: it records a broken rule and does not stop the call.")
    if delegation.similar_to:
        terms.append(
            f"A similar task was sent earlier: {ledger.describe(ledger.get(view, delegation.similar_to), view.now)}"
        )
    if delegation.follows:
        terms.append(f"An earlier result fell short on: {'; '.join(ledger.get(view, delegation.follows).unmet)}")
    return (
        lifted(view, delegation.receiver),
        approved(view, delegation.receiver),
        Notice(LEDGER, tuple(lines)),
        Notice("This handoff", (*terms, *_attempt_lines(view, delegation))),
    )


def lifted(view: View, reader: str, since: int | None = None) -> Notice:
    """The rules lifted since an event. With none given, those that the user's own words would still seem to set."""
    lines = []
    for rule_id, (seq, by) in view.state.lifted.items():
        rule = view.entry(rule_id)
        wanted = (rule.origin or "$restates" in view.data_at(rule.seq)) if since is None else seq > since
        if wanted and isinstance(rule, Rule) and readable(rule, reader):
            lines.append(f"[{rule.id}] lifted by {by}: {rule.text}")
    return Notice("No longer in force", tuple(lines))


def approved(view: View, reader: str, since: int = 0) -> Notice:
    """Without this, a model that was denied would not know to try again."""
    lines = (
        f"[{call.id}] {by} approved this call to {call.tool}: it may run once, with the same arguments"
        for _, seq, call_id, by in sorted(view.state.approvals.values(), key=lambda each: each.seq)
        if seq > since and isinstance(call := view.entry(call_id), Call) and readable(call, reader)
    )
    return Notice("Approved", tuple(lines))


def standing(view: View, agent: str) -> tuple[list[Rule], tuple[str, ...]]:
    return [rule for rule in policy_of(view).binding(agent) if readable(rule, agent)], ledger.lines(view)


def reminder(view: View, agent: str) -> str:
    rules, delegated = standing(view, agent)
    approvals = approved(view, agent)
    return listing(
        ("Rules in force", [rule_text(rule) for rule in rules]), (approvals.title, approvals.lines), (LEDGER, delegated)
    )


def listing(*sections: tuple[str, Sequence[str]]) -> str:
    """Titled lists for a model to read. An empty one is left out."""
    blocks = [
        "\n".join([f"## {title}", *("- " + line.replace("\n", "\n  ") for line in lines)])
        for title, lines in sections
        if lines
    ]
    return redact(printable("\n\n".join(blocks)))


def _budget_text(budget: Budget) -> str:
    parts = [] if budget.hops is None else [count_of(budget.hops, "hop")]
    parts.append(count_of(budget.retries or 0, "retry", "retries"))
    if budget.tokens is not None:
        parts.append(count_of(budget.tokens, "token"))
    if budget.deadline is not None:
        parts.append(f"until {datetime.fromtimestamp(budget.deadline, UTC):%Y-%m-%d %H:%M:%S} UTC")
    return ", ".join(parts)


def _attempt_lines(view: View, delegation: Delegation) -> list[str]:
    lines = []
    for attempt in delegation.attempts[-3:]:
        reason = clip(one_line(attempt.reason), 200)
        if attempt.ending == "asked":
            question = view.entry(attempt.reason)
            answer = view.entry(view.state.closers.get(question.id, question.id))
            if isinstance(question, Statement) and isinstance(answer, Statement) and answer is not question:
                said = one_line(answer.text) if readable(answer, delegation.receiver) else "withheld"
                reason = f"{one_line(question.text)} {answer.author} answered in {answer.id}: {said}"
        lines.append(f"Attempt {attempt.number} by {attempt.receiver} {attempt.ending}: {reason}")
    return lines
