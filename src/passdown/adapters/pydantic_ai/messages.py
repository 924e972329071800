"""Reading and writing Pydantic AI's messages."""

import base64
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pydantic_ai.messages import (
    BinaryContent,
    FileUrl,
    ModelMessage,
    ModelRequest,
    RetryPromptPart,
    SystemPromptPart,
    ThinkingPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)

from passdown.adapters import core
from passdown.adapters.core import WITHHELD, Dialect, IsPrivate, Said
from passdown.contract import Artifact
from passdown.transcripts import Attachment

AUTHOR = "passdown_agent"
"""The key in a response's metadata that names the agent, which Pydantic AI does not record."""


def apart(message: Any) -> list[ModelMessage]:
    """With a system prompt in a message of its own, so that replacing the history keeps it."""
    system: list[Any] = [part for part in message.parts if isinstance(part, SystemPromptPart)]
    rest: list[Any] = [part for part in message.parts if not isinstance(part, SystemPromptPart)]
    return [replace(message, parts=parts) for parts in (system, rest) if parts] if system else [message]


def rejected_in(messages: Sequence[ModelMessage]) -> list[ToolCallPart]:
    """The calls of the latest reply that a person turned down."""
    results = (part for message in messages[-1:] for part in message.parts if isinstance(part, ToolReturnPart))
    denied = {part.tool_call_id for part in results if part.outcome == "denied"}
    calls = (part for message in messages[-3:] for part in message.parts if isinstance(part, ToolCallPart))
    return [call for call in calls if call.tool_call_id in denied]


def _for_agent(message: Any, agent: str) -> Any:
    if (message.metadata or {}).get(AUTHOR, agent) == agent or ThinkingPart not in map(type, message.parts):
        return message
    # The provider ties a part's id to the reasoning before it, so those ids go too.
    parts: list[Any] = [part for part in message.parts if not isinstance(part, ThinkingPart)]
    kept = [replace(part, id=None) if hasattr(part, "id") else part for part in parts]
    return replace(message, parts=kept) if kept else None


def _blank(message: Any, private: IsPrivate) -> Any:
    def blank(part: Any) -> Any:
        if isinstance(part, ToolCallPart) and private([part.tool_name, part.args]):
            return replace(part, args={})
        is_result = isinstance(part, ToolReturnPart | RetryPromptPart)
        return replace(part, content=WITHHELD) if is_result and private(part.content) else part

    return replace(message, parts=[*map(blank, message.parts)])


def said_in(content: Any) -> Said:
    items = content if isinstance(content, list | tuple) else [content]
    files = [
        Attachment(each.media_type, data=each.base64)
        if isinstance(each, BinaryContent)
        else Attachment("", uri=each.url)
        for each in items
        if isinstance(each, BinaryContent | FileUrl)
    ]
    texts = [getattr(each, "content", each) for each in items if not isinstance(each, BinaryContent | FileUrl)]
    return Said("other", core.read_content(texts)[0], files)


def _read(message: ModelMessage) -> Said:
    if message.parts and all(isinstance(part, SystemPromptPart) for part in message.parts):
        return Said("system", "")
    pieces: list[Any] = []
    results = {}
    for part in message.parts:
        content = getattr(part, "content", None)
        if isinstance(part, ToolReturnPart):
            content = results[part.tool_call_id] = part.model_response_str()
        pieces += [getattr(part, "tool_name", None), core.text_of(getattr(part, "args", None)) or None]
        pieces += content if isinstance(content, list | tuple) else [content]
    role: Any = "user" if all(isinstance(part, UserPromptPart) for part in message.parts) else "other"
    return said_in(pieces)._replace(role=role, calling=ToolCallPart in map(type, message.parts), results=results)


def _write(text: str, files: Sequence[Artifact]) -> ModelMessage:
    attached = [BinaryContent(base64.b64decode(file.data or ""), media_type=file.media_type) for file in files]
    return ModelRequest(parts=[UserPromptPart([*attached, text] if attached else text)])


DIALECT = Dialect(_read, _write, _blank, _for_agent)
