"""Remembering what was worked out from a text, because a run's entries are read again for each of its briefs."""

from bisect import bisect
from collections.abc import Callable
from functools import lru_cache
from typing import TypeVar

T = TypeVar("T")

MOST_CHARS = 400_000
"""For each function, and each class of length."""
_LENGTHS = (125, 500, 2000, 8000, 32_000)


def remembered(compute: Callable[[str], T]) -> Callable[[str], T]:
    """An `lru_cache` that holds fewer of the longer texts, and none of the longest.

    The answer must depend on nothing but the text, and callers must not change it. A caller then learns only what it
    could have worked out for itself, so nothing can pass from one receiver or run to another.
    """
    ways: list[Callable[[str], T]] = [*(lru_cache(MOST_CHARS // length)(compute) for length in _LENGTHS), compute]
    return lambda text: ways[bisect(_LENGTHS, len(text))](text)
