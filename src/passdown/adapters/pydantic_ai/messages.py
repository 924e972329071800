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
    SystemPromptPart,
    ThinkingPart,
    UserPromptPart,
)

from passdown.adapters import shared
from passdown.adapters.shared import Dialect, Said
from passdown.contract import Artifact
from passdown.transcripts import Attachment

AUTHOR = "passdown_agent"
"""The key in a response's metadata that names the agent, which Pydantic AI does not record."""


def prepared(message: ModelMessage, agent: str) -> list[ModelMessage]:
    """Without another agent's reasoning, and with a system prompt apart, so that replacing the history keeps it."""
    if isinstance(message, ModelRequest):
        system = [part for part in message.parts if isinstance(part, SystemPromptPart)]
        rest = [part for part in message.parts if not isinstance(part, SystemPromptPart)]
        return [replace(message, parts=parts) for parts in (system, rest) if parts] if system else [message]
    if (message.metadata or {}).get(AUTHOR, agent) == agent or ThinkingPart not in map(type, message.parts):
        return [message]
    # The provider ties a part's id to the reasoning before it, so those ids go too.
    parts: list[Any] = [part for part in message.parts if not isinstance(part, ThinkingPart)]
    kept = [replace(part, id=None) if hasattr(part, "id") else part for part in parts]
    return [replace(message, parts=kept)] if kept else []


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
    return Said("other", shared.read_content(texts)[0], files)


def _read(message: ModelMessage) -> Said:
    if message.parts and all(isinstance(part, SystemPromptPart) for part in message.parts):
        return Said("system", "")
    pieces: list[Any] = []
    for part in message.parts:
        content = getattr(part, "content", None)
        pieces += [getattr(part, "tool_name", None), getattr(part, "args", None)]
        pieces += content if isinstance(content, list | tuple) else [content]
    return said_in(pieces)


def _write(text: str, files: Sequence[Artifact]) -> ModelMessage:
    attached = [BinaryContent(base64.b64decode(file.data or ""), media_type=file.media_type) for file in files]
    return ModelRequest(parts=[UserPromptPart([*attached, text] if attached else text)])


DIALECT = Dialect(_read, _write)
