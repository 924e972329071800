"""Sending handoffs and following them."""

import asyncio
from dataclasses import replace
from typing import Annotated

from fastapi import Query
from pydantic import Field
from starlette.concurrency import run_in_threadpool

from passdown.contract import Handoff, Receipt
from passdown.runs import Delegation, NotAuthorized, WaitTimeout
from passdown.server.api.acting import Under, agent_in, writer_in
from passdown.server.api.bodies import Body, HandoffTerms, Name, Reason, Text
from passdown.server.api.replies import Brief, Report
from passdown.server.api.routing import LONGEST_WAIT, Cursor, Limit, Page, Routes, page_of
from passdown.server.web.caller import Calling
from passdown.server.web.problems import Refusal
from passdown.server.web.waiting import LOOK_EVERY

routes = Routes("handoffs")
Attempt = Annotated[int | None, Query(ge=1, lt=2**31, description="The default is the latest.")]


class Task(Body):
    receiver: Name
    task: Text


class NewHandoff(HandoffTerms, Task):
    pass


class FanOut(HandoffTerms):
    tasks: Annotated[list[Task], Field(min_length=1, max_length=1000)]


class Review(Body):
    unmet: list[Text] = Field(default_factory=list)
    """What the result lacks. Empty accepts it."""


@routes.post("/runs/{run}/handoffs", 201)
def hand_off(caller: Calling, run: str, body: NewHandoff, claim: Under = None) -> Delegation:
    """Queue a task for another agent. A repeat of an earlier task returns that one, with `duplicate` set."""
    return writer_in(caller, run, claim).hand_off(**body.given())


@routes.post("/runs/{run}/fan-out", 201)
def fan_out(caller: Calling, run: str, body: FanOut, claim: Under = None) -> list[Delegation]:
    """Queue a task for each of several receivers, all or none."""
    return writer_in(caller, run, claim).fan_out(
        [(each.receiver, each.task) for each in body.tasks], **body.given("tasks")
    )


@routes.get("/runs/{run}/ledger")
def read_ledger(caller: Calling, run: str, cursor: Cursor = 0, limit: Limit = 100) -> Page[Delegation]:
    """Each delegation, in the order sent."""
    return page_of(caller.run(run).ledger(after=cursor, limit=limit + 1), limit, lambda each: each.seq)


@routes.get("/runs/{run}/inbox")
def read_inbox(caller: Calling, run: str) -> list[Report]:
    """The caller's handoffs that need it: results to review, failures, questions, and stuck work."""
    return [Report.of(each) for each in agent_in(caller, run, None).inbox()]


@routes.get("/handoffs/{handoff}")
def get_handoff(caller: Calling, handoff: str) -> Delegation:
    """How it stands now."""
    return caller.run_of(handoff).delegation(handoff)


@routes.get("/handoffs/{handoff}/contract")
def read_contract(caller: Calling, handoff: str) -> Handoff:
    """With the rules in force and the budget left now. An agent gets only the rules that it may read."""
    contract = caller.run_of(handoff).handoff(handoff)
    return replace(contract, rules=tuple(rule for rule in contract.rules if caller.may_read(rule)))


@routes.get("/handoffs/{handoff}/brief")
def read_brief(caller: Calling, handoff: str, attempt: Attempt = None) -> Brief:
    """Exactly what an attempt was shown, with its manifest. For its receiver or a person."""
    run = caller.run_of(handoff)
    delegation = run.delegation(handoff)
    receivers = {each.number: each.receiver for each in delegation.attempts}
    number = attempt or len(receivers)
    # A brief can hold what is withheld from everyone else.
    if not caller.is_person and receivers.get(number, delegation.receiver) != caller.name:
        raise NotAuthorized(f"this attempt at {handoff} is not {caller.name}'s")
    return Brief.of(run.shown(handoff, number))


@routes.get("/handoffs/{handoff}/receipt")
def read_receipt(caller: Calling, handoff: str, attempt: Attempt = None) -> Receipt:
    """The first actions can come from steps that are withheld, so they are for the receiver or a person."""
    receipt = caller.run_of(handoff).receipt(handoff, attempt)
    if receipt is None:
        raise Refusal(404, "no_receipt", f"{handoff} has not been accepted")
    return receipt if caller.is_person or receipt.receiver == caller.name else replace(receipt, first_actions=())


@routes.get("/handoffs/{handoff}/report")
async def read_report(
    caller: Calling, handoff: str, wait: Annotated[float, Query(ge=0, le=LONGEST_WAIT)] = 0
) -> Report:
    """The result so far. It waits up to `wait` seconds for the handoff to end or need someone."""
    reader = caller.reader(await run_in_threadpool(caller.run_of, handoff))
    loop = asyncio.get_running_loop()
    deadline = loop.time() + wait
    while loop.time() < deadline and not caller.waiting.stopping:
        try:
            return Report.of((await run_in_threadpool(reader.wait, handoff, timeout=0))[0])
        except WaitTimeout:
            await asyncio.sleep(LOOK_EVERY)
            await caller.check_still_there()
    return Report.of(await run_in_threadpool(reader.report, handoff))


@routes.post("/handoffs/{handoff}/review")
def review(caller: Calling, handoff: str, body: Review) -> Delegation:
    """Accept or decline a result, as its sender."""
    return caller.run_of(handoff).agent(caller.name).review(handoff, unmet=body.unmet)


@routes.post("/handoffs/{handoff}/cancel")
def cancel(caller: Calling, handoff: str, body: Reason | None = None) -> Delegation:
    """Withdraw it and whatever was delegated for it, as its sender or a person."""
    run = caller.run_of(handoff)
    given = body or Reason()
    acting = caller.decisions(run, given.seen) if caller.is_person else run.agent(caller.name)
    return acting.cancel(handoff, reason=given.reason)
