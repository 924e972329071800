"""What a principal may touch. Every protocol asks here."""

from passdown.runs import Delivery, NotAuthorized, Run, Store
from passdown.server.claim_ids import split_claim
from passdown.server.principal import Principal


def open_run(store: Store, principal: Principal, run_id: str) -> Run:
    """The run with this id or prefix. A principal that is limited to one run cannot learn whether others exist."""
    if principal.run_id is None:
        return store.run(run_id)
    if not run_id or not principal.run_id.startswith(run_id):
        raise NotAuthorized(f"{principal.name} is limited to the run {principal.run_id}")
    return store.run(principal.run_id)


def open_run_of(store: Store, principal: Principal, handoff_id: str) -> Run:
    """The run that a handoff is in. To a principal that is limited to another run, the handoff does not exist."""
    if principal.run_id is None:
        return store.run_of(handoff_id)
    run = store.run(principal.run_id)
    run.delegation(handoff_id)
    return run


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
