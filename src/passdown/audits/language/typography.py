"""Undoing what editors, mail programs and keyboards do to a text, so that it reads the same however it was typed."""

import re

_LOOK_ALIKES = (
    dict.fromkeys("\u200b\u2060\ufeff\u00ad", "")
    | dict.fromkeys("\u2010\u2011", "-")
    | dict.fromkeys("\u02bc\u00b4\u2018", "'")
    | {
        chr(code): chr(code - 0xFEE0)
        for code in (*range(0xFF10, 0xFF1A), *range(0xFF21, 0xFF3B), *range(0xFF41, 0xFF5B))
    }
)
_LOOK_ALIKE = re.compile(f"[{''.join(_LOOK_ALIKES)}]")
_QUOTE_MARKS = re.compile(r"^(?:> ?){1,8}")
_UNFINISHED = re.compile(
    r"(?:,|\b(?:the|an?|of|to|in|on|at|by|for|from|with|and|or|than|is|are|be|not|over|under|either|both))$"
)
_ITEM = re.compile(r"[-*+•#|`]|\d{1,3}[.)] |[\w ]{1,25}: ")
_SHORTEST_WRAPPED, _LONGEST_JOINED = 30, 600


def usual_characters(text: str) -> str:
    return text if text.isascii() else _LOOK_ALIKE.sub(lambda found: _LOOK_ALIKES[found[0]], text)


def tidied(text: str) -> str:
    """With single spaces, no mail quoting, no fence round the whole, and wrapped sentences on one line."""
    lines = [_QUOTE_MARKS.sub("", " ".join(line.split())) for line in usual_characters(text).strip().splitlines()]
    lines = [cell for line in lines for cell in _cells(line)]
    if len(lines) > 2 and lines[0].startswith("```") and lines[-1] == "```" and text.count("```") == 2:
        lines = lines[1:-1]
    joined: list[str] = []
    last = ""
    for line in lines:
        if _runs_on(last, line) and len(joined[-1]) < _LONGEST_JOINED:
            joined[-1] += f" {line}"
        else:
            joined.append(line)
        last = line
    return "\n".join(joined)


def _cells(line: str) -> list[str]:
    """A row of a Markdown table as the sentences in its cells."""
    if not (line.startswith("|") and line.endswith("|")):
        return [line]
    return [f"- {cell.strip()}" for cell in line.split("|") if cell.strip(" :-")]


def _runs_on(line: str, following: str) -> bool:
    if len(line) < _SHORTEST_WRAPPED or not following or line[-1] in ".!?:" or line.startswith(("#", "`")):
        return False
    return not _ITEM.match(following) and (following[0].islower() or bool(_UNFINISHED.search(line[-12:])))
