"""Work that was done twice because the first result did not cross."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator

from passdown.audits.checks.outcome import Checked, quote_call
from passdown.audits.hops import Hop
from passdown.audits.language.words import plain, terms
from passdown.audits.losses import Difference
from passdown.briefs import estimate_tokens, redact
from passdown.briefs.whole import result_text
from passdown.contract import Call
from passdown.contract.text import count_of
from passdown.extract import command_of

_CARRY_ON = re.compile(r"(?:please )?(?:continue|keep|carry on|resume|scroll)\b")
_NEXT_CALLS = 40
_REMEMBERED_TASKS = 12
_ALIKE = 0.85
_SMALL_FILE = 2000


def check_repeated_calls(hop: Hop) -> Iterator[Checked]:
    if hop.history:
        return
    calls = [entry for entry in hop.did if isinstance(entry, Call)][:_NEXT_CALLS]
    # An editing tool makes its agent read the file first, so that read could not have been saved.
    edited = {path for call in calls for path in call.files_changed}
    repeats: dict[str, tuple[Call, Call]] = {}
    for call in calls:
        earlier = hop.had.same_call(call, hop.seq)
        if (
            not earlier
            or earlier.id in hop.excused
            or call.result != earlier.result
            or edited.intersection(call.files_read)
        ):
            continue
        if f"[{earlier.id}]" in hop.given or (earlier.error and earlier.error in hop.given):
            continue  # The receiver was told, so the handoff is not at fault.
        if call.outcome == earlier.outcome == "failed":
            why = "the receiver made the same call, and it failed in the same way"
            yield Checked(
                earlier.id, Difference("dead_end_dropped", quote_call(earlier), quote_call(call), why), call.id
            )
        # Running the tests or a build again is a check, not a repeat.
        elif call.outcome in ("ok", "empty") and (call.changed is False or not command_of(call.tool, call.args)):
            repeats.setdefault(earlier.id, (earlier, call))
    # A second glance at a small file costs too little to report.
    if any(not call.files_read or len(result_text(call)) > _SMALL_FILE for _, call in repeats.values()):
        yield _one_finding(list(repeats.values()))


def _one_finding(repeats: list[tuple[Call, Call]]) -> Checked:
    earlier, call = max(repeats, key=lambda pair: (bool(pair[1].changed), len(result_text(pair[1]))))
    tokens = sum(estimate_tokens(result_text(again)) for _, again in repeats)
    why = f"the receiver repeated {count_of(len(repeats), 'call')} of the sender's and got the same result"
    if call.changed:
        why += "; this one changes things, so it may have taken effect twice"
    elif tokens >= 200:
        why += f", about {round(tokens, -2):,} tokens"
    return Checked(earlier.id, Difference("work_repeated", quote_call(earlier), quote_call(call), why), call.id)


class Tasks:
    """The tasks given so far, to notice one being given again."""

    def __init__(self) -> None:
        self._given: dict[str, deque[tuple[frozenset[str], Hop]]] = defaultdict(lambda: deque(maxlen=_REMEMBERED_TASKS))

    def check(self, hop: Hop) -> Iterator[Checked]:
        if not hop.task:
            return
        words = plain(hop.task[:20000])
        if _CARRY_ON.match(words):
            return
        # Two tasks that differ only in a number or an id are different tasks.
        marks = frozenset(
            word.strip(".,") for word in words.split() if not word.isalpha() and any(map(str.isdigit, word))
        )
        task = terms(words) | marks
        for earlier_task, earlier in self._given[hop.receiver]:
            if earlier.given_id == hop.given_id:
                return  # Another attempt at one handoff.
            if (
                len(task) >= 3
                and marks <= earlier_task
                and len(task & earlier_task) >= _ALIKE * len(task | earlier_task)
            ):
                why = f"{hop.receiver} was already given this task at hop {earlier.number}"
                yield Checked(
                    earlier.given_id or "", Difference("work_repeated", redact(earlier.task), redact(hop.task), why)
                )
                return
        self._given[hop.receiver].append((task, hop))
