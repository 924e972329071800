"""What a tool call did: its outcome, whether that is proven, whether it changed anything, and its files."""

import json
from collections.abc import Mapping
from typing import NamedTuple

from passdown.calls import endings, names, output
from passdown.calls.endings import Ending, Reading
from passdown.calls.shell.effects import Command, read_command
from passdown.calls.shell.steps import BACKGROUND, LATER, PIPE
from passdown.contract import Json, Outcome
from passdown.contract.text import clip, one_line

_LONGEST_PARSED = 1_000_000
_OK, _EMPTY = Reading("ok"), Reading("empty")


class Description(NamedTuple):
    outcome: Outcome
    error: str
    unproven: str
    """Why a call that has ended is no proof of success. See `Call.unproven`."""
    changed: bool | None
    files_read: tuple[str, ...]
    files_changed: tuple[str, ...]
    folder: str | None
    command: Command | None

    @property
    def proven(self) -> bool:
        return self.outcome in ("ok", "empty") and not self.unproven

    def entry_fields(self) -> dict[str, Json]:
        """The fields of a `Call` that follow from it."""
        return dict(zip(self._fields[:-1], self, strict=False))


def describe(
    tool: str,
    args: Mapping[str, Json],
    ending: Ending,
    *,
    read_only: bool | None = None,
    outcome: Outcome | None = None,
) -> Description:
    """`read_only` and `outcome` are what the application has declared, which is worth more than any guess."""
    text = names.command_of(tool, args)
    command = read_command(text) if text else None
    folder = args.get("workdir") or args.get("cwd")
    if command:
        changes, read, written = command.changed, command.files_read, command.files_changed
        folder = command.folder if command.folder and command.folder.startswith("/") else folder
    else:
        changes = names.changes_by_name(tool, args) if read_only is None else not read_only
        named = names.named_files(args)
        read, written = ([], named) if changes else (named, [])
    if read_only:
        changes, written = False, []
    elif changes:
        written = written + names.patched_files(text or args.get("input") or args.get("patch") or args.get("command"))

    reading = _read(tool, args, ending, command, changes)
    if reading.outcome == "failed" and not read_only and _may_have_acted(ending, reading, command, changes):
        reading = Reading("unknown", reading.error)
    if outcome:
        reading = Reading(outcome, "" if outcome in ("ok", "empty") else reading.error)
    outcome, error, unproven = reading

    # A script that fails may have done part of its work, as in `cat > test.py && python test.py`.
    partly_done = outcome == "failed" and command is not None and bool(command.runs)
    if (outcome == "unknown" and not unproven) or (partly_done and not written):
        changes, written = (None if changes is not False else False), []
    elif outcome in ("failed", "denied") and not partly_done:
        changes, read, written = False, [], []
    files = tuple(dict.fromkeys(read)), tuple(dict.fromkeys(written))
    return Description(outcome, error, unproven, changes, *files, folder if isinstance(folder, str) else None, command)


def _may_have_acted(ending: Ending, reading: Reading, command: Command | None, changes: bool | None) -> bool:
    if isinstance(ending.error, BaseException):
        return endings.was_cut_off(ending.error) and not (command and changes is False)
    return changes is not False and not command and endings.says_cut_off(reading.error)


def _read(
    tool: str, args: Mapping[str, Json], ending: Ending, command: Command | None, changes: bool | None
) -> Reading:
    result, failed, code = ending.result, ending.failed, ending.exit_code
    if isinstance(ending.error, BaseException):
        return Reading("failed", clip(one_line(endings.cause_of(ending.error)[:4000]), 1000))
    if ending.error is not None:
        result, failed = ending.error, True
    elif not ending.answered:
        return Reading("failed" if failed else "unknown")

    # A file that holds JSON says nothing about the call that showed it.
    shows_a_file = changes is False and (command or (failed is False and isinstance(result, str) and "\n" in result))
    value = _decoded(result) if isinstance(result, str) and not shows_a_file else result
    is_process = bool(command and command.runs)
    if isinstance(value, dict) and (process := endings.process_output(value)):
        failed = endings.read_object(value, is_lookup=False).outcome == "failed" or failed
        value, code, is_process = process[0], code if process[1] is None else process[1], is_process or not command
    if not isinstance(value, str) and not failed and not code:
        reading = _read_value(tool, value, changes)
        if not command or reading.outcome == "failed":
            return Reading("unknown", "", BACKGROUND) if ending.running else reading
    text = (value if isinstance(value, str) else "" if value is None else json.dumps(value, default=str)).strip()
    if text.startswith("Exit code ") and (number := text[10:14].partition("\n")[0]).isdecimal():
        text, code = text[10 + len(number) :].lstrip(), int(number)

    opening = text[:300].lower()
    if not code and output.was_refused(opening, bool(failed)):
        return Reading("denied", output.error_line(text.partition(". ")[0]))
    if failed or code:
        error = (endings.read_object(value, is_lookup=False).error if isinstance(value, dict) else "") or (
            output.error_line(text)
        )
        if command and command.searches and not command.runs and not error and code in (1, None):
            return _EMPTY  # grep exits with 1 when it finds nothing.
        if command and command.changed is False and not command.runs and code and isinstance(value, str):
            error = output.complaint(text, {step.program for step in command.steps})
        return Reading("failed", error or (f"exit code {code}" if code else ""))
    if ending.running or output.still_running(opening, text) or (command and args.get("run_in_background") is True):
        return Reading("unknown", "", BACKGROUND)

    exited_well = code == 0 or failed is False
    runs_something = is_process or (not command and changes is not False and names.is_runner(tool))
    if runs_something and _shows_failure(command if exited_well else None, text):
        return Reading("failed", output.error_line(text))
    # A file or a log may merely open with the word "error".
    if output.opens_with_error(opening) and not (exited_well and (command or changes is False) and "\n" in text):
        return Reading("failed", output.error_line(text))
    if command and command.hidden and not _shows_success(command, text):
        return Reading("unknown", "", command.hidden)
    if not output.says_nothing(text):
        doubted = not command and changes is False and names.is_runner(tool) and output.shows_failed_run(text)
        return Reading("ok", "", "its result reports a failure") if doubted else _OK
    acted = changes or (command and (command.runs or not (command.searches or command.files_read)))
    return _OK if acted else _EMPTY  # Silence from an action is success.


def _decoded(text: str) -> Json:
    """A log holds as text what a live tool returned as a value."""
    if len(text) < 6:
        word = text.strip().lower()
        return int(word) if word.isdecimal() else {"false": False, "true": True}.get(word, text)
    if text[0] == "{" and len(text) < _LONGEST_PARSED:
        try:
            return json.loads(text)
        except (ValueError, RecursionError):
            pass
    return text


def _read_value(tool: str, value: Json, changes: bool | None) -> Reading:
    if value is False:
        return (
            Reading("failed", "it returned False") if names.is_runner(tool) else Reading("ok", "", "it returned False")
        )
    if type(value) is int and value and names.is_runner(tool):
        return Reading("ok", "", f"it returned {value}, which may be an exit code")
    if isinstance(value, dict):
        reading = endings.read_object(value, is_lookup=changes is False)
        # Some frameworks wrap a plain result in an object.
        if reading == _OK and value.keys() == {"result"}:
            return _read(tool, {}, Ending(value["result"]), None, changes)
    elif isinstance(value, list) and len(value) in (2, 3) and type(value[0]) in (int, bool) and names.is_runner(tool):
        return _read_value(tool, value[0], changes)  # As `subprocess.getstatusoutput` returns.
    else:
        reading = _EMPTY if value is None or value == [] else _OK
    return _OK if reading == _EMPTY and changes else reading


def _shows_failure(exited_well: Command | None, text: str) -> bool:
    if exited_well and exited_well.steps[-1:] and exited_well.steps[-1].program == "gh" and _ends_with_address(text):
        return False  # It prints the address of what it made. Errors above that came from inside its arguments.
    if exited_well and not exited_well.hidden:
        # An exit code that nothing hid is doubted only if the closing lines say otherwise, and are no commit message.
        text = "" if exited_well.runs[-1][0] in ("git", "gh") else text[-200:]
        return output.shows_failed_run(text) and not output.shows_passed_run(text)
    return output.shows_failed_run(text) or bool(output.stated_exit_code(text))


def _ends_with_address(text: str) -> bool:
    return text.rpartition("\n")[2].startswith("https://")


def _shows_success(command: Command, text: str) -> bool:
    """Whether the output says what the exit code did not. That can be told only when one thing ran."""
    if len(command.runs) != 1:
        return False
    printed = [step for step in command.steps if step.program in ("echo", "printf")]
    if command.hidden == PIPE:
        return not printed and output.shows_passed_run(text)
    last_two = [[step.program, *step.args] for step in command.steps[-2:]]
    reports_code = printed == command.steps[-1:] and last_two[0] == command.runs[0] and "$?" in last_two[1][-1]
    return command.hidden == LATER and reports_code and output.stated_exit_code(text) == 0
