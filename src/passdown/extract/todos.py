"""Reading an agent's to-do list out of the calls that keep it."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from passdown.calls import name_words
from passdown.contract import Json, StepStatus
from passdown.contract.patterns import lazy_pattern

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
_CHECKBOX = lazy_pattern(r"^[ \t]{0,8}[-*] \[([ xX])\] +(\S.*)$", re.MULTILINE)
_NUMBER = lazy_pattern(r"\d+")


class Todo(NamedTuple):
    text: str
    status: StepStatus
    detail: str = ""


def keeps_todos(tool: str, args: Mapping[str, Json]) -> bool:
    words = name_words(tool)
    if _TODO_WORDS.isdisjoint(words):
        return False
    return any(map(_is_todo_list, args.values())) or words in (("task", "create"), ("task", "update"), ("task", "list"))


class Todos:
    """Yields each step whose status changes."""

    def __init__(self) -> None:
        self._known: dict[str, Todo] = {}
        self._listed: list[str] = []
        self._numbered: dict[str, str] = {}

    def from_text(self, text: str) -> Iterator[Todo]:
        for mark, step in _CHECKBOX.findall(text) if "- [" in text or "* [" in text else ():
            yield from self._set(step.strip(), "pending" if mark == " " else "done")

    def from_call(self, tool: str, args: Mapping[str, Json], result: Json) -> Iterator[Todo]:
        words = name_words(tool)
        if _TODO_WORDS.isdisjoint(words):
            return
        items = next((value for value in args.values() if _is_todo_list(value)), None)
        if items is not None:
            yield from self._replace_list({_text(item): _status(item) for item in items if _text(item)})
        elif "create" in words and (text := _text(args)) and (number := _NUMBER.search(str(result))):
            self._numbered[number[0]] = text
            detail = args.get("description")
            yield from self._set(text, "pending", detail if isinstance(detail, str) and detail != text else "")
        elif "update" in words and "status" in args:
            key = str(args.get("taskId") or args.get("task_id") or args.get("id"))
            if key in self._numbered:
                yield from self._set(self._numbered[key], _status(args))

    def _replace_list(self, steps: dict[str, StepStatus]) -> Iterator[Todo]:
        for text in self._listed:
            if text not in steps and self._known[text].status != "done":
                yield from self._set(text, "dropped")
        self._listed = list(steps)
        for text, status in steps.items():
            yield from self._set(text, status)

    def _set(self, text: str, status: StepStatus, detail: str = "") -> Iterator[Todo]:
        known = self._known.get(text)
        if not known or known.status != status:
            self._known[text] = Todo(text, status, detail or (known.detail if known else ""))
            yield self._known[text]


def _is_todo_list(value: Json) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, dict) and "status" in v for v in value)


def _text(item: Mapping[str, Json]) -> str:
    return next((item[key].strip() for key in _TEXT_KEYS if isinstance(item.get(key), str)), "")


def _status(item: Mapping[str, Json]) -> StepStatus:
    return _STATUSES.get(str(item["status"]).lower(), "pending")
