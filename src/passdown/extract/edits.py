"""What an edit did to a file, in the few lines or words that say the most."""

from collections.abc import Mapping
from itertools import takewhile
from typing import NamedTuple

from passdown.contract import Json
from passdown.contract.patterns import lazy_pattern
from passdown.contract.text import clip, one_line
from passdown.contract.values import leaves

_OLD = ("old_string", "old_str", "old", "oldString", "oldText")
_NEW = ("new_string", "new_str", "new", "newString", "newText", "new_source")
_CONTENT = ("content", "file_text", "contents", "text")
_LONGEST_READ, _LONGEST_GIST, _LONGEST_LINE = 12_000, 220, 130
_MOST_SWAPS, _WORDS_AROUND = 3, 5

_COMMENT = lazy_pattern(r'(?://|#|/?\*{1,3}|"""|--) ?\w+ \w')
_IMPORT = lazy_pattern(r"(?:import|from|use|using|alias|require|package|#include)\b|.*\bfrom ['\"]")
_DEFINITION = lazy_pattern(
    r"(?:(?:export|default|pub|public|async|static|abstract) )*"
    r"(?:(?:def|defp|defmodule|class|function|func|fn|interface|type|struct|enum|trait) |(?<=export )const )([\w.?!]+)"
    r"""|(?:test|it|describe)[ (]['"`]([^'"`]+)"""
)
_WORD = lazy_pattern(r"[\w-]{3,}")
_PART = lazy_pattern(r"[^\W_]+")


class Edit(NamedTuple):
    added: list[str]
    removed: list[str]
    writes_all: bool


def content_of(args: Mapping[str, Json]) -> str:
    """The file's text, if the call writes all of it."""
    return _first(args, _CONTENT)


def edit_of(args: Mapping[str, Json]) -> Edit:
    """From a whole file, one or several replacements, or a patch. Lines that it only moves or keeps are left out."""
    parts = (
        [part for part in args["edits"] if isinstance(part, dict)] if isinstance(args.get("edits"), list) else [args]
    )
    old, new = ("\n".join(_first(part, keys) for part in parts).strip() for keys in (_OLD, _NEW))
    if content := "" if old or new else content_of(args):
        return Edit(_lines(content), [], True)
    if not (old or new):
        patch = [line for leaf in leaves(args) for line in leaf[:_LONGEST_READ].split("\n")]
        old, new = ("\n".join(it[1:] for it in patch if it[:1] == mark and it[:3] != 3 * mark) for mark in "-+")
    before, after = _lines(old), _lines(new)
    kept = set(before) & set(after)
    return Edit([line for line in after if line not in kept], [line for line in before if line not in kept], False)


def words_changed(edit: Edit) -> frozenset[str]:
    """The same for each edit of one renaming."""
    added, removed = (frozenset(_PART.findall(" ".join(lines).lower())) for lines in (edit.added, edit.removed))
    return added ^ removed


def gist_of(edit: Edit) -> tuple[str, bool]:
    """Such as `retries = «3 → 5»`, and whether that gives a fair idea of the edit."""
    added, removed = ([line for line in lines if _WORD.search(line)] for lines in (edit.added, edit.removed))
    if 0 < len(edit.added) == len(edit.removed) <= _MOST_SWAPS:
        swaps = " … ".join(map(_swap, edit.removed, edit.added))
        if len(swaps) <= _LONGEST_GIST:
            return swaps, True
    if edit.writes_all and (names := [found[1] or f'"{found[2]}"' for found in map(_DEFINITION.match, added) if found]):
        about = next(filter(_COMMENT.match, added[:3]), "")
        return clip(
            f"{clip(about, _LONGEST_LINE)} defines {', '.join(dict.fromkeys(names))}".strip(), _LONGEST_GIST
        ), False
    if not added:
        return f"removed: {_most_telling(removed, [])[0]}" * bool(removed), False
    text, is_fair = _most_telling(added, removed)
    is_fair = is_fair and " " in text
    return text if edit.writes_all else f"{'now' if removed else 'added'}: {text}", is_fair


def _swap(old: str, new: str) -> str:
    """The line, with the words that differ marked and those far from them left out."""
    before, after = old.split(), new.split()
    start = _shared(before, after)
    ending = _shared(before[start:][::-1], after[start:][::-1])
    was, now = (" ".join(words[start : len(words) - ending]) for words in (before, after))
    opening = before[:start] if start <= _WORDS_AROUND else [*before[:2], "…", *before[start - 2 : start]]
    closing = before[len(before) - ending :]
    change = f"«{was} → {now}»" if was and now else f"«added: {now}»" if now else f"«removed: {was}»"
    return " ".join([*opening, change, *(closing if ending <= _WORDS_AROUND else [*closing[:2], "…"])])


def _shared(one: list[str], other: list[str]) -> int:
    return len(list(takewhile(bool, map(str.__eq__, one, other))))


def _most_telling(lines: list[str], others: list[str]) -> tuple[str, bool]:
    """The lines with the most words that are new, in order, and whether they can stand for the rest."""
    lines = [line for line in lines if not _IMPORT.match(line)] or lines
    # A comment says why, and a definition says what, where a few lines from a body say neither.
    outline = [line for line in lines if _COMMENT.match(line) or _DEFINITION.match(line)]
    is_outlined = sum(map(len, lines)) > _LONGEST_GIST and bool(outline)
    known, worth = set(_WORD.findall(" ".join(others))), {}
    for line in outline if is_outlined else dict.fromkeys(lines):
        words = set(_WORD.findall(line[:_LONGEST_LINE]))
        worth[line] = len(words - known) / (min(len(line), _LONGEST_LINE) + 30)
        known |= words
    room, chosen = _LONGEST_GIST, set()
    for line in sorted(worth, key=worth.__getitem__, reverse=True):
        if (room := room - min(len(line), _LONGEST_LINE)) < 0:
            break
        chosen.add(line)
    text, skipped = "", False
    for line in dict.fromkeys(lines):
        if line in chosen:
            text += " … " * skipped + " " + clip(line, _LONGEST_LINE)
        skipped = line not in chosen
    return one_line(text) + " …" * skipped, is_outlined or len(chosen) == len(worth)


def _lines(text: str) -> list[str]:
    return list(filter(None, map(str.strip, text[:_LONGEST_READ].split("\n"))))


def _first(args: Mapping[str, Json], keys: tuple[str, ...]) -> str:
    return next((args[key] for key in keys if isinstance(args.get(key), str)), "")
