"""Before and after a tool call. The log is never read here, so its size costs nothing."""

import json
import shlex

from passdown.adapters.hosts.event import CALL_FAILED, Answer, Event, denial, remark
from passdown.adapters.hosts.project import Project
from passdown.adapters.hosts.session import recorded_tools, session_run
from passdown.adapters.hosts.watchlist import Watchlist
from passdown.calls import Ending, describe
from passdown.contract import Json
from passdown.contract.text import printable
from passdown.runs import Run, Verdict, internals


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
        if run and recorded_tools(run):
            tool, arguments = event.text("tool_name"), _arguments(event)
            internals.record_described(
                run.agent(event.agent), tool, arguments, describe(tool, arguments, _ending(event))
            )
    return {}


def _arguments(event: Event) -> dict[str, Json]:
    given = event.fields.get("tool_input")
    arguments = dict(given) if isinstance(given, dict) else {"input": given}
    if event.text("tool_name") == "Bash":
        # The model words this caption anew on each try, and an approval is for exact arguments.
        arguments.pop("description", None)
    return arguments


def _ending(event: Event) -> Ending:
    response = event.fields.get("tool_response")
    details = response if isinstance(response, dict) else {}
    if event.name == CALL_FAILED or details.get("interrupted"):
        return Ending(event.text("error"), failed=True)
    if event.host == "codex":
        return _ending_shown(event, response)
    return Ending(response, failed=False, running=bool(details.get("backgroundTaskId") or details.get("isAsync")))


def _ending_shown(event: Event, response: Json) -> Ending:
    """Codex has one event for success and failure, so the response is unwrapped as it would be in a log."""
    from passdown.transcripts import ToolCall, Turn
    from passdown.transcripts.readers.shell_output import unwrap_outputs

    call = ToolCall(event.text("tool_name"), {}, result=response if isinstance(response, str) else json.dumps(response))
    unwrap_outputs([Turn("agent", event.agent, calls=[call])])
    return Ending(call.result, call.failed, call.exit_code)


def _ways_to_approve(run: Run, project: Project, verdict: Verdict) -> list[str]:
    # A server's URL may hold a password, and the person's own $PASSDOWN_URL has it.
    store = ["--store", project.store] if project.store_is_file else []
    commands = (
        shlex.join(["passdown", "approve", run.id, verdict.id, "--by", authority, *store])
        for authority in dict.fromkeys(rule.authority for rule in verdict.rules)
    )
    return [printable(f"to let this call through once, run: {command}") for command in commands]
