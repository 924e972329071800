"""Following failed calls, to see which later call overcomes each one."""

from collections import deque
from collections.abc import Mapping
from typing import NamedTuple

from passdown.calls import command_of
from passdown.contract import Json
from passdown.extract.commands import Run, runs_of

# Comparing each call with every earlier failure would be quadratic, and a retry comes soon or is exact.
_REMEMBERED = 30


class _Attempt(NamedTuple):
    runs: tuple[Run, ...]
    gists: frozenset[tuple[str, ...]]
    files: frozenset[str]
    args: frozenset[str]
    signs: frozenset[object]
    """What a second try must share at least one of. Checking that is much quicker than comparing the two."""


class Failures:
    """The failures that nothing has overcome yet."""

    def __init__(self) -> None:
        self._open: dict[str, deque[tuple[str, _Attempt]]] = {}

    def add(self, id: str, tool: str, args: Mapping[str, Json]) -> None:
        self._open.setdefault(_family(tool), deque(maxlen=_REMEMBERED)).append((id, _attempt(tool, args)))

    def overcome_by(self, tool: str, args: Mapping[str, Json]) -> tuple[str, ...]:
        """The ids of those that a proven success of this call closes."""
        waiting = self._open.get(_family(tool))
        if not waiting:
            return ()
        success = _attempt(tool, args)
        whole = any(run.whole for run in success.runs)
        related = (failure for failure in waiting if whole or not success.signs.isdisjoint(failure[1].signs))
        closed = [failure for failure in related if _same_aim(failure[1], success)]
        for failure in closed:
            waiting.remove(failure)
        return tuple([id for id, _ in closed])


def aim_of(tool: str, args: Mapping[str, Json]) -> tuple[str, frozenset[object]]:
    """The same for two tries at one thing, whatever their flags."""
    attempt = _attempt(tool, args)
    return tool, attempt.gists or attempt.files or attempt.args


def _family(tool: str) -> str:
    """A failed edit is often put right by writing the whole file."""
    return "edit" if tool.lower().removesuffix("_file") in ("edit", "multiedit", "write") else tool


def _attempt(tool: str, args: Mapping[str, Json]) -> _Attempt:
    runs, command = runs_of(tool, args), command_of(tool, args)
    files = frozenset([value for key, value in args.items() if "path" in key.lower() and isinstance(value, str)])
    given = frozenset([command] if command else files or map(repr, args.items()))
    gists = frozenset([_gist(run.words) for run in runs])
    return _Attempt(runs, gists, files, given, gists | (given or {None}))


def _gist(words: tuple[str, ...]) -> tuple[str, ...]:
    """A command without its flags and quoted text, which a retry often changes."""
    gist = tuple([word for word in words if word[:1] != "-" and " " not in word and "(" not in word])
    if gist[:1] == ("git",):
        return gist[:2]
    # What `python -c "..."` does is all in the quoted text, so it matches nothing but itself.
    return gist if len(gist) > 1 or len(words) == 1 or words[0].endswith("test") else (*words, "")


def _same_aim(failed: _Attempt, success: _Attempt) -> bool:
    if failed.args == success.args:
        return True
    if failed.runs:
        return bool(success.runs) and all(_is_run_again(run, success) for run in failed.runs)
    # A corrected retry keeps most of its arguments.
    return not failed.files and 2 * len(failed.args & success.args) > len(failed.args)


def _is_run_again(run: Run, success: _Attempt) -> bool:
    """By the same command, or by the whole suite after one test failed."""
    if run.check:
        # A run of fewer tests than failed proves nothing.
        return any(
            again.covers(run) or (not run.whole and _gist(again.words) == _gist(run.words)) for again in success.runs
        )
    gist = _gist(run.words)
    # These read their script from standard input.
    return gist in success.gists and gist[-2:] not in (
        ("-", ""),
        ("python", ""),
        ("python3", ""),
        ("python",),
        ("python3",),
    )
