"""How much room the parts of a live brief get."""

from passdown.briefs.size import Size


def beside_changes(limit: Size, changes: str) -> Size:
    # A fixed share, where the changes allow it, gives siblings the same base and leaves room for later changes.
    return _part(limit, 0.7) if limit.share(changes) < 0.28 else beside(limit, changes)


def beside(limit: Size, text: str) -> Size:
    """What is left beside this text and the line break that joins the two."""
    return Size(
        limit.max_tokens and max(1, limit.max_tokens - limit.count_tokens(text) - 2),
        limit.max_chars and max(1, limit.max_chars - len(text) - 1),
    )


def _part(limit: Size, share: float) -> Size:
    tokens, chars = (most and max(1, int(most * share)) for most in (limit.max_tokens, limit.max_chars))
    return Size(tokens, chars)
