"""Commands that a model wrote in fenced blocks, for agents without native tool calls."""

from collections.abc import Container
from typing import NamedTuple

from passdown.transcripts.builder import Builder
from passdown.transcripts.model import Turn

_SHELLS = ("bash", "sh", "shell")
_EXECUTED = (*_SHELLS, "python", "py", "Python")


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


def has_code(text: str) -> bool:
    return bool(take_blocks(text, _EXECUTED)[1])


def add_code_run(out: Builder, output: str, exit_code: int | None, turn: Turn | None = None) -> None:
    """Add an executor's output as the result of the code in this turn, or else in the last agent's."""
    turn = turn or out.last_said()
    blocks: list[Block] = []
    if turn:
        out.agent = turn.author
        turn.text, blocks = take_blocks(turn.text, _EXECUTED)
    code = "\n".join(block.code for block in blocks)
    if blocks and all(block.language in _SHELLS for block in blocks):
        call = out.call("bash", {"command": code})
    else:
        call = out.call("execute_code", {"code": code} if code else {})
    out.settle(call, output.strip("\n"), exit_code=exit_code)
