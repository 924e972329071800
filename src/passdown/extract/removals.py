"""Which of the files that the work changed are no longer there."""

import posixpath
from collections.abc import Iterator, Sequence

from passdown.calls import command_of
from passdown.calls.shell.effects import read_command
from passdown.calls.shell.targets import targets
from passdown.contract import Call
from passdown.extract.commands import Run

_CALLS_SEARCHED = 1000
_MOVES_FILES = frozenset("rm mv cp touch tee".split())
_RESTORES = frozenset("checkout restore reset revert stash switch".split())


def removed_files(calls: Sequence[Call]) -> dict[str, Call]:
    """Each such path, as a call gave it, with the call that deleted or moved it or its folder."""
    spellings: dict[str, set[str]] = {}
    removed: dict[str, Call] = {}
    for call in calls[-_CALLS_SEARCHED:]:
        if call.changed is False or call.outcome in ("failed", "denied") or call.unsettled:
            continue
        for path in call.files_changed:
            spellings.setdefault(place := _place(call.folder, path), set()).add(path)
            removed.pop(place, None)
        for target, is_gone in _effects(call):
            for place in spellings:
                if not target or place == target or place.startswith(f"{target}/"):
                    if is_gone:
                        removed.setdefault(place, call)
                    else:
                        removed.pop(place, None)
    return {path: call for place, call in removed.items() for path in spellings[place]}


def _effects(call: Call) -> Iterator[tuple[str, bool]]:
    """Each place that it removes or may fill again, in order. An empty one is everywhere."""
    text = command_of(call.tool, call.args)
    for step in read_command(text).steps if text else ():
        verb = Run((step.program, *step.args)).git or step.program
        if step.program == "git" and verb in _RESTORES:
            if {"-b", "-c", "list"}.isdisjoint(step.args) and not (verb == "stash" and "stash pop" in str(text)):
                yield "", False
        elif verb in _MOVES_FILES:
            found = targets(step)
            # What `find` or `$(…)` supplies is only where files may have been removed.
            removes = verb in ("rm", "mv") and not step.fed_by
            for target in found:
                is_destination = verb == "mv" and step.program == "git" and target is found[-1]
                if not target.whole_tree or is_destination:
                    yield _place(call.folder, target.path), False
                elif removes:
                    yield _place(call.folder, target.path.removesuffix("/*")), True
        for path in step.writes:
            yield _place(call.folder, step.folder, path), False


def _place(*parts: str | None) -> str:
    return posixpath.normpath(posixpath.join(*(part or "" for part in parts)))
