"""Codex."""

import json
import time

from passdown.checkouts import checkouts, main_checkout
from passdown.hosts import event as events
from passdown.hosts.event import Event
from passdown.hosts.host import Host, home_from
from passdown.hosts.log_files import dated, field, last_lines, lines_of, matching, same_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from passdown.calls import Ending

_MARKER = "# Commit this file, so that Codex loads Passdown's hooks in new worktrees.\nhooks.json\n"
_MOST_FORKS = 50
_LONGEST_WORD = 80
_SEARCHES = ((0.0, 200_000), (0.0, 8_000_000), (0.1, 8_000_000), (0.4, 8_000_000))
"""How long to wait before each look at the log, which another thread of Codex writes, and how far back to look."""


class Codex(Host):
    name = program = "codex"
    title = "Codex"
    session_variable = "CODEX_THREAD_ID"
    events = (events.SESSION_START, events.SUBAGENT_START, events.SUBAGENT_STOP, events.BEFORE_CALL, events.AFTER_CALL)
    private_settings = shared_settings = ".codex/hooks.json"
    user_settings = "hooks.json"
    project_limit = "a new worktree until something in .codex is committed"
    instruction_files = ("AGENTS.override.md", "AGENTS.md")
    sees_typed_input = False

    def home(self) -> str:
        return home_from("CODEX_HOME", "~/.codex")

    def settings_root(self, root: str) -> str:
        """A worktree gets its main checkout's hooks, and never its own."""
        return main_checkout(root) or root

    def obstacles(self, root: str, commands: list[str]) -> list[str]:
        from passdown.hosts.clients.codex_trust import obstacles

        return obstacles(root, commands)

    def trust(self, root: str, commands: list[str]) -> None:
        from passdown.hosts.clients.codex_trust import trust

        trust(root, commands)

    def after_install(self, root: str, settings: str, *, is_new: bool, shared: bool) -> None:
        """Codex loads the main checkout's hooks in a worktree only if that has a `.codex` folder."""
        from pathlib import Path

        for twin in filter(Path.is_dir, map(Path, checkouts(root))):
            (twin / ".codex").mkdir(exist_ok=True)
        if shared:
            self.after_uninstall(settings)
        elif is_new and not (marker := Path(settings).with_name(".gitignore")).exists():
            marker.write_text(_MARKER, "utf-8")

    def after_uninstall(self, settings: str) -> None:
        from pathlib import Path

        marker = Path(settings).with_name(".gitignore")
        if marker.is_file() and marker.read_text("utf-8", "replace") == _MARKER:
            marker.unlink()

    def started_in(self, event: Event) -> str:
        folder = _meta(event.log).get("cwd")
        return folder if isinstance(folder, str) else ""

    def ending(self, event: Event) -> "Ending":
        """There is one event for success and failure, and a command's exit code is only in the log."""
        from passdown.calls import Ending, output
        from passdown.transcripts import ToolCall
        from passdown.transcripts.readers.shell_output import unwrap

        response = event.fields.get("tool_response")
        call = ToolCall(event.tool, {}, result=response if isinstance(response, str) else json.dumps(response))
        if event.tool == "Bash" and (code := _exit_code(event.log, event.text("tool_use_id"))) is not None:
            return Ending(call.result, code != 0, code)
        running = bool(unwrap(call))
        is_shown = event.tool != "Bash" or running or call.exit_code is not None
        answered = is_shown or output.shows_passed_run(call.result or "")
        return Ending(call.result, call.failed, call.exit_code, answered=answered, running=running)

    def measure(self, text: str) -> int:
        """Codex does not say how it counts, so both four bytes to a token and our own estimate have to fit."""
        from passdown.briefs import estimate_tokens

        return max(len(text.encode(errors="replace")), 4 * estimate_tokens(text))

    def logs(self, folder: str) -> "Iterator[tuple[float, str]]":
        return dated(matching(self.home(), "sessions/**/rollout-*.jsonl"))

    def is_session_in(self, log: str, folder: str) -> bool:
        meta = _meta(log)
        return not _is_subagent(meta) and same_folder(meta.get("cwd"), folder)

    def main_log(self, event: Event) -> str:
        if not _is_subagent(_meta(event.log)):
            return event.log
        return _log_of(event.text("session_id"), event.log) or event.log

    def task_of(self, subagent_log: str) -> str:
        meta, task = _meta(subagent_log), ""
        path = field(next(lines_of(subagent_log), b""), "payload", "source", "subagent", "thread_spawn", "agent_path")
        for line in lines_of(_log_of(str(meta.get("parent_thread_id")), subagent_log)) if path else ():
            if b'"function_call"' in line and field(line, "payload", "name") in ("spawn_agent", "followup_task"):
                arguments = str(field(line, "payload", "arguments")).encode(errors="replace")
                if (field(arguments, "task_name") or field(arguments, "target")) in (
                    path,
                    str(path).rpartition("/")[2],
                ):
                    task = str(field(arguments, "message") or "")
        return (
            f"{path}, whose task Codex encrypts"
            if len(task) > _LONGEST_WORD and " " not in task and task.isascii()
            else task
        )

    def is_compaction(self, line: bytes) -> bool:
        return b'"compacted"' in line[:200] and field(line, "type") == "compacted"

    def compacts_silently(self, event: Event) -> bool:
        return bool(event.text("agent_id"))

    def added_context(self, log: str) -> list[str]:
        added: list[str] = []
        for line in _with_forked_history(log):
            if self.is_compaction(line):
                added = []
            elif b'"developer"' in line and field(line, "payload", "role") == "developer":
                parts = field(line, "payload", "content")
                added += [str(part.get("text")) for part in parts or () if isinstance(part, dict)]
        return added


def _meta(log: str) -> "dict[str, Any]":
    meta = field(next(lines_of(log), b""), "payload")
    return meta if isinstance(meta, dict) else {}


def _is_subagent(meta: "dict[str, Any]") -> bool:
    return isinstance(meta.get("source"), dict) and "subagent" in meta["source"]


def _log_of(thread: str, beside: str) -> str:
    from passdown.transcripts.readers.codex_threads import log_of

    return log_of(beside, thread) or ""


def _with_forked_history(log: str) -> "Iterator[bytes]":
    chain: list[tuple[str, int | None]] = [(log, None)]
    while isinstance(base := _meta(chain[0][0]).get("history_base"), dict) and len(chain) < _MOST_FORKS:
        chain.insert(0, (_log_of(str(base.get("thread_id")), log), base.get("end_byte_offset")))
    return (line for each, end in chain for line in lines_of(each, 0, end))


def _exit_code(log: str, call_id: str) -> int | None:
    wanted = json.dumps(call_id).encode()
    for pause, reach in _SEARCHES if log and call_id else ():
        time.sleep(pause)
        for line in last_lines(log, reach):
            item = field(line, "payload", "item") if wanted in line else None
            if isinstance(item, dict) and item.get("id") == call_id and type(item.get("exit_code")) is int:
                return int(item["exit_code"])
    return None


HOST = Codex()
