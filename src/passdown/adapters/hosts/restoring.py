"""What a session is told after a compaction or a resume, and what a sub-agent is told at its start."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from passdown.adapters.hosts.event import Answer, Event, context, remark
from passdown.adapters.hosts.hosts import CONTEXT_LIMIT, HOSTS, Host
from passdown.adapters.hosts.project import Project
from passdown.adapters.hosts.watchlist import Watchlist
from passdown.briefs import Brief
from passdown.briefs.assignment import Assignment, Notice
from passdown.briefs.compiler import compile_brief
from passdown.briefs.size import Size
from passdown.contract import Call, DeadEnd, Entry, Message, PassdownError, Request, Rule
from passdown.contract.text import one_line
from passdown.extract import extract
from passdown.transcripts import read_transcript

_FRESH_STARTS = ("startup", "clear")
# Stated as fact: a host may take text that sounds like system orders for an injection.
_OF_THE_LOG = "Passdown compiled this from the session's whole log, including the turns from before any compaction."
_FOR_SUBAGENT = "Passdown compiled these rules and failed attempts from the session that started this agent."
_OF_THE_PROJECT = "Passdown compiled this from the project's passdown.toml and its record of this session."


def restore(event: Event, project: Project) -> Answer:
    """The rules and the log are read apart, so that a fault in one does not cost the other."""
    problems = project.misnamed_rules() if event.name == "SessionStart" else []
    rules, ledger = _from_store(event, project, problems)
    log = "" if event.text("source") in _FRESH_STARTS else event.text("transcript_path")
    entries = _from_log(log, problems) if log else []
    if event.name == "SubagentStart":
        opening, entries, ledger = _FOR_SUBAGENT, _rules_and_dead_ends(entries), ()
    else:
        opening, entries = _OF_THE_LOG if entries else _OF_THE_PROJECT, _without_summaries(entries)
    if not (rules or entries or ledger):
        return remark(*problems)

    assignment = Assignment(
        notices=(Notice("What sub-agents reported (their own words, not checked)", ledger),),
        read_with=f"passdown show {shlex.quote(log)} ID" if entries else "",
    )
    # The user's turns are not for a sub-agent, but a later one may take a rule back.
    known = {entry.id for entry in entries if isinstance(entry, Request) and event.name == "SubagentStart"}
    brief = _compile([*rules, *entries], assignment, known, HOSTS[event.host], len(opening) + 2, problems)
    text = f"{opening}\n\n{brief.text}" if brief.text.strip() else ""
    return context(event, text) | remark(*problems, *brief.warnings)


def _from_store(event: Event, project: Project, problems: list[str]) -> tuple[list[Rule], tuple[str, ...]]:
    try:
        if not project.in_use:
            return [], ()
        from passdown.adapters.hosts.session import session_run
        from passdown.adapters.hosts.subagents import latest_results

        with session_run(event, project, Watchlist(project, event)) as run:
            if run is None:
                return [], ()
            # The log numbers its own rules from r1 too.
            rules = [replace(rule, id=f"project-{rule.id}") for rule in run.agent(event.agent).rules()]
            return rules, latest_results(run)
    except (PassdownError, OSError, ValueError) as error:
        problems.append(one_line(f"the project's rules could not be read: {error}"))
        return [], ()


def _from_log(log: str, problems: list[str]) -> list[Entry]:
    try:
        return extract(read_transcript(Path(log).expanduser()))
    except PassdownError as error:
        problems.append(one_line(f"the session's log could not be read: {error}"))
        return []


def _without_summaries(entries: Sequence[Entry]) -> list[Entry]:
    """A summary of turns that the log still has adds nothing, and the host shows the latest one itself."""
    began = next((entry.seq for entry in entries if isinstance(entry, Request)), len(entries))
    return [e for e in entries if not (isinstance(e, Message) and e.voice == "summary" and e.seq > began)]


def _rules_and_dead_ends(entries: Sequence[Entry]) -> list[Entry]:
    overcome = {settled for entry in entries for settled in entry.settles}
    system_prompts = {entry.id for entry in entries if isinstance(entry, Message) and entry.voice == "system"}
    kept = [
        entry
        for entry in entries
        if isinstance(entry, (Rule, DeadEnd)) and entry.id not in overcome and entry.origin not in system_prompts
    ]
    failed = {entry.origin for entry in kept}
    context = [e for e in entries if isinstance(e, Request) or (isinstance(e, Call) and e.id in failed)]
    return sorted([*kept, *context], key=lambda entry: entry.seq)


def _compile(
    entries: list[Entry], assignment: Assignment, known: set[str], host: Host, taken: int, problems: list[str]
) -> Brief:
    size = Size(CONTEXT_LIMIT - taken, CONTEXT_LIMIT - taken, host.measure)
    brief = compile_brief(entries, assignment, size=size, known=known, whole=not known, stretch=True)
    if size.share(brief.text) > 1:
        problems.append("the project's rules alone are over the host's size limit, so it shows the model only a part")
    return brief
