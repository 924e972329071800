"""The sections of a brief, and the three ways of setting them out."""

from collections.abc import Iterable
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from passdown.briefs.pieces import Piece
from passdown.contract.text import one_line

_INTENT, _DECIDED, _OPEN, _NEXT = "Intent", "Decided and why", "Open", "Next owner and done-condition"


class Section(NamedTuple):
    heading: str
    label: str
    """What stands before each item where there is no heading."""
    note_part: str


# What siblings share comes before what differs, so that a provider can cache it, and the task comes last.
SECTIONS = {
    "preface": Section("", "", ""),
    "rules": Section("Rules", "Rule", _INTENT),
    "user": Section("The user's words", "User", _INTENT),
    "instructions": Section("Instructions between agents", "", _INTENT),
    "inherited": Section("Summary of earlier work (inherited, not verified)", "Unverified summary", _DECIDED),
    "state": Section("State", "State", _DECIDED),
    "decisions": Section("Decisions", "Decided", _DECIDED),
    "findings": Section("Claims (unverified unless marked)", "Claim", _DECIDED),
    "done": Section("Already done", "Done", _DECIDED),
    "failures": Section("What failed", "Failed", _DECIDED),
    "files": Section("Files", "File", _DECIDED),
    "attachments": Section("Attachments", "Attached", _DECIDED),
    "work": Section("Work so far (quoted, oldest first)", "", _DECIDED),
    "trace": Section("The conversation (quoted)", "", _DECIDED),
    "index": Section("Index of the record", "", _DECIDED),
    "open": Section("Open", "", _OPEN),
    "steps": Section("To do", "Step", _OPEN),
    "notices": Section("", "", _OPEN),
    "footer": Section("", "", ""),
    "task": Section("Your task", "", _NEXT),
}
_PLACES = {section: place for place, section in enumerate(SECTIONS)}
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
        items = self._items(roots)
        return "".join([self.opening(name) + items[name] for name in sorted(items, key=_PLACES.__getitem__)]).lstrip(
            "\n"
        )

    def _items(self, roots: Iterable[Piece]) -> dict[str, str]:
        items: dict[str, str] = {}
        for section, pieces in groupby(sorted(roots, key=attrgetter("section", "order")), attrgetter("section")):
            marker = self.marker(section)
            items[section] = "".join([f"{marker}{piece.render()}\n" for piece in pieces])
        return items


class BareLayout(Layout):
    """No headings, for a size too small to spend on them."""

    def opening(self, section: str) -> str:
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
        items = self._items(roots)
        text = ""
        for part in (_INTENT, _DECIDED, _OPEN, _NEXT):
            body = "".join(items.get(name, "") for name, section in SECTIONS.items() if section.note_part == part)
            text += f"## {part}\n{body or _NOTHING}\n"
        return (text + items["footer"]) if "footer" in items else text[:-1]


_NOTHING = "Nothing shown.\n"
