"""What a tool call did: its outcome, whether it changed anything, and the files that it touched."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from passdown.contract import Json, Outcome
from passdown.extract.outcomes import error_line, judge_result, shows_failed_run, was_refused
from passdown.extract.shell import Command, parse_command
from passdown.transcripts.fields import string
from passdown.transcripts.model import ToolCall

_NAME_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_PATCHED_FILE = re.compile(r"^(?:\*\*\* (?:Add|Update|Delete) File: |\+\+\+ b/)(.+)$", re.MULTILINE)
_PATH_KEYS = ("file_path", "filePath", "path", "absolute_path", "filename", "file", "target_file", "notebook_path")
_SHELL_WORDS = frozenset(["bash", "shell", "sh", "exec", "execute", "terminal", "command", "cmd", "run", "powershell"])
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
# Tools that keep the agent's own notes or pass control on, and leave the world as it was.
_BOOKKEEPING = re.compile(r"todo|plan|^task_?(?:create|update)|^(?:transfer|handoff|delegate)_(?:back_|work_)?to", re.I)


class CallFacts(NamedTuple):
    outcome: Outcome
    error: str
    changed: bool | None
    files_read: tuple[str, ...]
    files_changed: tuple[str, ...]
    folder: str | None
    command: Command | None


@lru_cache(maxsize=1024)
def name_words(tool: str) -> tuple[str, ...]:
    """The words of a tool's name, without the prefix that names its MCP server."""
    return tuple(word.lower() for word in _NAME_WORD.findall(tool.rpartition("__")[2]))


def command_of(tool: str, args: Mapping[str, Json]) -> str | None:
    """The shell command, if this call runs one."""
    command = args.get("command") or args.get("cmd") or args.get("keystrokes")
    if not command or _SHELL_WORDS.isdisjoint(name_words(tool)):
        return None
    if isinstance(command, list):
        wrapped = len(command) == 3 and command[1] in ("-c", "-lc")
        return str(command[2]) if wrapped else " ".join(map(str, command))
    return command if isinstance(command, str) else None


def describe_call(call: ToolCall) -> CallFacts:
    text = command_of(call.name, call.args)
    command = parse_command(text) if text else None
    folder = string(call.args.get("workdir")) or string(call.args.get("cwd")) or None
    if command:
        changes, read, written = command.changed, command.files_read, command.files_changed
        folder = command.folder if command.folder and command.folder.startswith("/") else folder
    else:
        # An editor tool takes its verb as an argument.
        verb = string(call.args.get("command") or call.args.get("action"))
        changes = _changes_by_name(call.name, verb if len(verb) < 30 else "")
        named = [path for key, path in call.args.items() if key in _PATH_KEYS and _is_file(string(path))]
        read, written = ([], named) if changes else (named, [])
    if changes:
        patch = text or call.args.get("input") or call.args.get("patch")
        written = written + _PATCHED_FILE.findall(patch) if isinstance(patch, str) else written

    outcome, error = _outcome(call, command, changes)
    # A script that fails may have done part of its work, as in `cat > test.py && python test.py`.
    partly_done = outcome == "failed" and command is not None and bool(command.runs)
    if outcome == "unknown" or (partly_done and not written):
        changes, written = (None if changes is not False else False), []
    elif outcome in ("failed", "denied") and not partly_done:
        changes, read, written = False, [], []
    return CallFacts(
        outcome, error, changes, tuple(dict.fromkeys(read)), tuple(dict.fromkeys(written)), folder, command
    )


def _is_file(path: str) -> bool:
    name = path.replace("\\", "/").rpartition("/")[2]
    return len(path) < 500 and ("." in name.rstrip(".") or name.endswith("file") or name.isupper())


@lru_cache(maxsize=1024)
def _changes_by_name(tool: str, verb: str) -> bool | None:
    if _BOOKKEEPING.search(tool):
        return False
    if "stdin" in tool:
        return None  # It depends on the program that reads it.
    for word in name_words(verb) + name_words(tool):
        if word in _READS or word in _WRITES:
            return word in _WRITES
    return None


def _outcome(call: ToolCall, command: Command | None, changes: bool | None) -> tuple[Outcome, str]:
    result = call.result
    if result is None:
        return ("failed", "") if call.failed else ("unknown", "")
    if call.failed or call.exit_code:
        if was_refused(result):
            return "denied", error_line(result.partition(". ")[0])
        error = judge_result(result)[1] or error_line(result)
        if command and command.searches and not command.runs and not error and call.exit_code in (1, None):
            return "empty", ""  # grep exits with 1 when it finds nothing.
        return "failed", error or (f"exit code {call.exit_code}" if call.exit_code else "")
    if command and command.runs and shows_failed_run(result):
        return "failed", error_line(result)
    outcome, error = judge_result(result)
    if outcome == "failed" and call.failed is False and (command or changes is False) and "\n" in result.strip():
        return "ok", ""  # A file or a log that merely opens with the word "error".
    if outcome == "empty" and (changes or (command and (command.runs or not (command.searches or command.files_read)))):
        return "ok", ""  # Silence from an action is success.
    return outcome, error
