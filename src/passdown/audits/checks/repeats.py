"""Work that was done twice because the first result did not cross."""

from collections.abc import Iterator

from passdown.audits.checks.checked import Checked, quote_call
from passdown.audits.evidence.refetching import fetched_before, same_result
from passdown.audits.losses import Difference
from passdown.audits.traces.crossings import Crossing
from passdown.briefs import estimate_tokens
from passdown.briefs.whole import result_text
from passdown.calls import command_of
from passdown.contract import Call
from passdown.contract.text import count_of

_NEXT_CALLS = 40
# Reading a few files again costs too little to report.
_CHEAP_READING = 8000
_LONG_WORK, _TRIFLING_TOKENS = 15, 10_000


def check_repeated_calls(hop: Crossing) -> Iterator[Checked]:
    if hop.history:
        return
    calls = hop.calls
    # An editing tool makes its agent read the file first, so that read could not have been saved.
    edited = {path for call in calls for path in call.files_changed}
    repeats: dict[str, tuple[Call, Call]] = {}
    for call in calls[:_NEXT_CALLS]:
        if edited.intersection(call.files_read) or _was_asked_to_read(call, hop):
            continue
        earlier = hop.had.same_call(call, hop.seq)
        identical = earlier is not None and same_result(earlier, call)
        # Running the tests or a build again is a check, not a repeat.
        is_check = call.changed is not False and command_of(call.tool, call.args) and call.outcome != "failed"
        if is_check or not identical:
            earlier = fetched_before(call, hop)
        if not earlier or earlier.id in hop.excused:
            continue
        if earlier.id in hop.cited or (earlier.error and earlier.error in hop.given):
            continue  # The receiver was told, so the handoff is not at fault.
        if call.outcome == earlier.outcome == "failed":
            why = "the receiver made the same call, and it failed in the same way"
            yield Checked(
                earlier.id, Difference("dead_end_dropped", quote_call(earlier), quote_call(call), why), call.id
            )
        elif call.outcome in ("ok", "empty"):
            repeats.setdefault(earlier.id, (earlier, call))
    again = [call for _, call in repeats.values()]
    if any(not call.files_read for call in again) or sum(len(result_text(call)) for call in again) > _CHEAP_READING:
        yield _one_finding(list(repeats.values()), len(hop.had.latest(Call, hop.seq, _LONG_WORK)) == _LONG_WORK)


def _was_asked_to_read(call: Call, hop: Crossing) -> bool:
    return hop.is_subtask and any(map(hop.passage.has_identifier, call.files_read))


def _one_finding(repeats: list[tuple[Call, Call]], in_long_work: bool) -> Checked:
    earlier, call = max(repeats, key=lambda pair: (bool(pair[1].changed), len(result_text(pair[1]))))
    tokens = sum(estimate_tokens(result_text(again)) for _, again in repeats)
    why = f"the receiver made {count_of(len(repeats), 'call')} for results that the sender already had"
    if call.changed:
        why += "; this one changes things, so it may have taken effect twice"
    elif tokens >= 200:
        why += f", about {round(tokens, -2):,} tokens"
    trifling = in_long_work and not call.changed and tokens < _TRIFLING_TOKENS
    repeat = Difference("work_repeated", quote_call(earlier), quote_call(call), why, possible=trifling)
    return Checked(earlier.id, repeat, call.id)
