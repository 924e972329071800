"""Pydantic AI's requests and responses."""

from collections.abc import Iterable

from passdown.transcripts.builder import Builder
from passdown.transcripts.content import add_call, add_content, add_result
from passdown.transcripts.fields import Record, as_text, mappings, string
from passdown.transcripts.model import Role

_SPOKEN: dict[str, Role] = {
    "system-prompt": "system",
    "user-prompt": "user",
    "text": "agent",
    "file": "agent",
    "thinking": "reasoning",
    "compaction": "summary",
}


def read(records: Iterable[Record], out: Builder) -> None:
    for message in records:
        if "parts" not in message:
            out.unknown(message.get("kind") or message.get("type"))
        out.time = message.get("timestamp")
        out.say("system", string(message.get("instructions")))
        for part in mappings(message.get("parts")):
            out.time = part.get("timestamp") or out.time
            _add_part(out, string(part.get("part_kind")), part)


def _add_part(out: Builder, kind: str, part: Record) -> None:
    content = part.get("content")
    if kind == "user-prompt" and isinstance(content, list) and as_text(content[:1]).startswith('["This is file '):
        add_content(out, "harness", content)  # A file that a tool returned.
    elif kind in _SPOKEN:
        add_content(out, _SPOKEN[kind], content)
    elif kind.endswith("tool-call"):
        add_call(out, part)
    elif kind.endswith("tool-return"):
        add_result(out, {**part, "is_error": part.get("outcome") not in (None, "success") or None})
    elif kind == "retry-prompt" and part.get("tool_name"):
        add_result(out, {**part, "is_error": True})
    elif kind == "retry-prompt":
        out.say("harness", as_text(content))
    else:
        out.unknown(kind)


def _is_pydantic_ai(record: Record) -> bool:
    return record.get("kind") in ("request", "response") and "parts" in record


RECOGNISERS = {"pydantic-ai": _is_pydantic_ai}
