"""What a host sends to a hook and what the hook answers, in the same terms for every host."""

import json
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

SESSION_START = "SessionStart"
SUBAGENT_START = "SubagentStart"
SUBAGENT_STOP = "SubagentStop"
PROMPT = "UserPromptSubmit"
BEFORE_CALL = "PreToolUse"
AFTER_CALL = "PostToolUse"
CALL_FAILED = "PostToolUseFailure"
MAIN_AGENT = "assistant"

GEMINI_EVENTS = {"BeforeAgent": PROMPT, "BeforeTool": BEFORE_CALL, "AfterTool": AFTER_CALL}
SHELL_TOOLS = frozenset(["bash", "monitor", "powershell", "run_shell_command"])


class Event:
    def __init__(self, host: str, raw: bytes) -> None:
        self.raw = raw
        self.fields: dict[str, Any] = json.loads(raw)
        if not isinstance(self.fields, dict):
            raise ValueError("the event is not a JSON object")
        self.sent_as = self.required("hook_event_name")
        self.name = GEMINI_EVENTS.get(self.sent_as, self.sent_as)
        # Settings get copied from one host to another, and an answer in the wrong form would stop nothing.
        if self.sent_as in GEMINI_EVENTS:
            host = "gemini"
        elif host == "gemini" and self.name != SESSION_START:
            host = "claude-code"
        self.host = host

    def text(self, field: str) -> str:
        value = self.fields.get(field)
        return value if isinstance(value, str) else ""

    def required(self, field: str) -> str:
        if not self.text(field).strip():
            raise ValueError(f"the event has no {field}")
        return self.text(field)

    @property
    def key(self) -> str:
        """The conversation key of the session's run. Sub-agents share their parent's."""
        return f"{self.host}:{self.required('session_id')}"

    @property
    def tool(self) -> str:
        return self.required("tool_name").strip()

    @property
    def arguments(self) -> "dict[str, Any]":
        given = self.fields.get("tool_input")
        arguments = dict(given) if isinstance(given, dict) else {"input": given}
        if self.tool.lower() in SHELL_TOOLS:
            # The model words this caption anew on each try, and an approval is for exact arguments.
            arguments.pop("description", None)
            if self.host == "codex":  # The model gave this argument, and the host moved it to `cwd`.
                arguments.setdefault("workdir", self.folder)
        return arguments

    @property
    def folder(self) -> str:
        return self.text("cwd") or os.getcwd()  # noqa: PTH109

    @property
    def log(self) -> str:
        return os.path.expanduser(self.text("transcript_path"))  # noqa: PTH111

    @property
    def agent(self) -> str:
        """A sub-agent goes by its type, since that is what a rule can name in advance."""
        return (self.text("agent_type").strip() or "subagent") if self.text("agent_id") else MAIN_AGENT


class Answer:
    """An empty one leaves the host to do what it would have done.

    Nothing here allows a call: saying so would skip the user's own permission prompt.
    """

    def __init__(self, *, denial: str = "", context: str = "", remarks: "Iterable[str]" = ()) -> None:
        self.denial = denial
        self.context = context
        """For the model. Before a call that starts a sub-agent, it is for that agent."""
        self.remarks = list(remarks)
        """Shown to the person, not to the model."""

    def __or__(self, other: "Answer") -> "Answer":
        remarks = [*self.remarks, *other.remarks]
        return Answer(denial=self.denial or other.denial, context=self.context or other.context, remarks=remarks)
