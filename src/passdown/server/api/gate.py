"""The check before a tool call, and recording how the call ended."""

from typing import Any

from pydantic import ConfigDict

from passdown import runs
from passdown.contract import Call, Outcome, inputs
from passdown.rules.verdict import Action
from passdown.runs import internals
from passdown.server.access import require_agent
from passdown.server.api.acting import Under, agent_in
from passdown.server.api.bodies import Body, Count, Name, Seconds
from passdown.server.api.replies import Verdict
from passdown.server.api.routing import Routes
from passdown.server.web.caller import Calling

routes = Routes("gate")


class Check(Body):
    tool: Name
    args: dict[str, Any] | None = None
    dry_run: bool | None = None
    """Change nothing: record no denial and use no approval."""


class CallStart(Body):
    tool: Name
    args: dict[str, Any] | None = None
    read_only: bool | None = None
    fresh_for: Seconds | None = None
    audience: list[Name] | None = None


class StartedCall(Body):
    """The verdict that began the call, sent back as it came."""

    model_config = ConfigDict(extra="ignore")

    action: Action
    id: str
    tool: Name
    args: dict[str, Any]
    audience: list[Name]
    as_of: Count | None


class CallEnd(Body):
    verdict: StartedCall
    result: Any = None
    error: str | None = None
    outcome: Outcome | None = None
    """By default, it is judged from the result and the error."""


@routes.post("/runs/{run}/check")
def check(caller: Calling, run: str, body: Check, claim: Under = None) -> Verdict:
    """Whether a call may go ahead. A denial is recorded so that a person can approve it, and an approval is used up."""
    require_agent(caller.principal)
    return Verdict.of(agent_in(caller, run, claim).check(**body.given()))


@routes.post("/runs/{run}/begin-call")
def begin_call(caller: Calling, run: str, body: CallStart, claim: Under = None) -> Verdict:
    """Check a call and record that it has started. If `should_run`, run it and then use `finish-call`."""
    require_agent(caller.principal)
    # A read is recorded now too, or its end could not be told from a mere claim.
    given: dict[str, Any] = {"args": None, **body.given(), "always_recorded": True}
    return Verdict.of(internals.begin(agent_in(caller, run, claim), **given))


@routes.post("/runs/{run}/finish-call")
def finish_call(caller: Calling, run: str, body: CallEnd) -> Call:
    """Record how a call ended. This works even after the claim is lost, because the call did happen."""
    require_agent(caller.principal)
    began, agent = body.verdict, agent_in(caller, run, None)
    if began.action not in ("allow", "warn"):
        raise runs.IllegalTransition(f"{began.tool} was not to run ({began.action}), so there is nothing to finish")
    if began.id:
        return agent.finish_call(inputs.id_of(began.id), **body.given("verdict"))
    return internals.record_claimed(agent, began.tool, began.args, audience=began.audience, **body.given("verdict"))
