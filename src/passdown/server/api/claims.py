"""Taking work, and everything that its holder can do with it."""

from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import Field

from passdown.contract import Json, Question, Receipt
from passdown.handoffs.queue import DEFAULT_LEASE
from passdown.runs import Delegation
from passdown.server.access import require_agent
from passdown.server.api.acting import ClaimId
from passdown.server.api.bodies import Body, HandoffTerms, Lease, Name, Text
from passdown.server.api.replies import Brief, Claim
from passdown.server.api.routing import LONGEST_WAIT, Routes, perform
from passdown.server.idempotency import NothingYet
from passdown.server.web.caller import Calling

routes = Routes("claims")


class Wanted(Body):
    wait: Annotated[float, Field(ge=0, le=LONGEST_WAIT)] = 0
    """How many seconds to wait for work."""
    lease: Lease = DEFAULT_LEASE
    run: Name | None = None
    handoff: Name | None = None
    worker: Name | None = None
    """A name for this process, shown on its attempt."""


class Acceptance(Body):
    readback: str | None = None
    """If given, it must hold every rule's id or words."""
    digest: str | None = None
    """If given, it must be that of the brief as the model got it."""
    first_actions: list[Text] | None = None


class Renewal(Body):
    lease: Lease = DEFAULT_LEASE


class Result(Body):
    result: Any
    evidence: list[Name] | None = None
    """The result counts as verified only if this names a call that succeeded."""
    inherited: bool = False
    """Whether the result came from outside the record."""


class Rejection(Body):
    reason: Text


class Failure(Rejection):
    retry: bool = True


class Asking(Body):
    question: Text


class Onward(HandoffTerms):
    receiver: Name
    task: Text | None = None


@dataclass(frozen=True)
class Accepted:
    receipt: Receipt
    acknowledgement: str
    """The `[HANDOFF RECEIVED]` block."""


@dataclass(frozen=True)
class Renewed:
    until: float


@routes.post("/claims", responses={204: {"description": "There is no work."}})
async def claim(caller: Calling, body: Wanted | None = None) -> Claim | None:
    """Take the next handoff for the agent that the token names."""
    require_agent(caller.principal)
    wanted = body or Wanted()

    def take() -> Claim:
        run = caller.run(wanted.run).id if wanted.run else caller.principal.run_id
        if wanted.handoff:
            caller.run_of(wanted.handoff)
        held = caller.store.claim(
            caller.name, lease=wanted.lease, run=run, handoff=wanted.handoff, worker=wanted.worker or ""
        )
        if held is None:
            raise NothingYet
        return Claim.of(held)

    async def look() -> Json:
        if wanted.wait:
            await caller.check_still_there()
        try:
            return await perform(caller, take)
        except NothingYet:
            return None

    return await caller.waiting.for_work(
        caller.name, (wanted.run or caller.principal.run_id, wanted.handoff), look, wanted.wait
    )


@routes.get("/claims/{claim}")
def get_claim(caller: Calling, claim: ClaimId) -> Claim:
    """Take up a claim that was made earlier, perhaps by another process."""
    return Claim.of(caller.delivery(claim))


@routes.post("/claims/{claim}/accept")
def accept(caller: Calling, claim: ClaimId, body: Acceptance | None = None) -> Accepted:
    """Give the receipt."""
    delivery = caller.delivery(claim)
    delivery.accept(**(body.given() if body else {}))
    assert delivery.receipt is not None
    return Accepted(delivery.receipt, delivery.acknowledgement)


@routes.post("/claims/{claim}/renew")
def renew(caller: Calling, claim: ClaimId, body: Renewal | None = None) -> Renewed:
    """Extend the lease from now."""
    return Renewed(caller.delivery(claim).renew((body or Renewal()).lease))


@routes.post("/claims/{claim}/changes", responses={204: {"description": "Nothing is new."}})
def take_changes(caller: Calling, claim: ClaimId) -> Brief | None:
    """What others have added since this attempt was last shown anything, to append to its prompt."""
    changes = caller.delivery(claim).changes()
    return None if changes is None else Brief.of(changes)


@routes.post("/claims/{claim}/done")
def done(caller: Calling, claim: ClaimId, body: Result) -> Delegation:
    return caller.delivery(claim).done(body.result, evidence=body.evidence or (), inherited=body.inherited)


@routes.post("/claims/{claim}/fail")
def fail(caller: Calling, claim: ClaimId, body: Failure) -> Delegation:
    """End this attempt. Without `retry`, the handoff fails for good."""
    return caller.delivery(claim).fail(body.reason, retry=body.retry)


@routes.post("/claims/{claim}/reject")
def reject(caller: Calling, claim: ClaimId, body: Rejection) -> Delegation:
    """Turn the task down. It goes back to its sender."""
    return caller.delivery(claim).reject(body.reason)


@routes.post("/claims/{claim}/ask")
def ask(caller: Calling, claim: ClaimId, body: Asking) -> Question:
    """Ask the sender, and give up the lease. The handoff is queued again once the question is answered."""
    return caller.delivery(claim).ask(body.question)


@routes.post("/claims/{claim}/pass-on")
def pass_on(caller: Calling, claim: ClaimId, body: Onward) -> Delegation:
    """Give this work to another agent for good."""
    return caller.delivery(claim).pass_on(**body.given())
