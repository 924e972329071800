"""`protect`: whether a call would change a path that a pattern covers."""

import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cache
from glob import iglob
from itertools import islice

from passdown.calls import names
from passdown.calls.shell.targets import Target, targets_of_all
from passdown.contract import Json, Rule
from passdown.contract.patterns import lazy_pattern
from passdown.rules import own_files, slips
from passdown.rules.errors import Unreadable
from passdown.rules.forms.form import Finder, Match
from passdown.rules.proposal import Proposal

# ruff: noqa: PTH109, PTH111, PTH207

_PATH_WORDS = frozenset(
    "path paths file files filename filepath dir directory folder source src destination dest dst target".split()
)
_FOLDER_KEYS = ("workdir", "cwd", "directory", "dir_path")
_REMOVING = frozenset("delete remove move rename rm mv trash".split())
_BRACES = lazy_pattern(r"\{([^{},]*+,[^{}]*+)\}")
_WILDCARD = lazy_pattern(r"[*?\[]")
_MOST_SPELLINGS = 1000
_MOST_WILD_FOLDERS = 3  # More would search much of the disk.
_LONGEST_PATH = 4096


class Protect(Finder):
    key, lists = "protect", ("protect",)
    why_passed = "the call changes none of its paths"

    def slips(self, fields: Mapping[str, Json]) -> Iterator[str]:
        yield from slips.in_patterns(fields["protect"])
        for path in fields["protect"]:
            if re.search(r"^[!^]|\$$|\\\.|[/\w]\.\+$|^\w+\(.*\)$|^(\.|\.?/)$", path):
                yield f"{path!r} is not a path pattern: write it as in vault/** or *.pem"

    def find(self, rule: Rule, call: Proposal, roots: Callable[[], Iterable[str]], read_only: bool) -> Iterator[Match]:
        own = rule.id == own_files.RULE_ID
        paths = (*rule.protect, *own_files.store_files(call.store)) if own else rule.protect
        if not read_only and (path := first_covered(paths, call, roots())):
            yield Match(f"it would change {path}")
        if own and own_files.decides_in_python(call):
            yield Match("it uses Passdown from Python")

    def tells_apart(self, call: Proposal) -> bool:
        return bool(call.command or changed_paths(call))


def changed_paths(call: Proposal) -> list[Target]:
    """What the call would change, as it names it."""
    if call.command:
        return targets_of_all(call.steps)
    if names.only_reads(call.tool, call.args):
        return []
    words = set(names.name_words(call.tool))
    found = []
    for key, value in call.args.items():
        key_words = names.name_words(key)
        is_source = "copy" in words and not {"source", "src"}.isdisjoint(key_words)
        if key_words and key_words[-1] in _PATH_WORDS and not is_source:
            listed = value if isinstance(value, list) else [value]
            found += [Target(path, not _REMOVING.isdisjoint(words)) for path in listed if isinstance(path, str)]
        elif key in ("input", "patch", "patchText", "diff", "command"):
            found += map(Target, names.patched_files(value))
    return found


def first_covered(patterns: Sequence[str], call: Proposal, roots: Iterable[str]) -> str | None:
    """The first pattern that covers something that the call would change. `roots` are the rules files' folders."""
    changed = set(changed_paths(call))
    if len(changed) > _MOST_SPELLINGS:
        raise Unreadable(f"it names over {_MOST_SPELLINGS:,} paths")
    if not changed:
        return None
    base = _plain(call.folder or os.getcwd())
    # Away from its file's folder, as in a replayed log or a second clone, a pattern goes by the working folder.
    anchors = list(map(_plain, roots))
    if not any(f"{base}/".startswith(f"{root}/") for root in anchors):
        anchors.append(base)
    workdir = next(filter(None, map(call.args.get, _FOLDER_KEYS)), None) if call.command else None
    start = _absolute(workdir, base) if isinstance(workdir, str) else base
    places = [(path, target.whole_tree) for target in changed for path in _places(target.path, start)]
    for pattern in patterns:
        for whole in _anchored(pattern, tuple(anchors)):
            wanted = _segments(whole)
            if any(_covers(wanted, _segments(path), tree) or _search_finds(path, whole) for path, tree in places):
                return pattern
    return None


def _plain(path: str) -> str:
    return path.replace("\\", "/").rstrip("/") or "/"


def _absolute(path: str, base: str) -> str:
    path = re.sub(r"^\$\{?HOME\}?(?=/|$)", "~", path.replace("\\", "/"))
    path = re.sub(r"^(?:\$\{?(?:PWD|CLAUDE_PROJECT_DIR)\}?|\$\(pwd\)|`pwd`)(?=/|$)", ".", path)
    return path if re.match(r"[A-Za-z]:/", path) else posixpath.join(base, os.path.expanduser(path))


def _places(path: str, base: str) -> set[str]:
    """Everywhere that the path may lead: as written, and through wildcards and links."""
    if len(path) > _LONGEST_PATH:
        return set()
    found = set()
    for spelling in _without_braces(path.partition("\0")[0].encode(errors="replace").decode()):
        whole = _absolute(spelling, base)
        wild = sum(bool(_WILDCARD.search(name)) for name in whole.split("/"))
        existing = islice(iglob(whole), _MOST_SPELLINGS) if 0 < wild <= _MOST_WILD_FOLDERS else ()
        for each in (whole, *existing):
            found |= {posixpath.normpath(each), _plain(os.path.realpath(each))}
    return found


def _without_braces(path: str) -> Iterator[str]:
    waiting = [path]
    for _ in range(_MOST_SPELLINGS):
        if not waiting:
            return
        path = waiting.pop()
        if found := _BRACES.search(path):
            waiting += [path[: found.start()] + each + path[found.end() :] for each in found[1].split(",")]
        else:
            yield path
    raise Unreadable("a path has too many alternatives to read")


def _segments(path: str) -> tuple[str, ...]:
    """Letter case is ignored, as Windows and macOS ignore it."""
    return tuple(filter(None, path.casefold().split("/")))


def _anchored(pattern: str, anchors: tuple[str, ...]) -> set[str]:
    """As in .gitignore, a name without a slash is matched at any depth."""
    found = set()
    for spelling in _without_braces(_plain(pattern)):
        for anchor in anchors:
            forms = [spelling, f".{spelling}"] if spelling.startswith("/") else [spelling]
            if "/" not in spelling and spelling != "~":
                forms.append(f"**/{spelling}")
            for whole in (_absolute(form, anchor) for form in forms):
                found |= {posixpath.normpath(whole), _plain(os.path.realpath(whole))}
    return found


def _covers(pattern: tuple[str, ...], path: tuple[str, ...], whole_tree: bool) -> bool:
    @cache
    def rest(at: int, of: int, floating: bool) -> bool:
        if at == len(pattern) or pattern[at:] == ("**",):
            return True  # Whatever is inside a protected folder is protected.
        if of == len(path):
            return whole_tree and "**" not in pattern[at:-1] and not floating
        if pattern[at] == "**":
            return any(rest(at + 1, start, True) for start in range(of, len(path)))
        if path[of] == "**":
            return rest(at, of + 1, floating)
        return _may_be(pattern[at], path[of], floating) and rest(at + 1, of + 1, False)

    return rest(0, 0, False)


def _search_finds(search: str, pattern: str) -> bool:
    """Whether a search from above, as in `find . -name X -delete`, would reach a protected file that exists."""
    start, searches, name = search.partition("/**/")
    protected = pattern.removesuffix("/**")
    if not searches or "**" in protected or not protected.startswith(f"{start}/"):
        return False
    inside = iglob(f"{protected}/**/{name}", recursive=True, include_hidden=True)
    return any(fnmatchcase(posixpath.basename(each), name) for each in iglob(protected)) or any(inside)


def _may_be(wanted: str, name: str, floating: bool) -> bool:
    if fnmatchcase(name, wanted):
        return True
    # The shell's `*` passes over hidden names. At any depth it could be anything, so there the disk decides.
    hidden = wanted.startswith(".") and not name.startswith(".")
    return not floating and not hidden and bool(_WILDCARD.search(name)) and fnmatchcase(wanted, name)
