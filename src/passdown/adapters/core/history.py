"""A framework's message list, reduced to what Passdown needs to know: who spoke, and what the model can already see."""

import base64
import binascii
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from itertools import chain
from typing import Generic, Literal, NamedTuple, TypeAlias, TypeVar

from passdown.contract import Artifact, Call, Entry, Statement
from passdown.contract.recordable import recordable
from passdown.contract.values import EMPTY, leaves
from passdown.text.remembering import remembered
from passdown.transcripts import Attachment
from passdown.transcripts.attachments import attachment, is_attachment
from passdown.transcripts.user_text import is_summary

M = TypeVar("M")

MAPPINGS = (dict, Mapping)
"""For `isinstance`, which is slow with an abstract class."""
_BOOKKEEPING = frozenset(["type", "role", "id", "status", "index", "cache_control", "cache_breakpoint"])
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})|\\[nrt]")
_WORD = re.compile(r"[^\W_]+")
_ASCII_GAPS = "".join(each if each.isalnum() else " " for each in map(chr, range(128)))
"""The same words as `_WORD` finds, several times sooner."""
_WORDS_OF_AN_ERROR = 12
_PASSES_BEFORE_AN_INDEX = 10

IsPrivate: TypeAlias = Callable[[object], bool]
"""Whether some content shows a call that is for other agents. Arguments come as `[tool, arguments]`."""
WITHHELD = "[withheld: this is for another agent]"


class Said(NamedTuple):
    role: Literal["system", "user", "other"]
    """`user` is for what a person may have typed, and not for everything that the framework files under that role."""
    text: str
    files: Sequence[Attachment] = ()
    id: str | None = None
    calling: bool = False
    """Whether it holds tool calls."""
    results: Mapping[str, str] = EMPTY
    """The tools' results in it, by the framework's id for the call."""

    @property
    def fingerprint(self) -> str:
        """Short, so that it cannot be used to confirm a guess at what the application masked."""
        return sha256(words(self.text).encode(errors="replace")).hexdigest()[:7]


NOTHING_NEW = Said("user", "")
"""The opening of every model call but a run's first, in a framework that gives the opening itself."""


class Dialect(NamedTuple, Generic[M]):
    """How to read and edit one of a framework's messages, and how to write one in the user role."""

    read: Callable[[M], Said]
    write: Callable[[str, Sequence[Artifact]], M]
    blank: Callable[[M, IsPrivate], M]
    """A copy with `WITHHELD` for each private result, and no private arguments."""
    for_agent: Callable[[M, str], M | None] = lambda message, agent: message
    """Without another agent's reasoning, where a message names its author."""
    in_provider_format: bool = False
    """Such messages name no author."""


@dataclass(frozen=True, kw_only=True)
class History:
    """The messages of one model call."""

    sent: Sequence[Said]
    """As the application left them."""
    stored: Sequence[Said]
    """Before its filters, where the framework shows that."""
    opening: Said | None = None
    """What the agent was run with, where the framework says so itself."""
    kept: bool | None = None
    """Whether a session holds the earlier turns, so that if all are missing they were removed. None if not known."""
    isolated: bool = False
    """Whether the application has told the framework to keep the history from this agent."""
    work: str = ""
    """The framework's name for this piece of work, if it keeps that name when it runs the work again."""
    on_server: str | None = None
    """If the provider keeps the earlier messages, the name of that history. These are then only the new ones."""

    def new_from_user(self) -> list[tuple[Said, Said]]:
        """The user's messages that end the list: each as it was given, and as the application left it."""
        if self.opening is NOTHING_NEW:
            return []
        given, left = [self.opening] if self.opening else _last_from_user(self.stored), _last_from_user(self.sent)
        if self.sent is self.stored and not self.opening:
            return list(zip(given, given, strict=True))
        visible, pairs = Visible(self.sent), []
        for place, said in enumerate(given, len(left) - len(given)):
            if visible.together([said.text]):
                pairs.append((said, said))
            elif self.opening and not left:
                pairs.append((said, self._in_template(said)))
            elif place >= 0:
                pairs.append((said, left[place]))
        return pairs

    def _in_template(self, said: Said) -> Said:
        """What a filter made of a text, where the framework had put words of its own around it."""
        for before, found, after in (each.text.partition(said.text) for each in self.stored):
            for text in (each.text for each in self.sent if found and (before or after)):
                if text.startswith(before) and text.endswith(after):
                    return said._replace(text=text[len(before) : len(text) - len(after)])
        return said

    def earlier(self, new: Iterable[Said]) -> list[Said]:
        """What is stored, but for these messages at its end."""
        earlier = [said for said in self.stored if said.role != "system"]
        for said in new:
            wanted = words(said.text)
            last = next((n for n in reversed(range(len(earlier))) if wanted in words(earlier[n].text)), None)
            if last is not None:
                del earlier[last]
        return earlier


def _last_from_user(history: Sequence[Said]) -> list[Said]:
    start = len(history)
    while start and history[start - 1].role != "other":
        start -= 1
    return [said for said in history[start:] if said.role == "user" and not is_summary(said.text)]


def anchors(history: Sequence[Said]) -> list[str]:
    """A name for each beginning of the list, from the empty one. A system prompt may vary, and does not count."""
    running = sha256()
    found = [""]
    for said in history:
        if said.role != "system":
            running.update(f"{said.text}\0{len(said.files)}\0".encode(errors="replace"))
        found.append(running.hexdigest()[:10])
    return found


def read_content(content: object) -> tuple[str, list[Attachment]]:
    """The text and the files in content blocks of any provider's shape."""
    texts: list[str] = []
    files: list[Attachment] = []

    # This reads the whole history on each model call, so the common types come first.
    def visit(value: object) -> None:
        if isinstance(value, str):
            texts.append(str(value))
        elif isinstance(value, (list, tuple)):
            for item in value:
                visit(item)
        elif isinstance(value, (int, float)):
            texts.append(str(value))
        elif value is not None and isinstance(value, MAPPINGS):
            if isinstance(kind := value.get("type"), str) and is_attachment(kind):
                files.append(attachment(dict(value), kind))
                return
            for key, item in value.items():
                if key not in _BOOKKEEPING:
                    visit(item)
        elif hasattr(value, "model_dump"):
            visit(value.model_dump(exclude_none=True))

    visit(content)
    return "\n".join(texts), files


def text_of(value: object) -> str:
    """All the values in a tool's arguments or result, whose keys are the tool's own and not a provider's."""
    return "\n".join(leaves(recordable(value).value))


def bytes_of(file: Attachment) -> bytes | None:
    try:
        return base64.b64decode(file.data) if file.data else None
    except (binascii.Error, ValueError):
        return None


class Visible:
    """Whether a history holds an entry. It compares words, since each framework quotes and escapes in its own way."""

    def __init__(self, history: Iterable[Said]) -> None:
        self._history = [said for said in history if said.role != "system"]
        self._last_found = self._tried = 0

    def __contains__(self, entry: Entry) -> bool:
        if isinstance(entry, Statement):
            return self.together([entry.text])
        if isinstance(entry, Artifact):
            return (entry.uri or (entry.sha256 or "").removeprefix("sha256:")) in self._files
        return isinstance(entry, Call) and self.shows_call(entry) and self.shows_ending(entry)

    def shows_call(self, call: Call) -> bool:
        return self.together([call.tool, *leaves(call.args)])

    def shows_ending(self, call: Call) -> bool:
        if call.outcome == "failed" and call.result is None:
            # Frameworks show the error's message without its class, if they show it at all.
            message = words(call.error.partition(": ")[2] or call.error)
            return self.together([" ".join(message.split()[:_WORDS_OF_AN_ERROR])])
        return self.together(list(leaves(call.result)))

    def together(self, pieces: Iterable[str]) -> bool:
        """Whether one message holds them all."""
        wanted = [each for piece in dict.fromkeys(pieces) if (each := words(piece)).strip()]
        if not wanted:
            return True
        for place in self._candidates(wanted):
            self._tried += 1
            if all(map(self._messages[place].__contains__, wanted)):
                self._last_found = place
                return True
        return False

    def _candidates(self, wanted: list[str]) -> Iterable[int]:
        """Entries are asked about in order, so the next is usually close by. Only many misses pay for an index."""
        end = len(self._history)
        if self._tried < _PASSES_BEFORE_AN_INDEX * end:
            return chain(range(self._last_found, end), range(self._last_found))
        sample = [word for each in wanted[:8] for word in each[:200].split(" ")[1:-1]]
        return min((self._places.get(word, ()) for word in sample), key=len, default=range(end))

    @cached_property
    def _messages(self) -> list[str]:
        return [_words_of_message(said.text) for said in self._history]

    @cached_property
    def _places(self) -> Mapping[str, Sequence[int]]:
        places = defaultdict(list)
        for place, message in enumerate(self._messages):
            for word in set(message.split()):
                places[word].append(place)
        return places

    @cached_property
    def _files(self) -> set[str | None]:
        files = (file for said in self._history for file in said.files)
        return {sha256(content).hexdigest() if (content := bytes_of(file)) else file.uri for file in files}


def words(text: str) -> str:
    plain = _ESCAPE.sub(lambda match: chr(int(match[1], 16)) if match[1] else " ", text)
    found = plain.translate(_ASCII_GAPS).split() if plain.isascii() else _WORD.findall(plain)
    return f" {' '.join(found)} "


_words_of_message = remembered(words)
