"""The receiver's tools: claim, accept and finish."""

from contextlib import suppress
from typing import Literal

from passdown.runs import AsyncStore, Delivery, IllegalTransition
from passdown.runs.values.threads import in_thread
from passdown.server.mcp.caller import Caller, claim_of
from passdown.server.mcp.tool import Name, Reply, Seconds, Write, page

_WORKER = "mcp"


class _NotYet(Exception):
    """Leaves an idempotency key unused."""


class Claim(Write):
    """Take the next task that was handed to you, and get its brief. Then call `accept`. The claim is a lease: each
    write that you make with it renews it, and if it runs out the task may go to another worker."""

    tool_name = "claim"

    run: Name | None = None
    """Take work from this run only."""
    handoff: Name | None = None
    """Take this handoff only."""
    wait: Seconds = 0
    """How many seconds to wait for work."""

    async def answer(self, caller: Caller) -> Reply:
        # The wait is outside the key's reservation, so that it holds no thread and a retry is not kept waiting.
        with suppress(_NotYet):
            replayed: Reply = await in_thread(lambda: caller.once(self.key, self.as_request(), _not_yet))
            return replayed
        run_id = await in_thread(lambda: self._run_id(caller))
        delivery = await AsyncStore(caller.store).claim(
            caller.name, lease=caller.lease, wait=self.wait, run=run_id, handoff=self.handoff, worker=_WORKER
        )
        if delivery is None:
            return {"text": f"There is no work for {caller.name} now.", "claim": None}
        return await in_thread(lambda: self._keep(caller, delivery.sync))

    def _run_id(self, caller: Caller) -> str | None:
        if self.handoff:
            return caller.run_of(self.handoff).id
        return caller.run(self.run).id if self.run or caller.principal.run else None

    def _keep(self, caller: Caller, delivery: Delivery) -> Reply:
        claim = claim_of(delivery.id, delivery.attempt)
        brief = page(delivery.brief.text.rstrip(), 0, f'read(id="{delivery.id}"')
        onward = f'Your claim is {claim}. Next, call accept(claim="{claim}", readback=...) with the id of every rule.'
        ids = {"claim": claim, "handoff": delivery.id, "run": delivery.run_id}
        reply: Reply = caller.once(
            self.key, self.as_request(), lambda: brief | ids | {"text": f"{brief['text']}\n\n{onward}"}
        )
        if reply["claim"] != claim:
            delivery.fail("it was claimed by a repeat of an earlier request, and given back")
        return reply


class Accept(Write):
    """Confirm that you have read a brief, before you start on it. Code checks your readback against the rules that
    you were sent, and refuses it if one is missing."""

    tool_name = "accept"

    claim: Name
    """The claim that `claim` returned."""
    readback: str
    """The task in your own words, then each rule in the brief by its id (r1, r2, ...) and what it forbids."""
    first_actions: list[str] | None = None
    """What you will do first."""

    def call(self, caller: Caller) -> Reply:
        delivery = caller.delivery(self.claim)
        delivery.accept(self.readback, first_actions=self.first_actions or ())
        delivery.renew(caller.lease)
        return {"text": delivery.acknowledgement, "rules": list(delivery.receipt.rules if delivery.receipt else ())}


class Finish(Write):
    """End your work on a handoff. Always call this: until you do, its sender waits."""

    tool_name = "finish"

    claim: Name
    """Your claim."""
    outcome: Literal["done", "failed", "rejected", "question"] = "done"
    """failed: it may be tried again. rejected: this task is not for you. question: you need the sender's answer
    first, and can claim the task again once it is given."""
    text: str
    """The result, the reason or the question."""
    evidence: list[Name] | None = None
    """Ids of the entries that a result rests on."""

    def call(self, caller: Caller) -> Reply:
        delivery = caller.delivery(self.claim)
        if self.outcome == "done":
            attempt = delivery.agent.delegation(delivery.id).attempts[delivery.attempt - 1]
            if attempt.receipt is None and attempt.ending is None:
                raise IllegalTransition("you have not accepted this brief: call `accept` with your readback first")
            delivery.done(self.text, evidence=self.evidence or ())
        else:
            {"failed": delivery.fail, "rejected": delivery.reject, "question": delivery.ask}[self.outcome](self.text)
        after = delivery.agent.delegation(delivery.id)
        status = "queued again" if after.status == "sent" else after.status
        return {"text": f"{after.id} is {status}. Your claim has ended.", "handoff": after.id, "status": after.status}


def _not_yet() -> Reply:
    raise _NotYet
