"""Whether a call brought back what was already known, even if it was asked for in another way."""

import re

from passdown.audits.traces.crossings import Crossing
from passdown.briefs.whole import result_text
from passdown.calls import command_of
from passdown.contract import Call

_RECENT = 200
_SOURCES = 8
_LONGEST_RESULT = 200_000
_FEWEST_LINES = 8
_SHORTEST_LINE = 20
_FEWEST_WORDS = 50
_MOSTLY = 0.8
_PAGE = re.compile(r"^(?!\[?\s{0,9}\{)[^\n]{0,200}?(https?://[^\s?#)]{1,200})")
_WORD = re.compile(r"\w+")
_LINE_NUMBER = re.compile(r"^[ \t]*\d{1,7}[^\w\n]", re.MULTILINE)
# A program and a verb that only displays, as in `gh issue view` or `kubectl describe`.
_DISPLAYS = re.compile(r"((?:[\w./-]{1,40} ){1,2}(?:show|view|describe|cat|get|info)) ")
_NEXT_COMMAND = re.compile(r"&&|[;\n]")


def same_result(one: Call, other: Call) -> bool:
    """Whether two calls brought back the same. Two views of one web page differ in their clocks and advertisements."""
    if one.result == other.result:
        return one.outcome == other.outcome
    if not (_page_of(one) and _page_of(other)):
        return False
    first, second = (set(_WORD.findall(result_text(call)[:_LONGEST_RESULT].lower())) for call in (one, other))
    return len(first) >= _FEWEST_WORDS and len(first & second) >= _MOSTLY * len(first | second)


def _page_of(call: Call) -> str:
    """The address at the head of a result that is a web page."""
    found = _PAGE.match(call.result) if isinstance(call.result, str) else None
    return found[1] if found else ""


def fetched_before(call: Call, hop: Crossing) -> Call | None:
    """The sender's call that held most of this result, if the sender had nearly all of it and did not pass it on."""
    subjects = _subjects(call)
    if call.outcome != "ok" or call.changed or not subjects:
        return None
    sources = [
        earlier
        for earlier in hop.had.latest(Call, hop.seq, _RECENT)
        if earlier.outcome == "ok" and earlier.id not in hop.excused and subjects & _subjects(earlier)
    ][-_SOURCES:]
    if _page_of(call):
        return next((earlier for earlier in sources if same_result(earlier, call)), None)
    lines = _lines(call) if sources else set()
    if len(lines) < _FEWEST_LINES:
        return None
    held = [lines & _lines(earlier) for earlier in sources]
    left_behind = [line for line in set().union(*held) if line not in hop.given]
    if len(left_behind) < _MOSTLY * len(lines):
        return None
    return max(zip(sources, held, strict=True), key=lambda pair: len(pair[1]))[0]


def _subjects(call: Call) -> set[str]:
    """What a call reads or writes. A test or a build reads nothing: running it again is a check."""
    commands = _NEXT_COMMAND.split((command_of(call.tool, call.args) or "")[:2000])
    shown = (found[1] for command in commands if (found := _DISPLAYS.match(command.strip())))
    return {*call.files_read, *call.files_changed, *shown, _page_of(call)} - {""}


def _lines(call: Call) -> set[str]:
    written = [value for value in call.args.values() if isinstance(value, str)] if call.files_changed else []
    text = "\n".join((*written, result_text(call)))[:_LONGEST_RESULT]
    return {line for line in map(str.strip, _LINE_NUMBER.sub("", text).splitlines()) if len(line) > _SHORTEST_LINE}
