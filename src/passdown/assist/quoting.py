"""Checking that a model's quotation is real."""

from passdown.contract import Json
from passdown.text.prose import sentences

_SHORTEST = 8
_LONGEST = 600


def quoted_sentence(quote: Json, source: str) -> str | None:
    """The whole sentence of the source that holds the quotation exactly, or None if there is none.

    "refund more than $200" is an exact quotation of "Never refund more than $200", so a part is never taken alone.
    """
    if not isinstance(quote, str) or not _SHORTEST <= len(quote := quote.strip()) <= _LONGEST:
        return None
    start = source.find(quote)
    if start < 0:
        return None
    first, last, cursor = start, start + len(quote), 0
    for sentence in sentences(source):
        at = source.find(sentence, cursor)
        if at >= 0:
            cursor = at + len(sentence)
            if at < start + len(quote) and cursor > start:
                first, last = min(first, at), max(last, cursor)
    return source[first:last]
