"""How large a brief may be."""

import math
from collections.abc import Callable

from passdown.contract import BriefTooSmall, UsageError
from passdown.text.tokens import estimate_tokens

DEFAULT_MAX_TOKENS = 2000
_CHARS_PER_TOKEN = 3.5


class Size:
    """A limit in tokens, in characters, or in both. With neither, the pattern's default applies."""

    def __init__(
        self,
        max_tokens: int | None = None,
        max_chars: int | None = None,
        count_tokens: Callable[[str], int] = estimate_tokens,
    ) -> None:
        for name, limit in (("max_tokens", max_tokens), ("max_chars", max_chars)):
            if limit is not None and (not isinstance(limit, int) or limit < 1):
                raise UsageError(f"{name} must be a whole number above 0, not {limit!r}")
        self.max_tokens = max_tokens
        self.max_chars = max_chars
        self.count_tokens = count_tokens
        self.is_set = bool(max_tokens or max_chars)
        self.rough_chars = min(max_chars or math.inf, (max_tokens or math.inf) * _CHARS_PER_TOKEN)

    def or_default(self) -> "Size":
        return self if self.is_set else Size(DEFAULT_MAX_TOKENS, None, self.count_tokens)

    def share(self, text: str) -> float:
        """How much of the limit this text takes, where 1 is all of it."""
        by_chars = len(text) / self.max_chars if self.max_chars else 0.0
        by_tokens = self.count_tokens(text) / self.max_tokens if self.max_tokens else 0.0
        return max(by_chars, by_tokens)

    def too_small_for(self, text: str) -> BriefTooSmall:
        if self.max_chars and len(text) > self.max_chars:
            return BriefTooSmall(len(text), self.max_chars, "characters")
        return BriefTooSmall(self.count_tokens(text), self.max_tokens or 0, "tokens")
