"""From a token to the agent or the claim that it may act through."""

from typing import Annotated

from fastapi import Path, Query

from passdown.runs import Agent, NotAuthorized
from passdown.server.access import join_if_unstaffed
from passdown.server.claim_ids import CLAIM
from passdown.server.web.caller import Caller

ClaimId = Annotated[str, Path(pattern=CLAIM)]
Under = Annotated[
    str | None,
    Query(pattern=CLAIM, description="The claim that you are working under. The request fails once it is lost."),
]


def writer_in(caller: Caller, run_id: str, claim: str | None) -> Agent:
    """For recording and handing off, with which a run's first agent begins."""
    if claim is None:
        join_if_unstaffed(caller.store, caller.principal, run_id)
    return agent_in(caller, run_id, claim)


def agent_in(caller: Caller, run_id: str, claim: str | None) -> Agent:
    run = caller.run(run_id)
    if claim is None:
        return run.agent(caller.name)
    delivery = caller.delivery(claim)
    if delivery.run_id != run.id:
        raise NotAuthorized(f"the claim {claim} is in another run")
    return delivery.agent
