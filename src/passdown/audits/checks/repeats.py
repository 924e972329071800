"""Work that was done twice because the first result did not cross."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from typing import NamedTuple

from passdown.audits.checks.outcome import Checked, quote_call
from passdown.audits.checks.refetching import fetched_before
from passdown.audits.hops import Hop
from passdown.audits.language.words import plain, terms
from passdown.audits.losses import Difference
from passdown.briefs import estimate_tokens, redact
from passdown.briefs.whole import result_text
from passdown.contract import Call
from passdown.contract.text import count_of
from passdown.extract.calls import command_of

_CARRY_ON = re.compile(r"(?:please )?(?:continue|keep|carry on|resume|scroll)\b")
_PARTICULAR = re.compile(r"(?<=[a-z,] )['\"]?([A-Z]\w*)|(\d+|(?<=/)[\w.-]{1,80}\w)")
_NEXT_CALLS = 40
_REMEMBERED_TASKS = 12
_ALIKE = 0.8
_SMALL_FILES = 2000


def check_repeated_calls(hop: Hop) -> Iterator[Checked]:
    if hop.history:
        return
    calls = [entry for entry in hop.did if isinstance(entry, Call)]
    # An editing tool makes its agent read the file first, so that read could not have been saved.
    edited = {path for call in calls for path in call.files_changed}
    repeats: dict[str, tuple[Call, Call]] = {}
    for call in calls[:_NEXT_CALLS]:
        if edited.intersection(call.files_read):
            continue
        earlier = hop.had.same_call(call, hop.seq)
        identical = earlier is not None and call.result == earlier.result
        # Running the tests or a build again is a check, not a repeat.
        is_check = call.changed is not False and command_of(call.tool, call.args) and call.outcome != "failed"
        if is_check or not identical:
            earlier = fetched_before(call, hop)
        if not earlier or earlier.id in hop.excused:
            continue
        if f"[{earlier.id}]" in hop.given or (earlier.error and earlier.error in hop.given):
            continue  # The receiver was told, so the handoff is not at fault.
        if call.outcome == earlier.outcome == "failed":
            why = "the receiver made the same call, and it failed in the same way"
            yield Checked(
                earlier.id, Difference("dead_end_dropped", quote_call(earlier), quote_call(call), why), call.id
            )
        elif call.outcome in ("ok", "empty"):
            repeats.setdefault(earlier.id, (earlier, call))
    # A second glance at a small file or two costs too little to report.
    again = [call for _, call in repeats.values()]
    if any(not call.files_read for call in again) or sum(len(result_text(call)) for call in again) > _SMALL_FILES:
        yield _one_finding(list(repeats.values()))


def _one_finding(repeats: list[tuple[Call, Call]]) -> Checked:
    earlier, call = max(repeats, key=lambda pair: (bool(pair[1].changed), len(result_text(pair[1]))))
    tokens = sum(estimate_tokens(result_text(again)) for _, again in repeats)
    why = f"the receiver made {count_of(len(repeats), 'call')} for results that the sender already had"
    if call.changed:
        why += "; this one changes things, so it may have taken effect twice"
    elif tokens >= 200:
        why += f", about {round(tokens, -2):,} tokens"
    return Checked(earlier.id, Difference("work_repeated", quote_call(earlier), quote_call(call), why), call.id)


class Tasks:
    """The tasks given so far, to notice one being given again."""

    def __init__(self) -> None:
        self._given: dict[str, deque[_Task]] = defaultdict(lambda: deque(maxlen=_REMEMBERED_TASKS))

    def check(self, hop: Hop) -> Checked | None:
        text = hop.task[:20000]
        if not text or _CARRY_ON.match(plain(text[:40])):
            return None
        task = _Task(terms(plain(text)), frozenset(map("".join, _PARTICULAR.findall(text))), hop)
        earlier = next((each.hop for each in self._given[hop.receiver] if _same(each, task)), None)
        if earlier is None:
            self._given[hop.receiver].append(task)
        elif earlier.given_id != hop.given_id:  # Otherwise it is another attempt at one handoff.
            where = f"at hop {earlier.number}" if earlier.number else f"in handoff {earlier.given_id}"
            why = f"{hop.receiver} was already given this task {where}"
            return Checked(
                earlier.given_id or "", Difference("work_repeated", redact(earlier.task), redact(hop.task), why)
            )
        return None


class _Task(NamedTuple):
    terms: frozenset[str]
    particulars: frozenset[str]
    """Its names, numbers and paths. Two tasks that differ in one of these are different tasks."""
    hop: Hop


def _same(one: _Task, other: _Task) -> bool:
    alike = len(one.terms & other.terms) >= _ALIKE * len(one.terms | other.terms)
    return alike and len(one.terms) + len(one.particulars) >= 3 and one.particulars == other.particulars
