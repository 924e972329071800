"""Before and after a tool call."""

import json
import shlex

from passdown.adapters.hosts.event import CALL_FAILED, Answer, Event, denial, remark
from passdown.adapters.hosts.project import Project
from passdown.adapters.hosts.session import recorded_tools, session_run
from passdown.adapters.hosts.watchlist import Watchlist
from passdown.calls import Ending
from passdown.contract import USER, Json, Request
from passdown.contract.text import printable
from passdown.rules import Policy, Proposal, names_tool
from passdown.rules.conditions import compiled
from passdown.rules.protect import changed_paths
from passdown.runs import Run, Verdict, internals
from passdown.runs.record.history import RunHistory
from passdown.runs.record.journal import Journal
from passdown.runs.record.policy import policy_of

# An `until` needs to know that a file was edited, and not what it holds.
_FILE_TEXT = ("content", "old_string", "new_string", "edits", "new_source")


def check(event: Event, project: Project, watchlist: Watchlist) -> Answer:
    with session_run(event, project, watchlist) as run:
        if run is None:
            return {}
        tool, policy = event.text("tool_name"), internals.read(run, policy_of)
        if any(rule.when and {"user", "user_turns"} & compiled(rule.when).variables for rule in policy.rules):
            _hear_user(event, run)
        # A total must count the calls that the host runs side by side.
        counted = tool.casefold() in policy.counted_tools
        verdict = internals.begin(
            run.agent(event.agent), tool, event.arguments, starts=counted, mode="rules", folder=event.folder
        )
        if verdict.allowed:
            return remark(printable(verdict.message)) if verdict.rules else {}
        return denial(printable(verdict.message)) | remark(*_ways_to_approve(run, project, verdict))


def record(event: Event, project: Project, watchlist: Watchlist) -> Answer:
    """Keep a call's outcome for the rules that wait on it, and its result only if a condition reads results."""
    with session_run(event, project, watchlist) as run:
        if run is None:
            return {}
        tool, policy = event.text("tool_name"), internals.read(run, policy_of)
        arguments = event.arguments
        if not any(names_tool(each, tool) for each in recorded_tools(policy)):
            call = Proposal(event.agent, tool, arguments)
            if not (any(rule.until for rule in policy.rules) and (call.command or changed_paths(call))):
                return {}
            arguments = {name: value for name, value in arguments.items() if name not in _FILE_TEXT}
        agent, kept = run.agent(event.agent), _reads_results(policy, tool)
        internals.record_ending(agent, tool, arguments, _ending(event), folder=event.folder, keeps_result=kept)
    return {}


def _reads_results(policy: Policy, tool: str) -> bool:
    return policy.counts(tool) and any("result" in (rule.when or "") for rule in policy.rules)


def _hear_user(event: Event, run: Run) -> None:
    """No hook is told what the user says, so for a condition on that the log is read."""
    from pathlib import Path

    from passdown.transcripts import read_transcript

    log = event.text("transcript_path")
    turns = read_transcript(Path(log).expanduser()).turns if log else []
    said = [turn.text.strip() for turn in turns if turn.role == "user" and turn.text.strip()]

    def hear(journal: Journal) -> None:
        heard = list(RunHistory(journal).requests(None))
        # After a rewind the log no longer continues what was heard, but its last turn is still the last.
        for text in said[len(heard) :] or [text for text in said[-1:] if [text] != heard[:1]]:
            journal.add(Request, USER, text=text)

    internals.write(run, hear)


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
    from passdown.transcripts import ToolCall
    from passdown.transcripts.readers.shell_output import unwrap

    call = ToolCall(event.text("tool_name"), {}, result=response if isinstance(response, str) else json.dumps(response))
    running = bool(unwrap(call))
    return Ending(call.result, call.failed, call.exit_code, running=running)


def _ways_to_approve(run: Run, project: Project, verdict: Verdict) -> list[str]:
    # A server's URL may hold a password, and the person's own $PASSDOWN_URL has it.
    store = ["--store", project.store] if project.store_is_file else []
    commands = (
        shlex.join(["passdown", "approve", run.id, verdict.id, "--by", authority, *store])
        for authority in dict.fromkeys(rule.authority for rule in verdict.rules)
    )
    return [printable(f"to let this call through once, run: {command}") for command in commands]
