"""A call's line in the story."""

from collections.abc import Sequence

from passdown.briefs.pieces import Piece
from passdown.briefs.quoting import quote
from passdown.briefs.summary.outcomes import SHORT_RESULT, ending
from passdown.briefs.summary.quotes import Quote
from passdown.briefs.summary.telling import Telling
from passdown.contract import Call
from passdown.contract.text import clip, one_line

_OUTPUT_SHOWN = 1500
_LINES_A_PIECE = 4


def line(same: Sequence[Call], text: str, worth: float, *, whole: bool = False) -> Piece:
    """`same` is a call and its earlier repeats. `worth` is for each 100 characters."""
    call = same[0]
    text = f"[{call.id}] {text}"
    whole = whole and "…" not in text and all(each.result == call.result for each in same)
    entries = tuple(each.id for each in same)
    return Piece(text, worth * len(text) / 100, section="story", order=call.seq, entries=entries, whole=whole)


def outcome_line(telling: Telling, same: Sequence[Call], worth: float, most: int, opening: str = "") -> Piece:
    call = same[0]
    text = f"{opening}{telling.label(call, most)}{f' ×{len(same)}' * (len(same) > 1)} → {ending(telling, call)}"
    return line(same, text, worth, whole=one_line(telling.view.result(call)[:2000]) in text)


def quote_line(call: Call, label: str, worth: float = 0.0, lead: str = "") -> Quote:
    text = f"[{call.id}] {label}"
    return Quote(text, "story", call.seq, (call.id,), worth * len(text) / 100, lead=lead, whole=False)


def add_output(telling: Telling, piece: Piece, call: Call, worth: float, *, from_end: bool = False) -> None:
    """Offer a long result's opening or closing lines."""
    result = telling.relative(telling.view.result(call))
    if len(result) <= SHORT_RESULT:
        return
    is_cut = from_end and len(result) > _OUTPUT_SHOWN
    shown = result[-_OUTPUT_SHOWN:].partition("\n")[2] if is_cut else result[:_OUTPUT_SHOWN]
    lines = [clip(each, 200) for each in shown.split("\n") if each.strip()]
    piece.marks_gaps = True
    for start in range(0, len(lines), _LINES_A_PIECE):
        text = quote("\n".join(lines[start : start + _LINES_A_PIECE]))
        distance = max(len(lines) - start - _LINES_A_PIECE, 0) if from_end else start
        piece.add(Piece(text, worth * 0.5 ** (distance / _LINES_A_PIECE) * len(text) / 100))
