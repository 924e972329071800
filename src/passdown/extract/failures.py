"""Following failed calls, to see which later call overcomes each one."""

from collections import deque
from typing import NamedTuple

from passdown.extract.calls import CallFacts
from passdown.transcripts.model import ToolCall

# Comparing each call with every earlier failure would be quadratic, and a retry comes soon or is exact.
_REMEMBERED = 30


class _Attempt(NamedTuple):
    runs: frozenset[tuple[str, ...]]
    related: frozenset[tuple[str, ...]]
    """Its runs and their opening words. A call that runs none of these cannot be a second try."""
    files: frozenset[str]
    args: frozenset[str]


class Failures:
    """The dead ends that nothing has overcome yet."""

    def __init__(self) -> None:
        self._open: dict[str, deque[tuple[str, _Attempt]]] = {}

    def add(self, dead_end_id: str, call: ToolCall, facts: CallFacts) -> None:
        self._open.setdefault(call.name, deque(maxlen=_REMEMBERED)).append((dead_end_id, _attempt(call, facts)))

    def overcome_by(self, call: ToolCall, facts: CallFacts) -> tuple[str, ...]:
        """The dead ends that this successful call closes."""
        waiting = self._open.get(call.name)
        if not waiting:
            return ()
        success = _attempt(call, facts)
        closed = [item for item in waiting if _same_aim(item[1], success)]
        for item in closed:
            waiting.remove(item)
        return tuple(dead_end_id for dead_end_id, _ in closed)


def _attempt(call: ToolCall, facts: CallFacts) -> _Attempt:
    runs = frozenset(_gist(words) for words in facts.command.runs) if facts.command else frozenset()
    files = frozenset(value for key, value in call.args.items() if "path" in key.lower() and isinstance(value, str))
    args = (item for item in call.args.items() if not facts.command or item[0] in ("command", "cmd"))
    related = runs.union(run[:length] for run in runs for length in (1, 2, 3))
    return _Attempt(runs, related, files, frozenset(map(repr, args)))


def _gist(words: list[str]) -> tuple[str, ...]:
    """A command without its flags and quoted text, which a retry often changes."""
    gist = tuple(word.rstrip(")") for word in words if word[0] not in "-'\"")
    if gist[:1] == ("git",):
        return gist[:2]
    # What `python -c "..."` does is all in the quoted text, so it matches nothing but itself.
    return gist if len(gist) > 1 or len(words) == 1 or words[0].endswith("test") else (*words, "")


def _same_aim(failed: _Attempt, success: _Attempt) -> bool:
    if failed.args == success.args:
        return True
    if failed.runs:
        return not failed.related.isdisjoint(success.runs) and all(_is_run_again(run, success) for run in failed.runs)
    if failed.files:
        return failed.files == success.files
    # A corrected retry keeps most of its arguments.
    return 2 * len(failed.args & success.args) > len(failed.args)


def _is_run_again(run: tuple[str, ...], success: _Attempt) -> bool:
    """By the same command, or by the whole test suite after one test failed."""
    if run in success.runs:
        return run[-2:] not in (("-", ""), ("python",), ("python3",))  # These read their script from standard input.
    return any(run[:length] in success.runs and "test" in run[length - 1] for length in range(1, min(len(run), 4)))
