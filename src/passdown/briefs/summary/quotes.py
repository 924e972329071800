"""Offering a text as whole thoughts, word for word and in order."""

from collections.abc import Callable
from typing import NamedTuple

from passdown.briefs.pieces import GAP, Piece
from passdown.briefs.quoting import hanging, quote
from passdown.briefs.summary.voices import Voice
from passdown.extract.thoughts import Thought, thoughts
from passdown.text.remembering import remembered

_HEAD, _TAIL = 14_000, 3000
_LONGEST_CODE = 500
_SPEAKS_ALONE = 40  # A heading this long says something by itself.


class _Line(NamedTuple):
    thought: Thought
    quoted: str
    hanging: str
    before: int
    after: int


class Passage(Piece):
    __slots__ = ("hanging", "thought")
    thought: Thought
    hanging: str
    """Its text where it goes on from a label or another passage."""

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
        lines, start = _lines(text), len(self.passages)
        leads = {line.thought.under for line in lines}
        for place, (thought, quoted, hung, before, after) in enumerate(lines):
            kind = thought.kind
            if kind == "heading" and (place not in leads or len(thought.text) > _SPEAKS_ALONE):
                kind = "action" if thought.text[0] != "|" else kind
            elif place in leads and thought.text.rstrip("*").endswith(":") and len(thought.text) < 2 * _SPEAKS_ALONE:
                kind = "heading"
            position = max(0.5 ** (before / voice.reach), voice.ending * 0.5 ** (after / 300), 0.1)
            worth = scale * voice.worth.get(kind, 0.0) * position
            if boost:
                worth += boost(thought)
            if kind == "code" and len(quoted) > _LONGEST_CODE:
                worth *= 0.3
            passage = Passage(quoted, worth * len(quoted) / 100, said=thought.text)
            passage.thought, passage.hanging = thought, hung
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
            text += f" {passage.hanging}" if stays else f"\n{passage.text}"
            skipped, on_its_line, opened = False, True, True
        return text + GAP * (skipped and opened)


@remembered
def _lines(text: str) -> list[_Line]:
    if len(text) > _HEAD + _TAIL:
        text = f"{_cut(text[:_HEAD], keep_start=True)}\n\n…\n\n{_cut(text[-_TAIL:], keep_start=False)}"
    found = thoughts(text)
    lines, before, total = [], 0, sum([len(thought.text) for thought in found if thought.kind not in _UNCOUNTED])
    for thought in found:
        length = 0 if thought.kind in _UNCOUNTED else len(thought.text)
        lines.append(_Line(thought, quote(thought.text), hanging(thought.text), before, total - before - length))
        before += length
    return lines


# What is passed over does not push later thoughts out of reach.
_UNCOUNTED = ("code", "narration", "output")


def _cut(text: str, *, keep_start: bool) -> str:
    """At a line's end, and outside any code block."""
    text = (text.rpartition("\n")[0] if keep_start else text.partition("\n")[2]) or text
    if text.count("```") % 2:
        return text.rpartition("```")[0] if keep_start else text.partition("```")[2]
    return text
