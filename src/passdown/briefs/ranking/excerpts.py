"""Shrinking long text to the passages that matter, in order and word for word."""

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from passdown.briefs.pieces import Piece
from passdown.briefs.quoting import hanging, quote
from passdown.briefs.ranking.relevance import Relevance
from passdown.briefs.remembering import remembered

_BREAKS = (re.compile(r"(?<=[.!?])\s+|(?<=[。！？])"), re.compile(r"\s+"))
_MOST_PASSAGES = 400
_MATCH_VALUE = 2.5
_STRAY = 0.7  # A stray line is a worse home for a name than its file is.
_NOT_ALPHANUMERIC = bytes(byte for byte in range(128) if not chr(byte).isalnum())
PROSE, OUTPUT, FRAGMENT = 320, 140, 40
"""How long a passage may be."""


class _Passage(NamedTuple):
    text: str
    quoted: str
    content: float
    """In hundreds of characters, less the brackets, rules and indentation that take room and say nothing."""


def _passages(text: str, most: int) -> list[_Passage]:
    return [_Passage(run, quote(run), (min(len(run), 1.5 * _letters(run)) + 20) / 100) for run in _runs(text, most)]


_PASSAGES = {most: remembered(partial(_passages, most=most)) for most in (PROSE, OUTPUT, FRAGMENT)}


def _letters(text: str) -> int:
    return len(text.encode().translate(None, _NOT_ALPHANUMERIC)) if text.isascii() else sum(map(str.isalnum, text))


def _runs(text: str, most: int) -> Iterator[str]:
    """Runs of whole lines within a paragraph. A long line is split between sentences."""
    held = ""
    for line in text.split("\n"):
        if held and (not line.strip() or len(held) + len(line) > most):
            yield held
            held = ""
        if len(line) > most:
            yield from _split(line, most)
        elif line.strip():
            held = f"{held}\n{line}" if held else line
    if held:
        yield held


def _split(line: str, most: int, level: int = 0) -> Iterator[str]:
    if level == len(_BREAKS):
        yield from (line[start : start + most] for start in range(0, len(line), most))
        return
    start = end = 0
    for cut in [*(found.end() for found in _BREAKS[level].finditer(line)), len(line)]:
        if cut - start > most and end > start:
            yield line[start:end].rstrip()
            start = end
        if cut - start > 2 * most:
            yield from _split(line[start:cut], most, level + 1)
            start = cut
        end = cut
    if line[start:].strip():
        yield line[start:].rstrip()


def add_excerpts(
    parent: Piece,
    text: str,
    value: float,
    relevance: Relevance,
    *,
    most: int = PROSE,
    reach: int = 600,
    ending: float = 0.4,
) -> list[tuple[str, Piece]]:
    """Offer a text under its label. Returns each passage with its piece.

    `value` is what 100 characters at the start are worth. It halves every `reach` characters, and the end of the
    text is worth `ending` times as much as the start.
    """
    passages = _PASSAGES[most](text)
    parent.marks_gaps = True
    if len(passages) == 1:
        part, _, content = passages[0]
        worth = (value + _MATCH_VALUE * relevance.text_match(part) ** 2) * content
        return [(part, parent.add(Piece(hanging(part), worth, terms=relevance.terms_in(part)), inline=True))]
    offered: list[tuple[str, Piece]] = []
    before, after = 0, sum([len(passage.text) for passage in passages])
    middle = range(_MOST_PASSAGES // 2, len(passages) - _MOST_PASSAGES // 2)
    for index, (part, quoted, content) in enumerate(passages):
        after -= len(part)
        place = max(0.5 ** (before / reach), ending * 0.5 ** (2 * after / reach), 0.04)
        before += len(part)
        match = relevance.text_match(part)
        if index in middle and (match < 0.5 or len(offered) > 2 * _MOST_PASSAGES):
            if parent.children[-1].text:
                parent.add(Piece(""))  # Never chosen, so it shows as a gap.
            continue
        worth = (value * place + _MATCH_VALUE * match**2) * content
        offered.append((part, parent.add(Piece(quoted, worth, terms=relevance.terms_in(part, _STRAY)))))
    return offered
