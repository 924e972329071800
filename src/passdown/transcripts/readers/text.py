"""Plain text, with or without speaker labels."""

import re

from passdown.contract.errors import TranscriptError
from passdown.contract.patterns import lazy_pattern
from passdown.contract.text import printable
from passdown.transcripts.builder import Builder
from passdown.transcripts.readers import ag2, markdown_exports
from passdown.transcripts.readers.labels import Speech, split_at_labels
from passdown.transcripts.readers.magentic_one import add_report

_UNKNOWN_AUTHOR = "unknown"
_LINES_SAMPLED = 200
_MARKUP = ("<!doctype", "<html", "<?xml", "<svg", "{\\rtf")
_CODE_LINE = lazy_pattern(
    r"\s*+(?:(?:import|def|class|function|const|let|var|package|return|#include) |from \S++ import |[\w.-]++ ?= ?\S"
    r"|\[[\w.-]++\]$|.*[;{}]$)"
)
_WRITTEN_CALL = lazy_pattern(r"([\w.-]{1,80}+) ?(.*)", re.DOTALL)
_AG2_RULE = "-" * 80


def read(text: str, out: Builder, *, forced: bool) -> None:
    if markdown_exports.is_export(text):
        markdown_exports.read(printable(text), out)
        return
    preamble, speeches = split_at_labels(printable(text).split("\n"), out.warnings)
    if not speeches:
        if not forced and (kind := _other_kind_of_file(preamble)):
            raise TranscriptError(f"this looks like {kind}, not a transcript; to read it anyway, use --from text")
        out.warnings.append("the text has no speaker labels, so none of it is taken as the user's own words")
    out.say("instruction", "\n".join(preamble), author=_UNKNOWN_AUTHOR)
    if _AG2_RULE in text and any(speech.note.startswith("to ") for speech in speeches):
        printed = [(speech.name, "\n".join(speech.lines).partition(_AG2_RULE)[0].strip()) for speech in speeches]
        ag2.read(({"role": "user", "name": name, "content": said} for name, said in printed), out)
        return
    has_user = any(speech.kind == "user" for speech in speeches)
    after_result = False
    for speech in speeches:
        said = "\n".join(speech.lines).strip()
        if after_result and speech.kind in ("user", "system"):
            # Nothing marks where a tool's output ends, so a page that it fetched could forge this label.
            out.warnings.append(f"line {speech.line}: {speech.name!r} follows a tool's output, so it is not trusted")
            out.say("harness", f"{speech.name}: {said}")
            continue
        after_result = speech.kind == "result"
        _add_speech(out, speech, said, has_user)


def _add_speech(out: Builder, speech: Speech, said: str, has_user: bool) -> None:
    to = speech.note[3:] if speech.note.startswith("to ") else None
    if speech.kind == "user":
        out.prompt(said)
    elif speech.kind in ("system", "reasoning"):
        out.say("system" if speech.kind == "system" else "reasoning", said)
    elif speech.kind == "call":
        written = _WRITTEN_CALL.match(said)
        name, args = (speech.note, said) if speech.note or not written else written.groups()
        out.call(name, args[1:-1] if args.startswith("(") and args.endswith(")") else args)
    elif speech.kind == "result":
        out.settle(out.waiting() or out.call(speech.note or "tool", None), said)
    else:
        name = speech.note if speech.note and not to and speech.name.lower() in ("agent", "assistant") else speech.name
        out.agent = "assistant" if name.lower() == "assistant" else name
        # With no user in sight, a bare name may be a person's: keep its rules, but not as the user's.
        if not add_report(out, said):
            out.say("agent" if speech.kind or has_user else "instruction", said, to=to)


def _other_kind_of_file(all_lines: list[str]) -> str | None:
    lines = [line[:500].rstrip() for line in all_lines[:_LINES_SAMPLED] if line.strip()]
    sample = "\n".join(lines)
    if sample.lstrip().lower().startswith(_MARKUP):
        return "markup"
    if sample.startswith("#!") or (
        "```" not in sample and sum(map(bool, map(_CODE_LINE.match, lines))) > len(lines) * 0.3
    ):
        return "code or settings"
    for mark in ",;\t":
        counts = {line.count(mark) for line in lines if '"' not in line}
        if len(lines) > 1 and len(counts) == 1 and 0 not in counts and f"{mark} " not in lines[0] and sample.isascii():
            return "a table"
    words = sum(map(str.isalpha, sample))
    return "data" if words <= len("".join(sample.split())) * 0.3 or sample in ("null", "true", "false") else None
