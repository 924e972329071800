"""The user's instruction files, such as CLAUDE.md and AGENTS.md, for an agent that the host leaves without them."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from passdown.contract import Call, Entry
from passdown.contract.text import printable
from passdown.hosts.host import Host
from passdown.text.prose import prose_lines, rule_sentences
from passdown.text.redaction import redact

_MOST_BYTES = 200_000
_MOST_FILES = 20
_DEEPEST_IMPORT = 4
_IMPORT = re.compile(r"(?:^|\s)@([\w~./-]*\w)")
_FRONT_MATTER = re.compile(r"---\n(.*?)\n---\n", re.DOTALL)
_COMMENT = re.compile(r"<!--[^<>]{0,4000}-->")


class Instructions(NamedTuple):
    path: Path
    text: str
    paths: tuple[str, ...] = ()
    """The files that it is about, if it is not about all."""


def standing(host: Host, folder: str) -> list[Instructions]:
    """What every session in this folder starts with."""
    return [each for each in _read_all(host, map(Path, host.standing_instructions(folder))) if not each.paths]


def met_during_work(host: Host, folder: str, entries: Sequence[Entry]) -> list[Instructions]:
    """Those that a host loads only when a file near them is touched, and drops at a compaction. The latest first."""
    top = Path(folder)
    calls = [entry for entry in reversed(entries) if isinstance(entry, Call)]
    named = dict.fromkeys((call.folder, name) for call in calls for name in (*call.files_changed, *call.files_read))
    whole = (Path(os.path.normpath(top / (start or "") / name)) for start, name in named)
    touched = [path.relative_to(top) for path in whole if path.is_relative_to(top)]
    subfolders = dict.fromkeys(parent for path in touched for parent in path.parents[:-1])
    found = _read_all(host, (top / each / name for each in subfolders for name in host.instruction_files))
    scoped = _read_all(host, map(Path, host.standing_instructions(folder)))
    return found + [each for each in scoped if any(_is_about(each, path) for path in touched)]


def quoted(files: Sequence[Instructions], room: int, measure: Callable[[str], int]) -> str:
    """Each whole if there is room, the shortest first. Of a longer one, the sentences that state a rule."""
    shown: dict[Path, str] = {}
    waiting = sorted(files[:_MOST_FILES], key=lambda each: len(each.text))
    for place, each in enumerate(waiting):
        shown[each.path] = _within(each, room // (len(waiting) - place), measure)
        room -= measure(shown[each.path])
    return "".join(shown[each.path] for each in files[:_MOST_FILES])


def _within(file: Instructions, room: int, measure: Callable[[str], int]) -> str:
    text = printable(redact(file.text))
    if measure(whole := _section(f"{file.path}", text.splitlines())) <= room:
        return whole
    title, lines = f"{file.path} (in part: read the file before you begin)", list[str]()
    for passage in rule_sentences(text) or prose_lines(text):
        if measure(_section(title, [*lines, *passage.splitlines()])) > room:
            break
        lines += passage.splitlines()
    return _section(title, lines) if measure(_section(title, lines)) <= room else ""


def _section(title: str, lines: Iterable[str]) -> str:
    return f"\n## Instructions in {printable(title)}\n" + "".join(f"> {line}\n" for line in lines if line.strip())


def _read_all(host: Host, paths: Iterable[Path]) -> list[Instructions]:
    found: dict[str, Instructions] = {}
    for path in paths:
        # A repository's file must not bring in what lies outside it, by a link or an import.
        limit = None if path.is_relative_to(host.home()) else _checkout_of(path)
        for each in _with_imports(path, limit, found, _DEEPEST_IMPORT):
            found[os.path.realpath(each.path)] = each
    return [each for each in found.values() if each.text]


def _checkout_of(path: Path) -> Path:
    return next((folder for folder in path.parents if os.path.lexists(folder / ".git")), path.parent)


def _with_imports(path: Path, limit: Path | None, seen: dict[str, Instructions], depth: int) -> Iterator[Instructions]:
    try:
        real = path.resolve()
        if str(real) in seen or not real.is_file() or (limit and not real.is_relative_to(limit.resolve())):
            return
        with real.open("rb") as file:
            raw = file.read(_MOST_BYTES)
    except (OSError, ValueError, RuntimeError):
        return
    encoding = "utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    text = _COMMENT.sub("", raw.decode(encoding, "replace").replace("\r\n", "\n"))
    front = _FRONT_MATTER.match(text)
    scope = re.search(r"^paths:(.*(?:\n\s*- .*)*)", front[1], re.MULTILINE) if front else None
    paths = tuple(re.findall(r"(?:\{[^{}]*\}|[^\s\"',\[\]{}])+", scope[1].replace("- ", " "))) if scope else ()
    yield Instructions(path, text[front.end() if front else 0 :].strip(), paths)
    for name in (name for line in prose_lines(text) for name in _IMPORT.findall(line)) if depth and not paths else ():
        yield from _with_imports(path.parent / os.path.expanduser(name), limit, seen, depth - 1)  # noqa: PTH111


def _is_about(file: Instructions, path: Path) -> bool:
    patterns = [re.sub(r"\{[^{}]*\}", "*", each).replace("**/", "*") for each in file.paths]
    return any(fnmatchcase(path.as_posix(), pattern) for pattern in patterns)
