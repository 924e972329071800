"""What a tool's name and arguments suggest: that it runs a command, reads or writes, and on which files."""

import re
from collections.abc import Mapping
from functools import lru_cache

from passdown.contract import Json
from passdown.contract.patterns import lazy_pattern

_NAME_WORD = lazy_pattern(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_PATCHED_FILE = lazy_pattern(
    r"^(?:\*\*\* (?:(?:Add|Update|Delete) File|Move to): |\+\+\+ b/|--- a/)(.+)$", re.MULTILINE
)
PATH_KEYS = frozenset("file_path filePath path absolute_path filename file target_file notebook_path".split())
_SHELL_NAMES = frozenset("bash shell sh zsh terminal powershell".split())
_SHELL_WORDS = _SHELL_NAMES | {"exec", "execute", "command", "commands", "cmd", "run", "monitor"}
_RUNNERS = frozenset("test tests pytest jest vitest lint build compile typecheck tsc ci suite".split())
_LOOKUPS = frozenset("get list read search lookup describe view grep glob ls status count find query".split())
_READS = frozenset(
    "browse calculate cat check count describe fetch find get glob grep inspect list load look lookup ls open "
    "query read retrieve screenshot search show status think validate view visit".split()
)
_WRITES = frozenset(
    "add append apply approve archive assign book buy cancel charge close commit create delete deploy disable "
    "drop edit enable exchange grant insert install issue kill merge modify move patch pay place post publish "
    "push put refund remove rename replace reserve reset restart return revoke save schedule send set submit "
    "transfer update upload write".split()
)
_CHAINED_WRITES = frozenset("replace delete remove write edit move rename modify".split())
# Tools that keep the agent's own notes or pass control on, and leave the world as it was.
_BOOKKEEPING = lazy_pattern(
    r"todo|plan|^task_?(?:create|update)|^(?:transfer|handoff|delegate)_(?:back_|work_)?to", re.I
)


@lru_cache(maxsize=1024)
def name_words(tool: str) -> tuple[str, ...]:
    """The words of a tool's name, without the prefix that names its MCP server."""
    return tuple(word.lower() for word in _NAME_WORD.findall(tool.rpartition("__")[2]))


def command_of(tool: str, args: Mapping[str, Json]) -> str | None:
    """The shell command, if this call runs one."""
    command = args.get("command") or args.get("cmd") or args.get("keystrokes") or args.get("commands")
    if not command and not _SHELL_NAMES.isdisjoint(name_words(tool)):
        command = args.get("script") or args.get("input") or args.get("code")
    if not command or _SHELL_WORDS.isdisjoint(name_words(tool)):
        return None
    if isinstance(command, list):
        if "commands" in args:
            return "\n".join(map(str, command))
        import shlex

        wrapped = len(command) == 3 and command[1] in ("-c", "-lc") and str(command[0]).endswith("sh")
        return str(command[2]) if wrapped else shlex.join(map(str, command))
    return command if isinstance(command, str) else None


def changes_by_name(tool: str, args: Mapping[str, Json]) -> bool | None:
    """A guess, which never makes a tool read-only at the gate."""
    verb = args.get("command") or args.get("action")  # An editor tool takes its verb as an argument.
    return _changes(tool, verb if isinstance(verb, str) and len(verb) < 30 else "")


def only_reads(tool: str, args: Mapping[str, Json]) -> bool:
    """A stricter guess, which `find_and_replace` does not pass."""
    words = name_words(tool)
    chained = not _READS.isdisjoint(words) and not _CHAINED_WRITES.isdisjoint(words)
    return changes_by_name(tool, args) is False and not chained


def only_checks(tool: str) -> bool:
    """Whether the name is plainly that of a lookup or a test run, with no word of a change in it."""
    words = name_words(tool)
    return _WRITES.isdisjoint(words) and (is_runner(tool) or not _LOOKUPS.isdisjoint(words[:1]))


@lru_cache(maxsize=1024)
def is_runner(name: str) -> bool:
    return not _RUNNERS.isdisjoint(name_words(name))


def named_files(args: Mapping[str, Json]) -> list[str]:
    return [path for key, path in args.items() if key in PATH_KEYS and isinstance(path, str) and _is_file(path)]


def patched_files(patch: Json) -> list[str]:
    return _PATCHED_FILE.findall(patch) if isinstance(patch, str) and ("*** " in patch or "+++ " in patch) else []


def _is_file(path: str) -> bool:
    name = path.replace("\\", "/").rpartition("/")[2]
    return len(path) < 500 and ("." in name.rstrip(".") or name.endswith("file") or name.isupper())


@lru_cache(maxsize=1024)
def _changes(tool: str, verb: str) -> bool | None:
    if _BOOKKEEPING.search(tool):
        return False
    if "stdin" in tool:
        return None  # It depends on the program that reads it.
    for word in name_words(verb) + name_words(tool):
        if word in _READS or word in _WRITES:
            return word in _WRITES
    return None
