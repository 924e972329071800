"""What a claim hands over: the contract and the brief."""

from typing import TYPE_CHECKING, NamedTuple

from passdown.contract import Context, Continuation, Handoff, Request
from passdown.contract.entries import readable
from passdown.journal import budgets, ledger
from passdown.journal.delegation import Attempt, Delegation
from passdown.journal.engine import Engine
from passdown.journal.errors import IllegalTransition
from passdown.journal.policy import policy_of
from passdown.journal.view import View

if TYPE_CHECKING:
    from passdown.briefs import Brief


class Parcel(NamedTuple):
    delegation: Delegation
    attempt: Attempt
    handoff: Handoff
    brief: "Brief"


def open_parcel(engine: Engine, view: View, handoff_id: str, number: int | None) -> Parcel:
    from passdown.handoffs import shown

    delegation = ledger.get(view, handoff_id)
    attempt = attempt_of(delegation, number)
    brief = shown.brief_of(engine, view, delegation, attempt, with_changes=False)
    return Parcel(delegation, attempt, contract_of(view, delegation), brief)


def attempt_of(delegation: Delegation, number: int | None) -> Attempt:
    """The latest, if no number is given."""
    if not delegation.attempts:
        raise IllegalTransition(f"{delegation.id} has not been claimed, so nobody has been shown a brief for it")
    if number is not None and not 1 <= number <= len(delegation.attempts):
        raise IllegalTransition(f"{delegation.id} has no attempt {number}")
    return delegation.attempts[number - 1 if number else -1]


def contract_of(view: View, delegation: Delegation) -> Handoff:
    """With the rules in force and the budget left now."""
    first = view.entries_between(view.state.first_request - 1, view.state.first_request)
    then, receiver = delegation.then, delegation.receiver
    return Handoff(
        id=delegation.id,
        intent=first[0].text if first and isinstance(first[0], Request) else delegation.task,
        task=delegation.task,
        done_when=delegation.done_when,
        sender=delegation.sender,
        receiver=receiver,
        reason=delegation.reason,
        continuation=_CONTINUATIONS.get(then) or Continuation(then="forward", to=then),
        pattern=delegation.pattern,
        trace_id=view.head.id,
        chain=delegation.chain,
        budget=budgets.remaining(view, delegation),
        rules=tuple(rule for rule in policy_of(view).binding(receiver) if readable(rule, receiver)),
        context=Context(
            base=delegation.base, through=delegation.attempts[-1].shown[0] if delegation.attempts else delegation.seq
        ),
    )


_CONTINUATIONS = {"return": Continuation(then="return"), "finish": Continuation(then="finish")}
