"""Marking the words that changed between two quotations."""

import re
from difflib import SequenceMatcher
from typing import NamedTuple

from passdown.audits.losses import Loss

_PIECE = re.compile(r"(\s+|[()\[\],;\"]|[.:!?](?=\s|$))")


class Span(NamedTuple):
    text: str
    changed: bool


def marked(loss: Loss) -> tuple[list[Span], list[Span]]:
    """What was sent and what was received, each as spans that join up to the whole quotation."""
    if loss.value and loss.value in loss.sent:
        before, value, after = loss.sent.partition(loss.value)
        return [Span(before, False), Span(value, True), Span(after, False)], [Span(loss.received, False)]
    if not loss.received:
        return [Span(loss.sent, loss.kind != "work_repeated")], []
    sent, received = _PIECE.split(loss.sent), _PIECE.split(loss.received)
    places = [[index for index, piece in enumerate(side) if piece.strip(' ()[],;".:!?')] for side in (sent, received)]
    words = [[side[index].lower() for index in found] for side, found in zip((sent, received), places, strict=True)]
    same: tuple[set[int], set[int]] = (set(), set())
    for left, right, size in SequenceMatcher(None, words[0], words[1], autojunk=False).get_matching_blocks():
        same[0].update(places[0][left : left + size])
        same[1].update(places[1][right : right + size])
    return _spans(sent, set(places[0]) - same[0]), _spans(received, set(places[1]) - same[1])


def _spans(pieces: list[str], changed: set[int]) -> list[Span]:
    spans: list[Span] = []
    for index, piece in enumerate(pieces):
        # The space between two changed words is marked too, so that a phrase reads as one.
        is_changed = index in changed or (piece.isspace() and {index - 1, index + 1} <= changed)
        if spans and spans[-1].changed == is_changed:
            spans[-1] = Span(spans[-1].text + piece, is_changed)
        elif piece:
            spans.append(Span(piece, is_changed))
    return spans
