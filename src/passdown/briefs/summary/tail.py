"""What the task adds to the story: the few earlier entries, or parts of them, that have its rarer words."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from passdown.briefs.pieces import Piece
from passdown.briefs.summary.quotes import Quote
from passdown.briefs.summary.telling import Telling
from passdown.briefs.summary.voices import Voice
from passdown.briefs.tables.records import parsed
from passdown.briefs.tables.shaping import Shaper
from passdown.briefs.tables.wants import Wants
from passdown.briefs.whole import entry_text
from passdown.contract import Call, Entry, Message, Request
from passdown.contract.text import one_line
from passdown.text.words import stems

_MOST_ENTRIES = 8
_MOST_LINES = 40
_GOOD_MATCH = 0.5
_THROUGHOUT = 3
_BY_MATCH_ALONE = Voice({}, reach=1, spoken=False)


def for_task(telling: Telling, task: str, candidates: Sequence[Entry]) -> list[Piece]:
    words = sorted(stem for stem in stems(task) if len(stem) > 2 or not stem.isalpha() or not stem.isascii())[:60]
    hits = {}
    for entry in candidates if words else ():
        lowered = entry_text(entry).lower()
        if found := [word for word in words if _has(lowered, word)]:
            hits[entry.id] = entry, found, lowered
    spread = Counter(word for _, found, _ in hits.values() for word in found)
    total = len(telling.view.readable)
    # A word that much of the record has picks nothing out.
    rarity = {word: math.log(1 + total / count) ** 2 for word, count in spread.items() if count <= max(3, total / 4)}
    texts = [text for _, _, text in hits.values()]
    for word in list(rarity) if len(texts) > 1 else ():
        if all(text.count(word) >= _THROUGHOUT for text in texts):  # Nor does one that runs through each of a few.
            del rarity[word]
    # A long text holds many words by chance.
    scores = {
        id: sum(rarity.get(word, 0) for word in found) / (1 + len(text) / 4000) ** 0.3
        for id, (_, found, text) in hits.items()
    }
    best = max(scores.values(), default=0)
    chosen = sorted(
        (id for id in scores if scores[id] > _GOOD_MATCH * best), key=lambda id: (-scores[id], -hits[id][0].seq)
    )
    return [_piece(telling, hits[id][0], task, rarity, scores[id] / best) for id in chosen[:_MOST_ENTRIES]]


def _has(text: str, word: str) -> bool:
    """A stem may be part of a longer word, but order 58 is not order 9581."""
    if word in text and word.isdigit():
        return any(not (before[-1:].isdigit() or after[:1].isdigit()) for before, after in pairwise(text.split(word)))
    return word in text


def _piece(telling: Telling, entry: Entry, task: str, rarity: dict[str, float], standing: float) -> Piece:
    view, most = telling.view, max(rarity.values())

    def match(text: str) -> float:
        lowered = text.lower()
        return standing * sum(weight for word, weight in rarity.items() if _has(lowered, word)) / most

    if isinstance(entry, Call):
        label, text = f"[{entry.id}] {telling.label(entry, 160)} →", telling.relative(view.result(entry)).strip()
        label += f" {entry.outcome}:" * (not entry.proven)
        if data := parsed(text):
            piece = Piece(label, section="tail", order=entry.seq, entries=(entry.id,), whole=False)
            Shaper(Wants((), task), entry, standing, narrow=True).add(piece, view.value(data.value))
            return piece
        lines = [line for line in text.split("\n") if match(line)][:_MOST_LINES]
        text, base = "\n\n".join(lines) or text[:600], 0.0 if lines else 0.5
    else:
        who = "User" if isinstance(entry, Request) else telling.speaker(entry) if isinstance(entry, Message) else ""
        who = who or f"{one_line(entry.author)}'s {entry.kind.replace('_', ' ')}, unverified"
        label, text, base = f"[{entry.id}] {who}:", view.text(entry_text(entry)), 0.0
    quoted = Quote(label, "tail", entry.seq, (entry.id,), whole=False)
    return quoted.offer(text, _BY_MATCH_ALONE, 0, lambda thought: base + match(thought.text))
