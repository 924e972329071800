"""A2A's parts as text and attachments."""

import json
from collections.abc import Iterable
from contextlib import suppress

from a2a.types import Part
from google.protobuf.json_format import MessageToDict, ParseDict, ParseError
from google.protobuf.struct_pb2 import Value

from passdown.contract import Artifact, Json, UsageError
from passdown.contract.values import canonical_json
from passdown.runs import Agent
from passdown.text.redaction import redact


def text_of(parts: Iterable[Part], separator: str = "\n") -> str:
    """The text parts as they are, and the data parts as JSON with their whole numbers restored."""
    return separator.join(filter(None, map(_text, parts))).strip()


def attach_files(agent: Agent, parts: Iterable[Part]) -> list[Artifact]:
    """Store the files. An address is recorded and never fetched."""
    return [
        agent.attach(
            part.raw if part.HasField("raw") else None,
            name=part.filename,
            media_type=part.media_type or None,
            uri=part.url or None,
        )
        for part in parts
        if part.HasField("raw") or part.url
    ]


def file_part(agent: Agent, artifact: Artifact) -> Part:
    part = Part(filename=artifact.name, media_type=artifact.media_type)
    try:
        part.raw = agent.content(artifact)
    except UsageError:  # Only its address or its hash was recorded.
        part.url = redact(artifact.uri or f"sha256:{artifact.sha256}")
    return part


def text_part(text: str) -> Part:
    # Protobuf refuses half of a surrogate pair, which a Python string can hold.
    return Part(text=text.encode(errors="replace").decode())


def result_part(text: str) -> Part:
    """A JSON object or list goes as data, unless protobuf, whose numbers are all floats, would change it."""
    with suppress(ValueError, RecursionError, OverflowError, SystemError, ParseError):
        if text.startswith(("{", "[")):
            part = Part(data=ParseDict(value := json.loads(text), Value()), media_type="application/json")
            if MessageToDict(part.data) == value:
                return part
    return text_part(text)


def as_json_text(value: Json) -> str:
    return json.dumps(json.loads(canonical_json(value)), ensure_ascii=False)


def _text(part: Part) -> str:
    if not part.HasField("data"):
        return part.text
    return as_json_text(MessageToDict(part.data))
