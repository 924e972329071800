"""What a call's text output shows, and the line that explains a failure."""

import re
from collections.abc import Container

from passdown.contract.patterns import lazy_pattern
from passdown.contract.text import clip, one_line, printable

LONGEST_ERROR = 240
_SCANNED = 6000
_FEW_LINES = 3

_OPENS_WITH_ERROR = lazy_pattern(
    r"(?:<\w{0,40}error\w{0,40}>|\[?(?:error|fatal|exception|failed|failure)\]?(?: ?[:!-]| (?:to|while|executing"
    r"|calling|running|code)\b)"
    r"|traceback \(most recent|an? (?:unexpected )?error (?:has )?occurred|[\w.]{1,60}(?:error|exception) ?[:(]"
    r"|(?:http )?[45]\d\d (?:bad|not|unauth|forbidden|internal|service|too many|gateway)|(?:permission|access) denied"
    r"|(?:unable to|could not|cannot) \w|(?:the )?(?:request|command|operation|connection|tool) (?:timed out|failed"
    r"|refused))"
)
_REFUSED = lazy_pattern(
    r"user (?:doesn't want to (?:proceed|take this action)|(?:has )?(?:rejected|denied|declined|cancell?ed))"
    r"|(?:rejected|denied|cancell?ed|aborted) by (?:the )?user|requires approval|requested permissions? to"
    r"|permission to use .{1,200} (?:has been|was) denied|interrupted by user for tool use"
    r"|^tool execution blocked: |^passdown could not check"
    r"|^pretooluse:\S+ hook|blocked by (?:\w+ )?hook|^hook pretooluse"
)
# What frameworks and the gate itself put in place of a result, with no flag beside it.
_REFUSALS = (
    *("the user doesn't want to ", "user rejected the tool call", "tool execution was not approved"),
    *("the tool call was denied", "this tool call is rejected", "tool execution blocked by hook"),
    *("error: tool call invocation was rejected", "[operation cancelled]"),
)
_STOPPED_BY_GATE = lazy_pattern(r"(?:tool execution blocked: )?(?:denied|held): \S+ did not run\.")
_SENT_AWAY = lazy_pattern(
    r"command (?:is )?running in (?:the )?background|async agent launched|monitor started"
    r"|command [^\n]{0,120}(?:moved to (?:the )?background|backgrounded)"
)
_NOTHING = lazy_pattern(
    r"\[\s*\]|\{\s*\}|null|none|\"\"|\(?(?:no|0) (?:\w+ ){0,3}(?:found|output|results?|matches|content"
    r"|rows)\b[^\n]{0,80}"
)
# What a test runner or compiler prints on failure. A pipe into `tail` hides the exit code and leaves these.
_FAILED_LINE = lazy_pattern(
    r"\n(?:Traceback \(most recent call last\)| ?FAIL(?:ED|URE)?\b|--- FAIL|\*\* \(\w+(?:\.\w+)*\)|panic: |not ok \d"
    r"|npm (?:ERR!|error)|fatal: |error(?:\[\w+\])?: |\(fail\) |Found [1-9]\d* errors?\b|ERROR:? +(?:\S+\.py|run f)"
    r"|make(?:\[\d+\])?: \*\*\*|(?:\[\w+\] )?BUILD FAIL| ?ELIFECYCLE|# fail [1-9]|Failed to compile|Interrupted: )"
)
_FAILED_COUNT = lazy_pattern(
    r" (?:fail(?:ed|ures?|ing)?\b(?! [a-z]{3})|errors?(?: in [\d.]+s|, \d+ warning| generated))"
)
_COUNT = lazy_pattern(r"(?<![\w.:/-])[1-9]\d{0,5}$")
_FAILED_WORDS = (": command not found", " error TS", " (fail) ", ": error: ", ": fatal error: ", "test result: FAILED")
# A runner's closing line, of a form that would have named any failure.
_PASSED_RUN = lazy_pattern(
    r"(?<!\d)[1-9]\d{0,5} passed(?:, \d+ [a-z]+){0,5} in [\d.]+s|(?<![\d.])0 fail(?:ed|ures)?\b"
    r"|Tests:? +(?:\d+ skipped, )?\d+ passed(?:, \d+ total|(?: \| \d+ [a-z]+)? \(\d+\))"
    r"|Tasks: +(\d+) successful, \1 total|\d packages? installed \[|Exited with code 0$"
    r"|(?:^|\n)[1-9]\d* passed$|Ran [1-9]\d* tests? in [\d.]+s\s+OK"
    r"|All checks passed!|Success: no issues found|BUILD SUCCESS"
)
_STATED_EXIT_CODE = lazy_pattern(r"(?:exit|return)[ _]?(?:code|status)?[:= ]{1,3}(-?\d{1,3})\W{0,3}$", re.IGNORECASE)
# Best first: a named error with its message says more than a count of failures.
_EXPLANATIONS = tuple(
    lazy_pattern(pattern)
    for pattern in (
        r"^(?:E +|\*\* \()?[\w.]{0,80}(?:Error|Exception)\)?(?::| ) ?\S|^E {2,}\S|^\*\* \(|^panic: ",
        r"(?:error|ERROR|Error|fatal)(?:\[\w+\]| TS\d+)?: ?\S|not found|No such file|[Pp]ermission denied|timed out",
        r"^\d+\) \w|^(?:--- )?FAIL(?:ED)?:? +[^(\s]|^[✗✕×●] |undefined|[Cc]annot |[Cc]ould not |[Ii]nvalid |refused"
        r"|^[Uu]nknown ",
        r"\b(?:[Ff]ail(?:ed|ures?)?|FAILED|[Ee]rrors?|[Ww]arning|issues?|problems?)\b",
    )
)
_NOISE = lazy_pattern(r"^(?:Exit code:? \d+|Traceback \(most.*|(?:Use `|hint: |See http|For more info).*|\W*)$")
_PASS_MARKS = ("(pass) ", "✓ ", " PASSED", "--- PASS")  # The name of a test that passed may well have "error" in it.
_ERROR_TAG = lazy_pattern(r"</?\w{0,40}error\w{0,40}>")


def says_nothing(text: str) -> bool:
    return len(text) < 200 and (not text or bool(_NOTHING.fullmatch(text.lower())))


def opens_with_error(opening: str) -> bool:
    return bool(_OPENS_WITH_ERROR.match(opening))


def was_refused(opening: str, flagged: bool) -> bool:
    """Whether a person or a permission check said no, so that the tool never ran."""
    if opening.startswith(_REFUSALS) or _STOPPED_BY_GATE.match(opening):
        return True
    return flagged and bool(_REFUSED.search(opening))


def still_running(opening: str, text: str) -> bool:
    return bool(_SENT_AWAY.match(opening)) or text.endswith("[still running]")


def shows_failed_run(output: str) -> bool:
    end = "\n" + _end_of(output)
    if _FAILED_LINE.search(end) or any(words in end for words in _FAILED_WORDS):
        return True
    return any(_COUNT.search(end, max(0, each.start() - 7), each.start()) for each in _FAILED_COUNT.finditer(end))


def shows_passed_run(output: str) -> bool:
    return bool(_PASSED_RUN.search(_end_of(output)[-400:]))


def stated_exit_code(output: str) -> int | None:
    """The code on a last line such as `exit code: 1`."""
    found = _STATED_EXIT_CODE.search(output[-40:])
    return int(found[1]) if found else None


def _end_of(output: str) -> str:
    end = output[-_SCANNED // 3 :]
    return printable(end) if "\x1b" in end else end


def complaint(text: str, programs: Container[str]) -> str:
    """`error_line` for commands that only look. The rest of their output is what they found, whatever it says."""
    lines = text[:_SCANNED].split("\n") + text[-_SCANNED:].split("\n")
    own = next((line for line in lines if ": " in line and line.partition(": ")[0] in programs), "")
    if own or text.count("\n") < _FEW_LINES:
        return error_line(own or text)
    ends = (line[:1000] for line in (lines[0], lines[-1]))
    return error_line(next((line for line in ends if any(each.search(line) for each in _EXPLANATIONS)), ""))


def error_line(text: str) -> str:
    """The one line of a failure's output that best says what went wrong."""
    if len(text) > 2 * _SCANNED:
        text = text[:_SCANNED].rpartition("\n")[0] + "\n" + text[-_SCANNED:].partition("\n")[2] or text[:_SCANNED]
    lines = [one_line(line[:1000]) for line in _ERROR_TAG.sub("", text).splitlines()]
    lines = [line for line in lines if not (_NOISE.match(line) or any(mark in line for mark in _PASS_MARKS))]
    if not lines:
        return ""
    # Python puts the exception that escaped last; most other tools put the cause first.
    order = range(len(lines) - 1, -1, -1) if "Traceback (most" in text else range(len(lines))
    fallback = 0 if len(lines) <= 3 else len(lines) - 1
    index = next((i for pattern in _EXPLANATIONS for i in order if pattern.search(lines[i])), fallback)
    return clip(" ".join(lines[index : index + (2 if lines[index].endswith(":") else 1)]), LONGEST_ERROR)
