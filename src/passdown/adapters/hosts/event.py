"""What a host sends to a hook, and the forms of answer that both hosts read."""

import json
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

Answer = dict[str, object]
"""An empty answer prints nothing, which leaves the host to do what it would have done."""

BEFORE_CALL = "PreToolUse"
CALL_FAILED = "PostToolUseFailure"
AFTER_CALL = ("PostToolUse", CALL_FAILED)
MAIN_AGENT = "assistant"


class Event:
    def __init__(self, host: str, raw: bytes) -> None:
        self.host = host
        self.fields: dict[str, Any] = json.loads(raw)
        if not isinstance(self.fields, dict):
            raise ValueError("the event is not a JSON object")
        self.name = self.required("hook_event_name")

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
    def arguments(self) -> "dict[str, Any]":
        given = self.fields.get("tool_input")
        arguments = dict(given) if isinstance(given, dict) else {"input": given}
        if self.text("tool_name") in ("Bash", "Monitor", "PowerShell"):
            # The model words this caption anew on each try, and an approval is for exact arguments.
            arguments.pop("description", None)
        return arguments

    @property
    def folder(self) -> str:
        return self.text("cwd") or os.getcwd()  # noqa: PTH109

    @property
    def agent(self) -> str:
        """A sub-agent goes by its type, since that is what a rule can name in advance."""
        return (self.text("agent_type").strip() or "subagent") if self.text("agent_id") else MAIN_AGENT


def denial(reason: str) -> Answer:
    """There is no counterpart that allows: saying so would skip the user's own permission prompt."""
    decision = {"hookEventName": BEFORE_CALL, "permissionDecision": "deny", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": decision}


def context(event: Event, text: str) -> Answer:
    return {"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": text}} if text else {}


def remark(*lines: str) -> Answer:
    """Shown to the person, not to the model."""
    return {"systemMessage": "\n".join(f"Passdown: {line}" for line in lines)} if lines else {}
