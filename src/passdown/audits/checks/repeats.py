"""Work that was done twice, and dead ends that were walked twice, because the first try did not cross."""

from collections import Counter
from collections.abc import Iterator

from passdown.audits.checks.checked import Checked
from passdown.audits.evidence.calls import fetched_before, obstacle, page_of, quote_call, same_result
from passdown.audits.language.words import plain, share, terms
from passdown.audits.losses import Difference
from passdown.audits.traces.crossings import Crossing
from passdown.briefs import estimate_tokens
from passdown.briefs.whole import result_text
from passdown.calls import command_of
from passdown.contract import Call
from passdown.contract.text import count_of
from passdown.extract.commands import runs_of

_NEXT_CALLS, _RECENT = 40, 200
# Reading a few files or pages again costs too little to report.
_CHEAP_READING = 8000
# In long work, one wasted call and some reading done again are a matter of course.
_LONG_WORK = 15


def check_dead_ends_walked(hop: Crossing) -> Iterator[Checked]:
    walked = [entry for entry in hop.did if isinstance(entry, Call) and entry.outcome == "failed"]
    if hop.history or not walked:
        return
    had = _calls_had(hop)
    met = {obstacle(call): call for call in had} | {"": None}
    times = Counter(map(obstacle, walked))
    for call in walked[:_NEXT_CALLS]:
        earlier = met.get(obstacle(call))
        # A test that still fails was run again on purpose.
        if not earlier and not any(run.check for run in runs_of(call.tool, call.args)):
            same = hop.had.same_call(call, hop.seq)
            earlier = same if same and same.id not in hop.excused and same_result(same, call) else None
        if earlier and not _was_told(earlier, hop):
            why = f"{hop.receiver} was not told of this failure, and went on to fail in the same way"
            trifling = len(had) >= _LONG_WORK and times[obstacle(call)] == 1
            again = Difference("dead_end_dropped", quote_call(earlier), quote_call(call), why, possible=trifling)
            yield Checked(earlier.id, again, call.id)


def _calls_had(hop: Crossing) -> list[Call]:
    return [call for call in hop.had.latest(Call, hop.seq, _RECENT) if call.id not in hop.excused]


def _was_told(call: Call, hop: Crossing) -> bool:
    cause = terms(plain(call.error[:200]))
    retold = any(share(cause, sentence.terms) >= 0.5 for sentence in hop.passage.sentences.about(cause))
    return call.id in hop.cited or retold


def check_repeated_calls(hop: Crossing) -> Iterator[Checked]:
    if hop.history:
        return
    calls = hop.calls
    had = _calls_had(hop) if calls else []
    # An editing tool makes its agent read the file first, so that read could not have been saved.
    edited = {path for call in calls for path in call.files_changed}
    repeats: dict[str, tuple[Call, Call]] = {}
    for call in calls[:_NEXT_CALLS]:
        if call.outcome not in ("ok", "empty") or edited.intersection(call.files_read) or _was_asked_to_read(call, hop):
            continue
        earlier = hop.had.same_call(call, hop.seq)
        # Running the tests or a build again is a check, not a repeat.
        is_check = call.changed is not False and command_of(call.tool, call.args)
        if is_check or not (earlier and same_result(earlier, call)):
            earlier = fetched_before(call, had, hop.given)
        if earlier and earlier.id not in hop.excused and earlier.id not in hop.cited:
            repeats.setdefault(earlier.id, (earlier, call))
    again = [call for _, call in repeats.values()]
    only_reading = all(call.files_read or page_of(call) for call in again)
    if not only_reading or sum(len(result_text(call)) for call in again) > _CHEAP_READING:
        # One fresh look before acting on a fact is prudent.
        prudent = len(again) == 1 and any(call.changed and call.seq > again[0].seq for call in calls)
        yield _one_finding(list(repeats.values()), routine=prudent or len(had) >= _LONG_WORK)


def _was_asked_to_read(call: Call, hop: Crossing) -> bool:
    return hop.is_subtask and any(map(hop.passage.has_identifier, call.files_read))


def _one_finding(repeats: list[tuple[Call, Call]], *, routine: bool) -> Checked:
    earlier, call = max(repeats, key=lambda pair: (bool(pair[1].changed), len(result_text(pair[1]))))
    tokens = sum(estimate_tokens(result_text(again)) for _, again in repeats)
    why = f"the receiver made {count_of(len(repeats), 'call')} for results that the sender already had"
    if call.changed:
        why += "; this one changes things, so it may have taken effect twice"
    elif tokens >= 200:
        why += f", about {round(tokens, -2):,} tokens"
    trifling = routine and not call.changed
    repeat = Difference("work_repeated", quote_call(earlier), quote_call(call), why, possible=trifling)
    return Checked(earlier.id, repeat, call.id)
