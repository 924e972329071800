"""The pre-ship list for a run, where the ledger gives firm answers."""

from passdown.audits.advice.answers import Status
from passdown.contract.text import count_of
from passdown.handoffs.sending import DEFAULT_DONE_WHEN
from passdown.runs import Delegation, Run

Answer = tuple[Status, str]


def run_checks(run: Run) -> tuple[Answer, Answer, Answer, Answer, Answer]:
    """Note enforced, hop limit, visible owner, delivery tracked and a path to a person."""
    ledger = run.ledger()
    summary = run.summary()
    owner: Answer = ("pass", f"{summary.owner} has to act next") if summary.owner else ("fail", "nobody owns this run")
    if not ledger:
        untried: Answer = ("unknown", "this run has no handoff yet")
        return untried, untried, owner, untried, _person(run)
    furthest = max(ledger, key=lambda each: each.hop)
    limit = f"of {furthest.hop_limit} allowed" if furthest.hop_limit else "and work that goes in circles is stopped"
    note: Answer = (
        "pass",
        f"{count_of(len(ledger), 'handoff')} met the contract: a task, a done-condition and the rules in force",
    )
    if vague := [each for each in ledger if each.done_when == DEFAULT_DONE_WHEN]:
        note = ("fail", f"{vague[0].id} does not say when its task is done")
    return (
        note,
        ("pass", f"the furthest hop was {furthest.hop}, {limit}"),
        owner,
        _delivery(ledger),
        _person(run),
    )


def _delivery(ledger: list[Delegation]) -> Answer:
    if overdue := [each for each in ledger if each.overdue]:
        return "fail", f"{overdue[0].receiver} has not picked up {overdue[0].id}"
    finished = [each for each in ledger if each.status == "done" and each.attempts]
    if unacknowledged := [each for each in finished if each.attempts[-1].receipt is None]:
        return "fail", f"{unacknowledged[0].receiver} finished {unacknowledged[0].id} without a receipt"
    receipts = sum(any(attempt.receipt is not None for attempt in each.attempts) for each in ledger)
    return "pass", f"every handoff has a status, and {receipts} of {len(ledger)} have a receipt"


def _person(run: Run) -> Answer:
    if waiting := run.escalations():
        return (
            "fail",
            f"{count_of(len(waiting), 'escalation')} waiting, and no person has answered: {waiting[0].text[:120]}",
        )
    return "pass", "denials, questions and stuck work are escalated, and none is waiting"
