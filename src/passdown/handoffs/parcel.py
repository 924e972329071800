"""What a claim hands over: the contract and the brief."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from passdown.contract import Budget, Context, Continuation, Handoff, Request, Rule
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
    contract: Callable[[], Handoff]
    """Builds it as it stood at the claim. Most receivers read only the brief."""
    brief: "Brief"


def open_parcel(engine: Engine, view: View, handoff_id: str, number: int | None) -> Parcel:
    from passdown.handoffs import shown

    delegation = ledger.get(view, handoff_id)
    attempt = attempt_of(delegation, number)
    brief = shown.brief_of(engine, view, delegation, attempt, with_changes=False)
    return Parcel(delegation, attempt, _contract_later(view, delegation), brief)


def attempt_of(delegation: Delegation, number: int | None) -> Attempt:
    """The latest, if no number is given."""
    if not delegation.attempts:
        raise IllegalTransition(f"{delegation.id} has not been claimed, so nobody has been shown a brief for it")
    if number is not None and not 1 <= number <= len(delegation.attempts):
        raise IllegalTransition(f"{delegation.id} has no attempt {number}")
    return delegation.attempts[number - 1 if number else -1]


def contract_of(view: View, delegation: Delegation) -> Handoff:
    """With the rules in force and the budget left now."""
    return _contract_later(view, delegation)()


def _contract_later(view: View, delegation: Delegation) -> Callable[[], Handoff]:
    first = view.entries_between(view.state.first_request - 1, view.state.first_request)
    intent = first[0].text if first and isinstance(first[0], Request) else delegation.task
    return partial(_contract, delegation, intent, policy_of(view).rules, budgets.remaining(view, delegation))


def _contract(delegation: Delegation, intent: str, rules: list[Rule], budget: Budget) -> Handoff:
    then, receiver = delegation.then, delegation.receiver
    return Handoff(
        id=delegation.id,
        intent=intent,
        task=delegation.task,
        done_when=delegation.done_when,
        sender=delegation.sender,
        receiver=receiver,
        reason=delegation.reason,
        continuation=_CONTINUATIONS.get(then) or Continuation(then="forward", to=then),
        pattern=delegation.pattern,
        trace_id=delegation.run_id,
        chain=delegation.chain,
        budget=budget,
        rules=tuple(rule for rule in rules if rule.binds(receiver) and readable(rule, receiver)),
        context=Context(
            base=delegation.base, through=delegation.attempts[-1].shown[0] if delegation.attempts else delegation.seq
        ),
    )


_CONTINUATIONS = {"return": Continuation(then="return"), "finish": Continuation(then="finish")}
