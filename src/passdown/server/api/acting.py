"""From a token to the agent or the claim that it may act through."""

from typing import Annotated

from fastapi import Path, Query

from passdown.runs import Agent, Delivery, NotAuthorized, Run
from passdown.server.access import require_agent
from passdown.server.web.caller import Caller

_CLAIM = r"^[^:]{1,200}:[0-9]{1,9}$"
ClaimId = Annotated[str, Path(pattern=_CLAIM)]
Under = Annotated[
    str | None,
    Query(pattern=_CLAIM, description="The claim that you are working under. The request fails once it is lost."),
]


def delivery_of(caller: Caller, claim: str) -> Delivery:
    require_agent(caller.principal)
    handoff, _, attempt = claim.partition(":")
    require_receiver(caller, caller.run_of(handoff), handoff, int(attempt))
    return caller.store.delivery(handoff, int(attempt))


def agent_in(caller: Caller, run_id: str, claim: str | None) -> Agent:
    run = caller.run(run_id)
    if claim is None:
        return run.agent(caller.name)
    delivery = delivery_of(caller, claim)
    if delivery.run_id != run.id:
        raise NotAuthorized(f"the claim {claim} is in another run")
    return delivery.agent


def require_receiver(caller: Caller, run: Run, handoff: str, attempt: int | None) -> int | None:
    """A brief can hold what is withheld from everyone else. Returns the number of the attempt that was checked."""
    delegation = run.delegation(handoff)
    attempts = {each.number: each.receiver for each in delegation.attempts}
    number = len(attempts) if attempt is None else attempt
    if not caller.is_person and attempts.get(number, delegation.receiver) != caller.name:
        raise NotAuthorized(f"this attempt at {handoff} is not {caller.name}'s")
    return number
