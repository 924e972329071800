"""The ways to change one part of a handoff and leave every other byte as it was."""

import json
import re
from collections.abc import Iterator
from copy import deepcopy
from typing import Literal, NamedTuple

from passdown.audits.ablation.corruption import corrupted
from passdown.contract import RULE_FIELDS, Json, UsageError
from passdown.contract.text import clip, one_line
from passdown.text.prose import split_line

Change = Literal["strip", "corrupt", "full trace"]

_ENTRY = re.compile(r"\s*(?:- )?\[([a-z]\d+)\] ?")
_FIELD = re.compile(r"\s*(?:[-*] )?\**([A-Za-z][\w -]{0,24}?)\**:\** ")
_JSON_DEPTH = 3
# Each variant is a whole copy.
_MOST_CHARACTERS = 100_000_000


class Variant(NamedTuple):
    part: str
    """An entry's id, a field's name, or both, as in `r1.authority`."""
    change: Change
    was: str
    text: str
    """The whole handoff after the change."""


class _Part(NamedTuple):
    name: str
    start: int
    content: int
    """Where its own words begin, after its id or label."""
    end: int


def variants_of(handoff: str) -> list[Variant]:
    """For each part, the handoff without it and, where it can be made wrong, with it wrong."""
    try:
        data = json.loads(handoff)
    except (ValueError, RecursionError):
        data = None
    variants: list[Variant] = []
    try:
        for variant in _json_variants(data, ()) if isinstance(data, dict) else _text_variants(handoff):
            variants.append(variant)
            if len(variants) * len(handoff) > _MOST_CHARACTERS:
                raise UsageError("this handoff is too long to try part by part: give a shorter one, or a brief of it")
    except RecursionError:
        raise UsageError("this handoff's JSON is nested too deeply") from None
    return variants


def _text_variants(text: str) -> Iterator[Variant]:
    for part in _parts(text):
        content = text[part.content : part.end]
        was = clip(one_line(content), 120)
        yield Variant(part.name, "strip", was, text[: part.start] + text[part.end :])
        own = content.partition("\n")[0] if part.name.startswith("r") else content.rstrip()
        if (wrong := corrupted(own, part.name.rpartition(".")[2])) and wrong != own:
            yield Variant(part.name, "corrupt", was, text[: part.content] + wrong + text[part.content + len(own) :])


def _parts(text: str) -> list[_Part]:
    parts: list[_Part] = []
    owner: int | None = None
    end = 0
    for number, line in enumerate(text.splitlines(keepends=True), 1):
        start, end = end, end + len(line)
        entry, field = _ENTRY.match(line), _FIELD.match(line)
        if not line.strip() or line.startswith("#"):
            owner = None
        elif entry:
            owner = len(parts)
            parts.append(_Part(entry[1], start, start + entry.end(), end))
        elif owner is not None and line[0] in " \t|>":
            # An indented line belongs to the item above it, and a rule's field is also a part of its own.
            parts[owner] = parts[owner]._replace(end=end)
            if field and field[1].lower() in RULE_FIELDS:
                parts.append(_Part(f"{parts[owner].name}.{field[1].lower()}", start, start + field.end(), end))
        elif field:
            owner = len(parts)
            parts.append(_Part(field[1].lower().replace(" ", "_"), start, start + field.end(), end))
        else:
            owner = None
            parts += _sentence_parts(line, number, start)
    return parts


def _sentence_parts(line: str, number: int, start: int) -> Iterator[_Part]:
    found = [sentence for sentence in split_line(line.strip()) if sentence]
    cursor = 0
    for index, sentence in enumerate(found, 1):
        at = line.index(sentence, cursor)
        cursor = at + len(sentence)
        yield _Part(
            f"line {number}" + (f", sentence {index}" if len(found) > 1 else ""), start + at, start + at, start + cursor
        )


def _json_variants(data: Json, path: tuple[Json, ...]) -> Iterator[Variant]:
    holder = _at(data, path)
    for key in list(holder) if isinstance(holder, dict) else range(len(holder)):
        value, name = holder[key], ".".join(map(str, (*path, key)))
        was = clip(one_line(value if isinstance(value, str) else json.dumps(value)), 120)
        changed = deepcopy(data)
        del _at(changed, path)[key]
        yield Variant(name, "strip", was, json.dumps(changed, ensure_ascii=False))
        if isinstance(value, (dict, list)):
            if len(path) + 1 < _JSON_DEPTH:
                yield from _json_variants(data, (*path, key))
        elif (wrong := _wrong_value(value, str(key))) is not None:
            changed = deepcopy(data)
            _at(changed, path)[key] = wrong
            yield Variant(name, "corrupt", was, json.dumps(changed, ensure_ascii=False))


def _at(data: Json, path: tuple[Json, ...]) -> Json:
    for key in path:
        data = data[key]
    return data


def _wrong_value(value: Json, name: str) -> Json:
    if isinstance(value, bool):
        return not value
    if isinstance(value, (int, float)):
        return value * 10 or 1
    return corrupted(value, name) if isinstance(value, str) else None
