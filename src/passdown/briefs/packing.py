"""Choosing the pieces that fit."""

import heapq
from collections.abc import Iterable
from itertools import count

from passdown.briefs.layout import Layout
from passdown.briefs.pieces import GAP, Piece
from passdown.briefs.size import Size

# A parent's text is paid for once and serves all its children, so each is charged a part of it when they are ranked.
_PARENT_CHARGE = 0.3
_MISSES_WHEN_FULL = 80


class Packer:
    """Fills a brief in rounds. Each round may take a share of the size, and earlier rounds come first."""

    def __init__(self, size: Size, layout: Layout) -> None:
        self._size = size
        self._layout = layout
        self._used = size.share(layout.render([]))
        self._chosen: list[Piece] = []
        self._required = 0
        self._sections: set[str] = set()
        self._shown_terms: set[str] = set()
        self.left_out = False
        """Whether anything has been passed over for want of room."""

    @property
    def chosen(self) -> list[Piece]:
        return self._chosen

    @property
    def room(self) -> float:
        return 1 - self._used

    def require(self, pieces: Iterable[Piece]) -> bool:
        """Take pieces that may never be cut, and say whether they fit."""
        for piece in pieces:
            self._choose([piece])
        self._required = len(self._chosen)
        self._used = self._size.share(self.render())
        return self._used <= 1

    def cost(self, pieces: Iterable[Piece]) -> float:
        return sum(self._size.share(piece.text + "\n- ") for piece in pieces)

    def take_each(self, pieces: Iterable[Piece], share: float = 1.0) -> None:
        """Take the pieces in the order given, passing over any that do not fit."""
        ceiling = min(1.0, self._used + share)
        misses = 0
        for piece in pieces:
            misses = 0 if self._take(piece, ceiling) else misses + 1
            if misses > _MISSES_WHEN_FULL:
                return

    def take_best(self, roots: Iterable[Piece], share: float = 1.0) -> None:
        """Take the pieces of these trees that add the most for their length."""
        ceiling = min(1.0, self._used + share)
        turn = count()
        queue = [
            (-worth, next(turn), piece)
            for root in roots
            for piece in root.walk()
            if not piece.chosen and (worth := self._worth(piece)) > 0
        ]
        heapq.heapify(queue)
        misses = 0
        while queue and misses < _MISSES_WHEN_FULL:
            _, _, piece = heapq.heappop(queue)
            if piece.chosen or (worth := self._worth(piece)) <= 0:
                continue
            if queue and worth < -queue[0][0]:
                # Others have shown some of its terms since it was queued.
                heapq.heappush(queue, (-worth, next(turn), piece))
                continue
            taken = self._take(piece, ceiling)
            misses = 0 if taken else misses + 1
            for child in (child for parent in taken for child in parent.children if not child.chosen):
                heapq.heappush(queue, (-self._worth(child), next(turn), child))

    def recount(self) -> None:
        """Measure the real text, and drop the latest choices while it is over. Costs are estimates until then."""
        self._used = self._size.share(self.render())
        while self._used > 1 and len(self._chosen) > self._required:
            while self._used > 1 and len(self._chosen) > self._required:
                dropped = self._chosen.pop()
                dropped.chosen = False
                self._used -= self._size.share(dropped.text + "\n- ")
            self._drop_empty_labels()
            self._used = self._size.share(self.render())

    def render(self) -> str:
        return self._layout.render([piece for piece in self._chosen if piece.parent is None and piece.text])

    def _drop_empty_labels(self) -> None:
        while len(self._chosen) > self._required and self._chosen[-1].children and not self._chosen[-1].value:
            self._chosen.pop().chosen = False

    def _worth(self, piece: Piece) -> float:
        gain = piece.value
        for term, weight in piece.terms.items():
            if term not in self._shown_terms:
                gain += weight
        length: float = len(piece.text) + 3
        parent = piece.parent
        while parent and not parent.chosen:
            length += _PARENT_CHARGE * len(parent.text)
            parent = parent.parent
        return gain / length

    def _take(self, piece: Piece, ceiling: float) -> list[Piece]:
        """Choose a piece and the parents that it needs, if they fit. Returns what was newly chosen."""
        needed: list[Piece] = []
        link: Piece | None = piece
        while link and not link.chosen:
            if any(rival.chosen for rival in link.rivals):
                return []
            needed.insert(0, link)
            link = link.parent
        cost = self._size.share("".join(map(self._added_text, needed)))
        if self._used + cost > ceiling:
            self.left_out = True
            return []
        self._used += cost
        self._choose(needed)
        return needed

    def _added_text(self, piece: Piece) -> str:
        text = piece.text + (GAP if piece.marks_gaps else "")
        if piece.parent is None:
            opening = "" if piece.section in self._sections else self._layout.opening(piece.section)
            return f"{opening}{self._layout.marker(piece.section)}{text}\n"
        return f", {text}" if piece.inline else f"{text}\n"

    def _choose(self, pieces: list[Piece]) -> None:
        for piece in pieces:
            piece.chosen = True
            self._chosen.append(piece)
            self._sections.add(piece.section)
            self._shown_terms.update(piece.terms)
