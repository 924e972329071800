"""Following failed calls, to see which later call overcomes each one."""

from collections import deque
from typing import NamedTuple

from passdown.calls import Description
from passdown.transcripts.model import ToolCall

# Comparing each call with every earlier failure would be quadratic, and a retry comes soon or is exact.
_REMEMBERED = 30


class _Attempt(NamedTuple):
    runs: frozenset[tuple[str, ...]]
    files: frozenset[str]
    args: frozenset[str]


class _Failure(NamedTuple):
    dead_end_id: str
    attempt: _Attempt
    signs: frozenset[object]
    """What a second try must share at least one of. Checking that is much quicker than comparing the two."""


class Failures:
    """The dead ends that nothing has overcome yet."""

    def __init__(self) -> None:
        self._open: dict[str, deque[_Failure]] = {}

    def add(self, dead_end_id: str, call: ToolCall, facts: Description) -> None:
        tried = _attempt(call, facts)
        openings = (run[:length] for run in tried.runs for length in (1, 2, 3))
        signs = frozenset([*tried.runs, *openings, *tried.files, *(tried.args or [None])])
        self._open.setdefault(call.name, deque(maxlen=_REMEMBERED)).append(_Failure(dead_end_id, tried, signs))

    def overcome_by(self, call: ToolCall, facts: Description) -> tuple[str, ...]:
        """The dead ends that this successful call closes."""
        waiting = self._open.get(call.name)
        if not waiting:
            return ()
        success = _attempt(call, facts)
        signs = {*success.runs, *success.files, *(success.args or [None])}
        closed = [each for each in waiting if not signs.isdisjoint(each.signs) and _same_aim(each.attempt, success)]
        for each in closed:
            waiting.remove(each)
        return tuple([each.dead_end_id for each in closed])


def _attempt(call: ToolCall, facts: Description) -> _Attempt:
    files = [value for key, value in call.args.items() if "path" in key.lower() and isinstance(value, str)]
    args = [repr(item) for item in call.args.items() if not facts.command or item[0] in ("command", "cmd")]
    return _Attempt(
        frozenset(map(_gist, facts.command.runs if facts.command else ())), frozenset(files), frozenset(args)
    )


def _gist(words: list[str]) -> tuple[str, ...]:
    """A command without its flags and quoted text, which a retry often changes."""
    gist = tuple(word for word in words if word[:1] != "-" and " " not in word and "(" not in word)
    if gist[:1] == ("git",):
        return gist[:2]
    # What `python -c "..."` does is all in the quoted text, so it matches nothing but itself.
    return gist if len(gist) > 1 or len(words) == 1 or words[0].endswith("test") else (*words, "")


def _same_aim(failed: _Attempt, success: _Attempt) -> bool:
    if failed.args == success.args:
        return True
    if failed.runs:
        return all(_is_run_again(run, success) for run in failed.runs)
    if failed.files:
        return failed.files == success.files
    # A corrected retry keeps most of its arguments.
    return 2 * len(failed.args & success.args) > len(failed.args)


def _is_run_again(run: tuple[str, ...], success: _Attempt) -> bool:
    """By the same command, or by the whole test suite after one test failed."""
    if run in success.runs:
        return run[-2:] not in (("-", ""), ("python",), ("python3",))  # These read their script from standard input.
    return any(run[:length] in success.runs and "test" in run[length - 1] for length in range(1, min(len(run), 4)))
