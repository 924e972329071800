"""OpenCode. It has no hooks, so a plugin (`opencode.js`) sends its events in the form that the other hosts use.

Its sessions are rows of a database, and a log's name is a session's id.
"""

import json
import os

from passdown.hosts.event import Event
from passdown.hosts.host import Host, home_from
from passdown.hosts.log_files import dated, matching, same_folder

# ruff: noqa: PTH118

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from passdown.calls import Ending


class OpenCode(Host):
    name = program = "opencode"
    title = "OpenCode"
    inside_variable = "OPENCODE"
    events = ()
    private_settings = shared_settings = ".opencode/plugins/passdown.js"
    user_settings = "plugins/passdown.js"
    project_limit = "a worktree"
    instruction_files = ("AGENTS.md", "CLAUDE.md")

    def home(self) -> str:
        return os.path.join(home_from("XDG_CONFIG_HOME", "~/.config"), "opencode")

    def ending(self, event: Event) -> "Ending":
        from passdown.calls import Ending

        code = event.fields.get("exit_code")
        if event.tool != "bash":
            return super().ending(event)
        # A command that was aborted or timed out has no exit code.
        return Ending(event.text("tool_response"), code != 0, code if type(code) is int else None)

    def logs(self, folder: str) -> "Iterator[tuple[float, str]]":
        rows = _rows("SELECT id, directory, time_updated FROM session WHERE parent_id IS NULL")
        return ((written / 1000, session) for session, began, written in rows if same_folder(began, folder))

    def main_log(self, event: Event) -> str:
        return event.text("session_id")

    def source(self, log: str) -> object:
        """The session as `opencode export` prints it."""
        from passdown.contract import TranscriptError

        found = _rows("SELECT directory, title, revert FROM session WHERE id = ?", log)
        if not found:
            raise TranscriptError(f"OpenCode's database has no session {log}")
        parts: dict[str, list[Any]] = {}
        for key, message, data in _rows("SELECT id, message_id, data FROM part WHERE session_id = ? ORDER BY id", log):
            parts.setdefault(message, []).append(
                {**json.loads(data), "id": key, "sessionID": log, "messageID": message}
            )
        messages = [
            {"info": {**json.loads(data), "id": key, "sessionID": log}, "parts": parts.get(key, [])}
            for key, data in _rows("SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id", log)
        ]
        folder, title, revert = found[0]
        info = {"id": log, "directory": folder, "title": title} | ({"revert": json.loads(revert)} if revert else {})
        return json.dumps({"info": info, "messages": messages}).encode()

    def show_command(self, log: str) -> str:
        import shlex

        return f"opencode export {shlex.quote(log)} | passdown show - ID"


def _rows(query: str, *values: str) -> "list[Any]":
    """From the first database that has any. A build from another channel has one of its own."""
    import sqlite3
    from contextlib import closing
    from pathlib import Path

    from passdown.contract import TranscriptError

    data = os.path.join(home_from("XDG_DATA_HOME", "~/.local/share"), "opencode")
    chosen = os.environ.get("OPENCODE_DB")
    databases = [os.path.join(data, chosen)] if chosen else matching(data, "opencode*.db")
    for _, database in sorted(dated(databases), reverse=True):
        try:
            with closing(sqlite3.connect(f"{Path(database).absolute().as_uri()}?mode=ro", uri=True)) as connection:
                if rows := connection.execute(query, values).fetchall():
                    return rows
        except sqlite3.Error as error:
            raise TranscriptError(f"{database} cannot be read: {error}") from None
    return []


HOST = OpenCode()
