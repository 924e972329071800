"""What a host has to say for itself. The defaults are those of the hook protocol that Claude Code and Codex share."""

import os

from passdown.hosts.event import BEFORE_CALL, CALL_FAILED, Answer, Event

# ruff: noqa: PTH111, PTH118

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from passdown.calls import Ending

CONTEXT_LIMIT = 9800
"""Past 10,000 characters (Claude Code) or about 2,500 tokens (Codex), the model gets a preview and a file's path."""


class Host:
    name: str
    title: str
    program: str
    events: tuple[str, ...]
    """Those that are installed, by the host's own names."""
    gate_event = BEFORE_CALL
    private_settings: str
    """The project's file for hooks that name a path of this machine."""
    shared_settings: str
    user_settings: str
    """Within `home`."""
    project_limit = ""
    """Where hooks that were installed for one project do not load."""
    instruction_files: tuple[str, ...]
    """The names of the files that hold a folder's standing instructions."""
    sees_typed_input = True
    """Whether a hook hears of text that is typed into a running program."""
    delegating_tool = ""
    """For a host that tells of no sub-agent's start, the tool whose `prompt` is a sub-agent's task."""
    session_variable = ""
    """The environment variable that tells a command which session is running it."""
    inside_variable = ""
    """Or one that says only that it runs inside this host. The newest log is then the running session's."""

    # Settings

    def home(self) -> str:
        raise NotImplementedError

    def settings_files(self, root: str) -> list[str]:
        names = dict.fromkeys([self.private_settings, self.shared_settings])
        project = [os.path.join(self.settings_root(root), name) for name in names]
        return list(dict.fromkeys([os.path.join(self.home(), self.user_settings), *project]))

    def settings_root(self, root: str) -> str:
        return root

    def obstacles(self, root: str, commands: list[str]) -> list[str]:
        """Why the host would skip these installed hooks in this folder."""
        return []

    def trust(self, root: str, commands: list[str]) -> None:
        """For `--trust`, in a host that asks before it runs a hook."""

    def after_install(self, root: str, settings: str, *, is_new: bool, shared: bool) -> None:
        """Whatever else a project needs, now that its `settings` have the hooks."""

    def after_uninstall(self, settings: str) -> None:
        pass

    # Events

    def started_in(self, event: Event) -> str:
        """The session's own folder, where the event's may be that of one call."""
        return ""

    def reply(self, event: Event | None, answer: Answer) -> "dict[str, Any]":
        """There is no event if it could not be read."""
        reply = self._for_model(event, answer)
        if answer.remarks:
            reply["systemMessage"] = "\n".join(f"Passdown: {line}" for line in answer.remarks)
        return reply

    def _for_model(self, event: Event | None, answer: Answer) -> "dict[str, Any]":
        if answer.denial:
            decision = {"permissionDecision": "deny", "permissionDecisionReason": answer.denial}
            return {"hookSpecificOutput": {"hookEventName": BEFORE_CALL, **decision}}
        if event and answer.context:
            return {"hookSpecificOutput": {"hookEventName": event.sent_as, "additionalContext": answer.context}}
        return {}

    def ending(self, event: Event) -> "Ending":
        from passdown.calls import Ending

        response = event.fields.get("tool_response")
        details = response if isinstance(response, dict) else {}
        if event.name == CALL_FAILED or details.get("interrupted"):
            return Ending(event.text("error"), failed=True)
        return Ending(response, failed=False, running=bool(details.get("backgroundTaskId") or details.get("isAsync")))

    def measure(self, text: str) -> int:
        """The size of a text, in the units of `CONTEXT_LIMIT`. JavaScript counts in UTF-16."""
        return len(text.encode("utf-16-le", "replace")) // 2

    # Logs

    def logs(self, folder: str) -> "Iterator[tuple[float, str]]":
        """When each log that may be this folder's was last written, and its name."""
        raise NotImplementedError

    def is_session_in(self, log: str, folder: str) -> bool:
        """A sub-agent's log is not a session."""
        return True

    def main_log(self, event: Event) -> str:
        """The log that has the user's words, also in a sub-agent's event."""
        return event.log

    def source(self, log: str) -> object:
        """What `read_transcript` takes."""
        return os.path.abspath(log)  # noqa: PTH100

    def show_command(self, log: str) -> str:
        import shlex

        return f"passdown show {shlex.quote(log)} ID"

    def is_compaction(self, line: bytes) -> bool:
        return False

    def compacts_silently(self, event: Event) -> bool:
        """Whether no event follows this agent's compactions, so that its log has to be watched."""
        return False

    def added_context(self, log: str) -> list[str]:
        """What hooks have added to this log's conversation since its last compaction."""
        return []

    def task_of(self, subagent_log: str) -> str:
        """A sub-agent's latest task, where its own log does not show it."""
        return ""

    def subagent_log(self, log: str, agent_id: str) -> str:
        """For a host that reports a sub-agent's compaction as the session's."""
        return ""

    # Instruction files

    def standing_instructions(self, folder: str) -> list[str]:
        """The files that a session in this folder starts with, which need not exist."""
        from passdown.hosts.project import upwards

        folders = [self.home(), *reversed(upwards(folder))]
        return [os.path.join(each, name) for each in folders for name in self.instruction_files]

    def withholds_instructions(self, agent: str) -> bool:
        """Whether a sub-agent of this type starts without them."""
        return False


def home_from(variable: str, default: str) -> str:
    return os.environ.get(variable) or os.path.expanduser(default)
