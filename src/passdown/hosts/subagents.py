"""Putting a sub-agent's result into the ledger. Its start brings no task text, so all of it is written at its end."""

from contextlib import suppress
from pathlib import Path

from passdown.contract import Statement, TranscriptError, digest
from passdown.contract.text import clip, one_line
from passdown.hosts.clients import host_named
from passdown.hosts.event import MAIN_AGENT, Event
from passdown.hosts.project import Project
from passdown.hosts.session import open_store, start_run
from passdown.runs import Conflict, DuplicateTask, Run
from passdown.text.redaction import redact
from passdown.transcripts import Turn, read_transcript
from passdown.transcripts.readers.opencode import report

_HANDBACK_TOOL = "SubagentHandback"
_SHOWN = 5


def record_result(event: Event, project: Project) -> None:
    if not event.text("agent_type").strip():  # The host's own summariser, which was given no task.
        return
    agent_id, turns = event.required("agent_id"), _turns(event.text("agent_transcript_path"))
    asked = [place for place, turn in enumerate(turns) if turn.role == "instruction" and turn.text.strip()]
    # A sub-agent that was resumed has several tasks in one log.
    task = event.text("task").strip() or host_named(event.host).task_of(event.text("agent_transcript_path"))
    task = task or (turns[asked[-1]].text if asked else "")
    task = task or f"Sub-agent {agent_id}, whose task the host did not log"
    result = _result(event, turns[asked[-1] if asked else 0 :])
    with open_store(project) as store, suppress(DuplicateTask, Conflict):  # The same stop, reported again.
        sender = start_run(store, event, project).agent(MAIN_AGENT)
        delivery = sender.delegate(event.agent, task, force=True, key=digest([agent_id, result]))
        if result:
            delivery.done(result)
        else:
            delivery.fail("it ended without a result", retry=False)


def latest_results(run: Run) -> tuple[str, ...]:
    lines = []
    for delegation in run.ledger()[-_SHOWN:]:
        result = run.read(delegation.result) if delegation.result else None
        said = result.text if isinstance(result, Statement) else delegation.note
        lines.append(f"{delegation.receiver}: {_gist(delegation.task, 80)} → {delegation.status}: {_gist(said, 160)}")
    return tuple(lines)


def _gist(text: str, most: int) -> str:
    return clip(one_line(redact(text[:4000])), most)  # A secret that is cut first may no longer look like one.


def _turns(log: str) -> list[Turn]:
    try:
        return read_transcript(Path(log).expanduser()).turns if log else []
    except TranscriptError:  # The result matters more than the task's wording.
        return []


def _result(event: Event, turns: list[Turn]) -> str:
    """Where a sub-agent reports through a tool, its last message is only a sign-off."""
    reports = [call.args.get("message") for turn in turns for call in turn.calls if call.name == _HANDBACK_TOOL]
    last_words = [turn.text for turn in turns[-1:] if turn.role == "agent" and not turn.calls]
    candidates = (*reports[-1:], report("task", event.text("last_assistant_message")), *last_words)
    return next((text.strip() for text in candidates if isinstance(text, str) and text.strip()), "")
