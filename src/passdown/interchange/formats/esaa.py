"""ESAA-Conversational: an event log, and four files that are projected from it."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from passdown.briefs import entry_text
from passdown.contract import (
    USER,
    DeadEnd,
    Decision,
    Entry,
    Json,
    Message,
    Question,
    Request,
    Rule,
    Statement,
    Step,
    StepStatus,
    digest,
)
from passdown.contract.text import clip, one_line
from passdown.interchange.disk import Folder, json_text, parse_json
from passdown.interchange.errors import InterchangeError, located
from passdown.interchange.fields import Fields, timestamp
from passdown.interchange.formats import Format
from passdown.interchange.formats.markdown import escape
from passdown.interchange.items import ITEM_FIELDS, Collector, as_sentence, tagged
from passdown.interchange.snapshot import Snapshot

_LOG = "activity.jsonl"
_TURNS = ("conversation_turn", "pre_compact_sync")
_TASK_DETAILS = ("description", "next_step", "evidence")
_WRITTEN = {"pending": "open", "in_progress": "in_progress", "done": "completed"}
_READ: dict[str, StepStatus] = {
    **dict.fromkeys(("open", "pending", "blocked"), "pending"),
    "in_progress": "in_progress",
    **dict.fromkeys(("completed", "done", "closed"), "done"),
    **dict.fromkeys(("cancelled", "canceled"), "dropped"),
}


def _holds(entry: Entry) -> tuple[str, ...]:
    if isinstance(entry, Message):
        return ("text", "author") if entry.voice == "agent" else ()
    if isinstance(entry, Step):
        return ("text", "author", "status")
    return ITEM_FIELDS[entry.kind] if isinstance(entry, (Request, Decision, Rule, DeadEnd, Question)) else ()


def _write(standing: Snapshot, folder: Path, _redact: bool) -> dict[Path, str]:
    task_ids = {step.id: f"CONV-{number:03}" for number, step in enumerate(standing.of(Step), 1)}
    events: list[dict[str, Json]] = []
    for entry in standing.of(Statement):
        for event in _events(entry, task_ids.get(entry.id), standing.run_id):
            by_user = isinstance(entry, Request)
            common = {
                "event_id": digest([standing.run_id, entry.id, event["event"]])[7:],
                "ts": timestamp(entry.at or standing.now),
                "actor": USER if by_user else "assistant",
                "agent_id": None if by_user else entry.author,
                "workspace_root": str(Path(os.path.realpath(folder)).parent),
            }
            text = event.get("decision", entry.text)
            events.append({**common, **event, "summary": clip(one_line(text), 160), "text": text})
    tasks = [
        {"id": task_ids[step.id], "title": step.text, "status": _WRITTEN[step.status]}
        | dict.fromkeys(_TASK_DETAILS)
        | {"completed_at": timestamp(step.at or standing.now) if step.status == "done" else None}
        for step in standing.of(Step)
    ]
    files = {
        **_pages(standing, task_ids),
        "tasks.json": json_text({"schema_version": "conversation-esaa.tasks.v0.1", "tasks": tasks}),
        _LOG: "".join(json_text(event, indent=None) for event in events),
    }
    return {folder / name: text for name, text in files.items()}


def _events(entry: Statement, task_id: str | None, run_id: str) -> Iterator[dict[str, Json]]:
    if isinstance(entry, (Request, Message)):
        place = {"source_session_id": run_id, "source_path": f"passdown:{entry.id}", "source_index": entry.seq}
        yield {"event": _TURNS[0], "source": "passdown", **place}
    elif isinstance(entry, Step):
        yield {"event": "task.created", "task_id": task_id, "title": entry.text, "status": "open"}
        if entry.status != "pending":
            event = "task.closed" if entry.status == "done" else "task.updated"
            yield {"event": event, "task_id": task_id, "status": _WRITTEN[entry.status]}
    elif isinstance(entry, Decision):
        yield {"event": "decision.recorded", "decision": entry.text, "rationale": entry.because, "related_turns": []}
    else:  # ESAA writes its pages anew from the events that it knows, so anything else would drop out of them.
        said = {"decision": as_sentence(entry), "rationale": "", "related_turns": []}
        yield {"event": "decision.recorded", **said, **tagged(entry)}


def _pages(standing: Snapshot, task_ids: dict[str, str]) -> dict[str, str]:
    def page(title: str, *sections: tuple[str, Iterable[str]]) -> str:
        blocks = [(name, [f"- {escape(line)}" for line in lines] or ["None."]) for name, lines in sections]
        return "\n\n".join([f"# {title}", *("\n".join([f"## {name}", "", *lines]) for name, lines in blocks)]) + "\n"

    rules = [as_sentence(rule) for rule in standing.of(Rule)]
    decisions = ("Decisions", [entry_text(each) for each in standing.of(Decision)])
    unsettled = [as_sentence(each) for each in standing.of(Statement) if isinstance(each, (DeadEnd, Question))]
    tasks = [f"{task_ids[step.id]}: {step.text}" for step in standing.open_steps]
    turns = [each for each in standing.of(Statement) if isinstance(each, (Request, Message))]
    return {
        "handoff.md": page(
            "Handoff",
            ("Reading order", ["handoff.md", "state.md", "decisions.md", "tasks.json"]),
            ("Operating rules", rules),
            ("Open tasks", tasks),
            ("Next action", tasks[:1]),
        ),
        "state.md": page(
            "State",
            ("Goal", [each.text for each in standing.of(Request)[:1]]),
            decisions,
            ("Current state", unsettled),
            ("Recent events", [f"{each.author}: {clip(one_line(each.text), 160)}" for each in turns[-8:]]),
            ("Next action", tasks[:1]),
        ),
        "decisions.md": page("Decisions", decisions, ("Rules", rules), ("Dead ends and open questions", unsettled)),
    }


def _read(folder: Folder) -> Collector:
    """The log is the truth, so the projections are not read."""
    out = Collector("assistant")
    tasks: dict[str, Step] = {}
    unread: dict[str, None] = {}
    for number, event in _own_events(folder, out):
        with located(f"{_LOG}, line {number}"):
            kind = event.text("event")
            by_user = event.text("actor", "") == USER
            author = USER if by_user else event.text("agent_id", "") or event.text("source", out.author)
            at = event.time("ts")
            if kind in _TURNS:
                _add_turn(event, author, at, out)
            elif kind == "decision.recorded":
                if not out.add_tagged(event, text := event.text("decision"), at=at):
                    out.add(Decision, text=text, because=event.text("rationale", ""), author=author, at=at)
            elif kind in ("task.created", "task.updated", "task.closed"):
                tasks[event.text("task_id")] = _add_task(event, tasks, author, out)
            else:
                unread[kind] = None
    if unread:
        out.warnings.append(f"Passdown has no place for these events: {', '.join(unread)}")
    return out


def _own_events(folder: Folder, out: Collector) -> list[tuple[int, Fields]]:
    """As in ESAA, another workspace's events are left out. In a folder that has moved, none can be told apart."""
    events, roots, seen = [], [], set()
    for number, line in enumerate(folder.text(_LOG).split("\n"), 1):
        with located(f"{_LOG}, line {number}"):
            event = Fields(parse_json(line)) if line.strip() else None
            if event and (event_id := event.text("event_id", f"line {number}")) not in seen:
                seen.add(event_id)
                events.append((number, event))
                roots.append(os.path.normpath(root) if (root := event.text("workspace_root", "")) else "")
    here = str(folder.path.parent)
    own = [event for event, root in zip(events, roots, strict=True) if root in (here, "")]
    if here in roots and len(own) < len(events):
        out.warnings.append(f"left out the events of other workspaces: {len(events) - len(own):,}")
    elif len(set(roots) - {""}) > 1:
        out.warnings.append("the log has events of several workspaces, none of them this one, and all were read")
    return own if here in roots else events


def _add_turn(event: Fields, author: str, at: float | None, out: Collector) -> None:
    text = event.text("text", "") or event.text("summary")
    if event.text("actor") == USER:
        out.add_request(text, find_rules=event.text("source", "") != "passdown", at=at)
    else:
        out.add(Message, text=text, author=author, at=at)


def _add_task(event: Fields, tasks: dict[str, Step], author: str, out: Collector) -> Step:
    kind, before = event.text("event"), tasks.get(event.text("task_id"))
    if before is None and kind != "task.created":
        raise InterchangeError(f"task_id {event.text('task_id')!r:.40} names no task that was created before it")
    usual = "completed" if kind == "task.closed" else _WRITTEN.get(before.status, "cancelled") if before else "open"
    title = event.text("title", before.extra["title"] if before else None)
    details = [f"{name.replace('_', ' ')}: {event.text(name)}" for name in _TASK_DETAILS if event.text(name, "")]
    unchanged = before and not details and title == before.extra["title"]
    return out.add(
        Step,
        text=before.text if before and unchanged else title + (f" ({'; '.join(details)})" if details else ""),
        status=_READ[event.choice("status", _READ, usual)],
        replaces=before and before.id,
        author=author,
        at=event.time("ts"),
        extra={"title": title},
    )


FORMAT = Format(_holds, _write, _read, (".conversation-esaa",))
