"""One reader for each format, all producing a `Transcript`."""

from passdown.transcripts.conversations import Conversation, ManyConversations
from passdown.transcripts.formats import FORMATS
from passdown.transcripts.model import Attachment, Role, ToolCall, Transcript, Turn
from passdown.transcripts.reading import list_conversations, read_transcript

__all__ = [
    "FORMATS",
    "Attachment",
    "Conversation",
    "ManyConversations",
    "Role",
    "ToolCall",
    "Transcript",
    "Turn",
    "list_conversations",
    "read_transcript",
]
