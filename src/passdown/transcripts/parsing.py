"""From text to JSON values: one document, several in a row, or JSON Lines read as a stream."""

import json
import re
from collections.abc import Iterator
from itertools import chain

from passdown.contract.errors import TranscriptError
from passdown.contract.patterns import lazy_pattern
from passdown.contract.values import Json
from passdown.text.decoding import File, read_lines, unix_newlines
from passdown.transcripts.fields import DECODER, MAX_DEPTH, embedded, too_deep

_JSON_START = re.compile(r"""\s*+(?:\{\s*+(?:["'“„}]|$)|\[\s*+(?:[\[{"\]]|$))""")
_SPACE = lazy_pattern(r"[\s,\ufeff\x00]*+")
_FENCE = "```"
# JSON that was pasted or annotated has one of these above it.
_CAPTIONS = (_FENCE, "//", "# ")
_MOST_BAD_LINES = 1000
_MISTAKES = {
    "“”„‘’": "a curly quote; use straight ones",
    "'": "a single quote, as Python prints; save it with json.dump",
    "\u00a0\u202f\u200b\u3000": "a special space; use a plain one",
    "/#": "a comment",
}


class ParsedFile:
    """A file's top-level JSON values, or its text if it is not JSON."""

    def __init__(self, source: File) -> None:
        self.warnings: list[str] = []
        self._caption = ""
        self._lines = read_lines(source, self.warnings.append)
        self._head: list[str] = []
        filled: list[str] = []
        for line in self._lines:
            self._head.append(line)
            if line.strip():
                filled.append(line)
            if len(filled) == 4:
                break
        if not filled:
            raise TranscriptError(self.warnings[0] if self.warnings else "the input is empty")
        if len(filled) > 1 and filled[0].startswith(_CAPTIONS) and _JSON_START.match(filled[1]):
            self._caption = filled.pop(0)
        self._by_line = _is_json_lines(filled)
        self.is_json = self._by_line or bool(_JSON_START.match(filled[0]))

    def text(self) -> str:
        return unix_newlines(self._rest())

    def values(self) -> Iterator[Json]:
        if self._caption:
            self._head[self._head.index(self._caption)] = "\n"
        return self._line_values() if self._by_line else self._document_values()

    def _rest(self) -> str:
        head, self._head = self._head, []
        return "".join(chain(head, self._lines))

    def _line_values(self) -> Iterator[Json]:
        bad: list[int] = []
        half_written = False
        for number, line in enumerate(chain(self._head, self._lines), 1):
            if not line or line.isspace() or line.startswith(_FENCE):
                continue
            try:
                values = _parse(line, number)
            except json.JSONDecodeError as error:
                bad.append(number)
                half_written = _is_cut_short(error)
                if len(bad) > _MOST_BAD_LINES:
                    raise TranscriptError(f"line {bad[0]} and over {_MOST_BAD_LINES} more are not JSON") from None
                continue
            half_written = False
            yield from values
        if half_written:
            self.warnings.append(f"line {bad.pop()}, the last, is half-written and was skipped")
        if bad:
            more = f" (and {len(bad) - 1} more)" if len(bad) > 1 else ""
            self.warnings.append(f"line {bad[0]}{more} is not valid JSON and was skipped")

    def _document_values(self) -> Iterator[Json]:
        try:
            text = self._rest()
            values = _parse(text.rstrip().removesuffix(_FENCE) if self._caption else text, 1)
            del text
        except json.JSONDecodeError as error:
            raise TranscriptError(json_problem(error)) from None
        yield from values


def json_problem(error: json.JSONDecodeError) -> str:
    problem = "the JSON is cut short" if _is_cut_short(error) else f"not valid JSON ({_cause(error)})"
    return f"line {error.lineno}, column {error.colno}: {problem}"


def _is_cut_short(error: json.JSONDecodeError) -> bool:
    # A cut can fall inside a word such as `true`, or inside an escape.
    rest = error.doc[error.pos :].rstrip()
    return error.msg.startswith("Unterminated") or (len(rest) < 7 and not rest.endswith(("}", "]")))


def _cause(error: json.JSONDecodeError) -> str:
    found = error.doc[error.pos : error.pos + 1]
    if found in "]}," and error.doc[: error.pos + (found == ",")].rstrip().endswith(","):
        return "a comma with nothing after it"
    return next((cause for marks, cause in _MISTAKES.items() if found in marks), error.msg.removesuffix(" at"))


def _is_json_lines(opening: list[str]) -> bool:
    if len(opening) == 1:
        return False
    if _JSON_START.match(opening[0]):
        return _is_value(opening[0])
    # A log cut by `tail -c` starts in the middle of a record.
    return opening[0].rstrip().endswith("}") and all(map(_is_value, opening[1:3]))


def _is_value(line: str) -> bool:
    return not isinstance(embedded(line.rstrip().removesuffix(",")), str)


def _parse(text: str, line: int) -> list[Json]:
    """Every JSON value in the text, which starts on this line of the file."""
    values = []
    end = 0
    while end < len(text) - text.endswith("\n"):
        start = end if text[end] == "{" else _SPACE.match(text, end).end()  # type: ignore[union-attr]
        if start == len(text):
            break
        try:
            value, end = DECODER.raw_decode(text, start)
            deep = too_deep(value, text)
        except RecursionError:
            deep = True
        except json.JSONDecodeError:
            raise
        except ValueError:
            raise json.JSONDecodeError("a number is too long", text, start) from None
        if deep:
            line += text.count("\n", 0, start)
            raise TranscriptError(f"line {line}: the JSON is nested deeper than the limit of {MAX_DEPTH} levels")
        values.append(value)
    return values
