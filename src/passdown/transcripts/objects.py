"""Frameworks' own objects as JSON, found by the methods that they have rather than by importing anything."""

import base64
import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum
from typing import Any

from passdown.contract.errors import TranscriptError
from passdown.contract.recordable import as_json, simpler
from passdown.contract.values import Json
from passdown.transcripts.fields import MAX_DEPTH

_HISTORY_METHODS = ("to_input_list", "all_messages", "get_history")
_HISTORY_ATTRIBUTES = ("tasks_output", "chat_history", "messages")
_TUPLE_ROLES = ("user", "human", "assistant", "ai", "system", "developer")
# The Claude Agent SDK tells its dataclasses apart by class alone.
_TAGS = {
    "TextBlock": {"type": "text"},
    "ThinkingBlock": {"type": "thinking"},
    "ToolUseBlock": {"type": "tool_use"},
    "ToolResultBlock": {"type": "tool_result"},
    "UserMessage": {"role": "user"},
    "AssistantMessage": {"role": "assistant"},
}


def to_json(source: object) -> Json:
    try:
        history = _history(source)
        if isinstance(history, (list, tuple)):
            history = [_from_pair(message) for message in history]
        return as_json(history, _simpler, MAX_DEPTH)
    except RecursionError:
        problem = f"the input contains itself, or is nested deeper than the limit of {MAX_DEPTH} levels"
        raise TranscriptError(problem) from None
    except Exception as error:  # The object's own methods can raise anything.
        raise TranscriptError(f"cannot read this {type(source).__name__}: {error!r:.200}") from error


def _history(source: object) -> object:
    """The messages of a run's result, or else the source itself."""
    for name in _HISTORY_METHODS:
        if callable(method := getattr(source, name, None)):
            # An OpenAI Agents result knows which agent began, and its list of items does not.
            agents = (getattr(item, "agent", None) for item in getattr(source, "new_items", ()))
            return {"agent_name": getattr(next(agents, None), "name", None), "messages": method()}
    if isinstance(source, tuple) and isinstance(values := getattr(source, "values", None), Mapping):
        return values  # A LangGraph snapshot.
    if not hasattr(source, "agent"):  # A CrewAI task has messages, but is more than them.
        for name in _HISTORY_ATTRIBUTES:
            if isinstance(messages := getattr(source, name, None), (list, tuple)):
                return messages
    return list(source) if isinstance(source, Iterator) else source


def _from_pair(message: object) -> object:
    """LangChain lets ("user", "Hello") stand for a message."""
    if isinstance(message, tuple) and len(message) == 2 and message[0] in _TUPLE_ROLES:
        return {"role": message[0], "content": message[1]}
    return message


def _simpler(value: Any) -> object:
    """As the object's own framework would save it."""
    if isinstance(value, (bytes, bytearray)):
        return base64.b64encode(value).decode()
    if isinstance(value, (str, Mapping, Enum)):
        return simpler(value)
    if isinstance(value, Sequence):
        return list(value)
    if isinstance(value, type):
        return value.__name__
    # AutoGen's `dump` is the only one that keeps a subclass's fields, and OpenAI Agents' items wrap the real one.
    for name in ("to_input_item", "dump" if hasattr(value, "source") else "", "model_dump", "to_dict"):
        if callable(method := getattr(value, name, None)):
            return method()
    if dataclasses.is_dataclass(value):
        fields = {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
        return {**_TAGS.get(type(value).__name__, {}), **fields}
    if any(hasattr(value, name) for name in ("role", "type", "arguments", "function")) and hasattr(value, "__dict__"):
        return {name: item for name, item in vars(value).items() if not name.startswith("_")}
    return simpler(value)
