"""Gemini CLI."""

import json
import os

from passdown.hosts.event import BEFORE_CALL, GEMINI_EVENTS, SESSION_START, Answer, Event
from passdown.hosts.host import Host, home_from
from passdown.hosts.log_files import dated, field, lines_of, matching, same_folder
from passdown.hosts.project import upwards

# ruff: noqa: PTH118, PTH120

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from passdown.calls import Ending


class Gemini(Host):
    name = program = "gemini"
    title = "Gemini CLI"
    inside_variable = "GEMINI_CLI"
    events = (SESSION_START, *GEMINI_EVENTS)
    gate_event = "BeforeTool"
    private_settings = shared_settings = ".gemini/settings.json"
    user_settings = "settings.json"
    project_limit = "a session that starts in a subfolder or a worktree"
    instruction_files = ("GEMINI.md",)
    delegating_tool = "invoke_agent"

    def home(self) -> str:
        return os.path.join(home_from("GEMINI_CLI_HOME", "~"), ".gemini")

    def obstacles(self, root: str, commands: list[str]) -> list[str]:
        texts = {path: b"".join(lines_of(path)) for path in self.settings_files(root)}
        found = [
            f"hooksConfig switches the hooks off in {path}"
            for path, text in texts.items()
            if field(text, "hooksConfig", "enabled") is False
            or any(each in commands for each in field(text, "hooksConfig", "disabled") or ())
        ]
        asks = field(next(iter(texts.values())), "security", "folderTrust", "enabled") is not False
        if asks and not self._trusts(root):
            found.append("Gemini CLI runs no hooks until you trust this folder: start it here, and say that you do")
        return found

    def _trusts(self, root: str) -> bool:
        if (said := os.environ.get("GEMINI_CLI_TRUST_WORKSPACE")) in ("true", "false"):
            return said == "true"
        path = os.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or os.path.join(self.home(), "trustedFolders.json")
        levels = field(b"".join(lines_of(path)))
        above = upwards(os.path.realpath(root))
        for folder in sorted(levels if isinstance(levels, dict) else (), key=len, reverse=True):
            if os.path.realpath(os.path.dirname(folder) if levels[folder] == "TRUST_PARENT" else folder) in above:
                return bool(levels[folder] != "DO_NOT_TRUST")
        return False

    def _for_model(self, event: Event | None, answer: Answer) -> "dict[str, Any]":
        if answer.denial:
            return {"decision": "deny", "reason": answer.denial}
        if event and answer.context and event.name == BEFORE_CALL:
            arguments = event.arguments  # These replace the model's.
            arguments["prompt"] = f"{arguments.get('prompt', '')}\n\n{answer.context}"
            return {"hookSpecificOutput": {"hookEventName": event.sent_as, "tool_input": arguments}}
        return super()._for_model(event, answer)

    def ending(self, event: Event) -> "Ending":
        from passdown.calls import Ending
        from passdown.transcripts import ToolCall
        from passdown.transcripts.readers.shell_output import unwrap

        response = event.fields.get("tool_response")
        details = response if isinstance(response, dict) else {"llmContent": response}
        parts = details.get("llmContent")
        texts = (each.get("text", "") if isinstance(each, dict) else each for each in _listed(parts))
        text = "\n".join(each if isinstance(each, str) else json.dumps(each) for each in texts).strip()
        call = ToolCall(event.tool, {}, result=text, failed=bool(details.get("error")))
        unwrap(call)
        if event.tool != "run_shell_command":
            return Ending(call.result, call.failed)
        # A command that was cancelled or timed out has no exit code.
        running = bool(event.arguments.get("is_background"))
        return Ending(call.result, call.failed, call.exit_code, None, running or call.exit_code is not None, running)

    def logs(self, folder: str) -> "Iterator[tuple[float, str]]":
        from hashlib import sha256

        projects = [os.path.join(self.home(), "tmp", sha256(os.fsencode(folder)).hexdigest())]
        for mark in matching(self.home(), "tmp/*/.project_root"):
            if same_folder(os.fsdecode(b"".join(lines_of(mark))).strip(), folder):
                projects.append(os.path.dirname(mark))
        return dated(log for each in projects for log in matching(each, "chats/session-*.json*"))

    def is_compaction(self, line: bytes) -> bool:
        if b"<state_snapshot>" not in line or field(line, "type") != "user":
            return False
        parts = _listed(field(line, "content"))
        return any("<state_snapshot>" in str(each.get("text")) for each in parts if isinstance(each, dict))

    def compacts_silently(self, event: Event) -> bool:
        return True


def _listed(value: object) -> "list[Any]":
    return value if isinstance(value, list) else [value]


HOST = Gemini()
