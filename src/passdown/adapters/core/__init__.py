"""What every framework's adapter does, written once. Users get the public part of it from their framework's module.

Three parts import one way: `recording` (what happened), `gating` (may it run) and `restoring` (what the model is
shown). A `Guard` is what users hold. Its `Router` chooses among the parts by mode, and finds each hook's conversation.
An adapter translates its framework's hooks into calls on a `Seat` and a `ToolCall`.
"""

from passdown.adapters.core.answers import FOR_THE_USER, Answer
from passdown.adapters.core.calls import Ending, ToolCall
from passdown.adapters.core.conversation import Conversation
from passdown.adapters.core.coverage import Coverage, CoverageWarning
from passdown.adapters.core.errors import NoConversation, UnsupportedSetup, require_version
from passdown.adapters.core.guard import Guard
from passdown.adapters.core.history import NOTHING_NEW, WITHHELD, Dialect, IsPrivate, Said, read_content, text_of
from passdown.adapters.core.jobs import Job
from passdown.adapters.core.json_messages import json_dialect
from passdown.adapters.core.options import Options
from passdown.adapters.core.providers import arguments
from passdown.adapters.core.restoring.tools import RecordTool, outside_the_gate
from passdown.adapters.core.router import CURRENT, Router
from passdown.adapters.core.seat import Request, Seat
from passdown.storage.threads import in_thread

__all__ = [
    "CURRENT",
    "FOR_THE_USER",
    "NOTHING_NEW",
    "WITHHELD",
    "Answer",
    "Conversation",
    "Coverage",
    "CoverageWarning",
    "Dialect",
    "Ending",
    "Guard",
    "IsPrivate",
    "Job",
    "NoConversation",
    "Options",
    "RecordTool",
    "Request",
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
    "text_of",
]
