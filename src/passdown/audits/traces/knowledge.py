"""What one agent's context held, indexed so that any hop can look back without reading it all again."""

import json
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from typing import TypeVar, cast

from passdown.audits.evidence.claims import Contradiction, contradiction
from passdown.audits.language.identifiers import identifiers, is_identifier
from passdown.audits.language.passage import Passage
from passdown.calls import command_of
from passdown.contract import Call, Entry, Json, Message, Request, Statement
from passdown.text.redaction import redact

E = TypeVar("E", bound=Entry)

# Past this, a message is mostly pasted material, and its author's own words are at the ends.
_LONGEST_MESSAGE = 6000
_LOOK_BACK = 200


class Knowledge:
    """The entries of one context, in order. It only grows, and a hop sees it up to its own `seq`."""

    def __init__(self, *, shows_calls: bool = False) -> None:
        self.shows_calls = shows_calls
        """Whether every call that was made here is in the log."""
        self.entries: list[Entry] = []
        self.orders: list[Statement] = []
        """What this context was told to do: the user's words, or a sub-agent's instructions."""
        self._by_type: dict[type[Entry], list[Entry]] = defaultdict(list)
        self._settled_at: dict[str, int] = {}
        self._passages: dict[str, Passage] = {}
        self._calls: dict[tuple[str, str], list[Call]] = defaultdict(list)
        self._indexed = 0

    def add(self, entry: Entry, *, is_order: bool = False) -> None:
        self.entries.append(entry)
        self._by_type[type(entry)].append(entry)
        for settled in filter(None, (*entry.settles, getattr(entry, "replaces", None))):
            self._settled_at.setdefault(settled, entry.seq)
        if isinstance(entry, Request) or (is_order and isinstance(entry, Message)):
            self.orders.append(entry)

    def latest(self, kind: type[E], seq: int, most: int) -> list[E]:
        """The last few entries of a kind up to `seq`, leaving out those that were settled or replaced by then."""
        found = last_up_to(self._by_type[kind], seq, most)
        if self._settled_at:
            found = [entry for entry in found if self._settled_at.get(entry.id, seq + 1) > seq]
        return cast("list[E]", found)

    def before(self, seq: int) -> list[Entry]:
        return last_up_to(self.entries, seq, _LOOK_BACK)

    def against(self, said: str, author: str, seq: int) -> Contradiction | None:
        """What shows these words to be untrue, among the entries up to `seq`."""
        before = self.before(seq)
        return contradiction(said, author, before, all_calls=self.shows_calls and len(before) < _LOOK_BACK)

    def passage(self, entry: Statement, heading: str = "") -> Passage:
        if entry.id not in self._passages:
            text = entry.text
            if len(text) > _LONGEST_MESSAGE:
                text = text[:4500].rpartition("\n")[0] + "\n\n" + text[-1500:].partition("\n")[2]
            self._passages[entry.id] = Passage(text, heading=heading)
        return self._passages[entry.id]

    def same_call(self, call: Call, seq: int) -> Call | None:
        """The last call up to `seq` with the same tool and arguments."""
        calls = self._by_type[Call]
        for earlier in calls[self._indexed :]:
            if isinstance(earlier, Call):
                self._calls[_signature(earlier)].append(earlier)
        self._indexed = len(calls)
        return next(iter(last_up_to(self._calls.get(_signature(call), []), seq, 1)), None)


def last_up_to(entries: list[E], seq: int, most: int) -> list[E]:
    end = bisect_right(entries, seq, key=lambda entry: entry.seq)
    return entries[max(0, end - most) : end]


def _signature(call: Call) -> tuple[str, str]:
    # A shell call also carries a description, which is worded anew each time.
    return call.tool, command_of(call.tool, call.args) or json.dumps(call.args, sort_keys=True)


def argument_identifiers(call: Call) -> Iterator[tuple[str, str]]:
    """The identifiers that a call was given, each with its parameter's name. Secrets are left out."""
    for name, value in call.args.items():
        for text in _short_texts(value):
            if redact(f"{name}={text}") != f"{name}={text}":
                continue
            if " " in text:
                yield from ((name, found) for _, found in identifiers(text))
            elif is_identifier(text) or (name.lower().endswith("id") and len(text) > 3):
                yield name, text


def _short_texts(value: Json) -> Iterator[str]:
    if isinstance(value, (str, int)) and not isinstance(value, bool) and len(str(value)) <= 300:
        yield str(value)
    elif isinstance(value, list):
        yield from (item for item in value[:20] if isinstance(item, str) and len(item) <= 300)
