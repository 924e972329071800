"""The words that say what a sentence is about."""

import re
from functools import lru_cache

from passdown.contract.patterns import lazy_pattern
from passdown.text.terms import stem

_ASCII_WORD = lazy_pattern(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])|\d+", re.ASCII)
_WORD = lazy_pattern(_ASCII_WORD.pattern + r"|[\u3040-\u9fff]{2}|[^\W\x00-\x7f]{3,}")
STOP_WORDS = frozenset(
    "about after all also am an and any are as at be been but by can could did do does for from get go had "
    "has have he hello help her here hi his how if in into is it its just know let like ll me more my need no "
    "not now of ok on one or our out please re she should so some sure than thank thanks that the their them "
    "then there these they this to up us ve want was we were what when which who will with would yes you your".split()
)


def stems(text: str) -> frozenset[str]:
    """The text's content words, with names split into their parts and endings removed."""
    return frozenset(filter(None, map(_stem, set((_ASCII_WORD if text.isascii() else _WORD).findall(text)))))


@lru_cache(maxsize=1 << 15)
def _stem(word: str) -> str:
    word = word.lower()
    return "" if word in STOP_WORDS else stem(word)
