"""Quoting text so that it cannot pass for the brief's own structure."""

import re

from passdown.contract.patterns import lazy_pattern
from passdown.contract.text import printable

# What Markdown would read as a heading or its underline, even inside a quote or a list.
_STRUCTURE = lazy_pattern(r"^(?:[ \t>]*+(?=[=-]++[ \t]*+$)|[ \t>*+\d.)-]*+(?=#{1,6}(?:\s|$)|<[hH][1-6]))", re.MULTILINE)
_UNDERLINE = re.compile(r"[=-][ \t]*+$", re.MULTILINE)


def defused(text: str) -> str:
    """The text with a backslash before each mark that would make a heading."""
    text = printable(text)
    if "#" in text or "<" in text or _UNDERLINE.search(text):
        return _STRUCTURE.sub(r"\g<0>\\", text)
    return text


def quote(text: str) -> str:
    """The text as a block quote under a list item."""
    return "\n".join([f"  > {line.rstrip()}" for line in defused(text).split("\n") if line.strip()])


def hanging(text: str) -> str:
    """The text's opening line, to follow a label, with any other lines quoted under it."""
    first, _, rest = printable(text).strip().partition("\n")
    return f"{first.rstrip()}\n{quote(rest)}" if rest else first
