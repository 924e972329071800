"""A receiver that is sent round in circles: given a task again, or led to a call that it has already made."""

import re
from collections import Counter, defaultdict, deque
from dataclasses import dataclass

from passdown.audits.checks.checked import Checked
from passdown.audits.evidence.calls import quote_call, same_result
from passdown.audits.language.words import plain, terms
from passdown.audits.losses import Difference
from passdown.audits.traces.crossings import Crossing
from passdown.contract import Call, Message
from passdown.text.redaction import redact

_CARRY_ON = re.compile(r"(?:please )?(?:continue|keep|carry on|resume|scroll)\b")
_PARTICULAR = re.compile(r"(?<=[a-z,] )['\"]?([A-Z]\w*)|(\d+|(?<=/)[\w.-]{1,80}\w)")
_REMEMBERED_TASKS = 12
_ALIKE = 0.8


@dataclass(eq=False)
class _Task:
    terms: frozenset[str]
    particulars: frozenset[str]
    """Its names, numbers and paths. Two tasks that differ in one of these are different tasks."""
    hop: Crossing
    times: int = 1

    def same_as(self, other: "_Task") -> bool:
        alike = len(self.terms & other.terms) >= _ALIKE * len(self.terms | other.terms)
        return alike and len(self.terms) + len(self.particulars) >= 3 and self.particulars == other.particulars


def loops_in(hops: list[Crossing]) -> dict[Crossing, Checked]:
    """The hops that repeated an earlier one. Those that went back to one task or call are one finding."""
    asked = _Asked()
    found = {hop: repeat for hop in hops if (repeat := asked.check(hop))}
    times = Counter(repeat.entry_id for repeat in found.values())
    for hop, repeat in found.items():
        # Anyone tries a thing twice. A third time with the same result is a receiver that is stuck.
        if repeat.cause and repeat.difference and times[repeat.entry_id] > 1:
            tries = times[repeat.entry_id] + 1
            why = f"{hop.receiver} answered {tries} instructions with that one call, and got the same result each time"
            found[hop] = repeat._replace(difference=repeat.difference._replace(why=why, possible=False))
    return found


class _Asked:
    """What has been asked for so far. Show it each hop in order."""

    def __init__(self) -> None:
        self._tasks: dict[str, deque[_Task]] = defaultdict(lambda: deque(maxlen=_REMEMBERED_TASKS))
        self._latest: dict[str, Crossing] = {}
        self._first_try: dict[str, Call] = {}
        self._context_began = 0

    def check(self, hop: Crossing) -> Checked | None:
        if hop.kind == "compaction":
            self._context_began = hop.seq
            # A new plan starts its team afresh, so a task that was left unfinished has to be given again.
            for tasks in self._tasks.values():
                for left in [task for task in tasks if _is_unfinished(task.hop)]:
                    tasks.remove(left)
        task = self._task_again(hop)
        return self._call_again(hop) or task

    def _task_again(self, hop: Crossing) -> Checked | None:
        text = hop.task[:20000]
        if not text or _CARRY_ON.match(plain(text[:40])):
            return None
        task = _Task(terms(plain(text)), frozenset(map("".join, _PARTICULAR.findall(text))), hop)
        latest, self._latest[hop.receiver] = self._latest.get(hop.receiver), hop
        same = next((each for each in self._tasks[hop.receiver] if each.same_as(task)), None)
        if same is None:
            self._tasks[hop.receiver].append(task)
            return None
        earlier = same.hop
        same.times += earlier.given_id != hop.given_id
        if earlier.given_id == hop.given_id or (earlier is latest and _is_unfinished(earlier)):
            return None  # It is another attempt at one handoff, or a first nudge to carry on.
        where = f"at hop {earlier.number}" if earlier.number else f"in handoff {earlier.given_id}"
        why = f"{hop.receiver} has now been given this task {same.times} times, first {where}"
        # A receiver that takes one step at a time may be getting on with it.
        doubtful = _is_unfinished(earlier)
        repeat = Difference("work_repeated", redact(earlier.task), redact(hop.task), why, possible=doubtful)
        return Checked(earlier.given_id or "", repeat)

    def _call_again(self, hop: Crossing) -> Checked | None:
        """However an instruction is worded, it moved nothing on if all that came of it had been seen before."""
        earlier = None
        for call in hop.calls if hop.kind == "instruction" and hop.history else ():
            earlier = hop.had.same_call(call, hop.seq)
            if not earlier or earlier.seq <= self._context_began or not same_result(earlier, call):
                return None
        if not earlier:
            return None
        why = f"all that {hop.receiver} did with this instruction was to make that call again, with the same result"
        first = self._first_try[hop.calls[-1].id] = self._first_try.get(earlier.id, earlier)
        repeat = Difference("work_repeated", quote_call(first), redact(hop.task), why, possible=True)
        return Checked(first.id, repeat, cause=first.id)


def _is_unfinished(hop: Crossing) -> bool:
    """Whether a receiver that takes one step at a time has yet to say anything about this task."""
    answered = any(
        isinstance(entry, Message) and entry.voice == "agent" and entry.author == hop.receiver for entry in hop.did
    )
    return hop.kind == "instruction" and hop.history and not answered
