"""How a call ended, judged from its result, and the line that explains a failure."""

import json
import re

from passdown.contract import Json, Outcome
from passdown.contract.text import clip, one_line

_LONGEST_ERROR = 240
_SCANNED = 6000
_SMALL_JSON = 4000

_OPENS_WITH_ERROR = re.compile(
    r"(?:<\w{0,40}error\w{0,40}>|\[?(?:error|fatal|exception|failed|failure)\]?(?: ?[:!-]| (?:to|while|executing"
    r"|calling|running|code)\b)"
    r"|traceback \(most recent|an? (?:unexpected )?error (?:has )?occurred|[\w.]{1,60}(?:error|exception) ?[:(]"
    r"|(?:http )?[45]\d\d (?:bad|not|unauth|forbidden|internal|service|too many|gateway)|(?:permission|access) denied"
    r"|(?:unable to|could not|cannot) \w|(?:the )?(?:request|command|operation|connection|tool) (?:timed out|failed"
    r"|refused))"
)
_REFUSED = re.compile(
    r"user (?:doesn't want to (?:proceed|take this action)|(?:has )?(?:rejected|denied|declined|cancell?ed))"
    r"|(?:rejected|denied"
    r"|cancell?ed) by "
    r"(?:the )?user|requires approval|requested permissions? to|permission to use .{1,80} (?:has been|was) denied"
)
_NOTHING = re.compile(
    r"\[\s*\]|\{\s*\}|null|none|\"\"|\(?(?:no|0) (?:\w+ ){0,3}(?:found|output|results?|matches|content"
    r"|rows)\b[^\n]{0,80}"
)
# What a test runner or compiler prints on failure. A pipe into `tail` hides the exit code and leaves these.
_FAILED_RUN = re.compile(
    r"^(?:Traceback \(most recent call last\)|FAILED\b|FAIL\b|--- FAIL|\*\* \(\w+(?:\.\w+)*\)|panic: |npm ERR!"
    r"|fatal: |error(?:\[\w+\])?: )"
    r"|(?<![\w.])[1-9]\d{0,5} (?:failed|failures?|failing)\b|: command not found",
    re.MULTILINE,
)
# Best first: a named error with its message says more than a count of failures.
_EXPLANATIONS = tuple(
    re.compile(pattern)
    for pattern in (
        r"^(?:E +|\*\* \()?[\w.]{0,80}(?:Error|Exception)\)?(?::| ) ?\S|^E {2,}\S|^\*\* \(|^panic: ",
        r"(?:error|ERROR|Error|fatal)(?:\[\w+\]| TS\d+)?: ?\S|not found|No such file|[Pp]ermission denied|timed out",
        r"^\d+\) \w|^(?:--- )?FAIL(?:ED)?:? +[^(\s]|^[✗✕×●] |undefined|[Cc]annot |[Cc]ould not |[Ii]nvalid |refused",
        r"\b(?:[Ff]ail(?:ed|ures?)?|FAILED|[Ee]rrors?|[Ww]arning|issues?|problems?)\b",
    )
)
_NOISE = re.compile(r"^(?:Exit code:? \d+|Traceback \(most.*|(?:Use `|hint: |See http|For more info).*|\W*)$")
_ERROR_TAG = re.compile(r"</?\w{0,40}error\w{0,40}>")


def judge_result(text: str) -> tuple[Outcome, str]:
    """The outcome that a result's own text shows, and the line that explains it if it is a failure."""
    text = text.strip()
    opening = text[:200].lower()
    if not text or (len(text) < 200 and _NOTHING.fullmatch(opening)):
        return "empty", ""
    if text[0] == "{" and len(text) < _SMALL_JSON:
        try:
            return _judge_object(json.loads(text))
        except (ValueError, RecursionError):
            pass
    if _OPENS_WITH_ERROR.match(opening):
        return "failed", error_line(text)
    return "ok", ""


def _judge_object(result: dict[str, Json]) -> tuple[Outcome, str]:
    error = result.get("error") or result.get("errors") or result.get("exception")
    flagged = result.get("success") is False or result.get("ok") is False or result.get("status") == "error"
    if error or flagged or result.get("isError") or result.get("is_error"):
        cause = error if error and error is not True else result.get("message") or result
        return "failed", clip(one_line(cause if isinstance(cause, str) else json.dumps(cause)), _LONGEST_ERROR)
    values = list(result.values())
    if not any(values) and ([] in values or all(value in ("", None) for value in values)):
        return "empty", ""
    return "ok", ""


def was_refused(text: str) -> bool:
    """Whether a failure is a person or a permission check saying no, so that the tool never ran."""
    return bool(_REFUSED.search(text[:300].lower()))


def shows_failed_run(output: str) -> bool:
    return bool(_FAILED_RUN.search(output[-_SCANNED // 3 :]))


def error_line(text: str) -> str:
    """The one line of a failure's output that best says what went wrong."""
    if len(text) > 2 * _SCANNED:
        text = text[:_SCANNED].rpartition("\n")[0] + "\n" + text[-_SCANNED:].partition("\n")[2] or text[:_SCANNED]
    lines = [one_line(line[:1000]) for line in _ERROR_TAG.sub("", text).splitlines()]
    lines = [line for line in lines if not _NOISE.match(line)]
    if not lines:
        return ""
    # Python puts the exception that escaped last; most other tools put the cause first.
    order = range(len(lines) - 1, -1, -1) if "Traceback (most" in text else range(len(lines))
    fallback = 0 if len(lines) <= 3 else len(lines) - 1
    index = next((i for pattern in _EXPLANATIONS for i in order if pattern.search(lines[i])), fallback)
    return clip(" ".join(lines[index : index + (2 if lines[index].endswith(":") else 1)]), _LONGEST_ERROR)
