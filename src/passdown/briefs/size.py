"""How large a brief may be."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from passdown.contract import BriefTooSmall, UsageError
from passdown.text.tokens import estimate_tokens

DEFAULT_MAX_TOKENS = 2000
_CHARS_PER_TOKEN = 3.5


@dataclass(frozen=True)
class Size:
    """A limit in tokens, in characters, or in both. With neither, the pattern's default applies."""

    max_tokens: int | None = None
    max_chars: int | None = None
    count_tokens: Callable[[str], int] = estimate_tokens

    def __post_init__(self) -> None:
        for name, limit in (("max_tokens", self.max_tokens), ("max_chars", self.max_chars)):
            if limit is not None and (not isinstance(limit, int) or limit < 1):
                raise UsageError(f"{name} must be a whole number above 0, not {limit!r}")

    @property
    def is_set(self) -> bool:
        return bool(self.max_tokens or self.max_chars)

    def or_default(self) -> "Size":
        return self if self.is_set else Size(DEFAULT_MAX_TOKENS, None, self.count_tokens)

    @property
    def rough_chars(self) -> float:
        return min(self.max_chars or math.inf, (self.max_tokens or math.inf) * _CHARS_PER_TOKEN)

    def share(self, text: str) -> float:
        """How much of the limit this text takes, where 1 is all of it."""
        by_chars = len(text) / self.max_chars if self.max_chars else 0.0
        by_tokens = self.count_tokens(text) / self.max_tokens if self.max_tokens else 0.0
        return max(by_chars, by_tokens)

    def too_small_for(self, text: str) -> BriefTooSmall:
        if self.max_chars and len(text) > self.max_chars:
            return BriefTooSmall(len(text), self.max_chars, "characters")
        return BriefTooSmall(self.count_tokens(text), self.max_tokens or 0, "tokens")
