"""A receiver that is sent round in circles: given a task again, or led to a call that it has already made."""

import re
from collections import defaultdict, deque
from dataclasses import dataclass

from passdown.audits.checks.checked import Checked, quote_call
from passdown.audits.evidence.refetching import same_result
from passdown.audits.language.words import plain, terms
from passdown.audits.losses import Difference
from passdown.audits.traces.crossings import Crossing
from passdown.contract import Call, Message
from passdown.text.redaction import redact

_CARRY_ON = re.compile(r"(?:please )?(?:continue|keep|carry on|resume|scroll)\b")
_PARTICULAR = re.compile(r"(?<=[a-z,] )['\"]?([A-Z]\w*)|(\d+|(?<=/)[\w.-]{1,80}\w)")
_REMEMBERED_TASKS = 12
_ALIKE = 0.8


@dataclass
class _Task:
    terms: frozenset[str]
    particulars: frozenset[str]
    """Its names, numbers and paths. Two tasks that differ in one of these are different tasks."""
    hop: Crossing

    def same_as(self, other: "_Task") -> bool:
        alike = len(self.terms & other.terms) >= _ALIKE * len(self.terms | other.terms)
        return alike and len(self.terms) + len(self.particulars) >= 3 and self.particulars == other.particulars


class Loops:
    """What has been asked for so far. Show it each hop in order."""

    def __init__(self) -> None:
        self._tasks: dict[str, deque[_Task]] = defaultdict(lambda: deque(maxlen=_REMEMBERED_TASKS))
        self._latest: dict[str, Crossing] = {}
        self._first_try: dict[str, Call] = {}
        self._context_began = 0
        self._stall: Checked | None = None

    def check(self, hop: Crossing) -> Checked | None:
        if hop.kind == "compaction":
            self._context_began = hop.seq
        task, call = self._task_again(hop), self._call_again(hop)
        found, stall = call or task, self._stall
        # One stall is one finding, whichever way it shows at each step.
        self._stall = (stall or found) if found and hop.history else None
        return self._stall or found

    def _task_again(self, hop: Crossing) -> Checked | None:
        text = hop.task[:20000]
        if not text or _CARRY_ON.match(plain(text[:40])):
            return None
        task = _Task(terms(plain(text)), frozenset(map("".join, _PARTICULAR.findall(text))), hop)
        latest, self._latest[hop.receiver] = self._latest.get(hop.receiver), hop
        earlier = next((each.hop for each in self._tasks[hop.receiver] if each.same_as(task)), None)
        if earlier is None:
            self._tasks[hop.receiver].append(task)
            return None
        if earlier.given_id == hop.given_id or (earlier is latest and _is_unfinished(earlier)):
            return None  # It is another attempt at one handoff, or a first nudge to carry on.
        where = f"at hop {earlier.number}" if earlier.number else f"in handoff {earlier.given_id}"
        why = f"{hop.receiver} was already given this task {where}"
        return Checked(earlier.given_id or "", Difference("work_repeated", redact(earlier.task), redact(hop.task), why))

    def _call_again(self, hop: Crossing) -> Checked | None:
        """However an instruction is worded, it moved nothing on if all that came of it had been seen before."""
        calls = hop.calls if hop.kind == "instruction" and hop.history else []
        earlier = None
        for call in calls:
            earlier = hop.had.same_call(call, hop.seq)
            if not earlier or earlier.seq <= self._context_began or not same_result(earlier, call):
                return None
        if not earlier:
            return None
        first = self._first_try[calls[-1].id] = self._first_try.get(earlier.id, earlier)
        why = f"all that {hop.receiver} did next was to make the same call again, with the same result"
        return Checked(first.id, Difference("work_repeated", quote_call(first), redact(hop.task), why))


def _is_unfinished(hop: Crossing) -> bool:
    """Whether a receiver that takes one step at a time has yet to say anything about this task."""
    answered = any(
        isinstance(entry, Message) and entry.voice == "agent" and entry.author == hop.receiver for entry in hop.did
    )
    return hop.kind == "instruction" and hop.history and not answered
