"""Commands that a model wrote in fenced blocks, for agents without native tool calls."""

from collections.abc import Container
from typing import NamedTuple


class Block(NamedTuple):
    language: str
    code: str


def take_blocks(text: str, languages: Container[str]) -> tuple[str, list[Block]]:
    """The text without its blocks in these languages, and those blocks."""
    kept: list[str] = []
    blocks: list[Block] = []
    start = position = 0
    while (opening := text.find("```", position)) >= 0:
        line_end = text.find("\n", opening, opening + 40)
        language = text[opening + 3 : line_end].strip()
        if line_end < 0 or language not in languages:
            position = opening + 3
            continue
        closing = text.find("\n```", line_end)
        if closing < 0:
            break
        kept.append(text[start:opening].strip())
        blocks.append(Block(language, text[line_end:closing].strip()))
        start = position = closing + 4
    kept.append(text[start:].strip())
    return "\n\n".join(filter(None, kept)), blocks
