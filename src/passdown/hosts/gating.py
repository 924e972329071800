"""Before and after a tool call."""

from contextlib import suppress

from passdown.contract import USER, PassdownError, Request
from passdown.contract.text import printable
from passdown.hosts.clients import host_named
from passdown.hosts.event import Answer, Event
from passdown.hosts.log_files import size_of
from passdown.hosts.notes import Notes
from passdown.hosts.open_shells import UNSEEN_SHELL, opens_unseen_shell
from passdown.hosts.project import Project
from passdown.hosts.session import recorded_tools, session_run
from passdown.hosts.watchlist import Watchlist
from passdown.journal.history import RunHistory
from passdown.journal.journal import Journal
from passdown.journal.policy import policy_of
from passdown.rules import Policy, Proposal, names_tool
from passdown.rules.conditions import compiled
from passdown.rules.forms.protect import changed_paths
from passdown.runs import Run, Verdict, internals

# An `until` needs to know that a file was edited, and not what it holds.
_FILE_TEXT = ("content", "old_string", "new_string", "oldString", "newString", "edits", "new_source")
_LARGEST_LOG_FOR_A_NAME = 10_000_000


def check(event: Event, project: Project, watchlist: Watchlist) -> Answer:
    with session_run(event, project, watchlist) as run:
        if run is None:
            return Answer()
        tool, policy = event.tool, internals.read(run, policy_of)
        if any(rule.when and {"user", "user_turns"} & compiled(rule.when).variables for rule in policy.rules):
            _hear_user(event, run)
        # A total must count the calls that the host runs side by side.
        if counted := tool.casefold() in policy.counted_tools:
            from passdown.hosts.refusals import take_back_refused

            take_back_refused(event, run)
        verdict = internals.begin(
            run.agent(event.agent), tool, event.arguments, starts=counted, mode="rules", folder=event.folder
        )
        if not verdict.allowed:
            Notes(event.key).put("denied", root=project.root, run=run.id, call=verdict.id)
            _name_the_run(event, run)
            return _denial(verdict)
        if opens_unseen_shell(event, policy, Proposal(event.agent, tool, event.arguments)):
            return Answer(denial=UNSEEN_SHELL)
        return Answer(remarks=[printable(verdict.message)] if verdict.rules else [])


def _name_the_run(event: Event, run: Run) -> None:
    """A person is about to look for it, and runs are listed by their first request."""
    heard = internals.read(run, lambda view: next(RunHistory(view).requests(None), None))
    if heard is None and size_of(event.log) < _LARGEST_LOG_FOR_A_NAME:
        with suppress(PassdownError):
            _hear_user(event, run, most=1)


def _denial(verdict: Verdict) -> Answer:
    """Without the lines that a rule left at their defaults, which only repeat the rest."""
    said = ["  Consequence: the call does not run"]
    for rule in verdict.rules:
        said += [
            f"  Prerequisite: {rule.authority} approves",
            f"  Prerequisite: {' and '.join(rule.until)} has succeeded",
        ]
    lines = [line for line in verdict.message.split("\n") if line not in said]
    if "has already refused" in lines[-1]:
        return Answer(denial=printable("\n".join(lines)))
    # Some hosts show the person only what the model is told.
    lines.append("The user can let it through once with `passdown approve`.")
    return Answer(denial=printable("\n".join(lines)), remarks=["to let this call through once, run: passdown approve"])


def record(event: Event, project: Project, watchlist: Watchlist) -> Answer:
    """Keep a call's outcome for the rules that wait on it, and its result only if a condition reads results."""
    with session_run(event, project, watchlist) as run:
        if run is None:
            return Answer()
        tool, policy = event.tool, internals.read(run, policy_of)
        arguments = event.arguments
        if not any(names_tool(each, tool) for each in recorded_tools(policy)):
            call = Proposal(event.agent, tool, arguments)
            if not (any(rule.until for rule in policy.rules) and (call.command or changed_paths(call))):
                return Answer()
            arguments = {name: value for name, value in arguments.items() if name not in _FILE_TEXT}
        agent, kept = run.agent(event.agent), _reads_results(policy, tool)
        ending = host_named(event.host).ending(event)
        internals.record_ending(agent, tool, arguments, ending, folder=event.folder, keeps_result=kept)
    return Answer()


def _reads_results(policy: Policy, tool: str) -> bool:
    return policy.counts(tool) and any("result" in (rule.when or "") for rule in policy.rules)


def _hear_user(event: Event, run: Run, most: int | None = None) -> None:
    """No hook is told what the user says, so for a condition on that the log is read."""
    from passdown.transcripts import read_transcript

    host = host_named(event.host)
    turns = read_transcript(host.source(log)).turns if (log := host.main_log(event)) else []
    said = [turn.text.strip() for turn in turns if turn.role == "user" and turn.text.strip()][:most]

    def hear(journal: Journal) -> None:
        heard = list(RunHistory(journal).requests(None))
        # After a rewind the log no longer continues what was heard, but its last turn is still the last.
        for text in said[len(heard) :] or [text for text in said[-1:] if [text] != heard[:1]]:
            journal.add(Request, USER, text=text)

    internals.write(run, hear)
