"""A call in one line, as a person would write it."""

import json
import re
from collections.abc import Mapping

from passdown.contract import Json
from passdown.contract.text import clip, one_line
from passdown.extract.calls import command_of

_OPENING_CD = re.compile(r"^cd +\S+ *(?:&&|;) *")
_BARE = re.compile(r"[\w#@./:+-]+")


def call_label(tool: str, args: Mapping[str, Json], most: int = 160) -> str:
    """`$ command` for a shell command and `tool(name=value)` for the rest, cut to about `most` characters."""
    if command := command_of(tool, args):
        command = _OPENING_CD.sub("", command.strip()).replace(" 2>&1", "")
        return "$ " + clip(one_line(command[: 4 * most]), most)
    written = {key: _value(value, most) for key, value in args.items()}
    # Short arguments stay whole, and the long ones share what is left.
    left = most
    for count, key in enumerate(sorted(written, key=lambda key: len(written[key]))):
        written[key] = clip(written[key], max(left // (len(written) - count), 24))
        left -= len(written[key]) + len(key)
    return clip(one_line(f"{tool}({', '.join(f'{key}={value}' for key, value in written.items())})"), 2 * most)


def _value(value: Json, most: int) -> str:
    if isinstance(value, str):
        return value if _BARE.fullmatch(value) else f'"{one_line(value[: 4 * most])}"'
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)
