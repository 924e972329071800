"""Before and after a tool call. The log is never read here, so its size costs nothing."""

import json
import shlex

from passdown.adapters.hosts.event import CALL_FAILED, Answer, Event, denial, remark
from passdown.adapters.hosts.project import Project
from passdown.adapters.hosts.session import recorded_tools, session_run
from passdown.adapters.hosts.watchlist import Watchlist
from passdown.contract import Json, Outcome
from passdown.contract.text import printable
from passdown.runs import Run, Verdict


def check(event: Event, project: Project, watchlist: Watchlist) -> Answer:
    with session_run(event, project, watchlist) as run:
        if run is None:
            return {}
        verdict = run.agent(event.agent).check(event.text("tool_name"), _arguments(event))
        if verdict.allowed:
            return remark(printable(verdict.message)) if verdict.rules else {}
        return denial(printable(verdict.message)) | remark(*_ways_to_approve(run, project, verdict))


def record(event: Event, project: Project, watchlist: Watchlist) -> Answer:
    """Keep a call's outcome, without its result, for the rules that wait on it."""
    with session_run(event, project, watchlist) as run:
        if run and recorded_tools(run) and (outcome := _outcome(event)):
            run.agent(event.agent).record_call(event.text("tool_name"), _arguments(event), outcome=outcome)
    return {}


def _arguments(event: Event) -> dict[str, Json]:
    given = event.fields.get("tool_input")
    arguments = dict(given) if isinstance(given, dict) else {"input": given}
    if event.text("tool_name") == "Bash":
        # The model words this caption anew on each try, and an approval is for exact arguments.
        arguments.pop("description", None)
    return arguments


def _outcome(event: Event) -> Outcome | None:
    """None for a call that has been sent to the background, whose end no hook is told of."""
    response = event.fields.get("tool_response")
    details = response if isinstance(response, dict) else {}
    if event.name == CALL_FAILED or details.get("interrupted"):
        return "failed"
    if event.host == "codex":
        return _outcome_shown(event, response)
    unfinished = _arguments(event).get("run_in_background") or details.get("backgroundTaskId") or details.get("isAsync")
    return None if unfinished else "ok"


def _outcome_shown(event: Event, response: Json) -> Outcome | None:
    """Codex has one event for success and failure, so the response is read as it would be in a log."""
    from passdown.extract.calls import describe_call
    from passdown.transcripts import ToolCall, Turn
    from passdown.transcripts.readers.shell_output import unwrap_outputs

    text = response if isinstance(response, str) else json.dumps(response)
    call = ToolCall(event.text("tool_name"), _arguments(event), result=text)
    unwrap_outputs([Turn("agent", event.agent, calls=[call])])
    if (call.result or "").endswith("[still running]"):
        return None
    return "ok" if describe_call(call).outcome in ("ok", "empty") else "failed"


def _ways_to_approve(run: Run, project: Project, verdict: Verdict) -> list[str]:
    # A server's URL may hold a password, and the person's own $PASSDOWN_URL has it.
    store = ["--store", project.store] if project.store_is_file else []
    commands = (
        shlex.join(["passdown", "approve", run.id, verdict.id, "--by", authority, *store])
        for authority in dict.fromkeys(rule.authority for rule in verdict.rules)
    )
    return [printable(f"to let this call through once, run: {command}") for command in commands]
