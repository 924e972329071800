"""Choosing the pieces that fit."""

import heapq
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import count
from typing import TypeVar

from passdown.briefs.layout import SECTIONS, Layout
from passdown.briefs.pieces import GAP, Piece
from passdown.briefs.size import Size

T = TypeVar("T")

# A parent's text is paid for once and serves all its children, so each is charged a part of it when they are ranked.
_PARENT_CHARGE = 0.3
_MISSES_WHEN_FULL = 80
_SHORTEST_REPEAT = 15


class Packer:
    """Fills a brief in rounds. Each round may take a share of the size, and earlier rounds come first."""

    def __init__(self, size: Size, layout: Layout) -> None:
        self._size = size
        self._layout = layout
        self._used = 0.0
        self.measured_text = ""
        self._measured = 0
        """How many pieces were chosen when that text was made."""
        self._chosen: list[Piece] = []
        self._required = 0
        self._sections: set[str] = set()
        self._shown_terms: Counter[str] = Counter()
        self._cheapest_miss = math.inf

    @property
    def chosen(self) -> list[Piece]:
        return self._chosen

    @property
    def room(self) -> float:
        return 1 - self._used

    @property
    def has_room_for_a_miss(self) -> bool:
        """Whether something that the last round of `take_best` passed over would now fit."""
        return self._cheapest_miss <= self.room

    def require(self, pieces: Iterable[Piece]) -> bool:
        """Take pieces that may never be cut, and say whether they fit."""
        for piece in pieces:
            for needed in _with_parents(piece):
                self._choose(needed)
        self._required = len(self._chosen)
        self._measure()
        return self._used <= 1

    def cost(self, pieces: Iterable[Piece]) -> float:
        return sum(self._size.share(piece.text + "\n- ") for piece in pieces)

    def take_each(self, pieces: Iterable[Piece], share: float = 1.0) -> None:
        """Take the pieces in the order given, passing over any that do not fit."""
        ceiling = min(1.0, self._used + share)
        misses = 0
        for piece in pieces:
            needed = _with_parents(piece)
            misses = 0 if needed and self._take(needed, self._added_text(needed), ceiling) else misses + 1
            if misses > _MISSES_WHEN_FULL:
                return

    def take_best(self, roots: Sequence[Piece], share: float = 1.0, least: float = 0.0) -> None:
        """Take the pieces of these trees that add the most for their length, and more than `least` a character."""
        if not roots:
            return
        ceiling = min(1.0, self._used + share)
        turn = count()
        queue = [
            (-worth, next(turn), piece)
            for root in roots
            for piece in root.walk()
            if not piece.chosen and (worth := self._worth(piece)) > least
        ]
        heapq.heapify(queue)
        misses, too_long, self._cheapest_miss = 0, math.inf, math.inf
        while queue and misses < _MISSES_WHEN_FULL:
            queued, _, piece = heapq.heappop(queue)
            if piece.chosen or (worth := self._worth(piece) if piece.terms or piece.said else -queued) <= least:
                continue
            if queue and worth < -queue[0][0]:
                # Others have shown some of its terms since it was queued.
                heapq.heappush(queue, (-worth, next(turn), piece))
                continue
            misses += 1
            # The room only shrinks, so what is longer than an earlier miss is not worth measuring.
            if len(piece.text) >= too_long or not (needed := _with_parents(piece)):
                continue
            if not self._take(needed, added := self._added_text(needed), ceiling):
                too_long = min(too_long, len(added))
                continue
            misses = 0
            for parent in needed:
                for child in parent.children:
                    if not child.chosen:
                        heapq.heappush(queue, (-self._worth(child), next(turn), child))

    def recount(self) -> None:
        """Measure the real text, and drop the latest choices while it is over. Costs are estimates until then."""
        if len(self._chosen) != self._measured:
            self._measure()
        while self._used > 1 and len(self._chosen) > self._required:
            while self._used > 1 and len(self._chosen) > self._required:
                self._drop_last()
            self._drop_empty_labels()
            self._measure()

    def give_back(self, share: float, *, keep: int) -> None:
        """Undo the latest choices, but not the first `keep`, until this much room is free."""
        while self.room < share and len(self._chosen) > keep:
            self._drop_last()
        self._drop_empty_labels()
        self._measure()

    def drop(self, piece: Piece) -> None:
        self._chosen.remove(piece)
        self._release(piece)
        self._measured = -1

    def render(self) -> str:
        return self._layout.render([piece for piece in self._chosen if piece.parent is None and piece.text])

    def _measure(self) -> None:
        self.measured_text, self._measured = self.render(), len(self._chosen)
        self._used = self._size.share(self.measured_text)

    def _drop_last(self) -> None:
        self._release(self._chosen.pop())

    def _release(self, dropped: Piece) -> None:
        dropped.chosen = False
        for term in (*dropped.terms, dropped.said):
            self._shown_terms[term] -= 1
        self._used -= self._size.share(dropped.text + "\n- ")
        self._cheapest_miss = 0

    def _drop_empty_labels(self) -> None:
        while len(self._chosen) > self._required and self._chosen[-1].children and not self._chosen[-1].value:
            self._drop_last()

    def _worth(self, piece: Piece) -> float:
        gain = piece.value
        if len(piece.said) > _SHORTEST_REPEAT and self._shown_terms.get(piece.said):
            return 0.0
        if piece.terms:
            for term, weight in piece.terms.items():
                if not self._shown_terms.get(term):
                    gain += weight
        length: float = len(piece.text) + 3
        parent = piece.parent
        while parent and not parent.chosen:
            length += _PARENT_CHARGE * len(parent.text)
            parent = parent.parent
        return gain / length

    def _take(self, needed: list[Piece], added: str, ceiling: float) -> bool:
        cost = self._size.share(added)
        if self._used + cost > ceiling:
            self._cheapest_miss = min(self._cheapest_miss, cost)
            return False
        self._used += cost
        for piece in needed:
            self._choose(piece)
        return True

    def _added_text(self, pieces: list[Piece]) -> str:
        added = ""
        for piece in pieces:
            text = piece.text + GAP if piece.marks_gaps else piece.text
            if piece.parent is None:
                opening = (
                    "" if SECTIONS[piece.section].heading in self._sections else self._layout.opening(piece.section)
                )
                added += f"{opening}{self._layout.marker(piece.section)}{text}\n"
            else:
                added += f", {text}" if piece.inline else f"{text}\n"
        return added

    def _choose(self, piece: Piece) -> None:
        piece.chosen = True
        self._chosen.append(piece)
        if piece.parent is None and (heading := SECTIONS[piece.section].heading):
            self._sections.add(heading)
        for term in (*piece.terms, piece.said):
            self._shown_terms[term] += 1


def ends_first(items: list[T], opening: int = 1) -> list[T]:
    """The opening items, then the rest from the latest back, so that the middle is what gives way."""
    return items[:opening] + items[opening:][::-1]


def _with_parents(piece: Piece) -> list[Piece]:
    """What has to be chosen to show a piece, from the top down. Nothing, if a rival is shown instead."""
    needed: list[Piece] = []
    link: Piece | None = piece
    while link and not link.chosen:
        if link.rivals and any(rival.chosen for rival in link.rivals):
            return []
        needed.insert(0, link)
        link = link.parent
    return needed
