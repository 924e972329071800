"""The receiver's tools: claim, accept, and the four ways to end a claim."""

from contextlib import suppress

from passdown.runs import AsyncStore, Delivery, IllegalTransition
from passdown.server.claim_ids import ids_of
from passdown.server.idempotency import NothingYet
from passdown.server.mcp.caller import Caller
from passdown.server.mcp.tool import Name, Reply, Seconds, Write, page
from passdown.storage.threads import in_thread

_WORKER = "mcp"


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
        with suppress(NothingYet):
            return await in_thread(lambda: self.once(caller, _not_yet))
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
        return caller.run(self.run).id if self.run or caller.principal.run_id else None

    def _keep(self, caller: Caller, delivery: Delivery) -> Reply:
        ids = ids_of(delivery)
        claim = ids["claim"]
        brief = page(delivery.brief.text.rstrip(), 0, f'read(id="{delivery.id}"')
        onward = f'Your claim is {claim}. Next, call accept(claim="{claim}", readback=...) with the id of every rule.'

        def first_reply() -> Reply:
            delivery.agent.delegation(delivery.id)  # Reading the run ties the stored reply to it.
            return brief | ids | {"text": f"{brief['text']}\n\n{onward}"}

        reply = self.once(caller, first_reply)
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


class _Ending(Write):
    claim: Name
    """Your claim."""

    def call(self, caller: Caller) -> Reply:
        delivery = caller.delivery(self.claim)
        self.end(delivery)
        after = delivery.agent.delegation(delivery.id)
        status = "queued again" if after.status == "sent" else after.status
        return {"text": f"{after.id} is {status}. Your claim has ended.", "id": after.id, "status": after.status}

    def end(self, delivery: Delivery) -> None:
        raise NotImplementedError


class Done(_Ending):
    """Finish your task with its result. Always end a claim, with this or with `fail`, `reject` or `ask`: until you do,
    its sender waits."""

    tool_name = "done"

    result: str
    """What you did or found, with exact names and numbers."""
    evidence: list[Name] | None = None
    """Ids of the entries that it rests on."""

    def end(self, delivery: Delivery) -> None:
        attempt = delivery.agent.delegation(delivery.id).attempts[delivery.attempt - 1]
        if attempt.receipt is None and attempt.ending is None:
            raise IllegalTransition("you have not accepted this brief: call `accept` with your readback first")
        delivery.done(self.result, evidence=self.evidence or ())


class Fail(_Ending):
    """End your claim because you could not do the task. It may be tried again, by you or another worker."""

    tool_name = "fail"

    reason: str
    """What went wrong."""

    def end(self, delivery: Delivery) -> None:
        delivery.fail(self.reason)


class Reject(_Ending):
    """End your claim because this task is not for you. It goes back to its sender, and is not tried again."""

    tool_name = "reject"

    reason: str
    """Why you turn it down."""

    def end(self, delivery: Delivery) -> None:
        delivery.reject(self.reason)


class Ask(_Ending):
    """End your claim with a question for the task's sender. Once it is answered, you can claim the task again."""

    tool_name = "ask"

    question: str
    """What you need to know first."""

    def end(self, delivery: Delivery) -> None:
        delivery.ask(self.question)


def _not_yet() -> Reply:
    raise NothingYet
