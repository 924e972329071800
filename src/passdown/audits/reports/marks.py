"""Marking the words that changed between two quotations."""

import re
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
    if loss.kind == "false_report":
        return [Span(loss.sent, False)], [Span(loss.received, True)]
    if not loss.received:
        return [Span(loss.sent, loss.kind != "work_repeated")], []
    sent, received = _PIECE.split(loss.sent), _PIECE.split(loss.received)
    return _spans(sent, _missing_from(received, sent)), _spans(received, _missing_from(sent, received))


def _missing_from(other: list[str], pieces: list[str]) -> set[int]:
    """Where the words are that the other side lacks. A word that only moved has not changed."""
    there = {piece.lower() for piece in other}
    return {index for index, piece in enumerate(pieces) if piece.strip(' ()[],;".:!?') and piece.lower() not in there}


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
