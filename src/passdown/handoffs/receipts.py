"""A receiver's acknowledgement, checked by code. It shows what was delivered, not that it was understood."""

import re
from collections.abc import Sequence

from passdown.contract import Receipt, Rule, Step, digest
from passdown.contract.entries import readable
from passdown.contract.text import clip, one_line
from passdown.handoffs import lifecycle, shown
from passdown.journal.delegation import Attempt, Delegation
from passdown.journal.errors import ReceiptRefused
from passdown.journal.journal import Journal
from passdown.journal.view import View
from passdown.text.redaction import redact
from passdown.text.terms import words

_FIRST_ACTIONS = 3


def accept(
    journal: Journal, hold: lifecycle.Hold, readback: str | None, their_digest: str | None, first_actions: Sequence[str]
) -> Receipt:
    """Accepting again, as after a lost reply, gives the first receipt."""
    delegation = lifecycle.held(journal, hold)
    attempt = delegation.attempts[-1]
    brief_digest = digest(shown.text_of(journal, attempt))
    if their_digest not in (None, brief_digest):
        raise ReceiptRefused(f"the brief was changed on its way to {delegation.receiver}: pass on its text as it is")
    rules = shown.rules_in(journal, attempt)
    if readback is not None and (omitted := _omitted(journal, rules, readback)):
        listed = "; ".join(f"{rule.id}: {one_line(rule.text)}" for rule in omitted)
        raise ReceiptRefused(redact(f"the readback must give each rule's id or words, and it omits {listed}"))
    if attempt.receipt:
        return _receipt(journal, delegation, attempt, attempt.receipt)
    lifecycle.require_in_time(journal, delegation)
    actions = list(first_actions) or _next_steps(journal, delegation)
    accepted = {"handoff": delegation.id, "digest": brief_digest, "rules": rules, "first_actions": actions}
    return _receipt(journal, delegation, attempt, journal.append("accepted", accepted).seq)


def receipt_of(view: View, delegation: Delegation, attempt: Attempt) -> Receipt | None:
    return _receipt(view, delegation, attempt, attempt.receipt) if attempt.receipt else None


def acknowledgement(delegation: Delegation, receipt: Receipt) -> str:
    lines = [
        "[HANDOFF RECEIVED]",
        f"From: {delegation.sender}",
        f"Task: {one_line(delegation.task)}",
        f"Done when: {one_line(delegation.done_when)}",
        f"Rules: {', '.join(receipt.rules) or 'none'}",
        "First actions:",
        *(f"{number}. {one_line(action)}" for number, action in enumerate(receipt.first_actions, 1)),
    ]
    return redact("\n".join(lines))


def _receipt(view: View, delegation: Delegation, attempt: Attempt, seq: int) -> Receipt:
    event = view.event(seq)
    data = view.data(event)
    return Receipt(
        handoff_id=delegation.id,
        receiver=attempt.receiver,
        attempt=attempt.number,
        brief_digest=data["digest"],
        rules=data["rules"],
        first_actions=data["first_actions"],
        at=event.at,
    )


def _omitted(view: View, rule_ids: list[str], readback: str) -> list[Rule]:
    named = set(re.findall(r"[\w-]+", readback.lower()))
    said = f" {' '.join(words(readback))} "
    rules = [entry for entry in view.entries_named(rule_ids) if isinstance(entry, Rule)]
    return [rule for rule in rules if rule.id.lower() not in named and f" {' '.join(words(rule.text))} " not in said]


def _next_steps(view: View, delegation: Delegation) -> list[str]:
    """What to check before anything else, then the plan's next steps, or else the task."""
    pinned = view.state.pinned
    actions = []
    for entry in view.entries_named(each for each in pinned if each.startswith(("c", Step.prefix))):
        if not readable(entry, delegation.receiver):
            continue
        if isinstance(entry, Step):
            actions.append(entry.text)
        elif getattr(entry, "outcome", None) == "unknown":
            actions.insert(0, f"Find out whether call {entry.id} took effect")
    return actions[:_FIRST_ACTIONS] or [clip(delegation.task, 200)]
