"""Finding the words, symbols, ids and paths in a text."""

import re
from functools import lru_cache
from typing import NamedTuple

from passdown.briefs.remembering import remembered

_TOKEN = re.compile(r"[\w./@+-]{4,}")
_NAME = re.compile(r"\w+")
_WORD = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])|\d+|[\u3040-\u9fff]{2}|[^\W\x00-\x7f]{3,}")
_HUMP = re.compile(r"[a-z0-9][A-Z][a-z]|[A-Z]{2}[a-z]{2}")
_DEFINITION = re.compile(
    r"(?:def|defp|class|function|func|fn|struct|interface|enum"
    r"|trait) +(?:\([^()\n]{1,80}\) )?([A-Za-z_]\w{3,60}) ?[(:{<]"
)
_EXTENSIONS = frozenset(
    "c cc cfg clj cpp cs css csv dart docx erl ex exs go gradle h heex hpp hs html ini ipynb java jl jpg "
    "js json jsonl jsx kt lock lua md mjs ml mod pdf php pl png proto py pyi r rb rs rst scala scss sh sql "
    "svelte svg swift tf toml ts tsx txt vue xlsx xml yaml yml zig zip".split()
)
_STOP_WORDS = frozenset(
    "about after all also am an and any are as at be been but by can could did do does for from get go had "
    "has have he hello help her here hi his how if in into is it its just know let like ll me more my need no "
    "not now of ok on one or our out please re she should so some sure than thank thanks that the their them "
    "then there these they this to up us ve want was we were what when which who will with would yes you your".split()
)
_LONGEST_TERM = 64


class Terms(NamedTuple):
    symbols: dict[str, None]
    """Names from code and ids, in order of appearance."""
    paths: dict[str, None]


@remembered
def find_terms(text: str) -> Terms:
    found = Terms({}, {})
    # Splitting is far quicker than the pattern, and most words are plain or have come before.
    for token in _unusual(_TOKEN.findall(" ".join(_unusual(text.split())))):
        symbols, path = _split_token(token)
        if path:
            found.paths[path] = None
        else:
            found.symbols.update(symbols)
    return found


def _unusual(words: list[str]) -> list[str]:
    """Each once, without those that can hold no name: plain ones in lower case, numbers and codes in capitals."""
    return [
        word
        for word in dict.fromkeys(words)
        if not (word.isalpha() and word.islower()) and ("_" in word or word != word.upper())
    ]


@lru_cache(maxsize=1 << 15)
def _split_token(token: str) -> tuple[tuple[tuple[str, None], ...], str]:
    token = token.rstrip("./-")
    stem, _, extension = token.rpartition(".")
    if extension in _EXTENSIONS and stem[-1:] not in "./" and "//" not in token and len(token) < 240:
        return (), token.lstrip("+-").removeprefix("./")
    return tuple((name, None) for name in _NAME.findall(token) if _is_symbol(name)), ""


def _is_symbol(name: str) -> bool:
    if not 5 <= len(name) <= _LONGEST_TERM or name[0].isdigit() or not name.isascii():
        return False
    return "_" in name.strip("_") or bool(_HUMP.search(name))


def names_in(text: str) -> list[str]:
    """Every run of word characters, for seeing which terms a short text shows."""
    return _NAME.findall(text)


@remembered
def shown_by(text: str) -> tuple[str, ...]:
    """The symbols and file names that a reader of this text has seen."""
    files = map(file_name, find_terms(text).paths) if "." in text else ()
    return (*filter(_is_symbol, _unusual(names_in(text))), *files)


def definitions(code: str) -> list[str]:
    """The functions and types that a piece of source code defines."""
    return _DEFINITION.findall(code)


def file_name(path: str) -> str:
    return path.rpartition("/")[2]


@remembered
def stems(text: str) -> frozenset[str]:
    """The text's content words, with names split into their parts and endings removed."""
    return frozenset(filter(None, map(_stem, set(_WORD.findall(text)))))


@lru_cache(maxsize=1 << 15)
def _stem(word: str) -> str:
    word = word.lower()
    if word in _STOP_WORDS:
        return ""
    for ending in ("ing", "ies", "ed", "es", "ly", "s", "e", "y"):
        if word.endswith(ending) and len(word) - len(ending) >= 3:
            return word[: -len(ending)]
    return word


@remembered
def is_prose(text: str) -> bool:
    """Whether it reads like a ticket or a page, and not like code, a listing or a log."""
    words = text[:2000].lower().split()
    return len(words) > 60 and sum(map(_STOP_WORDS.__contains__, words)) > 0.13 * len(words)
