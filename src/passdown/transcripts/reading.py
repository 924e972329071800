"""From any source to a `Transcript`."""

import os
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice

from passdown.contract.errors import TranscriptError
from passdown.contract.text import one_line
from passdown.contract.values import Json
from passdown.transcripts.builder import Builder
from passdown.transcripts.containers import Found, find_as, find_conversations, system_prompt
from passdown.transcripts.content import text_of
from passdown.transcripts.conversations import Conversation, EmptySession, pick
from passdown.transcripts.fields import Record
from passdown.transcripts.formats import FORMATS, reader
from passdown.transcripts.model import Transcript
from passdown.transcripts.parsing import ParsedFile

_READ_AHEAD = 32


def read_transcript(
    source: object, *, source_format: str | None = None, conversation: str | int | None = None
) -> Transcript:
    """Read one conversation.

    `source` is a path, a file's bytes, parsed JSON, or a framework's own messages or result. `source_format` is one
    of `FORMATS`, and is detected by default. `conversation` picks one of several by its number, from 1, or its id.
    """
    return pick(list_conversations(source, source_format=source_format), conversation).read()


def list_conversations(source: object, *, source_format: str | None = None) -> list[Conversation]:
    """Every conversation in the source, which is parsed once. There is at least one."""
    if source_format is not None and source_format not in FORMATS:
        raise TranscriptError(f"there is no format {source_format!r}; choose from {', '.join(FORMATS)}")
    if isinstance(source, Transcript):
        transcript = source
        return [Conversation(1, "", lambda: transcript)]
    if isinstance(source, (bytearray, memoryview)):
        source = bytes(source)
    if not isinstance(source, (str, os.PathLike, bytes)):
        from passdown.transcripts.objects import to_json

        return _conversations([to_json(source)], source_format, None, None)
    file = ParsedFile(source)
    if source_format == "text" or (source_format is None and not file.is_json):
        out = Builder("text")
        reader("text").read(file.text(), out, forced=source_format == "text")
        transcript = _finish(out, file)
        return [Conversation(1, "", lambda: transcript)]
    return _conversations(
        file.values(), source_format, file, None if isinstance(source, bytes) else os.fsdecode(source)
    )


def _conversations(
    values: Iterable[Json], format: str | None, file: ParsedFile | None, path: str | None
) -> list[Conversation]:
    if format == "text":
        raise TranscriptError("the format text is for a file or bytes, not for messages")
    rest = iter(values)
    opening = next(rest, None)
    values = chain([opening], rest)
    found = find_as(format, values) if format else list(find_conversations(values))
    if not found:
        raise TranscriptError(_not_a_transcript(opening))
    return [Conversation(number, one.id, partial(_read, one, file, path)) for number, one in enumerate(found, 1)]


def _read(found: Found, file: ParsedFile | None, path: str | None) -> Transcript:
    out = Builder(found.format, path, found.wrapper)
    count = 0

    def records() -> Iterator[Record]:
        nonlocal count
        for count, value in enumerate(_read_ahead(found.records), 1):  # noqa: B007
            if isinstance(value, dict):
                yield value
            else:
                out.unknown("not an object")

    try:
        out.say("system", text_of(system_prompt(found.wrapper)))
        reader(found.format).read(records(), out)
    except TranscriptError:
        raise
    except (TypeError, ValueError, LookupError, AttributeError, RecursionError) as error:
        # Readers take any shape, so this is a last resort: bad input must never end in a traceback.
        raise TranscriptError(f"record {count} cannot be read as {found.format} ({error!r:.200})") from error
    return _finish(out, file)


def _read_ahead(values: Iterable[Json]) -> Iterator[Json]:
    """Parsing a few records in a row is quicker than taking turns with the reader."""
    rest = iter(values)
    while batch := list(islice(rest, _READ_AHEAD)):
        yield from batch


def _finish(out: Builder, file: ParsedFile | None) -> Transcript:
    transcript = out.finish()
    transcript.warnings[:0] = file.warnings if file else []
    if not transcript.turns:
        reasons = "".join(f"; {warning}" for warning in transcript.warnings)
        raise (TranscriptError if reasons else EmptySession)(
            f"read as {out.format}, the input holds no messages{reasons}"
        )
    return transcript


def _not_a_transcript(value: Json) -> str:
    sample = value[0] if isinstance(value, list) and value else value
    if not sample or (isinstance(sample, dict) and [] in (sample.get("messages"), sample.get("steps"))):
        return "the input holds no messages"
    if isinstance(sample, dict):
        seen = "an object with the keys " + ", ".join(one_line(key[:30]) for key in list(sample)[:6])
    else:
        seen = one_line(repr(sample)[:40])
    return f"this is not a transcript in any known format: it starts with {seen}, and has no list of messages"
