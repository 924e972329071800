"""Reading an agent's to-do list out of the calls that keep it."""

import re
from collections.abc import Iterator

from passdown.calls import name_words
from passdown.contract import Json, StepStatus
from passdown.transcripts.model import ToolCall

_TODO_WORDS = frozenset({"todo", "todos", "plan", "task", "tasks"})
_TEXT_KEYS = ("content", "step", "subject", "title", "description", "text", "task")
_STATUSES: dict[str, StepStatus] = {
    "completed": "done",
    "complete": "done",
    "done": "done",
    "in_progress": "in_progress",
    "in-progress": "in_progress",
    "cancelled": "dropped",
    "canceled": "dropped",
    "deleted": "dropped",
}
_CHECKBOX = re.compile(r"^[ \t]{0,8}[-*] \[([ xX])\] +(\S.*)$", re.MULTILINE)
_NUMBER = re.compile(r"\d+")


class Todos:
    """Yields each step whose status changes, as (text, status)."""

    def __init__(self) -> None:
        self._status: dict[str, StepStatus] = {}
        self._listed: list[str] = []
        self._numbered: dict[str, str] = {}

    def from_text(self, text: str) -> Iterator[tuple[str, StepStatus]]:
        for mark, step in _CHECKBOX.findall(text) if "- [" in text or "* [" in text else ():
            yield from self._set(step.strip(), "pending" if mark == " " else "done")

    def from_call(self, call: ToolCall) -> Iterator[tuple[str, StepStatus]]:
        words = name_words(call.name)
        if _TODO_WORDS.isdisjoint(words):
            return
        items = next((value for value in call.args.values() if _is_todo_list(value)), None)
        if items is not None:
            yield from self._replace_list({_text(item): _status(item) for item in items if _text(item)})
        elif "create" in words and (text := _text(call.args)) and (number := _NUMBER.search(call.result or "")):
            self._numbered[number[0]] = text
            yield from self._set(text, "pending")
        elif "update" in words and "status" in call.args:
            key = str(call.args.get("taskId") or call.args.get("task_id") or call.args.get("id"))
            if key in self._numbered:
                yield from self._set(self._numbered[key], _status(call.args))

    def _replace_list(self, steps: dict[str, StepStatus]) -> Iterator[tuple[str, StepStatus]]:
        for text in self._listed:
            if text not in steps and self._status[text] != "done":
                yield from self._set(text, "dropped")
        self._listed = list(steps)
        for text, status in steps.items():
            yield from self._set(text, status)

    def _set(self, text: str, status: StepStatus) -> Iterator[tuple[str, StepStatus]]:
        if self._status.get(text) != status:
            self._status[text] = status
            yield text, status


def _is_todo_list(value: Json) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, dict) and "status" in v for v in value)


def _text(item: dict[str, Json]) -> str:
    return next((item[key].strip() for key in _TEXT_KEYS if isinstance(item.get(key), str)), "")


def _status(item: dict[str, Json]) -> StepStatus:
    return _STATUSES.get(str(item["status"]).lower(), "pending")
