"""What every framework's adapter does, written once. Users get the public part of it from their framework's module.

A `Guard` is what users hold. Its `Router` keeps a `Scope` for each run, and in that a `Seat` for each agent. An adapter
translates its framework's hooks into four things: `Seat.prompt`, `Seat.replied`, `Seat.transfer` and a `ToolCall`.
"""

from passdown.adapters.shared.answers import Answer
from passdown.adapters.shared.calls import ToolCall, arguments
from passdown.adapters.shared.conversation import Conversation
from passdown.adapters.shared.coverage import Coverage, CoverageWarning
from passdown.adapters.shared.errors import NoConversation, UnsupportedSetup, require_version
from passdown.adapters.shared.guard import Guard
from passdown.adapters.shared.prompts.history import Dialect, Said, json_dialect, read_content
from passdown.adapters.shared.record_tools import RecordTool, outside_the_gate
from passdown.adapters.shared.router import Options, Router
from passdown.adapters.shared.scope import CURRENT
from passdown.adapters.shared.seat import Seat
from passdown.runs.values.threads import in_thread

__all__ = [
    "CURRENT",
    "Answer",
    "Conversation",
    "Coverage",
    "CoverageWarning",
    "Dialect",
    "Guard",
    "NoConversation",
    "Options",
    "RecordTool",
    "Router",
    "Said",
    "Seat",
    "ToolCall",
    "UnsupportedSetup",
    "arguments",
    "in_thread",
    "json_dialect",
    "outside_the_gate",
    "read_content",
    "require_version",
]
