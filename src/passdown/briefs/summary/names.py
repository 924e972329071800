"""The files and names from code that the latest work kept meeting, for where the story does not mention them."""

import math

from passdown.briefs.pieces import Piece
from passdown.briefs.summary.telling import Telling
from passdown.contract import Call
from passdown.contract.patterns import lazy_pattern
from passdown.contract.values import leaves
from passdown.extract.commands import runs_of
from passdown.extract.todos import keeps_todos

_CALLS_READ = 60
_LONGEST_READ = 20_000
_READ_PER_CHAR = 200
_HALF_LIFE = 10  # calls
_FEW_NAMES = 12
_MOST_OFFERED = 80
_IN_ARGUMENTS, _IN_RESULT = 0.45, 0.25
_TOKEN = lazy_pattern(r"[\w.-]{5,64}")
_NAME = lazy_pattern(r"\w{8,}")
_HUMP = lazy_pattern(r"[a-z0-9][A-Z][a-z]")
_SOURCE = frozenset(
    "c cc cfg clj cpp cs css dart erl ex exs go gradle h heex hpp hs html ini java jl js json jsx kt lua md mjs ml "
    "php pl proto py pyi r rb rs rst scala scss sh sql svelte swift tf toml ts tsx vue xml yaml yml zig".split()
)


def names_in_use(telling: Telling, shown: str, chars: float) -> list[Piece]:
    """One line of files and one of names. What a program printed is left out, since that is mostly its test data."""
    unneeded: dict[str, float] = {}
    allowance = _READ_PER_CHAR * min(chars, 1000)
    for call in reversed(telling.view.of(Call)[-_CALLS_READ:]):
        if allowance < 0:
            break
        if keeps_todos(call.tool, call.args):
            continue
        fade = telling.fade(call, _HALF_LIFE, 0.1)
        args = "\n".join(leaves(telling.view.args(call)))
        ran = not call.error and any(run.check for run in runs_of(call.tool, call.args))
        result = "" if ran or call.files_changed else telling.view.result(call)
        for text, chance in ((args, _IN_ARGUMENTS), (result, _IN_RESULT)):
            allowance -= min(len(text), _LONGEST_READ)
            for group in _names(text[:_LONGEST_READ]):
                # One name among hundreds in a listing says less than one of three in a command.
                each = 1 - fade * chance * math.sqrt(_FEW_NAMES / max(len(group), _FEW_NAMES))
                for name in group:
                    unneeded[name] = unneeded.get(name, 1.0) * each
    lines = {
        True: Piece("Also seen:", section="files", order=1),
        False: Piece("Names in use:", section="files", order=2),
    }
    have = {name for group in _names(shown) for name in group}
    # A file is a place to go back to, where a name can be found again by opening its file.
    needs = {name: 1 - chance ** (4 if "." in name else 1) for name, chance in unneeded.items() if name not in have}
    for name in sorted(needs, key=lambda name: (-needs[name], name))[:_MOST_OFFERED]:
        lines["." in name].add(Piece(name, needs[name]), inline=True)
    return list(lines.values())


def _names(text: str) -> tuple[set[str], set[str]]:
    files: set[str] = set()
    names: set[str] = set()
    # Splitting is far quicker than the pattern, and most words are plain or have come before.
    words = [word for word in set(text.replace("\\n", " ").split()) if not word.isalpha() or not word.islower()]
    for token in set(_TOKEN.findall(" ".join(words))):
        stem, _, extension = token.strip(".-").rpartition(".")
        if stem and extension in _SOURCE:
            files.add(f"{stem}.{extension}")
        else:
            names.update(name for name in _NAME.findall(token) if _is_from_code(name))
    return files, names


def _is_from_code(name: str) -> bool:
    return (
        name.isascii()
        and not name[0].isdigit()
        and not name.isupper()
        and ("_" in name.strip("_") or bool(_HUMP.search(name)))
    )
