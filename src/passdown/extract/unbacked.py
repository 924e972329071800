"""A report of success that the reporter's own calls do not bear out."""

from collections.abc import Sequence
from typing import NamedTuple

from passdown.calls import command_of
from passdown.contract import Call
from passdown.contract.patterns import lazy_pattern
from passdown.contract.text import count_of
from passdown.extract.commands import runs_of
from passdown.extract.failures import Failures
from passdown.text.prose import plain, sentences

_LONGEST_REPORT = 20_000
_TESTS_PASS = lazy_pattern(
    r"\b(?:tests?|specs?|suite)\b(?: [\w()/]+){0,3}? (?:pass(?:es|ed|ing)?|green)\b(?! (?:in|the|an?|through)\b)"
)
_ALL_WENT_WELL = lazy_pattern(
    r"\b(?:all|both|every\w*|each)\b.{0,60}\b(?:success\w*|succeeded|applied|done|complete\w*|deployed|migrated)\b"
    r"|\b(?:successfully|without (?:any )?(?:errors?|issues?|problems?))\b"
)
_NOT_A_CLAIM = lazy_pattern(
    r"n't|'ll|\?|\[ \]|\b(?:not|no|if|when|once|until|unless|should|would|will|must|may|might|can|make sure"
    r"|ensure|verify|check|confirm|to|before|earlier|previously|expect\w*|let me|most|some|except)\b"
)
_ADMITS = lazy_pattern(
    r"(?<!no )(?<!0 )(?<!zero )(?<!without )(?<!any )"
    r"\b(?:fail\w*|errors?|could not|couldn't|unable|skipped|blocked|except)\b"
)
_COUNTED = lazy_pattern(r"\d+ (?:tests?|specs?|examples?|pass\w*)\b|\btests? pass")
_SOME_FAILED = lazy_pattern(r"[1-9]\d* (?:tests? )?fail|\bfailed:? [1-9]|\btests?\"? exited with (?:code )?[1-9]")
_FILE = lazy_pattern(r"[\w./-]*\w\.[a-z]\w{0,5}\b")
_NOT_CODE = (".md", ".rst", ".txt", ".png", ".svg", ".gitignore", "LICENSE")


class Unbacked(NamedTuple):
    claim: str
    call: Call
    """The failure, or the last change that no test has seen."""
    why: str


def claims_tests_pass(report: str) -> str:
    return _claim(report, tests=True) if "pass" in report or "green" in report else ""


def unbacked(report: str, calls: Sequence[Call], task: str = "") -> Unbacked | None:
    """`calls` are the reporter's own, in order, and `task` is what it was asked to do."""
    admits = bool(_ADMITS.search(plain(report[:_LONGEST_REPORT])))
    if (claim := claims_tests_pass(report)) and (found := _untested(claim, calls, admits)):
        return found
    if task and not admits and (claim := _claim(report, tests=False)) and (call := _failed_step(calls, task)):
        return Unbacked(claim, call, "this step of the task failed, and nothing later did it")
    return None


def _claim(report: str, *, tests: bool) -> str:
    for sentence in sentences(report[:_LONGEST_REPORT]):
        words = plain(sentence)
        found = (_TESTS_PASS if tests else _ALL_WENT_WELL).search(words)
        if found and not _NOT_A_CLAIM.search(words[: found.end()]) and not words.endswith(("?", ":")):
            return sentence
    return ""


def _untested(claim: str, calls: Sequence[Call], admits_failure: bool) -> Unbacked | None:
    edits: list[Call] = []
    for call in reversed(calls):
        runs = runs_of(call.tool, call.args) if call.outcome != "denied" else ()
        # A commit's hooks, a script or another agent may have run the tests, and then says so.
        if any(run.check in ("tests", "checks") for run in runs) or _shows_tests(call):
            if call.outcome == "failed" and not admits_failure and _shows_failed_tests(call):
                return Unbacked(claim, call, "the last run of the tests failed")
            break
        if call.outcome == "ok" and any(not path.endswith(_NOT_CODE) for path in call.files_changed):
            edits.append(call)
    if not edits or all(command_of(call.tool, call.args) for call in edits):
        return None
    files = count_of(len({path for call in edits for path in call.files_changed}), "file")
    return Unbacked(claim, edits[0], f"no test was run after {files} changed")


def _shows_tests(call: Call) -> bool:
    return not (call.files_read or call.files_changed) and bool(_COUNTED.search(str(call.result)[-3000:].lower()))


def _shows_failed_tests(call: Call) -> bool:
    """A command can fail after its tests passed, as when a linter follows them."""
    shown = str(call.result)[-3000:].lower()
    return bool(_SOME_FAILED.search(shown)) or not _COUNTED.search(shown)


def _failed_step(calls: Sequence[Call], task: str) -> Call | None:
    """A change that failed, to something that the task names. Most other failures are steps in a search."""
    failures, standing = Failures(), dict[str, tuple[Call, set[str]]]()
    for call in calls:
        command = command_of(call.tool, call.args)
        given = _FILE.findall(command[:2000]) if command else [v for v in call.args.values() if isinstance(v, str)]
        named = {value for value in (*given, command) if value and len(value) > 3 and value in task}
        if call.outcome in ("failed", "denied"):
            if call.changed is not False and named:
                failures.add(call.id, call.tool, call.args)
                standing[call.id] = call, named
        elif call.changed is not False:
            overcome = failures.overcome_by(call.tool, call.args)
            standing = {id: each for id, each in standing.items() if id not in overcome and not each[1] <= named}
    return next((call for call, _ in reversed(standing.values())), None)
