"""Whether a call repeated an earlier one, by what it brought back or by what stopped it."""

import re
from collections.abc import Sequence

from passdown.briefs.whole import result_text
from passdown.calls import call_label, command_of
from passdown.contract import Call
from passdown.contract.text import clip, one_line
from passdown.text.redaction import redact

_SOURCES = 8
_LONGEST_RESULT = 200_000
_FEWEST_LINES = 8
_SHORTEST_LINE = 20
_FEWEST_WORDS = 50
_MOSTLY = 0.8
_PAGE = re.compile(r"^(?!\[?\s{0,9}\{)[^\n]{0,200}?(https?://[^\s?#)]{1,200})")
_SCROLLED_TO = re.compile(r"is positioned ([^.]{1,60})|Showing page (\d+)")
_WORD = re.compile(r"\w+")
_LINE_NUMBER = re.compile(r"^[ \t]*\d{1,7}[^\w\n]", re.MULTILINE)
# A program and a verb that only displays, as in `gh issue view` or `kubectl describe`.
_DISPLAYS = re.compile(r"((?:[\w./-]{1,40} ){1,2}(?:show|view|describe|cat|get|info)) ")
_NEXT_COMMAND = re.compile(r"&&|[;\n]")
# What stands in the way however often it is tried, unlike a failing test or an edit that did not match.
_OBSTACLE = re.compile(
    r"command not found|not recognized|(?:unrecognized|unknown|unexpected) (?:sub)?(?:command|flag|option|argument)"
    r"|(?:access|permission) denied|not (?:allowed|permitted|supported|installed)|forbidden|unauthori[sz]ed"
    r"|no module named|could not locate|are ignored by|deprecated|invalid api key|(?-i:[Mm]issing [A-Z_]{4})",
    re.IGNORECASE,
)
_PARTICULARS = re.compile(r"\S*/\S*|\d+")


def quote_call(call: Call) -> str:
    failure = (
        f" → {clip(one_line(call.error[:1000]), 160) or call.outcome}" if call.outcome in ("failed", "denied") else ""
    )
    return redact(call_label(call.tool, call.args) + failure)


def obstacle(call: Call) -> str:
    """What stopped a call, if it will stop the next try too, without the paths and numbers of this one."""
    lasting = call.outcome == "failed" and _OBSTACLE.search(call.error)
    return f"{call.tool} {_PARTICULARS.sub('', call.error[:300])}" if lasting else ""


def same_result(one: Call, other: Call) -> bool:
    """Whether two calls brought back the same. Two views of one web page differ in their clocks and advertisements."""
    if one.result == other.result:
        return one.outcome == other.outcome
    if not (page_of(one) and page_of(other)) or _part_shown(one) != _part_shown(other):
        return False
    first, second = (set(_WORD.findall(result_text(call)[:_LONGEST_RESULT].lower())) for call in (one, other))
    return len(first) >= _FEWEST_WORDS and len(first & second) >= _MOSTLY * len(first | second)


def _part_shown(call: Call) -> list[str]:
    return _SCROLLED_TO.findall(result_text(call)[:1000])


def page_of(call: Call) -> str:
    """The address at the head of a result that is a web page."""
    found = _PAGE.match(call.result) if isinstance(call.result, str) else None
    return found[1] if found else ""


def fetched_before(call: Call, had: Sequence[Call], given: str) -> Call | None:
    """The sender's call that held most of this result, if the sender had nearly all of it and did not pass it on."""
    subjects = _subjects(call)
    if call.outcome != "ok" or call.changed or not subjects:
        return None
    sources = [earlier for earlier in had if earlier.outcome == "ok" and subjects & _subjects(earlier)][-_SOURCES:]
    if page_of(call):
        return next((earlier for earlier in sources if same_result(earlier, call)), None)
    lines = _lines(call) if sources else set()
    if len(lines) < _FEWEST_LINES:
        return None
    held = [lines & _lines(earlier) for earlier in sources]
    left_behind = [line for line in set().union(*held) if line not in given]
    if len(left_behind) < _MOSTLY * len(lines):
        return None
    return max(zip(sources, held, strict=True), key=lambda pair: len(pair[1]))[0]


def _subjects(call: Call) -> set[str]:
    """What a call reads or writes. A test or a build reads nothing: running it again is a check."""
    commands = _NEXT_COMMAND.split((command_of(call.tool, call.args) or "")[:2000])
    shown = (found[1] for command in commands if (found := _DISPLAYS.match(command.strip())))
    return {*call.files_read, *call.files_changed, *shown, page_of(call)} - {""}


def _lines(call: Call) -> set[str]:
    written = [value for value in call.args.values() if isinstance(value, str)] if call.files_changed else []
    text = "\n".join((*written, result_text(call)))[:_LONGEST_RESULT]
    return {line for line in map(str.strip, _LINE_NUMBER.sub("", text).splitlines()) if len(line) > _SHORTEST_LINE}
