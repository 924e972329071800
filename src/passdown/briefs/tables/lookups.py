"""How much each structured result still matters."""

import math
from collections import Counter
from collections.abc import Callable

from passdown.briefs.tables.wants import Wants, names_in, stems_of
from passdown.contract import Call
from passdown.contract.values import leaves
from passdown.text.remembering import remembered

_COMPARED = 20  # calls of one tool
_COMPARED_CHARS = 4000
_ONE_OF_A_KIND = 1.2  # Nothing else in the record says what it says.


class Lookups:
    """An agent that reads five orders to find one has little use for the other four."""

    def __init__(
        self, calls: list[Call], wants: Wants, age: Callable[[Call], int], result: Callable[[Call], str]
    ) -> None:
        self._wants = wants
        self._age = age
        self._result = result
        self._by_tool: dict[str, list[Call]] = {}
        self._standing: dict[str, dict[str, float]] = {}
        for call in calls:
            if call.outcome == "ok":
                self._by_tool.setdefault(call.tool, []).append(call)

    def focus(self, call: Call) -> float:
        if call.tool not in self._standing:
            self._standing[call.tool] = self._compare(self._by_tool.get(call.tool, [])[-_COMPARED:])
        standing, age = self._standing[call.tool].get(call.id, 0.0), self._age(call)
        # A record stays true for longer than a command's output does, but the latest is what the next step acts on.
        focus = (0.5 + 0.5 * math.pow(0.5, age / 1.5)) * (0.35 + 0.65 * standing) + 0.6 * math.pow(0.5, age)
        if len(self._by_tool.get(call.tool, ())) == 1:
            focus = max(focus, _ONE_OF_A_KIND * (1.0 if self._result(call).startswith("{") else 0.7))
        return focus * math.pow(0.5, age / 40) * (0.4 if call.changed else 1)

    def _compare(self, calls: list[Call]) -> dict[str, float]:
        """From 0 to 1: how far each result, among those of one tool, holds what was asked for or was followed up."""
        wants = self._wants
        marks: dict[str, dict[str, float]] = {}
        for call in calls:
            text = " ".join([*leaves(call.args), self._result(call)[:_COMPARED_CHARS]])
            marks[call.id] = {word: wants.query[word] for word in sorted(stems_of(text) & wants.query.keys())}
            said = sorted(_ids_in(text) & wants.spoken.keys())
            marks[call.id].update((name, 2.0) for name in said if wants.spoken[name] > call.seq)
        spread = Counter(mark for found in marks.values() for mark in found)
        scores = {
            id: sum(w * (1 - spread[mark] / len(calls)) for mark, w in found.items()) for id, found in marks.items()
        }
        best = max(scores.values(), default=0)
        return {id: min(1.0, (score + 0.5) / (min(best, 3) + 0.5)) for id, score in scores.items()}


@remembered
def _ids_in(text: str) -> frozenset[str]:
    return frozenset(name for name in names_in(text) if len(name) > 5 and not name.isalpha())
