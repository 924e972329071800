"""A piece: the smallest part of a brief that can be kept or left out."""

from collections.abc import Mapping

NO_TERMS: Mapping[str, float] = {}
GAP = " …"


class Piece:
    """Some text with a value. A piece can be shown only under its parent, so a value never loses what it belongs to."""

    __slots__ = (
        *("children", "chosen", "entries", "inline", "lead", "marks_gaps", "order", "parent", "rivals", "section"),
        *("said", "terms", "text", "value", "whole"),
    )

    def __init__(
        self,
        text: str,
        value: float = 0.0,
        *,
        terms: Mapping[str, float] = NO_TERMS,
        section: str = "",
        order: float = 0,
        entries: tuple[str, ...] = (),
        whole: bool = True,
        lead: str = " ",
        marks_gaps: bool = False,
        said: str = "",
    ) -> None:
        self.text = text
        self.value = value
        # Values in the text. Each adds its weight, unless the brief already shows it.
        self.terms = terms
        self.section = section
        self.order = order
        # The entries that it shows; `whole` says whether it and its children hold all of their content.
        self.entries = entries
        self.whole = whole
        # The words that it quotes. The same words are not worth their room twice.
        self.said = said
        # What stands between the text and its inline children.
        self.lead = lead
        self.marks_gaps = marks_gaps
        # Pieces that say the same thing, so that at most one of them is shown.
        self.rivals: list[Piece] = []
        self.children: list[Piece] = []
        self.parent: Piece | None = None
        self.inline = False
        self.chosen = False

    def add(self, child: "Piece", *, inline: bool = False) -> "Piece":
        """Put a child on its own line below, or in a comma-separated list on this line."""
        child.parent, child.inline = self, inline
        self.children.append(child)
        return child

    def compete_with(self, other: "Piece") -> None:
        self.rivals.append(other)
        other.rivals.append(self)

    @property
    def root(self) -> "Piece":
        return self.parent.root if self.parent else self

    def walk(self) -> list["Piece"]:
        found = [self]
        for child in self.children:
            if child.children:
                found += child.walk()
            else:
                found.append(child)
        return found

    def is_complete(self) -> bool:
        """Whether all of its entries' content is shown. A child that shows another entry does not count."""
        return self.chosen and self.whole and all(child.is_complete() for child in self.children if not child.entries)

    def render(self) -> str:
        text = self.text
        if not self.children:
            return text
        if inline := [child for child in self.children if child.inline]:
            shown = [child.render() for child in inline if child.chosen]
            gap = GAP if self.marks_gaps and len(shown) < len(inline) else ""
            text += f"{self.lead}{', '.join(shown)}{gap}" if shown else ""
        lines = [text]
        for child in self.children:
            if child.inline:
                continue
            if child.chosen:
                lines.append(child.render() if child.children else child.text)
            elif self.marks_gaps and not lines[-1].endswith(GAP):
                lines[-1] += GAP
        return "\n".join(lines)
