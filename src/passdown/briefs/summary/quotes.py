"""Offering a text as whole thoughts, word for word and in order."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from passdown.briefs.pieces import GAP, Piece
from passdown.briefs.quoting import hanging, quote
from passdown.briefs.summary.voices import Voice
from passdown.extract.thoughts import Kind, Thought, thoughts
from passdown.text.remembering import remembered

_HEAD, _TAIL = 14_000, 3000
_LONGEST_CODE = 500
_SPEAKS_ALONE = 40  # A heading this long says something by itself.


class _Line(NamedTuple):
    thought: Thought
    kind: Kind
    """A line that only leads into others counts as a heading, and a heading with nothing under it does not."""
    quoted: str
    before: int
    after: int
    since_heading: int


class Passage(Piece):
    __slots__ = ("thought",)
    thought: Thought

    def raise_to(self, worth: float) -> None:
        self.value = max(self.value, worth * len(self.text) / 100)


class Quote(Piece):
    """A label, then those of its passages that were chosen. A gap is marked, unless it held only narration."""

    __slots__ = ("passages",)

    def __init__(
        self,
        label: str,
        section: str,
        order: float,
        entries: tuple[str, ...],
        value: float = 0.0,
        *,
        lead: str = "",
        whole: bool = True,
    ) -> None:
        """`lead` follows the label if any passage does."""
        super().__init__(label, value, section=section, order=order, entries=entries, lead=lead, whole=whole)
        self.passages: list[Passage] = []

    def offer(self, text: str, voice: Voice, scale: float, boost: Callable[[Thought], float] | None = None) -> "Quote":
        self.whole = self.whole and len(text) <= _HEAD + _TAIL
        lines, start = _spoken_lines(text) if voice.spoken else _other_lines(text), len(self.passages)
        for thought, kind, quoted, before, after, since_heading in lines:
            fade = 0.5 ** (before / voice.reach + since_heading / voice.section_reach)
            position = max(fade, voice.ending * 0.5 ** (after / 300), 0.1)
            worth = scale * voice.worth.get(kind, 0.0) * position
            if boost:
                worth += boost(thought)
            if kind == "code" and len(quoted) > _LONGEST_CODE:
                worth *= 0.3
            passage = Passage(quoted, worth * len(quoted) / 100, said=thought.text)
            passage.thought = thought
            (self if thought.under is None else self.passages[start + thought.under]).add(passage)
            self.passages.append(passage)
        return self

    def render(self) -> str:
        text, skipped, on_its_line, opened = self.text, False, False, False
        for passage in self.passages:
            thought = passage.thought
            on_its_line = on_its_line and thought.joins
            if not passage.chosen:
                skipped = skipped or thought.kind != "narration"
                continue
            text += self.lead * (not opened) + GAP * skipped
            stays = on_its_line or not (opened or thought.kind == "code" or thought.text[0] in "-*|")
            text += f" {_hanging(thought.text)}" if stays else f"\n{passage.text}"
            skipped, on_its_line, opened = False, True, True
        return text + GAP * (skipped and opened)


def _lines(text: str, spoken: bool) -> list[_Line]:
    if len(text) > _HEAD + _TAIL:
        text = f"{_cut(text[:_HEAD], keep_start=True)}\n\n…\n\n{_cut(text[-_TAIL:], keep_start=False)}"
    found = thoughts(text, spoken=spoken)
    leads = {thought.under for thought in found}
    lines, before, total = [], 0, sum([len(thought.text) for thought in found if thought.kind not in _UNCOUNTED])
    heading = 0
    for place, thought in enumerate(found):
        heading = before if thought.kind == "heading" else heading
        length = 0 if thought.kind in _UNCOUNTED else len(thought.text)
        kind = _counts_as(thought, leads=place in leads)
        lines.append(_Line(thought, kind, quote(thought.text), before, total - before - length, before - heading))
        before += length
    return lines


def _counts_as(thought: Thought, *, leads: bool) -> Kind:
    if thought.kind == "heading" and (not leads or len(thought.text) > _SPEAKS_ALONE):
        return "heading" if thought.text[0] == "|" else "action"
    only_leads = leads and thought.text.rstrip("*").endswith(":") and len(thought.text) < 2 * _SPEAKS_ALONE
    return "heading" if only_leads else thought.kind


_spoken_lines = remembered(partial(_lines, spoken=True))
_other_lines = remembered(partial(_lines, spoken=False))
_hanging = remembered(hanging)
# What is passed over does not push later thoughts out of reach.
_UNCOUNTED = ("code", "narration", "output")


def _cut(text: str, *, keep_start: bool) -> str:
    """At a line's end, and outside any code block."""
    text = (text.rpartition("\n")[0] if keep_start else text.partition("\n")[2]) or text
    if text.count("```") % 2:
        return text.rpartition("```")[0] if keep_start else text.partition("```")[2]
    return text
