"""Shrinking long text to the passages that matter, in order and word for word."""

import math
import re
from collections.abc import Iterator

from passdown.briefs.pieces import Piece
from passdown.briefs.quoting import hanging, quote
from passdown.briefs.ranking.relevance import Relevance
from passdown.briefs.remembering import remembered

_BREAKS = (re.compile(r"(?<=[.!?])\s+|(?<=[。！？])"), re.compile(r"\s+"))
_MOST_PASSAGES = 400
PROSE, OUTPUT = 320, 140
"""How long a passage may be."""


def passages(text: str, most: int) -> Iterator[str]:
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
    parts = list(passages(text, most))
    parent.marks_gaps = True
    if len(parts) == 1:
        only = Piece(hanging(parts[0]), _worth(parts[0], value, relevance), terms=relevance.terms_in(parts[0]))
        return [(parts[0], parent.add(only, inline=True))]
    offered: list[tuple[str, Piece]] = []
    before, total = 0, sum(map(len, parts))
    for index, part in enumerate(parts):
        after = total - before - len(part)
        place = max(math.pow(0.5, before / reach), ending * math.pow(0.5, 2 * after / reach), 0.04)
        before += len(part)
        in_the_middle = _MOST_PASSAGES // 2 <= index < len(parts) - _MOST_PASSAGES // 2
        if in_the_middle and (relevance.text_match(part) < 0.5 or len(offered) > 2 * _MOST_PASSAGES):
            if parent.children[-1].text:
                parent.add(Piece(""))  # Never chosen, so it shows as a gap.
            continue
        piece = Piece(quote(part), _worth(part, value * place, relevance), terms=_diluted(relevance.terms_in(part)))
        offered.append((part, parent.add(piece)))
    return offered


def _worth(passage: str, per_hundred: float, relevance: Relevance) -> float:
    return (per_hundred + 2.5 * relevance.text_match(passage) ** 2) * (_content(passage) + 20) / 100


@remembered
def _content(passage: str) -> float:
    """Its length, less the brackets, rules and indentation that take room and say nothing."""
    return min(len(passage), 1.5 * sum(map(str.isalnum, passage)))


def _diluted(terms: dict[str, float]) -> dict[str, float]:
    """A stray line is a worse home for a name than its file is."""
    return {term: 0.7 * weight for term, weight in terms.items()}
