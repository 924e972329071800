"""Claude Code."""

import os
import re
from itertools import islice

from passdown.hosts import event as events
from passdown.hosts.event import Event
from passdown.hosts.host import Host, home_from
from passdown.hosts.log_files import dated, field, last_lines, lines_of, matching, same_folder

# ruff: noqa: PTH118, PTH119

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

_LONGEST_FOLDER_NAME = 200  # Claude Code ends a longer one with a hash.
_OPENING_LINES, _CLOSING_BYTES = 200, 1_000_000


class ClaudeCode(Host):
    name, title, program = "claude-code", "Claude Code", "claude"
    session_variable = "CLAUDE_CODE_SESSION_ID"
    events = (
        *(events.SESSION_START, events.SUBAGENT_START, events.SUBAGENT_STOP),
        *(events.BEFORE_CALL, events.AFTER_CALL, events.CALL_FAILED),
    )
    private_settings = ".claude/settings.local.json"
    shared_settings = ".claude/settings.json"
    user_settings = "settings.json"
    project_limit = "a session that starts in a subfolder or a worktree"
    instruction_files = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md")

    def home(self) -> str:
        return home_from("CLAUDE_CONFIG_DIR", "~/.claude")

    def obstacles(self, root: str, commands: list[str]) -> list[str]:
        user, *project = self.settings_files(root)
        for path in (*project, user):  # The first that says anything wins.
            if (disabled := field(b"".join(lines_of(path)), "disableAllHooks")) is not None:
                return [f"disableAllHooks is set in {path}"] if disabled else []
        return []

    def started_in(self, event: Event) -> str:
        return os.environ.get("CLAUDE_PROJECT_DIR", "")

    def logs(self, folder: str) -> "Iterator[tuple[float, str]]":
        from glob import escape

        # The host counts in UTF-16, where some characters are two.
        name = re.sub("[^A-Za-z0-9]", lambda found: "-" * (1 + (found[0] > "\uffff")), folder)
        patterns = [name if len(name) <= _LONGEST_FOLDER_NAME else f"{name[:_LONGEST_FOLDER_NAME]}*"]
        patterns += filter(None, [escape(os.environ.get("CLAUDE_CODE_PROJECT_DIR_NAME", ""))])
        return dated(log for each in patterns for log in matching(self.home(), f"projects/{each}/*.jsonl"))

    def is_session_in(self, log: str, folder: str) -> bool:
        """Different folders can have the same name in storage, and `/cd` moves a log to its new folder's."""
        if os.path.basename(log).startswith("agent-"):
            return False
        began = next(_folders(islice(lines_of(log), _OPENING_LINES)), None)
        return same_folder(began, folder) or any(
            same_folder(each, folder) for each in set(_folders(last_lines(log, _CLOSING_BYTES)))
        )

    def is_compaction(self, line: bytes) -> bool:
        if b"compact_boundary" not in line and b"isCompactSummary" not in line:
            return False
        return field(line, "subtype") == "compact_boundary" or field(line, "isCompactSummary") is True

    def added_context(self, log: str) -> list[str]:
        added: list[str] = []
        for line in lines_of(log):
            if b"compact_boundary" in line and self.is_compaction(line):
                added = []
            elif b"hook_additional_context" in line and isinstance(texts := field(line, "attachment", "content"), list):
                added += map(str, texts)
        return added

    def subagent_log(self, log: str, agent_id: str) -> str:
        return os.path.join(log.removesuffix(".jsonl"), "subagents", f"agent-{agent_id}.jsonl")

    def standing_instructions(self, folder: str) -> list[str]:
        rules = [*matching(self.home(), "rules/**/*.md"), *matching(folder, ".claude/rules/**/*.md")]
        return [*super().standing_instructions(folder), *sorted(rules)]

    def withholds_instructions(self, agent: str) -> bool:
        return agent in ("Explore", "Plan")


def _folders(lines: "Iterable[bytes]") -> "Iterator[str]":
    found = (field(line, "cwd") for line in lines if b'"cwd"' in line)
    return (each for each in found if isinstance(each, str))


HOST = ClaudeCode()
