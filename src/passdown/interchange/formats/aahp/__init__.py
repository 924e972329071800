"""The AI-to-AI Handoff Protocol, version 3: Markdown files under a manifest of checksums."""

from passdown.contract import Entry
from passdown.interchange.formats import Format
from passdown.interchange.formats.aahp.reading import read
from passdown.interchange.formats.aahp.writing import write
from passdown.interchange.items import ITEM_FIELDS


def _holds(entry: Entry) -> tuple[str, ...]:
    return {**ITEM_FIELDS, "step": ("text", "author", "status")}.get(entry.kind, ())


FORMAT = Format(_holds, write, read, (".ai", "handoff"))
