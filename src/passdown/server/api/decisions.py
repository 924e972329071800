"""What waits for a person, and what a person can do about it. An agent's token gets 403 from all of these."""

from typing import Annotated, Any, Literal

from fastapi import Path, Query

from passdown.contract import Call, Finding, Request, Rule
from passdown.runs import Delegation, Escalation
from passdown.runs.overview import NEEDS_CURSOR, find_needs
from passdown.server.access import require_person
from passdown.server.api.bodies import Deciding, Name, Reason, Statement
from passdown.server.api.routing import Limit, Page, Routes, Words, page_of
from passdown.server.web.caller import Calling

routes = Routes("decisions")


class Settlement(Deciding):
    outcome: Literal["ok", "failed"]
    result: Any = None


class Answer(Deciding, Statement):
    pass


class Retry(Deciding):
    to: Name | None = None
    """Another agent to give it to."""


@routes.get("/escalations")
def list_escalations(
    caller: Calling, run: Words = "", cursor: Annotated[str, Query(pattern=NEEDS_CURSOR)] = "", limit: Limit = 100
) -> Page[Escalation]:
    """What is waiting for a person, the oldest first."""
    require_person(caller.principal)
    only = caller.run(run).id if run else caller.principal.run_id
    page = page_of(find_needs(caller.store, only=only, after=cursor, limit=limit + 1), limit, lambda each: each[0])
    return Page([need.escalation for _, need in page.items], page.next_cursor)


@routes.post("/runs/{run}/calls/{call}/approve")
def approve(caller: Calling, run: str, call: str, body: Reason | None = None) -> Call:
    """Let a denied call through once, with exactly its arguments. It takes the rule's authority."""
    return caller.decisions(caller.run(run), body.seen if body else None).approve(call, body.reason if body else "")


@routes.post("/runs/{run}/rules/{rule}/lift")
def lift(caller: Calling, run: str, rule: str, body: Reason | None = None) -> Rule:
    """End a rule. It takes the rule's authority."""
    return caller.decisions(caller.run(run), body.seen if body else None).lift(rule, body.reason if body else "")


@routes.post("/runs/{run}/escalations/{seq}/dismiss", 204)
def dismiss(caller: Calling, run: str, seq: Annotated[int, Path(ge=1)], body: Reason | None = None) -> None:
    """Close an escalation without granting anything. This is how a denied call is refused."""
    caller.decisions(caller.run(run), body.seen if body else None).dismiss(seq, body.reason if body else "")


@routes.post("/runs/{run}/questions/{question}/answer")
def answer(caller: Calling, run: str, question: str, body: Answer) -> Finding:
    """Answer for the user. An agent answers another agent by recording a finding that `settles` the question."""
    return caller.decisions(caller.run(run), body.seen).answer(question, body.text)


@routes.post("/runs/{run}/calls/{call}/settle")
def settle(caller: Calling, run: str, call: str, body: Settlement) -> Call:
    """Say how a call of unknown outcome ended, so that a retry is no longer held."""
    return caller.decisions(caller.run(run), body.seen).settle(call, body.outcome, body.result)


@routes.post("/handoffs/{handoff}/retry")
def retry(caller: Calling, handoff: str, body: Retry | None = None) -> Delegation:
    """Queue a stuck handoff again, or give any open one to another agent."""
    return caller.decisions(caller.run_of(handoff), body.seen if body else None).retry(
        handoff, body.to if body else None
    )


@routes.post("/runs/{run}/request", 201)
def add_request(caller: Calling, run: str, body: Statement) -> Request:
    """Record a later turn of the user's, which starts the hop count again. It takes the authority `user`."""
    return caller.decisions(caller.run(run)).request(body.text)
