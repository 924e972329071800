"""The sender's tools: hand off, get the result, and say whether it will do."""

from contextlib import suppress
from typing import Annotated, Literal

from pydantic import Field

from passdown.briefs import redact
from passdown.contract import Pattern, UsageError
from passdown.contract.text import printable
from passdown.runs import Agent, AsyncAgent, NotAuthorized, Report, WaitTimeout
from passdown.runs.values.threads import in_thread
from passdown.server.mcp.caller import Caller
from passdown.server.mcp.reading import Offset
from passdown.server.mcp.tool import InRun, Name, Reply, Seconds, Tool, Write, page


class HandOff(Write, InRun):
    """Give a task to another agent. Do not summarise the work so far: its brief is compiled from the record, with
    every rule in force. Record what it needs first. Repeating a task returns the earlier handoff."""

    tool_name = "hand_off"

    to: Name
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
        options = self.model_dump(exclude={"to", "task", "run", "claim", "key"})
        sent = caller.writer(self.run, self.claim).hand_off(self.to, self.task, **options)
        what = f"Not sent again: {sent.id} is this same task, and is {sent.status}"
        what = what if sent.duplicate else f"Sent to {sent.receiver} as {sent.id}"
        text = f'{what}. To see how it goes, call result(handoff="{sent.id}").'
        return {"text": text, "handoff": sent.id, "run": sent.run_id, "duplicate": sent.duplicate}


class Result(Tool):
    """See how a handoff that you sent stands, with its result or its receiver's question."""

    tool_name = "result"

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
        report = _sender(caller, self.handoff).report(self.handoff)
        reply = page(redact(printable(_describe(report))), self.offset, f'result(handoff="{self.handoff}"')
        return reply | {"handoff": report.id, "status": report.status, "verified": report.verified}


class Review(Write):
    """Close a handoff that you sent: accept its result, decline it by naming what is unmet, or cancel it while it is
    still open. For one that failed, accept just clears it from your status."""

    tool_name = "review"

    handoff: Name
    """The handoff's id."""
    verdict: Literal["accept", "decline", "cancel"]
    """What you have decided."""
    reason: str = ""
    """What is unmet, or why you cancel."""

    def call(self, caller: Caller) -> Reply:
        sender = _sender(caller, self.handoff)
        if self.verdict == "cancel":
            after = sender.cancel(sender.report(self.handoff).id, reason=self.reason)
        elif self.verdict == "decline" and not self.reason.strip():
            raise UsageError("to decline a result, say what is unmet in `reason`")
        else:
            after = sender.review(self.handoff, unmet=[self.reason] if self.verdict == "decline" else ())
        review = {True: ", and accepted", False: f', and declined. To go on, hand off with follows="{after.id}"'}
        text = f"{after.id} is {after.status}{'' if after.accepted is None else review[after.accepted]}."
        return {"text": text, "handoff": after.id, "status": after.status, "accepted": after.accepted}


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
