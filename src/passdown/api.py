"""`passdown.brief`: from a transcript to a brief in one call, with no store."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from passdown.briefs import Brief, estimate_tokens
from passdown.briefs.assignment import Assignment
from passdown.briefs.compiler import compile_brief
from passdown.briefs.size import Size
from passdown.contract import Entry, Pattern
from passdown.extract import extract
from passdown.transcripts import read_transcript


def brief(
    source: object,
    *,
    task: str = "",
    to: str | None = None,
    done_when: str = "",
    read_with: str = "",
    max_tokens: int | None = None,
    max_chars: int | None = None,
    count_tokens: Callable[[str], int] | None = None,
    pattern: Pattern = "summary",
    note: bool = False,
    system_rules: bool = False,
    redact: bool = True,
    source_format: str | None = None,
    conversation: str | int | None = None,
    model: Callable[[str], object] | str | None = None,
) -> Brief:
    """Compile a brief from a transcript's path, its parsed JSON, a framework's own message objects, or entries.

    Args:
        task: What the receiver is to do. It is never cut, and it brings back the entries that it names.
        to: The receiver's name.
        done_when: How the receiver knows that it has finished.
        read_with: How the receiver can read an entry whole by its id, such as a tool's name. Shown if any was cut.
        max_tokens: The size limit. With none, 2,000 tokens, or more if rules and dead ends need it.
        max_chars: A limit in characters, instead or as well.
        count_tokens: Your own tokenizer, in place of the estimate.
        pattern: `summary` for the story of the work, or `full` for the whole trace.
        note: Set the brief out as the four-part note.
        system_rules: Carry the rules found in the sender's system prompt.
        redact: Hide keys, tokens and passwords.
        source_format: The transcript's format, if detection gets it wrong.
        conversation: Which conversation to read, from a file that holds many.
        model: A model that may find entries that the rules miss. See `passdown.assist.as_model`.
    """
    size = Size(max_tokens, max_chars, count_tokens or estimate_tokens)
    entries, warnings = _entries_in(source, source_format, conversation)
    if model is not None:
        from passdown.assist.finding import find_missed
        from passdown.assist.model import as_model

        helped = find_missed(entries, as_model(model))
        entries, warnings = helped.entries, [*warnings, *helped.warnings]
    compiled = compile_brief(
        entries,
        Assignment(task=task, receiver=to, done_when=done_when, read_with=read_with),
        pattern=pattern,
        size=size,
        redact=redact,
        system_rules=system_rules,
        form="note" if note else "brief",
        whole=True,
    )
    return replace(compiled, warnings=(*warnings, *compiled.warnings))


def _entries_in(
    source: object, source_format: str | None, conversation: str | int | None
) -> tuple[list[Entry], Sequence[str]]:
    if isinstance(source, (list, tuple)) and source and all(isinstance(each, Entry) for each in source):
        return list(source), ()
    transcript = read_transcript(source, source_format=source_format, conversation=conversation)
    return extract(transcript), transcript.warnings
