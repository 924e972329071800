"""The conversations of a file, and picking one of them."""

from collections.abc import Callable, Sequence

from passdown.contract.errors import TranscriptError
from passdown.contract.text import clip, count_of, one_line
from passdown.transcripts.fields import integer
from passdown.transcripts.model import Transcript

_LISTED = 5


class Conversation:
    """One of a file's conversations, already parsed."""

    def __init__(self, number: int, id: str, build: Callable[[], Transcript]) -> None:
        self.number = number
        """Its place in the file, from 1."""
        self.id = id
        """What the file calls it. It may be empty."""
        self._build = build
        self._outcome: Transcript | TranscriptError | None = None

    def read(self) -> Transcript:
        if self._outcome is None:
            try:
                self._outcome = self._build()
            except TranscriptError as error:  # The records may be a stream, so there is no second try.
                self._outcome = error
        if isinstance(self._outcome, TranscriptError):
            raise self._outcome
        return self._outcome

    @property
    def label(self) -> str:
        """Its number, id and opening words, on one line."""
        try:
            turns = self.read().turns
            asked = [turn for turn in turns if turn.role in ("user", "instruction")]
            opening = next((turn.text for turn in asked or turns if turn.text), "")
        except TranscriptError as error:
            opening = f"({error})"
        return "  ".join(filter(None, [str(self.number), one_line(self.id[:64]), clip(one_line(opening[:400]), 70)]))


class ManyConversations(TranscriptError):
    """The input holds several conversations, and none was picked."""

    conversations: Sequence[Conversation] = ()


class EmptySession(TranscriptError):
    """A sound log of a session in which nothing was said."""


def pick(conversations: Sequence[Conversation], wanted: str | int | None) -> Conversation:
    """The conversation with this number or, failing that, this id."""
    if wanted is None and len(conversations) == 1:
        return conversations[0]
    held = f"the input holds {count_of(len(conversations), 'conversation')}"
    if wanted is None:
        error = ManyConversations(f"{held}; pick one with --conversation N\n{_listing(conversations)}")
        error.conversations = conversations
        raise error
    number = integer(wanted)
    if number is not None and 1 <= number <= len(conversations):
        return conversations[number - 1]
    named = [conversation for conversation in conversations if conversation.id == str(wanted)]
    if len(named) == 1:
        return named[0]
    problem = f"{len(named)} conversations have the id" if named else "there is no conversation"
    raise TranscriptError(f"{problem} {wanted!r}: {held}\n{_listing(named or conversations)}")


def _listing(conversations: Sequence[Conversation]) -> str:
    lines = [f"  {conversation.label}" for conversation in conversations[:_LISTED]]
    if len(conversations) > _LISTED:
        lines.append(f"  … and {len(conversations) - _LISTED:,} more")
    return "\n".join(lines)
