"""Which of the files that the work changed are no longer there."""

import posixpath
from collections.abc import Iterator, Sequence

from passdown.calls import command_of
from passdown.calls.shell.effects import read_command
from passdown.contract import Call

_CALLS_SEARCHED = 1000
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
        program, *args = step.args if step.program == "git" and step.args else (step.program, *step.args)
        named = [_place(call.folder, step.folder, word.removesuffix("/*")) for word in args if word[:1] not in "-"]
        if step.program == "git" and program in _RESTORES:
            if {"-b", "-c", "list"}.isdisjoint(args) and not (program == "stash" and "stash pop" in str(text)):
                yield "", False
        elif program in ("rm", "mv") and "--cached" not in args:
            yield from ((place, True) for place in (named if program == "rm" else named[:-1]))
        filled = named[-1:] if program in ("mv", "cp", "touch", "tee") else []
        for place in (*filled, *(_place(call.folder, step.folder, path) for path in step.writes)):
            yield place, False


def _place(*parts: str | None) -> str:
    return posixpath.normpath(posixpath.join(*(part or "" for part in parts)))
