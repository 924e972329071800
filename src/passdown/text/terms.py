"""Text to search terms. Done here, not in the database, so that both kinds of store find the same things.

A change to these functions needs a migration that empties the index.
"""

import unicodedata
from functools import lru_cache

from passdown.contract.patterns import lazy_pattern

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Kana and Han, which are written without spaces.
_WORD = lazy_pattern(rf"[{_UNSPACED}]+|[^\W_{_UNSPACED}]+")
_ASCII_WORD = lazy_pattern(r"[a-z0-9]+")
_UNSPACED_LETTER = lazy_pattern(f"[{_UNSPACED}]")
_ACCENT = lazy_pattern("[\u0300-\u036f]")
_ENDING = lazy_pattern(r"(?<=[a-z]{3})(?:ies|ied|ing|ed|es|(?<!s)s|e|y)$")
_LONGEST = 64


def words(text: str) -> list[str]:
    """In order, in lower case and without accents."""
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    found: list[str] = []
    for word in _WORD.findall(unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))):
        if _UNSPACED_LETTER.match(word):
            found += [word[start : start + 2] for start in range(max(1, len(word) - 1))]
        else:
            found.append(word.casefold())
    return found


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    """One spelling for the usual English forms of a word: refund, refunds, refunded, refunding."""
    root = _ENDING.sub("", word[:_LONGEST]) if word.isalpha() else word[:_LONGEST]
    return root[:-1] if len(root) > 3 and root[-1] == root[-2] and root.isalpha() else root


def terms(text: str) -> list[str]:
    """Each term once, in order of first use."""
    return list(dict.fromkeys(map(stem, dict.fromkeys(words(text)))))
