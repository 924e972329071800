"""A handoff as an A2A task. It is worked out from the record each time, with only what its caller may see."""

from collections.abc import Iterable
from dataclasses import replace

from a2a.types import Artifact, Message, Role, Task, TaskState, TaskStatus
from a2a.utils.errors import TaskNotFoundError
from google.protobuf.json_format import ParseDict

from passdown import contract
from passdown.contract import Entry, Json, Receipt
from passdown.runs import Agent, Delegation, Report, Run
from passdown.runs.overview import redactor_for
from passdown.server.a2a.extension import receipt_artifact
from passdown.server.a2a.inbound.caller import MESSAGE_MEMO, Caller
from passdown.server.a2a.memos import read_memos
from passdown.server.a2a.parts import file_part, result_part, text_part
from passdown.text.redaction import redact

Memos = list[tuple[int, dict[str, Json]]]

_ENDED = {
    "done": TaskState.TASK_STATE_COMPLETED,
    "failed": TaskState.TASK_STATE_FAILED,
    "rejected": TaskState.TASK_STATE_REJECTED,
    "canceled": TaskState.TASK_STATE_CANCELED,
}


def memos_by_task(entries: Iterable[Entry]) -> dict[str, Memos]:
    """The messages that a caller has sent in one run."""
    found: dict[str, Memos] = {}
    for seq, memo in read_memos(entries, MESSAGE_MEMO):
        found.setdefault(memo["task"], []).append((seq, memo))
    return found


def latest_of(run: Run, task_id: str) -> Delegation:
    """A task keeps its id when its receiver passes the work on."""
    handoff = run.delegation(task_id)
    while handoff.passed_to:
        handoff = run.delegation(handoff.passed_to)
    return handoff


def state_of(latest: Delegation, task_id: str) -> TaskState:
    if latest.question:
        return TaskState.TASK_STATE_INPUT_REQUIRED
    untouched = latest.id == task_id and not latest.attempts
    return _ENDED.get(latest.status, TaskState.TASK_STATE_SUBMITTED if untouched else TaskState.TASK_STATE_WORKING)


def changed_at(run: Run, latest: Delegation) -> int:
    """In nanoseconds, rounded to the millisecond that A2A's timestamps have."""
    last = latest.attempts[-1] if latest.attempts else None
    moment = (last.ended_at or last.started_at) if last else latest.sent_at
    if latest.ended_seq and latest.status != "done":  # It may have ended with no attempt under way.
        moment = run.events(after=latest.ended_seq - 1, limit=1)[0].at
    return int(moment * 1000) * 1_000_000


def task_of(caller: Caller, task_id: str, *, with_artifacts: bool = True) -> Task:
    run = caller.run_of(task_id)
    sender = run.agent(caller.name)
    report = sender.report(task_id)
    report = replace(report, text=redactor_for(run).text(report.text))
    entries = sender.entries()
    memos = memos_by_task(entries).get(task_id, [])
    if memos and memos[0][1]["agent"] != caller.agent:
        raise TaskNotFoundError
    task = Task(id=task_id, context_id=memos[0][1]["context"] if memos else run.id)
    task.status.CopyFrom(_status(run, task, report))
    task.history.extend(_history(task, memos, report))
    if caller.has_extension and (receipt := _receipt(run, task_id, memos)):
        task.artifacts.append(receipt_artifact(receipt))
    if with_artifacts and report.status == "done":
        task.artifacts.extend(_results(sender, report))
    return task


def _status(run: Run, task: Task, report: Report) -> TaskStatus:
    latest = report.delegation
    status = TaskStatus(state=state_of(latest, task.id))
    status.timestamp.FromNanoseconds(changed_at(run, latest))
    if latest.question:
        status.message.CopyFrom(_from_agent(task, latest.question, report.text))
    elif remark := _remark(latest):
        status.message.CopyFrom(_from_agent(task, f"{latest.status}-{len(latest.attempts)}", remark))
    return status


def _remark(latest: Delegation) -> str:
    if latest.status == "waiting":
        return f"Every attempt failed, and a person has been asked what to do. The last said: {latest.note}"
    if latest.overdue:
        return "No worker has picked this up, and a person has been told."
    if latest.status == "sent" and latest.note:
        return f"Queued again: {latest.note}"
    return latest.note if not latest.open else ""


def _history(task: Task, memos: Memos, report: Report) -> list[Message]:
    turns = {
        seq: ParseDict(memo["message"], Message(task_id=task.id, context_id=task.context_id)) for seq, memo in memos
    }
    # The first message is noted after its handoff is sent, and a quick worker may have asked something by then.
    first = [turns.pop(memos[0][0])] if memos else []
    asked = {attempt.reason for attempt in report.delegation.attempts if attempt.ending == "asked"}
    for entry in report.entries:
        if isinstance(entry, contract.Question) and entry.id in asked:
            turns[entry.seq] = _from_agent(task, entry.id, entry.text)
    return [*first, *(turns[seq] for seq in sorted(turns))]


def _results(sender: Agent, report: Report) -> list[Artifact]:
    visible = any(entry.id == report.delegation.result for entry in report.entries)
    text = report.text if visible else "The task is done. Its result rests on what is withheld from you."
    result = Artifact(artifact_id="result", name="result", parts=[result_part(text)])
    result.metadata.update({"verified": report.verified})
    files = [entry for entry in report.entries if isinstance(entry, contract.Artifact)]
    return [result, *(Artifact(artifact_id=each.id, name=each.name, parts=[file_part(sender, each)]) for each in files)]


def _receipt(run: Run, task_id: str, memos: Memos) -> Receipt | None:
    """The worker's own receipt, put in the ids that the sender knows."""
    accepted = [attempt.number for attempt in run.delegation(task_id).attempts if attempt.receipt]
    ours = run.receipt(task_id, accepted[-1]) if accepted and memos and "handoff" in memos[0][1] else None
    if ours is None:
        return None
    return Receipt(
        handoff_id=memos[0][1]["handoff"],
        receiver=ours.receiver,
        attempt=ours.attempt,
        brief_digest=memos[0][1]["brief_digest"],
        rules=tuple(theirs for _, memo in memos for theirs, here in memo["rules"].items() if here in ours.rules),
        at=ours.at,
    )


def _from_agent(task: Task, name: str, text: str) -> Message:
    return Message(
        message_id=f"{task.id}-{name}",
        role=Role.ROLE_AGENT,
        task_id=task.id,
        context_id=task.context_id,
        parts=[text_part(redact(text))],
    )
