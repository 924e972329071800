"""Making other people's text safe to show."""

from passdown.contract.patterns import lazy_pattern

_ESCAPE_SEQUENCE = lazy_pattern(r"\x1b(?:\[[0-?]{0,64}[ -/]{0,4}[@-~]|\][^\x07\x1b\n]{0,2048}(?:\x07|\x1b\\))")
_LINE_BREAK = lazy_pattern("\r\n|[\r\x0b\x0c\x1c-\x1e\x85\u2028\u2029]")
# Control characters, direction overrides, halves of surrogate pairs and invisible tag characters.
_HIDDEN = "\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\U000e0000-\U000e007f"
_UNPRINTABLE = lazy_pattern(f"[{_HIDDEN}]")


def printable(text: str) -> str:
    """The text with one kind of line break, and nothing that can steer a terminal or hide from a reader."""
    if text.replace("\n", "").isprintable() or not _UNPRINTABLE.search(text):
        return text
    return _UNPRINTABLE.sub("", _LINE_BREAK.sub("\n", _ESCAPE_SEQUENCE.sub("", text)))


def one_line(text: str) -> str:
    """The printable text on one line, so that it cannot start a heading or a list item of its own."""
    return " ".join(printable(text).split())


def clip(text: str, most: int) -> str:
    """At most `most` characters, ending in an ellipsis if any were cut. It cuts between words where it can."""
    if len(text) <= most:
        return text
    space = text.rfind(" ", most // 2, most)
    return text[: space if space > 0 else most - 1].rstrip() + "…"


def count_of(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
