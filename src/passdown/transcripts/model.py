"""The one shape that every reader produces."""

from dataclasses import dataclass, field
from typing import Any, Literal

Role = Literal["user", "agent", "instruction", "summary", "system", "reasoning", "harness"]
"""Who is really speaking, whichever role the format filed the text under.

user: a person. agent: a model's visible turn. instruction: one agent's task for another. summary: a compaction
summary. system: a system prompt. reasoning: a model's thinking. harness: text that the software put in.
"""

DEFAULT_AGENT = "assistant"


@dataclass(slots=True, repr=False, eq=False)
class Attachment:
    """An image, file or other part that is not text."""

    media_type: str
    name: str = ""
    data: str | None = None
    """The bytes in base64, where the transcript holds them."""
    uri: str | None = None


@dataclass(slots=True, repr=False, eq=False)
class ToolCall:
    """A call, paired with its result."""

    name: str
    args: dict[str, Any]
    id: str = ""
    result: str | None = None
    """What the model was shown, without the format's wrapping. None if the call was never answered."""
    failed: bool | None = None
    """What the format itself says, by a flag, a status or an exit code. None if it says nothing."""
    exit_code: int | None = None
    attachments: list[Attachment] = field(default_factory=list)
    subagent: "Transcript | None" = None
    """The conversation of the agent that this call delegated to, where it was logged."""


@dataclass(slots=True, repr=False, eq=False)
class Turn:
    """What one author said and did at one point."""

    role: Role
    author: str
    text: str = ""
    calls: list[ToolCall] = field(default_factory=list)
    attachments: list[Attachment] = field(default_factory=list)
    to: str | None = None
    """The addressee, where the format names one."""
    at: float | None = None
    """In seconds since 1970 UTC."""


@dataclass(slots=True, repr=False, eq=False)
class Transcript:
    """One conversation, in order."""

    format: str
    turns: list[Turn]
    warnings: list[str] = field(default_factory=list)
    cwd: str | None = None
    """The folder that a coding agent worked in."""
