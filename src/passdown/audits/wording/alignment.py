"""Which phrase of a short note retells which clause of what was sent.

A rewording changes most words, but it keeps one mark of doubt for each doubt and one limit for each limit. So a mark in
the note that no other clause accounts for belongs to this one, and a clause with no words and no mark left was cut.
"""

from collections.abc import Callable
from functools import cached_property

from passdown.audits.language.passage import Clause, Passage
from passdown.audits.language.words import share

_MOST_PHRASES = 40


class Alignment:
    def __init__(self, sent: Passage, received: Passage) -> None:
        self.sent, self.received = sent, received

    @cached_property
    def close(self) -> bool:
        """Whether both are short enough to account for every phrase. If not, only a plain match counts."""
        return all(side.short and len(side.phrases) <= _MOST_PHRASES for side in (self.received, self.sent))

    @cached_property
    def _sent_keys(self) -> frozenset[str]:
        return frozenset().union(*(each.keys for each in self.sent.phrases))

    @cached_property
    def _received_keys(self) -> frozenset[str]:
        return frozenset().union(*(each.keys for each in self.received.phrases))

    def own(self, source: Clause) -> frozenset[str]:
        """What the rest of the sender's text does not say too."""
        return source.keys.difference(*(each.keys for each in self.sent.phrases if _apart(each, source)))

    def arrived(self, source: Clause) -> float:
        return share(self.own(source), self._received_keys)

    def novel(self, phrase: Clause) -> frozenset[str]:
        return phrase.keys - self._sent_keys

    def marked(self, source: Clause, test: Callable[[Clause], object]) -> list[Clause]:
        """The note's phrases that pass a test, except those that retell another clause which passes it too."""
        rivals = [each for each in self.sent.clauses if _apart(each, source) and test(each)]
        marked = (each for each in self.received.phrases if test(each) and not _claimed(each, source, rivals))
        # One that is made of other clauses' words alone is about those, whatever it sounds like.
        return [each for each in marked if _shared(each, source) or self.novel(each) or not each.keys]

    def retelling(self, source: Clause) -> list[Clause]:
        """The note's phrases that share some of its own words."""
        own = self.own(source)
        return [phrase for phrase in self.received.phrases if phrase.keys & own]

    def retells_another(self, phrase: Clause, source: Clause) -> bool:
        return _claimed(phrase, source, [each for each in self.sent.phrases if _apart(each, source)])


def _apart(one: Clause, other: Clause) -> bool:
    return one.text not in other.text and other.text not in one.text


def _shared(one: Clause, other: Clause) -> int:
    return len(one.keys & other.keys)


def _claimed(phrase: Clause, source: Clause, rivals: list[Clause]) -> bool:
    return any(_shared(phrase, rival) > _shared(phrase, source) for rival in rivals)
