"""The YAML state file that one session leaves for the next, with `next_session.first_actions`."""

from datetime import UTC, datetime
from difflib import get_close_matches
from itertools import chain
from pathlib import Path

from passdown.contract import (
    DeadEnd,
    Entry,
    Finding,
    Json,
    Message,
    Question,
    Request,
    Rule,
    Statement,
    Step,
    StepStatus,
)
from passdown.interchange.fields import Fields, as_keyword, timestamp
from passdown.interchange.formats import Format, plain_yaml
from passdown.interchange.items import ITEM_FIELDS, Collector, as_item, as_sentence
from passdown.interchange.snapshot import Snapshot

_FIRST_ACTIONS = 3
_LISTS = {f"{kind}s": kind for kind in ITEM_FIELDS}
_OWN_KEYS = ("meta", "status", "completed_tasks", "pending_tasks", "next_session")
_UPCOMING = ("first_actions", "context_needed")
_KNOWN_KEYS = {*_OWN_KEYS, *_UPCOMING, *_LISTS, *chain(*ITEM_FIELDS.values()), "description", "summary", "written_by"}
_STATUSES: dict[str, StepStatus] = {
    **dict.fromkeys(("in_progress", "doing", "active", "wip"), "in_progress"),
    **dict.fromkeys(("done", "completed"), "done"),
    **dict.fromkeys(("cancelled", "canceled"), "dropped"),
    **dict.fromkeys(("pending", "todo", "ready", "not_started", ""), "pending"),
}


def _holds(entry: Entry) -> tuple[str, ...]:
    return ("text", "status") if isinstance(entry, Step) else ITEM_FIELDS.get(entry.kind, ())


def _write(standing: Snapshot, path: Path, _redact: bool) -> dict[Path, str]:
    upcoming = standing.open_steps[:_FIRST_ACTIONS] or standing.of(Request)[-1:]
    needed = [each for each in standing.of(Statement) if isinstance(each, (Rule, DeadEnd, Question))]
    lists = {key: [as_item(each) for each in standing.entries if each.kind == kind] for key, kind in _LISTS.items()}
    state = {
        "meta": {"written_by": "passdown", "written_at": timestamp(standing.now), "trigger": "export"},
        "status": "in_progress" if standing.open_steps else "idle",
        **{key: items for key, items in lists.items() if items},
        "completed_tasks": [{"id": s.id, "summary": s.text} for s in standing.of(Step) if s.status == "done"],
        "pending_tasks": [{"id": s.id, "description": s.text, "status": s.status} for s in standing.open_steps],
        "next_session": {
            "first_actions": [each.text for each in upcoming],
            "context_needed": [as_sentence(each) for each in needed],
        },
    }
    if path.is_dir():
        path /= f"state_passdown_{datetime.fromtimestamp(standing.now, UTC):%Y%m%d_%H%M%S}.yaml"
    return {path: plain_yaml.dump(state)}


def _read(text: str) -> Collector:
    state = Fields(plain_yaml.parse(text, _KNOWN_KEYS))
    upcoming = state.part("next_session")
    if "rules" in upcoming.raw:
        raise upcoming.error("rules", "would bind nobody there: move it to the top level, with no indent")
    if "first_actions" not in upcoming.raw:
        raise upcoming.error("first_actions", "is missing")
    out = Collector(state.part("meta", required=False).text("written_by", "previous session"))
    out.warnings += plain_yaml.cuts(text)
    lists = {key: kind for key, kind in _LISTS.items() if _are_items(state.raw.get(key), kind)}
    for key, kind in lists.items():
        for item in state.parts(key):
            out.add_item(kind, item)
    for rule in _lines(state, "rules") if "rules" not in lists else ():
        out.add(Rule, text=rule)
    said = {text for each in out.entries if isinstance(each, Statement) for text in (each.text, as_sentence(each))}
    _add_steps(state, _lines(upcoming, "first_actions"), said, out)
    for line in _lines(upcoming, "context_needed"):
        if line not in said:
            out.add(Finding, text=line)
    rest = {key: value for key, value in state.raw.items() if key not in (*_OWN_KEYS, *lists, "rules")}
    rest |= {key: value for key, value in upcoming.raw.items() if key not in _UPCOMING}
    for key in get_close_matches("rules", rest, cutoff=0.85):
        out.warnings.append(f"{key!r} was read as a summary, which binds nobody: did you mean 'rules'?")
    if rest:
        out.add(Message, text="\n".join(f"{key}: {_flat(value)}" for key, value in rest.items()), voice="summary")
    return out


def _are_items(value: Json, kind: str) -> bool:
    """Other writers use the same keys for lists of their own shape. A rule that is nearly ours is taken for a typo."""
    if not isinstance(value, list):
        return False
    if kind == "rule":
        return any(isinstance(item, dict) and {"text", "blocks", "when"} & item.keys() for item in value)
    return all(isinstance(item, dict) and "text" in item and item.keys() <= {*ITEM_FIELDS[kind]} for item in value)


def _add_steps(state: Fields, first_actions: list[str], said: set[str], out: Collector) -> None:
    steps = [*_tasks(state, "pending_tasks", "pending"), *_tasks(state, "completed_tasks", "done")]
    # First actions go first, since a receipt takes its own from the top of the plan.
    for action in first_actions:
        if planned := next((step for step in steps if step[0] == action and step[1] != "done"), None):
            steps.remove(planned)
        if planned or action not in said:
            out.add(Step, text=action, status=planned[1] if planned else "pending")
    for text, status in steps:
        out.add(Step, text=text, status=status)


def _tasks(state: Fields, key: str, usual: StepStatus) -> list[tuple[str, StepStatus]]:
    tasks = []
    for place, value in enumerate(state.listed(key)):
        task = Fields(value if isinstance(value, dict) else {"description": value}, f"{key}[{place}]")
        text = task.text("description", "") or task.text("summary", "") or _flat(value)
        word = as_keyword(task.text("status", usual))
        if text.strip():  # The convention fixes no statuses, so one such as "blocked" stays with the text.
            tasks.append((text, _STATUSES[word]) if word in _STATUSES else (f"{text} ({task.text('status')})", usual))
    return tasks


def _lines(holder: Fields, key: str) -> list[str]:
    value = holder.raw.get(key)
    return [line for line in map(_flat, value if isinstance(value, list) else [value]) if line.strip()]


def _flat(value: Json) -> str:
    """An unquoted `- Fix: the parser` is a mapping to YAML, and a sentence to whoever typed it."""
    if isinstance(value, dict):
        return "; ".join(f"{key}: {_flat(item)}" for key, item in value.items())
    return ", ".join(map(_flat, value)) if isinstance(value, list) else value or ""


FORMAT = Format(_holds, _write, _read)
