"""The sender's tools: hand off, get the report, and review or cancel."""

from contextlib import suppress
from typing import Annotated

from pydantic import Field

from passdown.contract import Pattern
from passdown.contract.text import printable
from passdown.runs import Agent, AsyncAgent, NotAuthorized, Report, WaitTimeout
from passdown.runs.overview import redactor_for
from passdown.server.mcp.caller import Caller
from passdown.server.mcp.reading import Offset
from passdown.server.mcp.tool import ADDRESSING, InRun, Name, Reply, Seconds, Tool, Write, page
from passdown.storage.threads import in_thread


class HandOff(Write, InRun):
    """Give a task to another agent. Do not summarise the work so far: its brief is compiled from the record, with
    every rule in force. Record what it needs first. Repeating a task word for word returns the earlier handoff."""

    tool_name = "hand_off"

    receiver: Name
    """The receiver's name."""
    task: str
    """What it should do."""
    done_when: str
    """How it will know that it has finished."""
    reason: str = ""
    """Why this agent."""
    then: Name = "return"
    """Where the work goes afterwards: `return` to you, `finish`, or another agent's name."""
    pattern: Pattern = "summary"
    """What it is shown: the entries that matter most, the full trace, the typed state, or an index to search."""
    max_tokens: Annotated[int, Field(ge=1)] | None = None
    """The size of its brief."""
    follows: Name | None = None
    """The handoff whose result you declined, if this one is meant to complete it."""

    def call(self, caller: Caller) -> Reply:
        options = self.model_dump(exclude={"receiver", "task", *ADDRESSING})
        sent = caller.author(self.run, self.claim).hand_off(self.receiver, self.task, **options)
        what = f"Not sent again: {sent.id} is this same task, and is {sent.status}"
        what = what if sent.duplicate else f"Sent to {sent.receiver} as {sent.id}"
        what += f", though it is like {sent.similar_to}" if sent.similar_to and not sent.duplicate else ""
        text = f'{what}. To see how it goes, call report(handoff="{sent.id}").'
        return {"text": text, "id": sent.id, "run_id": sent.run_id, "duplicate": sent.duplicate}


class ReadReport(Tool):
    """See how a handoff that you sent stands, with its result or its receiver's question."""

    tool_name = "report"

    handoff: Name
    """The handoff's id."""
    wait: Seconds = 0
    """How many seconds to wait for it to end."""
    offset: Offset = 0
    """Where a long result goes on."""

    async def answer(self, caller: Caller) -> Reply:
        if self.wait:
            sender = await in_thread(lambda: _sender(caller, self.handoff))
            with suppress(WaitTimeout):
                await AsyncAgent(sender).wait(self.handoff, timeout=self.wait)
        return await super().answer(caller)

    def call(self, caller: Caller) -> Reply:
        sender = _sender(caller, self.handoff)
        report = sender.report(self.handoff)
        text = redactor_for(sender).text(printable(_describe(report)))
        reply = page(text, self.offset, f'report(handoff="{self.handoff}"')
        return reply | {"id": report.id, "status": report.status, "verified": report.verified}


class Review(Write):
    """Close a handoff that you sent: accept its result, or decline it by naming what is `unmet`. For one that failed,
    this just clears it from your status."""

    tool_name = "review"

    handoff: Name
    """The handoff's id."""
    unmet: list[str] | None = None
    """What the result lacks. Leave it out to accept the result."""

    def call(self, caller: Caller) -> Reply:
        after = _sender(caller, self.handoff).review(self.handoff, unmet=self.unmet or ())
        review = {True: ", and accepted", False: f', and declined. To go on, hand off with follows="{after.id}"'}
        text = f"{after.id} is {after.status}{'' if after.accepted is None else review[after.accepted]}."
        return {"text": text, "id": after.id, "status": after.status, "accepted": after.accepted}


class Cancel(Write):
    """Withdraw a handoff that you sent and that is still open, with whatever was delegated for it."""

    tool_name = "cancel"

    handoff: Name
    """The handoff's id."""
    reason: str = ""
    """Why."""

    def call(self, caller: Caller) -> Reply:
        after = _sender(caller, self.handoff).cancel(self.handoff, reason=self.reason)
        return {"text": f"{after.id} is {after.status}.", "id": after.id, "status": after.status}


def _sender(caller: Caller, handoff_id: str) -> Agent:
    run = caller.run_of(handoff_id)
    handoff = run.delegation(handoff_id)
    if caller.name not in (handoff.sender, handoff.requester):
        raise NotAuthorized(f"{caller.name} did not send {handoff_id}: `status` lists the handoffs that you sent")
    return run.agent(caller.name)


def _describe(report: Report) -> str:
    handoff = report.delegation
    if handoff.question:
        how = f'record(run="{handoff.run_id}", kind="finding", text=..., settles=["{handoff.question}"])'
        return f"{handoff.receiver} is waiting for your answer. Give it with {how}. It asks:\n{report.text}"
    if not (handoff.attempts or handoff.note or handoff.overdue) and handoff.open:
        return f"{handoff.id} is queued, and {handoff.receiver} has not claimed it yet."
    if not handoff.result:
        return f"{handoff.id} to {handoff.receiver} is {report.text}"
    lines = [
        f"{handoff.id} is done. Its result is {'backed by a recorded call' if report.verified else 'not verified'}.",
        f"Compare it with what you asked for ({handoff.done_when}), then call `review`.",
        *(f"{handoff.receiver} has not had {each.id} back from {each.receiver}." for each in report.outstanding),
        f"{handoff.receiver} says:\n{report.text}",
    ]
    return "\n".join(lines)
