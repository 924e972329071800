"""The raw signals of how a call ended, and what an exception or a structured result says."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from passdown.calls.output import LONGEST_ERROR, error_line
from passdown.contract import Json, Outcome
from passdown.contract.text import clip, one_line

_EXIT_KEYS = ("exit_code", "exitCode", "returncode", "return_code", "exit_status")
_OUTPUT_KEYS = ("stdout", "stderr", "output")
_FAILED = frozenset("error errored fail failed failure timeout timed_out".split())
_UNFINISHED = frozenset("pending running queued started in_progress skipped cancelled canceled aborted".split())
# HTTP clients have classes of their own, which do not derive from the built-in ones.
_NEVER_SENT = "ConnectTimeout|PoolTimeout|ConnectError|NewConnectionError|ConnectionRefused|gaierror"
_CUT_OFF = (
    "Timeout|TimedOut|DeadlineExceeded|ConnectionReset|ConnectionAborted|BrokenPipe|Disconnected|IncompleteRead"
    "|ChunkedEncoding|RemoteProtocolError|\\bReadError|\\bWriteError|ClientPayloadError|CancelledError"
)
_CUT_OFF_TEXT = (
    "timed out",
    "timeouterror",
    "read timeout",
    "gateway timeout",
    "deadline exceeded",
    "connection reset",
)


class Ending(NamedTuple):
    """Only what the source itself shows. Judging it is left to `describe`."""

    result: Json = None
    failed: bool | None = None
    """What a flag or status says. None if there is none."""
    exit_code: int | None = None
    error: BaseException | str | None = None
    """What it raised, or the text of that."""
    answered: bool = True
    """False for a call whose end was never seen."""
    running: bool = False
    """Whether it answered while its work went on."""


class Reading(NamedTuple):
    outcome: Outcome
    error: str = ""
    unproven: str = ""


def cause_of(error: BaseException | str) -> str:
    if isinstance(error, str):
        return error
    try:
        return f"{type(error).__name__}: {error}".removesuffix(": ")
    except Exception:  # Other people's __str__ can raise anything.
        return type(error).__name__


def was_cut_off(error: BaseException) -> bool:
    """Whether the caller stopped waiting or lost the line, which says nothing about what the other side did."""
    if not isinstance(error, Exception):
        return True
    if isinstance(error, ExceptionGroup):
        return any(map(was_cut_off, error.exceptions))
    chain = list(_chain(error))
    names = " ".join(cls.__name__ for each in chain for cls in type(each).__mro__)
    if re.search(_NEVER_SENT, names):
        return False
    groups = (each for each in chain if isinstance(each, ExceptionGroup))
    statuses = (getattr(getattr(each, "response", each), "status_code", None) for each in chain)
    return bool(re.search(_CUT_OFF, names)) or any(map(was_cut_off, groups)) or 504 in statuses


def says_cut_off(error: str) -> bool:
    error = error.lower()
    return "connect timed out" not in error and any(words in error for words in _CUT_OFF_TEXT)


def _chain(error: BaseException) -> Iterator[BaseException]:
    waiting, seen = [error], set()
    while waiting:
        error = waiting.pop()
        if id(error) not in seen:
            seen.add(id(error))
            yield error
            linked = (error.__cause__, _handled_inside(error), *error.args)
            waiting += [each for each in linked if isinstance(each, BaseException)]


def _handled_inside(error: BaseException) -> BaseException | None:
    """Its context, unless that was already being handled when the tool was called."""
    from traceback import walk_tb

    context = error.__context__
    caught_in = context.__traceback__.tb_frame if context and context.__traceback__ else None
    return context if any(frame is caught_in for frame, _ in walk_tb(error.__traceback__)) else None


def process_output(result: Mapping[str, Json]) -> tuple[str, int | None] | None:
    """The output and exit code, if this object describes a process."""
    code = next((result[key] for key in _EXIT_KEYS if type(result.get(key)) is int), None)
    if code is None and "stdout" not in result:
        return None
    return "\n".join(result[key] for key in _OUTPUT_KEYS if result.get(key) and isinstance(result[key], str)), code


def read_object(result: Mapping[str, Json], *, is_lookup: bool) -> Reading:
    """A lookup's `status` is that of the thing looked up, so it proves nothing but is no failure of the call."""
    error = result.get("error") or result.get("errors") or result.get("exception")
    status = result.get("status") or result.get("conclusion")
    status = status.lower() if isinstance(status, str) else ""
    code = result.get("status_code")
    flagged = result.get("success") is False or result.get("ok") is False or (type(code) is int and code >= 400)
    if error or flagged or status == "error" or result.get("isError") or result.get("is_error"):
        return Reading("failed", _explained(result, error))
    count = result.get("failed") or result.get("failures")
    if status in _FAILED or result.get("passed") is False or (count and "passed" in result):
        return Reading("ok", "", "its result reports a failure") if is_lookup else Reading("failed", _explained(result))
    if status in _UNFINISHED and not is_lookup:
        return Reading("ok", "", f"its status was {status}")
    if denied := next((key for key in ("verified", "valid", "approved", "found") if result.get(key) is False), None):
        return Reading("ok", "", f"its result says that {denied} is false")
    values = list(result.values())
    nothing = not any(values) and ([] in values or all(value in ("", None) for value in values))
    return Reading("empty" if nothing else "ok")


def _explained(result: Mapping[str, Json], error: Json = None) -> str:
    cause = error if error and error is not True else result.get("message") or result
    if isinstance(cause, str) and "\n" in cause:
        return error_line(cause)
    return clip(one_line((cause if isinstance(cause, str) else json.dumps(cause))[:4000]), LONGEST_ERROR)
