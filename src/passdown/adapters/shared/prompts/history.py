"""A framework's message list, reduced to what Passdown needs to know: who spoke, and what the model can already see."""

import base64
import binascii
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from hashlib import sha256
from typing import Any, Generic, Literal, NamedTuple, TypeVar

from passdown.briefs.messages import Format, as_messages
from passdown.contract import Artifact, Call, Entry, Json, Statement
from passdown.transcripts import Attachment
from passdown.transcripts.attachments import attachment, is_attachment
from passdown.transcripts.user_text import is_summary

M = TypeVar("M")

MAPPINGS = (dict, Mapping)
"""For `isinstance`, which is slow with an abstract class."""
_BOOKKEEPING = frozenset(["type", "role", "id", "status", "index", "cache_control", "cache_breakpoint"])
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})|\\[nrt]")
_WORD = re.compile(r"[^\W_]+")


class Said(NamedTuple):
    role: Literal["system", "user", "other"]
    """`user` is for what a person may have typed, and not for everything that the framework files under that role."""
    text: str
    files: Sequence[Attachment] = ()
    id: str | None = None


class Dialect(NamedTuple, Generic[M]):
    """How to read one of a framework's messages, and how to write one in the user role."""

    read: Callable[[M], Said]
    write: Callable[[str, Sequence[Artifact]], M]


def read_content(content: object) -> tuple[str, list[Attachment]]:
    """The text and the files in content blocks of any provider's shape."""
    texts: list[str] = []
    files: list[Attachment] = []

    # This reads the whole history on each model call, so the common types come first.
    def visit(value: object) -> None:
        if isinstance(value, str):
            texts.append(str(value))
        elif isinstance(value, (list, tuple)):
            for item in value:
                visit(item)
        elif isinstance(value, (int, float)):
            texts.append(str(value))
        elif value is not None and isinstance(value, MAPPINGS):
            if isinstance(kind := value.get("type"), str) and is_attachment(kind):
                files.append(attachment(dict(value), kind))
                return
            for key, item in value.items():
                if key not in _BOOKKEEPING:
                    visit(item)
        elif hasattr(value, "model_dump"):
            visit(value.model_dump(exclude_none=True))

    visit(content)
    return "\n".join(texts), files


def is_users(message: Mapping[str, Json]) -> bool:
    """Anthropic puts tool results in the user role."""
    if message.get("role") != "user":
        return False
    blocks = message["content"] if isinstance(message.get("content"), list) else ()
    return not any(block.get("type") == "tool_result" for block in blocks)


def json_dialect(format: Format) -> Dialect[Any]:
    """For messages in a provider's own format."""

    def read(message: Any) -> Said:
        fields = message if isinstance(message, MAPPINGS) else message.model_dump(exclude_none=True)
        role, content = fields.get("role"), fields.get("content")
        if role in ("system", "developer"):
            return Said("system", "")
        return Said("user", *read_content(content)) if is_users(fields) else Said("other", *read_content(fields))

    return Dialect(read, lambda text, files: as_messages(text, format, files)[0])


def bytes_of(file: Attachment) -> bytes | None:
    try:
        return base64.b64decode(file.data) if file.data else None
    except (binascii.Error, ValueError):
        return None


def latest_from_user(history: Sequence[Said]) -> list[tuple[int, Said]]:
    """The user's messages that end the list, with their places."""
    start = len(history)
    while start and history[start - 1].role != "other":
        start -= 1
    ending = enumerate(history[start:], start)
    return [(place, said) for place, said in ending if said.role == "user" and not is_summary(said.text)]


class Visible:
    """Whether a history holds an entry. It compares words, since each framework quotes and escapes in its own way."""

    def __init__(self, history: Sequence[Said]) -> None:
        self._history = history

    def __contains__(self, entry: Entry) -> bool:
        if isinstance(entry, Statement):
            return self._together([entry.text])
        if isinstance(entry, Artifact):
            return (entry.uri or (entry.sha256 or "").removeprefix("sha256:")) in self._files
        if not isinstance(entry, Call) or not self._together([entry.tool, *_leaves(entry.args)]):
            return False
        if entry.outcome == "failed":
            # Frameworks show the error's message without its class, if they show it at all.
            return self._together([entry.error.partition(": ")[2] or entry.error])
        return self._together(list(_leaves(entry.result)))

    def _together(self, pieces: list[str]) -> bool:
        wanted = [words for piece in dict.fromkeys(pieces) if (words := _words(piece)).strip()]
        return not wanted or any(all(words in message for words in wanted) for message in self._messages)

    @cached_property
    def _messages(self) -> list[str]:
        return [_words(said.text) for said in self._history if said.role != "system"]

    @cached_property
    def _files(self) -> set[str | None]:
        files = (file for said in self._history for file in said.files)
        return {sha256(content).hexdigest() if (content := bytes_of(file)) else file.uri for file in files}


def _words(text: str) -> str:
    plain = _ESCAPE.sub(lambda match: chr(int(match[1], 16)) if match[1] else " ", text)
    return f" {' '.join(_WORD.findall(plain))} "


def _leaves(value: Json) -> Iterator[str]:
    if isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _leaves(item)
    elif value is not None and not isinstance(value, bool):
        yield str(int(value) if isinstance(value, float) and value.is_integer() else value)
