"""Sending a handoff, with the parts that code fills in so that nobody can skip them."""

import os
from collections.abc import Mapping
from dataclasses import replace
from datetime import timedelta
from typing import TypedDict, TypeVar, get_args

from passdown.contract import Json, Pattern, UsageError, digest, inputs
from passdown.contract.inputs import Moment, Ref
from passdown.contract.text import clip, count_of, one_line
from passdown.handoffs import duplicates, loops
from passdown.journal import budgets, escalations, ledger
from passdown.journal.delegation import Delegation
from passdown.journal.errors import BudgetExceeded, Conflict, HandoffRefused, LoopDetected
from passdown.journal.journal import Journal
from passdown.journal.policy import policy_of
from passdown.journal.telemetry import sender_context
from passdown.journal.view import View

N = TypeVar("N", int, float)

DEFAULT_ATTEMPTS = 3
DEFAULT_DONE_WHEN = "the task is complete"
HOPS_PER_BASE = 4
_CHAIN_KEPT = 64


class HandoffOptions(TypedDict, total=False):
    done_when: str
    reason: str
    then: str
    """`return` (the default), `finish`, or the agent that the work goes on to."""
    pattern: Pattern
    max_tokens: int | None
    """The size of the brief, as is `max_chars`."""
    max_chars: int | None
    max_hops: int | None
    """How many more hops the receiver may make."""
    token_budget: int | None
    deadline: Moment | None
    max_attempts: int | None
    backoff: float
    """Seconds before the first retry. It doubles with each failure."""
    fallback: str | None
    """The receiver to try when the attempts are used up."""
    pickup_within: float | timedelta
    """Seconds that it may go unclaimed before it is flagged."""
    key: str | None
    """An idempotency key, unique within the run."""
    follows: Ref | None
    """The declined handoff that this one is meant to complete."""
    force: bool
    """Send it even if it repeats an earlier task."""
    happened: bool
    """Only record it, because a framework has already made the handoff. It is then never refused."""


def checked_request(receiver: str, task: str, options: Mapping[str, Json]) -> dict[str, Json]:
    for unknown in options.keys() - HandoffOptions.__annotations__.keys():
        raise UsageError(f"a handoff has no {unknown!r}: {inputs.suggestion(unknown, HandoffOptions.__annotations__)}")
    given = {name: value for name, value in options.items() if value is not None}
    request = {"done_when": DEFAULT_DONE_WHEN, "backoff": 1, "pickup_within": 600, **given}
    request |= {"receiver": inputs.name(receiver, "the receiver"), "task": inputs.text(task, "the task")}
    for name, value in request.items():
        if name in ("then", "fallback"):
            request[name] = inputs.name(value, name)
        elif name in ("done_when", "key") or (name == "reason" and value != ""):
            inputs.text(value, name)
        elif name in ("max_tokens", "max_chars", "token_budget", "max_attempts", "max_hops"):
            inputs.count(value, name, least=int(name != "max_hops"))
        elif name in ("backoff", "pickup_within"):
            request[name] = inputs.seconds(value, name, or_zero=name == "backoff")
        elif name == "follows":
            request[name] = inputs.id_of(value)
    if request.get("pattern", "summary") not in get_args(Pattern):
        raise UsageError(f"there is no pattern {request['pattern']!r}: choose from {', '.join(get_args(Pattern))}")
    return request


def send_all(
    journal: Journal, sender: str, parent: Delegation | None, requests: list[dict[str, Json]]
) -> list[Delegation]:
    """All or none. A spent budget refuses the first, and one that might be a loop is tried before the others."""
    sent: dict[int, Delegation] = {}
    back_to = parent and parent.sender
    for place in sorted(range(len(requests)), key=lambda place: requests[place]["receiver"] != back_to):
        outcome = send(journal, sender, parent, requests[place], sibling=bool(sent))
        if isinstance(outcome, HandoffRefused):
            journal.refusal = outcome
            return []
        sent[place] = outcome
    return [sent[place] for place in range(len(requests))]


def send(
    journal: Journal, sender: str, parent: Delegation | None, request: Mapping[str, Json], *, sibling: bool = False
) -> Delegation | HandoffRefused:
    """Send, or return the earlier handoff that this one repeats, or escalate and return the refusal."""
    happened = request.get("happened")
    if not happened:
        _check_names(journal, request)
    keyed: dict[str, Json] = {}
    if "key" in request:
        # A deadline is often worked out from the clock, and would differ on a retry.
        keyed = {"key": request["key"], "request": digest([sender, {**request, "deadline": None}])[7:39]}
        if earlier := _sent_with_key(journal, keyed):
            return earlier
    alike = None if happened or request.get("force") else duplicates.find(journal, sender, parent, request)
    if alike and alike.answers:
        return replace(alike.handoff, duplicate=True)

    terms = _terms(journal, sender, parent, request) | ({"similar_to": alike.handoff.id} if alike else {})
    if happened:
        terms.pop("deadline", None)  # It could not be claimed otherwise.
    elif refusal := _refusal(journal, parent, terms):
        kind: escalations.Kind = "loop" if isinstance(refusal, LoopDetected) else "budget"
        chain = (*terms["chain"], terms["receiver"])
        subject = digest([kind, sender, terms["receiver"]])
        escalations.escalate(journal, kind, subject, str(refusal), about=terms.get("parent", ""), chain=chain)
        return refusal
    gist = duplicates.gist(request["task"])
    journal.append("sent", {**terms, **keyed, **sender_context(), "gist": gist, "base": _base(journal, sibling)})
    sent = ledger.get(journal, terms["id"])
    if (sent.max_tokens or sent.max_chars) and not happened:
        from passdown.handoffs.briefing import check_size

        check_size(journal, sent)
    return sent


def as_siblings(requests: list[dict[str, Json]]) -> list[dict[str, Json]]:
    """Give each its own idempotency key."""
    return [
        request | ({"key": f"{request['key']}#{number}"} if "key" in request else {})
        for number, request in enumerate(requests)
    ]


def _base(view: View, sibling: bool) -> int:
    state = view.state
    return state.base_through if sibling or 0 < state.hops_on_base < HOPS_PER_BASE else state.seq


def check_agent(view: View, name: str) -> None:
    known = policy_of(view).settings.agents
    if known and name not in known:
        raise UsageError(f"this run has no agent {name!r}: {inputs.suggestion(name, known)}")


def _check_names(view: View, request: Mapping[str, Json]) -> None:
    for name in {request["receiver"], request.get("fallback", ""), request.get("then", "")} - {"", "return", "finish"}:
        check_agent(view, name)
    if "follows" in request:
        ledger.get(view, request["follows"])


def _sent_with_key(view: View, keyed: Mapping[str, Json]) -> Delegation | None:
    if not (handoff_id := view.state.keyed.get(keyed["key"])):
        return None
    earlier = ledger.get(view, handoff_id)
    if view.data_at(earlier.seq).get("request") != keyed["request"]:
        raise Conflict(f"this idempotency key already sent {handoff_id}, with other arguments: use a new key")
    return replace(earlier, duplicate=True)


def _terms(view: View, sender: str, parent: Delegation | None, request: Mapping[str, Json]) -> dict[str, Json]:
    settings, turn = policy_of(view).settings, view.state.last_request
    above = parent or settings
    handoff_id = "h" + os.urandom(8).hex()
    hop = 1 + max(parent.hop if parent and parent.turn == turn else 0, view.state.hop_reached(sender, turn))
    own_limit = hop + request["max_hops"] if "max_hops" in request else None
    token_limits = dict(budgets.token_limits(view, parent))
    if "token_budget" in request and request["token_budget"] < (budgets.tokens_left(view, token_limits) or 2**53):
        token_limits[handoff_id] = request["token_budget"]
    copied = ("receiver", "task", "done_when", "reason", "then", "return_to", "pattern", "max_tokens", "max_chars")
    terms = {
        "id": handoff_id,
        "sender": sender,
        **{name: request.get(name) for name in (*copied, "follows", "backoff", "fallback", "pickup_within")},
        "parent": parent and parent.id,
        "chain": [*(parent.chain if parent else ()), sender][-_CHAIN_KEPT:],
        "hop": hop,
        "turn": turn,
        "hop_limit": _least(parent.hop_limit if parent else budgets.hop_limit(view), own_limit),
        "token_limits": token_limits or None,
        "deadline": _least(above.deadline, inputs.moment(request.get("deadline"), "deadline", view.now)),
        "max_attempts": _least(above.max_attempts, request.get("max_attempts")) or DEFAULT_ATTEMPTS,
    }
    return {name: value for name, value in terms.items() if value is not None}


def _least(one: N | None, other: N | None) -> N | None:
    return min((each for each in (one, other) if each is not None), default=None)


def _refusal(view: View, parent: Delegation | None, terms: Mapping[str, Json]) -> HandoffRefused | None:
    refusal: type[HandoffRefused] = BudgetExceeded
    receiver, hop, limit = terms["receiver"], terms["hop"], terms.get("hop_limit")
    if loops.goes_straight_back(view, parent, receiver, "return_to" in terms):
        refusal, why = LoopDetected, f"it would go straight back to {receiver} with nothing new recorded"
    elif limit is not None and hop > limit:
        why = f"the limit is {count_of(limit, 'hop')} since the user last spoke"
    elif limit is None and loops.repeats_a_lap(view, terms["sender"], receiver, terms["task"], hop):
        refusal, why = LoopDetected, f"{receiver} has been sent this before, and the last round brought nothing new"
    elif budgets.tokens_left(view, terms.get("token_limits", {})) == 0:
        why = "the token budget is spent"
    elif view.now >= terms.get("deadline", view.now + 1):
        why = "the deadline has passed"
    else:
        return None
    from passdown.text.redaction import redact

    chain = " → ".join([*terms["chain"][-12:], terms["receiver"]])
    return refusal(
        f'Not sent: "{clip(one_line(redact(terms["task"][:4000])), 80)}", because {why}. Chain: {chain}. '
        "A person has been told. Report what you have, and do not hand off again."
    )
