"""The sections of a brief, and the three ways of setting them out."""

from collections.abc import Iterable
from typing import NamedTuple

from passdown.briefs.pieces import Piece
from passdown.contract.text import one_line

_INTENT, _DECIDED, _OPEN, _NEXT = "Intent", "Decided and why", "Open", "Next owner and done-condition"


class Section(NamedTuple):
    heading: str
    label: str
    """What stands before each item where there is no heading."""
    note_part: str


_STANDING = "Where things stand"
_STORY = "What happened (quoted)"
# The task comes last, so that a provider can cache what siblings share.
SECTIONS = {
    "preface": Section("", "", ""),
    "request": Section(_STANDING, "", _INTENT),
    "last_word": Section(_STANDING, "", _DECIDED),
    "checks": Section(_STANDING, "", _DECIDED),
    "steps": Section(_STANDING, "", _OPEN),
    "open": Section(_STANDING, "", _OPEN),
    "rules": Section("Rules", "Rule", _INTENT),
    "said_rules": Section("Rules from the conversation", "Rule", _INTENT),
    "state": Section("State", "State", _DECIDED),
    "inherited": Section("Summary of earlier work (inherited, not verified)", "Unverified summary", _DECIDED),
    "user": Section(_STORY, "", _INTENT),
    "story": Section(_STORY, "", _DECIDED),
    "files": Section("Files", "", _DECIDED),
    "trace": Section("The conversation (quoted)", "", _DECIDED),
    "index": Section("Index of the record", "", _DECIDED),
    "tail": Section("More from the record, for this task", "", _DECIDED),
    "notices": Section("", "", _OPEN),
    "footer": Section("", "", ""),
    "task": Section("Your task", "", _NEXT),
}
_PLACES = {section: place for place, section in enumerate(SECTIONS)}
_PLACES["user"] = _PLACES["story"]  # The user's turns and the rest take turns.
_UNLISTED = ("preface", "notices", "footer", "task")


class Layout:
    """Markdown, with a heading for each section."""

    def opening(self, section: str) -> str:
        """What showing a section costs, besides its items."""
        heading = SECTIONS[section].heading
        return f"\n## {heading}\n" if heading else "\n"

    def marker(self, section: str) -> str:
        return "" if section in _UNLISTED else "- "

    def subheading(self, title: str) -> str:
        return f"## {one_line(title)}"

    def render(self, roots: Iterable[Piece]) -> str:
        text, last, last_section = [], "", ""
        for piece in _in_order(roots):
            heading = SECTIONS[piece.section].heading or piece.section
            # An empty line sets each episode apart.
            text.append(self.opening(piece.section) if heading != last else self.between(last_section, piece.section))
            text.append(f"{self.marker(piece.section)}{piece.render()}\n")
            last, last_section = heading, piece.section
        return "".join(text).lstrip("\n")

    def between(self, before: str, section: str) -> str:
        return "\n" if (before, section) == ("story", "user") else ""


class BareLayout(Layout):
    """No headings, for a size too small to spend on them."""

    def opening(self, section: str) -> str:
        return ""

    def between(self, before: str, section: str) -> str:
        return ""

    def marker(self, section: str) -> str:
        label = SECTIONS[section].label
        return f"{label} " if label else ""

    def subheading(self, title: str) -> str:
        return f"{one_line(title)}:"


class NoteLayout(BareLayout):
    """The four-part note."""

    def marker(self, section: str) -> str:
        return "" if section in _UNLISTED else "- " + super().marker(section)

    def render(self, roots: Iterable[Piece]) -> str:
        parts = dict.fromkeys((_INTENT, _DECIDED, _OPEN, _NEXT), "")
        footer = ""
        for piece in _in_order(roots):
            line = f"{self.marker(piece.section)}{piece.render()}\n"
            if part := SECTIONS[piece.section].note_part:
                parts[part] += line
            elif piece.section == "footer":
                footer = line
        text = "".join(f"## {part}\n{body or _NOTHING}\n" for part, body in parts.items())
        return text + footer if footer else text[:-1]


def _in_order(roots: Iterable[Piece]) -> list[Piece]:
    return sorted(roots, key=lambda piece: (_PLACES[piece.section], piece.order))


_NOTHING = "Nothing shown.\n"
