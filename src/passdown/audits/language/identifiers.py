"""Identifiers: ids, paths, addresses and names from code, which are either exact or useless."""

import re
from collections.abc import Iterator

from passdown.audits.language.numbers import is_quantity

_TOKEN = re.compile(r"[A-Za-z0-9_/#~+][A-Za-z0-9_/#~+@.:%=&?-]{1,300}")
_SHAPE = re.compile(
    r"://|\w@\w|[A-Za-z0-9]_[A-Za-z0-9]"  # an address, or snake_case
    r"|^[~.]?/\w[\w.-]*/|^\w+/\w+[-/]\w|\w\w\.[a-z][a-z0-9]{0,4}$"  # a path or a file name
    r"|[A-Za-z][-#.]?\d|\d[A-Za-z]|^#\d|^\+?\d{6}"  # letters with digits, or a long number
    r"|\d\d-\d{3}|\d{3}-\d\d-|\d\.\d+\.\d|^[a-z]{2,}(?:[A-Z][a-z]+){2}"  # grouped digits, a version, camelCase
)
_ORDINARY = re.compile(
    r"\d{1,4}-[a-z]{3,}(?:-[a-z]+)?|\d{1,4}(?:s|x|d)|[qh][1-4]|\d{1,3}-\d{1,3}|[a-z]+\.js|\d\d?-\d\d?[ap]m|2fa"
    r"|\d+/[a-z]+|(?:under|over)-\d\ds?",
    re.IGNORECASE,
)
_LABELLED = re.compile(
    r"\b(?i:id|code|number|reference|ref|reservation|booking|confirmation|order|ticket|sku|coupon|voucher)"
    r"(?: is|:)? [\"'`]?([A-Z]{5,12})\b|`([\w.:/-]{3,80})`"
)
# Nobody retypes an identifier longer than this, so it is either exact or absent.
_MOST_RUNS, _LONGEST_TYPED = 12, 80
_RUN = re.compile(r"[^\W\d_]+|\d+")


def identifiers(text: str) -> Iterator[tuple[int, str]]:
    """Each identifier and where it starts."""
    seen = set()
    for found in _TOKEN.finditer(text):
        token = found[0].rstrip(".:?-/=&")
        if is_identifier(token):
            seen.add(token)
            yield found.start(), token
    for found in _LABELLED.finditer(text):
        group = found.lastindex or 0
        if found[group].rstrip("/") not in seen:
            yield found.start(group), found[group]


def is_identifier(token: str) -> bool:
    if len(token) == 2:
        return token[0].isdigit() and token[1] in "ABCEFHJ"  # A flat or a seat, where the letter is no unit.
    if not _SHAPE.search(token) or _ORDINARY.fullmatch(token):
        return False
    return not is_quantity(token) or (token.isdigit() and not token.endswith("000"))


def mentions(lowered: str, identifier: str) -> bool:
    """Whether lower-case text holds the identifier, however it is punctuated. A file's name stands for its path."""
    wanted = identifier.lower()
    if "://" in wanted:
        wanted = wanted.partition("://")[2].removeprefix("www.")
    elif "/" in wanted and "." in wanted.rpartition("/")[2]:
        wanted = wanted.rpartition("/")[2]
    runs = _RUN.findall(wanted.removeprefix("v") if wanted[1:2].isdigit() and "." in wanted else wanted)
    if not runs or any(run not in lowered for run in runs):
        return False
    if len(runs) > _MOST_RUNS:
        return wanted in lowered
    before = r"(?<!\d)" if runs[0].isdigit() else r"(?<![a-z0-9])"
    return bool(re.search(before + r"[\W_]{0,3}".join(map(re.escape, runs)) + r"(?![a-z0-9])", lowered))


def look_alike(one: str, other: str) -> bool:
    """Whether one could be a mistake for the other: the same shape, and mostly the same characters."""
    if one.lower() == other.lower() or abs(len(one) - len(other)) > 1 or len(one) > _LONGEST_TYPED:
        return False
    from difflib import SequenceMatcher

    return SequenceMatcher(None, one.lower(), other.lower()).ratio() >= 0.66
