"""One reader for each format, all producing a `Transcript`."""

from passdown.transcripts.conversations import Conversation, ManyConversations
from passdown.transcripts.decoding import read_text
from passdown.transcripts.formats import FORMATS
from passdown.transcripts.model import DEFAULT_AGENT, Attachment, Role, ToolCall, Transcript, Turn
from passdown.transcripts.reading import list_conversations, read_transcript

__all__ = [
    "DEFAULT_AGENT",
    "FORMATS",
    "Attachment",
    "Conversation",
    "ManyConversations",
    "Role",
    "ToolCall",
    "Transcript",
    "Turn",
    "list_conversations",
    "read_text",
    "read_transcript",
]
