"""From text to JSON values: one document, several in a row, or JSON Lines read as a stream."""

import json
import re
from collections.abc import Iterator
from itertools import chain

from passdown.contract.errors import TranscriptError
from passdown.contract.values import Json
from passdown.transcripts.decoding import File, read_lines, unix_newlines
from passdown.transcripts.fields import DECODER, MAX_DEPTH, embedded, too_deep

_JSON_START = re.compile(r"""\s*+(?:\{\s*+(?:["'}]|$)|\[\s*+(?:[\[{"\]]|$))""")
_SPACE = re.compile(r"[\s\ufeff\x00]*+")
_MOST_BAD_LINES = 1000


class ParsedFile:
    """A file's top-level JSON values, or its text if it is not JSON."""

    def __init__(self, source: File) -> None:
        self.warnings: list[str] = []
        self.line: int | None = None
        """The line of the value last given out, in JSON Lines."""
        self._lines = read_lines(source, self.warnings.append)
        self._skipped = 0
        self._head: list[str] = []
        filled: list[str] = []
        for line in self._lines:
            if line.strip():
                filled.append(line)
            if filled:
                self._head.append(line)
            else:
                self._skipped += 1
            if len(filled) == 3:
                break
        if not filled:
            raise TranscriptError(self.warnings[0] if self.warnings else "the input is empty")
        opens_json = bool(_JSON_START.match(filled[0]))
        if len(filled) == 1:
            self._by_line = False
        elif opens_json and _is_value(filled[0]):
            self._by_line = True
        else:  # A log cut by `tail -c` starts in the middle of a record.
            self._by_line = filled[0].rstrip().endswith("}") and not opens_json and all(map(_is_value, filled[1:]))
        self.is_json = opens_json or self._by_line

    def text(self) -> str:
        return unix_newlines(self._rest())

    def values(self) -> Iterator[Json]:
        return self._line_values() if self._by_line else self._document_values()

    def _rest(self) -> str:
        head, self._head = self._head, []
        return "\n".join(chain(head, self._lines))

    def _line_values(self) -> Iterator[Json]:
        bad: list[int] = []
        good = 0
        for number, line in enumerate(chain(self._head, self._lines), self._skipped + 1):
            if not line or line.isspace():
                continue
            try:
                values = _parse(line, number)
            except json.JSONDecodeError:
                bad.append(number)
                if len(bad) > _MOST_BAD_LINES:
                    raise TranscriptError(f"line {bad[0]} and over {_MOST_BAD_LINES} more are not JSON") from None
                continue
            self.line = good = number
            yield from values
        if bad and bad[-1] > good:
            self.warnings.append(f"line {bad.pop()}, the last, is half-written and was skipped")
        if bad:
            more = f" (and {len(bad) - 1} more)" if len(bad) > 1 else ""
            self.warnings.append(f"line {bad[0]}{more} is not valid JSON and was skipped")

    def _document_values(self) -> Iterator[Json]:
        try:
            values = _parse(self._rest(), self._skipped + 1)
        except json.JSONDecodeError as error:
            cut = error.pos >= len(error.doc.rstrip()) or error.msg.startswith("Unterminated")
            cause = "the JSON is cut short" if cut else f"not valid JSON ({error.msg.removesuffix(' at')})"
            raise TranscriptError(f"line {error.lineno + self._skipped}, column {error.colno}: {cause}") from None
        yield from values


def _is_value(line: str) -> bool:
    return not isinstance(embedded(line), str)


def _parse(text: str, line: int) -> list[Json]:
    """Every JSON value in the text, which starts on this line of the file."""
    values = []
    end = 0
    while end < len(text):
        start = end if text[end] == "{" else _SPACE.match(text, end).end()  # type: ignore[union-attr]
        if start == len(text):
            break
        try:
            value, end = DECODER.raw_decode(text, start)
            deep = too_deep(value, text if end - start > len(text) / 2 else text[start:end])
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
