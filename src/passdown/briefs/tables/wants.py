"""What says which rows matter: the words of those who asked, and the ids that anyone went on to use."""

from collections.abc import Sequence
from functools import cached_property

from passdown.briefs.view import is_voice
from passdown.contract import Call, Entry, Message, Request
from passdown.contract.patterns import lazy_pattern
from passdown.contract.values import leaves
from passdown.text.remembering import remembered
from passdown.text.words import stems

_NAME = lazy_pattern(r"\w+")
_MOST_READ = 200
stems_of = remembered(stems)


def names_in(text: str) -> list[str]:
    return _NAME.findall(text)


class Wants:
    def __init__(self, entries: Sequence[Entry], task: str = "") -> None:
        self._entries = entries
        self._task = task

    @cached_property
    def spoken(self) -> dict[str, int]:
        """For each name that an agent or the user said or passed to a tool, the last place where they did."""
        spoken: dict[str, int] = {}
        for entry in self._entries[-_MOST_READ:]:
            if isinstance(entry, (Call, Request, Message)):
                said = "\n".join(leaves(entry.args)) if isinstance(entry, Call) else entry.text
                spoken.update(dict.fromkeys(names_in(said[:2000]), entry.seq))
        return spoken

    @cached_property
    def query(self) -> dict[str, float]:
        """The words that say what is wanted: the task's if there is one, or else the user's, the later ones more."""
        if self._task:
            return dict.fromkeys(sorted(stems(self._task[:1500])), 2.5)
        query: dict[str, float] = {}
        turns = [entry for entry in self._entries if isinstance(entry, (Request, Message))]
        asks = [turn for turn in turns if isinstance(turn, Request) or is_voice(turn, "instruction")]
        said = [turn for turn in turns if is_voice(turn, "agent")][-2:]
        for group, weight in ((said, 0.3), (asks[:1], 0.7), (asks[-12:-2], 0.7), (asks[-2:], 1.0)):
            for turn in group:
                query.update(dict.fromkeys(stems_of(turn.text[:1500]), weight))
        return query
