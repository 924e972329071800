"""A call in one line, as a person would write it."""

import json
import re
from collections.abc import Mapping

from passdown.calls.names import command_of
from passdown.contract import Json
from passdown.contract.patterns import lazy_pattern
from passdown.contract.text import clip, one_line

_OPENING_CD = lazy_pattern(r"^cd +\S+ *(?:&&|;) *")
_INLINE_HEREDOC = lazy_pattern(r"\$\(cat <<'?\w+'?\n")
_COMMENT_LINE = lazy_pattern(r"^[ \t]*+# .*\n", re.MULTILINE)
_SETTINGS = lazy_pattern(r"""^(?:[A-Z_]+=(?:"[^"]*"|'[^']*'|[^\s"']*) +){2,}(?=[a-z])""")
_MOST_STEPS = 4
_SHORTEST_PART = 24
_BARE = lazy_pattern(r"[\w#@./:+-]+")


def call_label(tool: str, args: Mapping[str, Json], most: int = 160) -> str:
    """`$ command` for a shell command and `tool(name=value)` for the rest, cut to about `most` characters."""
    if command := command_of(tool, args):
        command = _OPENING_CD.sub("", _COMMENT_LINE.sub("", command[:8000]).strip() or command.strip()).replace(
            " 2>&1", ""
        )
        if len(command) > most:  # Settings that stand before it would leave no room for the command.
            command = _SETTINGS.sub("… ", command)
        steps = one_line(_INLINE_HEREDOC.sub("", command[:4000])).split(" && ", _MOST_STEPS - 1)
        return "$ " + " && ".join(_sharing(steps, most))
    values = _sharing([_value(value, most) for value in args.values()], most - sum(map(len, args)))
    pairs = ", ".join(f"{key}={value}" for key, value in zip(args, values, strict=True))
    return clip(one_line(f"{tool}({pairs})"), 2 * most)


def _sharing(parts: list[str], room: int) -> list[str]:
    """Short parts stay whole, and the long ones share what is left."""
    cut = list(parts)
    for count, index in enumerate(sorted(range(len(parts)), key=lambda index: len(parts[index]))):
        cut[index] = clip(parts[index], max(room // (len(parts) - count), _SHORTEST_PART))
        room -= len(cut[index])
    return cut


def _value(value: Json, most: int) -> str:
    if isinstance(value, str):
        return value if _BARE.fullmatch(value) else f'"{one_line(value[: 4 * most])}"'
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)
