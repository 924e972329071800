"""The paths that a step changes, however it names them."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from passdown.calls.names import patched_files
from passdown.calls.shell.effects import edits_in_place
from passdown.calls.shell.steps import Step
from passdown.contract.patterns import lazy_pattern

_REMOVERS = frozenset("rm rmdir unlink shred trash trash-put rimraf del erase rd remove-item ri".split())
_MOVERS = frozenset("mv move move-item rename-item ren".split())
_COPIERS = frozenset("cp install ln rsync scp copy copy-item".split())
_WRITERS = frozenset(
    "touch tee sponge mkdir mkfifo vi vim nvim nano ed ex emacs patch dos2unix unix2dos rename gzip gunzip bzip2 xz "
    "set-content add-content clear-content out-file new-item".split()
)
_MODE_SETTERS = frozenset("chmod chown chgrp chattr setfacl".split())
_INTERPRETERS = frozenset("python node bun deno ruby perl php sqlite3".split())
# The options whose value is written to.
_OUTPUT_OPTIONS = {
    "curl": ("-o", "--output", "--output-dir"),
    "wget": ("-O", "--output-document", "-P", "--directory-prefix"),
    "sort": ("-o", "--output"),
    "unzip": ("-d",),
    "openssl": ("-out", "-keyout"),
    "dd": ("of",),
}
_MOST_LINKS = 20
_FIXING_FLAGS = frozenset(["--write", "--fix", "--in-place", "--inplace"])
_FORMATTERS = frozenset(["black", "isort", "rustfmt"])
_CHANGING_CODE = lazy_pattern(
    r"""['"][wax]b?\+?['"]|['"]r\+|['"]>|write|unlink|remove|rmtree|rmdir|rename|\.rm|\.move|\.copy|truncate"""
    r"|\b(?:update|delete|insert|drop|replace|alter) ",
    re.IGNORECASE,
)
_QUOTED = lazy_pattern(r"""(?=['"]>*([\w./~@+-]{1,300})['"])""")


class Target(NamedTuple):
    path: str
    """As written, so it may be relative or hold a wildcard."""
    whole_tree: bool = False
    """Whether everything under it is changed too."""


def targets(step: Step) -> list[Target]:
    found = [Target(path) for path in step.writes] + ([] if step.wraps else list(_named(step)))
    return [each._replace(path=_from(step.folder, each.path)) for each in found if each.path]


def targets_of_all(steps: list[Step]) -> list[Target]:
    """Also by way of the links that earlier steps make."""
    found: list[Target] = []
    links: dict[str, str] = {}
    for step in steps:
        for target in targets(step):
            path = posixpath.normpath(target.path)
            through = [to + path[len(link) :] for link, to in links.items() if f"{path}/".startswith(f"{link}/")]
            found += [target, *map(Target, through if step.program not in _REMOVERS or path not in links else ())]
        if step.program == "ln" and len(paths := _operands(step)) == 2 and len(links) < _MOST_LINKS:
            links[posixpath.normpath(_from(step.folder, paths[1]))] = _from(step.folder, paths[0])
    return found


def _from(folder: str, path: str) -> str:
    return path if path.startswith(("~", "$")) else posixpath.join(folder, path)


def _named(step: Step) -> Iterator[Target]:
    program, args = step.program, step.args
    paths = _operands(step)
    if program in _REMOVERS or (program == "find" and "-delete" in args):
        yield from (Target(path, True) for path in (_listed(step) if program == "find" else paths))
    elif program in _MOVERS or program in _COPIERS:
        yield from _transferred(step, paths)
    elif program in _MODE_SETTERS:
        yield from (Target(path, "-R" in args or "--recursive" in args) for path in paths)
    elif program in _WRITERS or program == "truncate" or _edits(step):
        yield from map(Target, paths)
    elif program == "git":
        yield from _by_git(args)
    elif program == "tar" and args:
        mode = args[0].lstrip("-") if not args[0].startswith("--") else "x" * ("--extract" in args)
        if "x" in mode:
            yield from map(Target, _values(args, ("-C", "--directory")) or ["."])
        elif "c" in mode and "f" in mode:
            yield from map(Target, args[1:2])
    elif program in _INTERPRETERS and _CHANGING_CODE.search(code := " ".join([*args, step.source.stdin or ""])):
        named = paths[:1] if program == "sqlite3" else _QUOTED.findall(code)
        yield from (Target(path) for path in named)
    yield from map(Target, _values(args, _OUTPUT_OPTIONS.get(program, ())))
    if program in ("apply_patch", "applypatch", "patch") or (program == "git" and "apply" in args):
        fed = step.fed_by.source.stdin if step.fed_by else None
        yield from map(Target, patched_files(step.source.stdin or fed or "\n".join(args)))


def _edits(step: Step) -> bool:
    program, args = step.program, step.args
    return (
        edits_in_place(step)
        or not _FIXING_FLAGS.isdisjoint(args)
        or (program in ("awk", "gawk") and "inplace" in args)
        or (program, "-i") in (("yq", each) for each in args)
        or (program in ("gofmt", "prettier", "shfmt") and "-w" in args)
        or ((program in _FORMATTERS or (program, *args[:1]) == ("ruff", "format")) and "--check" not in args)
    )


def _operands(step: Step) -> list[str]:
    """Its arguments that are not options, with the names that `xargs`, `find` or `$(…)` would supply."""
    words = [word for word in step.args if not word.startswith("-") and word != "{}"]
    if step.fed_by and (step.takes_found or any(word.startswith(("$(", "`")) for word in words)):
        # In `xargs cp -t out` and `-exec cp {} out`, what is supplied is the source.
        return [*_listed(step.fed_by), *words]
    return words


def _listed(step: Step) -> list[str]:
    """The paths that a step would print."""
    words = [word for word in step.args if not word.startswith("-")]
    if step.program == "find":
        starts = step.args[: next((at for at, word in enumerate(step.args) if word[:1] in "-(!"), len(step.args))]
        names = _values(step.args, ("-name", "-iname"))
        within = [f"{start}/**/{name}" for start in starts or ["."] for name in names]
        return _values(step.args, ("-path",)) or within or starts or ["."]
    if step.program in ("grep", "rg"):
        return words[1:] or (_listed(step.fed_by) if step.fed_by else [])
    if step.program == "git":
        return words[1:]
    if step.program in ("ls", "echo", "printf", "realpath", "get-childitem"):
        return [path for word in words for path in word.split()]
    return _listed(step.fed_by) if step.fed_by and step.program in ("head", "tail", "sort") else []


def _transferred(step: Step, paths: list[str]) -> Iterator[Target]:
    given = _values(step.args, ("-t", "--target-directory", "-Destination")) if step.program != "rsync" else []
    if not given and len(paths) < 2:
        return
    destination = (given or paths)[-1]
    sources = [path for path in paths if path != destination]
    yield Target(destination, "--delete" in step.args)
    yield from (Target(posixpath.join(destination, posixpath.basename(path.rstrip("/")))) for path in sources)
    if step.program in _MOVERS or "--remove-source-files" in step.args:
        yield from (Target(path, True) for path in sources)


def _by_git(args: list[str]) -> Iterator[Target]:
    folder = ""
    while args[:1] in (["-C"], ["-c"]) and len(args) > 2:
        folder, args = (posixpath.join(folder, args[1]) if args[0] == "-C" else folder), args[2:]
    verb, *paths = [word for word in args if not word.startswith("-")] or [""]
    if verb in ("rm", "mv", "clean") and not {"--cached", "-n", "--dry-run"}.intersection(args):
        ignored_too = verb == "clean" and any(re.match(r"-\w{0,8}[xX]", word) for word in args)
        yield from (Target(posixpath.join(folder, path), True) for path in paths or ["."] * ignored_too)
    elif verb in ("checkout", "restore") and not {"-b", "-B", "--staged"}.intersection(args):
        is_branch = verb == "checkout" and "--" not in args and len(paths) == 1 and "." not in paths[0]
        yield from (Target(posixpath.join(folder, path)) for path in paths if not is_branch)


def _values(args: list[str], options: tuple[str, ...]) -> list[str]:
    found = []
    for word, following in zip(args, [*args[1:], ""], strict=False) if options else ():
        name, joined, value = word.partition("=")
        bundled = re.fullmatch(r"-[a-zA-Z]{2,3}", word) and f"-{word[-1]}" in options
        if name in options or bundled:
            found.append(value if joined else following)
    return found
