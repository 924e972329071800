"""What a principal may touch. Every protocol asks here."""

import re
from contextlib import suppress
from typing import Unpack

from passdown.contract import UsageError
from passdown.runs import Delivery, NotAuthorized, Run, Store, UnknownHandoff, UnknownRun, membership
from passdown.runs.starting import RunOptions
from passdown.server.claim_ids import split_claim
from passdown.server.principal import Principal

_WIDER = "hand it some, or make its token with --run or --all-runs"


def open_run(store: Store, principal: Principal, run_id: str) -> Run:
    """The run with this id or prefix. A principal cannot learn whether there are runs beyond its reach."""
    if principal.run_id is not None:
        if not run_id or not principal.run_id.startswith(run_id):
            raise NotAuthorized(f"{principal.name} is limited to the run {principal.run_id}")
        return store.run(principal.run_id)
    if principal.all_runs:
        return store.run(run_id)
    with suppress(UnknownRun, UsageError):
        if reaches(principal, run := store.run(run_id)):
            return run
    raise UnknownRun(f"{principal.name} has no work in a run {run_id!r:.80}: {_WIDER}")


def join_if_unstaffed(store: Store, principal: Principal, run_id: str) -> None:
    """An application that starts a run gives it to its first agent by telling it the id, which cannot be guessed."""
    if principal.only_runs_of and re.fullmatch(r"[0-9a-f]{32}", run_id):
        with suppress(UnknownRun):
            if (run := store.run(run_id)).id == run_id:
                membership.join_first(run, principal.name)


def open_run_of(store: Store, principal: Principal, handoff_id: str) -> Run:
    """The run that a handoff is in. One that is beyond the principal's reach does not exist."""
    if principal.run_id is not None:
        run = store.run(principal.run_id)
        run.delegation(handoff_id)
        return run
    if principal.all_runs:
        return store.run_of(handoff_id)
    with suppress(UnknownHandoff):
        if reaches(principal, run := store.run_of(handoff_id)):
            return run
    raise UnknownHandoff(f"there is no handoff {handoff_id!r:.80} in the runs where {principal.name} has work")


def start_run(store: Store, principal: Principal, request: str | None = None, **options: Unpack[RunOptions]) -> Run:
    """Knowing a conversation's key gives no way into its run."""
    require_whole_store(principal)
    if principal.kind == "person":
        return store.start(request, **options)
    run = membership.start_as(store, principal.name, request, options)
    if not reaches(principal, run):
        raise NotAuthorized(f"this key names a run in which {principal.name} has no work: {_WIDER}")
    return run


def reaches(principal: Principal, run: Run) -> bool:
    if principal.run_id is not None:
        return principal.run_id == run.id
    return principal.all_runs or membership.has_work(run, principal.name)


def open_claim(store: Store, principal: Principal, claim: str) -> Delivery:
    """The attempt that a claim names, for the agent that made it."""
    require_agent(principal)
    handoff_id, number = split_claim(claim)
    attempts = open_run_of(store, principal, handoff_id).delegation(handoff_id).attempts
    if not any((each.number, each.receiver) == (number, principal.name) for each in attempts):
        raise NotAuthorized(f"{principal.name} does not have the claim {claim!r}: claim your next task")
    return store.delivery(handoff_id, number)


def require_person(principal: Principal) -> None:
    if principal.kind != "person":
        raise NotAuthorized(f"only a person can do this, and {principal.name} is an agent")


def require_agent(principal: Principal) -> None:
    if principal.kind != "agent":
        raise NotAuthorized(f"only an agent can do this, and {principal.name} is a person")


def require_authority(principal: Principal, authority: str) -> None:
    require_person(principal)
    if not principal.holds(authority):
        wanted = "every authority" if authority == "*" else f"the authority {authority}"
        raise NotAuthorized(f"this takes {wanted}, which {principal.name} does not hold")


def require_whole_store(principal: Principal) -> None:
    if principal.run_id is not None:
        raise NotAuthorized(f"{principal.name} is limited to the run {principal.run_id}")
