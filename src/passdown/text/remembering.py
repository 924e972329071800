"""Remembering what was worked out from a text, because a run's entries are read again for each of its briefs."""

from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")

MOST_CHARS = 500_000
"""For each function. Whatever is still in use comes straight back after everything is forgotten."""
_OVERHEAD = 100  # Stands for the answer and its slot, so that short texts cannot pile up.


class _Answers(dict[str, T], Generic[T]):
    def __init__(self, compute: Callable[[str], T]) -> None:
        self._compute = compute
        self._chars = 0

    def __missing__(self, text: str) -> T:
        answer = self._compute(text)
        if len(text) < MOST_CHARS // 10:
            if self._chars > MOST_CHARS:
                self.clear()
                self._chars = 0
            self._chars += len(text) + _OVERHEAD
            self[text] = answer
        return answer


def remembered(compute: Callable[[str], T]) -> Callable[[str], T]:
    """Like `lru_cache`, but bounded by the length of the texts.

    The answer must depend on nothing but the text, and callers must not change it. A caller then learns only what it
    could have worked out for itself, so nothing can pass from one receiver or run to another.
    """
    return _Answers(compute).__getitem__
