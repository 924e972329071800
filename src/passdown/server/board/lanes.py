"""Laying out a run as a lane for each agent, with handoffs as arrows. Places are percentages of the width."""

from itertools import groupby
from typing import NamedTuple

from passdown.runs import Attempt, Delegation

_MOST_ATTEMPTS_DRAWN = 4


class Arrow(NamedTuple):
    start: float
    end: float
    attempts: list[Attempt]
    current: bool
    """Whether it leads to the receiver that the handoff has now."""

    @property
    def direction(self) -> int:
        return 1 if self.end >= self.start else -1


class Row(NamedTuple):
    handoff: Delegation
    arrows: list[Arrow]
    back: Arrow | None
    """The result on its way to whoever asked for it."""


class Lanes(NamedTuple):
    places: dict[str, float]
    rows: list[Row]


def lay_out(handoffs: list[Delegation]) -> Lanes:
    names = dict.fromkeys(
        name
        for each in handoffs
        for name in (each.requester, each.sender, *(attempt.receiver for attempt in each.attempts), each.receiver)
    )
    places = {name: round((index + 0.5) * 100 / len(names), 2) for index, name in enumerate(names)}
    return Lanes(places, [_row(each, places) for each in handoffs])


def _row(handoff: Delegation, places: dict[str, float]) -> Row:
    """A handoff that fell back or was reassigned has an arrow for each receiver in turn."""
    turns = [(name, list(attempts)) for name, attempts in groupby(handoff.attempts, lambda each: each.receiver)]
    if not turns or turns[-1][0] != handoff.receiver:
        turns.append((handoff.receiver, []))
    arrows = [
        Arrow(places[handoff.sender], places[name], attempts[-_MOST_ATTEMPTS_DRAWN:], number == len(turns))
        for number, (name, attempts) in enumerate(turns, 1)
    ]
    returned = handoff.result and handoff.then == "return" and handoff.receiver != handoff.requester
    return Row(
        handoff, arrows, Arrow(places[handoff.receiver], places[handoff.requester], [], True) if returned else None
    )
