"""The check before a tool call, and recording how the call ended."""

from typing import Any

from pydantic import ConfigDict

from passdown import runs
from passdown.contract import Call, Outcome
from passdown.runs.values import inputs
from passdown.runs.values.recordable import recordable
from passdown.runs.values.verdict import Action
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
    return Verdict.of(agent_in(caller, run, claim).begin_call(**body.given()))


@routes.post("/runs/{run}/finish-call")
def finish_call(caller: Calling, run: str, body: CallEnd) -> Call:
    """Record how a call ended. This works even after the claim is lost, because the call did happen."""
    require_agent(caller.principal)
    began = body.verdict
    # A read is recorded only now, so it has no id. Anything else goes by its id, which must be the caller's own.
    read = runs.Verdict(
        action=began.action,
        tool=inputs.name(began.tool, "a tool's name"),
        args=recordable(began.args).value,
        read_only=True,
        audience=inputs.names(began.audience, "each of audience"),
        as_of=began.as_of,
    )
    call = inputs.id_of(began.id) if began.id and read.should_run else read
    return agent_in(caller, run, None).finish_call(call, **body.given("verdict"))
