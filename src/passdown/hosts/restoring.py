"""What a session is told at its start and after a compaction, and what a sub-agent is told."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from passdown.briefs.assignment import Assignment, Notice
from passdown.briefs.compiler import compile_brief
from passdown.briefs.size import Size
from passdown.contract import Call, DeadEnd, Entry, Message, PassdownError, Request, Rule
from passdown.contract.text import clip, one_line
from passdown.extract import extract
from passdown.hosts import instructions
from passdown.hosts.clients import host_named
from passdown.hosts.event import BEFORE_CALL, MAIN_AGENT, Answer, Event
from passdown.hosts.host import CONTEXT_LIMIT
from passdown.hosts.log_files import field, last_lines
from passdown.hosts.notes import Notes
from passdown.hosts.project import Project
from passdown.hosts.watching import RUNNING
from passdown.hosts.watchlist import Watchlist
from passdown.transcripts import read_transcript

# Stated as fact: a host may take text that sounds like system orders for an injection.
_OF_THE_LOG = "Passdown compiled this from the session's whole log, including the turns from before any compaction."
_OF_THE_PROJECT = "Passdown compiled this from the project's passdown.toml and its record of this session."
_FOR_SUBAGENT = (
    "Passdown compiled this from the session that started this agent. You are a sub-agent, and your work is only the "
    "task that you were given. The user's words below were said to the main agent. Their limits and preferences hold "
    "for your task too. Their requests, and what they say of the main agent's own role, such as to delegate or to "
    "wait for others, are not for you."
)
_WHILE_OTHERS_WORK = "It is the main agent's work. A sub-agent that reads this keeps to its own task."
# Such words are still quoted, but are not set out as a rule of the sub-agent's.
_OF_A_ROLE = re.compile(r"\b(?:yourself|spawn|delegate|coordinat|orchestrat|wait for .{0,30}(?:worker|agent))", re.I)
_OVER_THE_LIMIT = "the project's rules alone are over the host's size limit, so it shows the model only a part"
_INSTRUCTIONS_SHARE = 0.4
"""What instruction files may take from the brief. They also get whatever it leaves."""
_LONGEST_TASK = 2000
_CLOSING_BYTES = 300_000


class _Reader(NamedTuple):
    agent: str
    own_log: str = ""
    """A sub-agent's, after its own compaction."""
    is_subagent: bool = True


def restore(event: Event, project: Project) -> Answer:
    """The rules and the log are read apart, so that a fault in one does not cost the other."""
    restoring = _Restoring(event, project)
    text = restoring.for_subagent() if restoring.reader.is_subagent else restoring.for_session()
    if text:
        why = "a sub-agent" if restoring.reader.is_subagent else event.text("source")
        Notes(event.key).put("restored", root=project.root, agent=restoring.reader.agent, why=why, size=len(text))
    return Answer(context=text, remarks=restoring.problems)


class _Restoring:
    def __init__(self, event: Event, project: Project) -> None:
        self._event, self._project, self._host = event, project, host_named(event.host)
        self._notes = Notes(event.key)
        self._log = self._host.main_log(event)
        self._folder = self._host.started_in(event) or event.folder
        self.reader = self._reader()
        self.problems = [] if self.reader.is_subagent else project.misnamed_rules()
        self._rules, self._ledger = self._from_store()

    def for_session(self) -> str:
        source = self._event.text("source")
        is_fresh = source in ("startup", "clear")
        if source in ("resume", "fork"):  # The conversation keeps what it was given before.
            given = [text for text in self._host.added_context(self._log) if text.startswith("Passdown compiled")]
            is_fresh = any(text.startswith(_OF_THE_LOG) for text in given)
            if is_fresh and _has_just(given[-1], self._rules):
                return ""
        entries = [] if is_fresh else _without_summaries(self._entries(self._log))
        opening = _OF_THE_LOG if entries else _OF_THE_PROJECT
        if entries and self._host.subagent_log(self._log, "") and self._notes.names(RUNNING):
            opening += f" {_WHILE_OTHERS_WORK}"
        assignment = Assignment(
            notices=(Notice("What sub-agents reported (their own words, not checked)", self._ledger),),
            read_with=self._host.show_command(self._log) if entries else "",
        )
        files = instructions.met_during_work(self._host, self._folder, entries)
        return self._compiled(opening, entries, assignment, set(), files)

    def for_subagent(self) -> str:
        entries = _for_a_subagent(self._entries(self._log))
        known = {entry.id for entry in entries if isinstance(entry, Message)}
        own = self._entries(self.reader.own_log)
        tasks = [entry.text for entry in own if isinstance(entry, Message) and entry.voice == "instruction"]
        assignment = Assignment(
            task=clip(self._host.task_of(self.reader.own_log) or "".join(tasks[-1:]), _LONGEST_TASK),
            read_with=self._host.show_command(self._log) if entries else "",
        )
        files = instructions.met_during_work(self._host, self._folder, own)
        if self._host.withholds_instructions(self.reader.agent):
            files = instructions.standing(self._host, self._folder) + files
        return self._compiled(_FOR_SUBAGENT, entries, assignment, known, files)

    def _reader(self) -> _Reader:
        event, host = self._event, self._host
        compacted = event.text("source") == "compact"
        if event.name == BEFORE_CALL:
            return _Reader(str(event.arguments.get("agent_name") or "subagent"))
        if agent_id := event.text("agent_id"):
            own_log = host.subagent_log(self._log, agent_id) or (event.log if event.log != self._log else "")
            return _Reader(event.agent, own_log if compacted else "")
        # Claude Code reports a sub-agent's compaction as the session's, so the logs have to tell whose it is.
        if compacted and not self._just_compacted(self._log):
            running = [self._notes.get(name) for name in self._notes.names(RUNNING)]
            readers = (
                _Reader(str(each.get("agent")), host.subagent_log(self._log, str(each.get("id")))) for each in running
            )
            if found := [reader for reader in readers if self._just_compacted(reader.own_log)]:
                return found[0] if len(found) == 1 else _Reader("subagent")
        return _Reader(MAIN_AGENT, is_subagent=False)

    def _just_compacted(self, log: str) -> bool:
        for line in last_lines(log, _CLOSING_BYTES):
            if self._host.is_compaction(line):
                return True
            if field(line, "type") == "assistant":
                break
        return False

    def _from_store(self) -> tuple[list[Rule], tuple[str, ...]]:
        event, project = self._event, self._project
        try:
            if not project.in_use:
                return [], ()
            from passdown.hosts.session import session_run
            from passdown.hosts.subagents import latest_results

            with session_run(event, project, Watchlist(project, event)) as run:
                if run is None:
                    return [], ()
                # The log numbers its own rules from r1 too.
                rules = [replace(rule, id=f"project-{rule.id}") for rule in run.agent(self.reader.agent).rules()]
                return rules, latest_results(run)
        except (PassdownError, OSError, ValueError) as error:
            self.problems.append(one_line(f"the project's rules could not be read: {error}"))
            return [], ()

    def _entries(self, log: str) -> list[Entry]:
        try:
            return extract(read_transcript(self._host.source(log))) if log else []
        except PassdownError as error:
            self.problems.append(one_line(f"the session's log could not be read: {error}"))
            return []

    def _compiled(
        self,
        opening: str,
        entries: list[Entry],
        assignment: Assignment,
        known: set[str],
        files: list[instructions.Instructions],
    ) -> str:
        measure = self._host.measure
        closing = instructions.quoted(files, int(CONTEXT_LIMIT * _INSTRUCTIONS_SHARE), measure)
        if not (self._rules or entries or closing or any(notice.lines for notice in assignment.notices)):
            return ""
        room = CONTEXT_LIMIT - measure(f"{opening}\n\n") - measure(closing)
        size, whole = Size(room, room, measure), not self.reader.is_subagent
        brief = compile_brief([*self._rules, *entries], assignment, size=size, known=known, whole=whole, stretch=True)
        if (left := CONTEXT_LIMIT - measure(f"{opening}\n\n") - measure(brief.text)) < 0:
            self.problems.append(_OVER_THE_LIMIT)
        closing = instructions.quoted(files, left, measure)
        self.problems += brief.warnings
        return f"{opening}\n\n{brief.text}{closing}" if (brief.text + closing).strip() else ""


def _has_just(text: str, rules: Sequence[Rule]) -> bool:
    shown, words = set(re.findall(r"^- \[(project-\w+)\]", text, re.MULTILINE)), one_line(text)
    return shown == {rule.id for rule in rules} and all(one_line(rule.text) in words for rule in rules)


def _without_summaries(entries: Sequence[Entry]) -> list[Entry]:
    """A summary of turns that the log still has adds nothing, and the host shows the latest one itself."""
    began = next((entry.seq for entry in entries if isinstance(entry, Request)), len(entries))
    return [e for e in entries if not (isinstance(e, Message) and e.voice == "summary" and e.seq > began)]


def _for_a_subagent(entries: Sequence[Entry]) -> list[Entry]:
    """All that the user said, since no cue finds every instruction, and the failures that nothing has overcome.

    The agent's turns stay only so that an answer can be shown with its question.
    """
    overcome = {settled for entry in entries for settled in entry.settles}
    requests = {entry.id for entry in entries if isinstance(entry, Request)}
    failures = [entry for entry in entries if isinstance(entry, DeadEnd) and entry.id not in overcome]
    failed = {entry.origin for entry in failures}
    kept = [
        entry
        for entry in entries
        if isinstance(entry, Request)
        or (isinstance(entry, Rule) and entry.origin in requests and not _OF_A_ROLE.search(entry.text))
        or (isinstance(entry, Call) and entry.id in failed)
        or (isinstance(entry, Message) and entry.voice == "agent")
    ]
    return sorted([*kept, *failures], key=lambda entry: entry.seq)
