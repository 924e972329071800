"""Auditing one handoff, given as what was sent and what was received."""

import json
import os
from collections.abc import Iterator

from passdown.audits.checks.running import losses_along, placed
from passdown.audits.language.passage import Passage
from passdown.audits.losses import Loss
from passdown.audits.traces.crossings import Crossing
from passdown.audits.traces.knowledge import Knowledge
from passdown.audits.wording.comparing import compare
from passdown.briefs import Brief
from passdown.contract import USER, Json, Request, TranscriptError
from passdown.extract import extract
from passdown.text.decoding import read_text
from passdown.transcripts import ManyConversations, Transcript, read_transcript


def read_side(
    side: object, source_format: str | None = None, conversation: str | int | None = None
) -> str | Transcript:
    """A `str` is the text itself. A path or bytes may hold either text or a transcript."""
    if isinstance(side, (str, Brief)):
        return str(side)
    if isinstance(side, Transcript):
        return side
    if not isinstance(side, (os.PathLike, bytes)):
        return read_transcript(side, source_format=source_format, conversation=conversation)
    text = read_text(side)
    if text.lstrip().startswith("# Handoff brief") or source_format == "text":
        return text
    try:
        transcript = read_transcript(side, source_format=source_format, conversation=conversation)
    except TranscriptError as error:
        if source_format or conversation or isinstance(error, ManyConversations):
            raise
        return _fields_as_text(text)
    # Plain text is a conversation only if it has both a user and an agent in it.
    is_prose = transcript.format == "text" and not {"user", "agent"} <= {turn.role for turn in transcript.turns}
    return text if is_prose else transcript


def _fields_as_text(text: str) -> str:
    """A JSON note as the lines that a person would have written."""
    try:
        value = json.loads(text)
        if isinstance(value, dict) and "manifest" in value and isinstance(value.get("text"), str):
            return str(value["text"])
        return "\n".join(_field_lines(value, "")) if isinstance(value, (dict, list)) else text
    except (ValueError, RecursionError):
        return text


def _field_lines(value: Json, name: str) -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _field_lines(item, key.replace("_", " ").capitalize())
    elif isinstance(value, list):
        yield f"{name}:"
        yield from (f"- {line}" for item in value for line in _field_lines(item, ""))
    else:
        yield f"{name}: {value}" if name else str(value)


def audit_pair(sent: str | Transcript, received: str | Transcript) -> tuple[Crossing, list[Loss]]:
    known = Knowledge()
    given = received if isinstance(received, str) else _all_of(received)
    hop = Crossing(kind="pair", sender="sender", receiver="receiver", number=1, given=given, had=known)
    if isinstance(sent, Transcript):
        for entry in extract(sent):
            known.add(entry)
            hop.seq = entry.seq
        return hop, losses_along([hop])
    if not sent.strip():
        raise TranscriptError("what was sent is empty, so there is nothing to compare")
    known.add(Request(id="u1", author=USER, text=sent))
    losses = [placed(difference, 1) for difference in compare(Passage(sent), hop.passage)]
    hop.checked = hop.lost = len(losses)
    return hop, losses


def _all_of(transcript: Transcript) -> str:
    lines = []
    for turn in transcript.turns:
        lines.append(turn.text)
        for call in turn.calls:
            lines += [
                *(value for value in call.args.values() if isinstance(value, str)),
                f"{call.name} {json.dumps(call.args, ensure_ascii=False)}: {call.result or ''}",
            ]
    return "\n".join(lines)
