"""The dead ends and reasons that should have crossed a hop."""

from collections.abc import Iterator
from functools import lru_cache

from passdown.audits.checks.checked import Checked
from passdown.audits.checks.failed_calls import standing_failures, subject_of
from passdown.audits.evidence.calls import quote_call
from passdown.audits.language.passage import Passage
from passdown.audits.language.words import plain, terms
from passdown.audits.losses import Difference
from passdown.audits.traces.crossings import Crossing
from passdown.audits.wording.alignment import Alignment
from passdown.audits.wording.lessons import dropped_dead_ends, dropped_reasons, judge_reason
from passdown.contract import Call, DeadEnd, Decision
from passdown.text.redaction import redact

_RECENT = 40
_CALLS_AGO = 10


def check_lessons(hop: Crossing) -> Iterator[Checked]:
    if not hop.history and hop.kind != "reply" and hop.passage.english:
        yield from _dead_ends(hop)
        yield from _failed_calls(hop)
        yield from _reasons(hop)


def _dead_ends(hop: Crossing) -> Iterator[Checked]:
    for dead_end in hop.had.latest(DeadEnd, hop.seq, _RECENT):
        if (dead_end.evidence and dead_end.origin) or dead_end.id in hop.excused:
            continue  # A failed call is judged as a call.
        if hop.quotes(dead_end):
            yield Checked(dead_end.id, None)
            continue
        sent = _read_dead_end(dead_end.text if dead_end.origin else f"{dead_end.text.rstrip('. ')}: did not work")
        if dead_end.origin is None or _still_matters(dead_end, sent, hop):
            lost = next(dropped_dead_ends(Alignment(sent, hop.retelling)), None)
            yield Checked(dead_end.id, lost and lost._replace(sent=redact(dead_end.text)))


@lru_cache(maxsize=256)
def _read_dead_end(text: str) -> Passage:
    return Passage(text)


def _still_matters(dead_end: DeadEnd, sent: Passage, hop: Crossing) -> bool:
    """Most setbacks were overcome long ago. One is worth reporting if it is recent and on the subject."""
    calls_since = sum(call.seq > dead_end.seq for call in hop.had.latest(Call, hop.seq, _RECENT))
    on_subject = len(sent.clauses.terms & hop.passage.clauses.terms) >= 2
    return calls_since <= _CALLS_AGO and (on_subject or not hop.is_subtask or hop.passage.short)


def _failed_calls(hop: Crossing) -> Iterator[Checked]:
    for call in standing_failures(hop):
        if hop.kind == "handoff" and call.id in hop.cited:
            yield Checked(call.id, None)
            continue
        mentions = hop.passage.sentences.about(subject_of(call) | terms(plain(call.error[:200])))
        if call.tool in hop.given or any(sentence.failed for sentence in mentions):
            yield Checked(call.id, None)
        elif _could_be_tried_again(call, hop):
            why = "the receiver is not told that this call failed"
            yield Checked(call.id, Difference("dead_end_dropped", quote_call(call), "", why))


def _could_be_tried_again(call: Call, hop: Crossing) -> bool:
    if hop.kind != "compaction":
        return hop.is_whole_handover or bool(subject_of(call) & hop.passage.clauses.terms)
    # One failure long ago was worked around, unless the agent went back to that tool.
    tried_again = any(later.tool == call.tool for later in hop.calls)
    return tried_again or call in hop.had.latest(Call, hop.seq, _CALLS_AGO)


@lru_cache(maxsize=256)
def _read_decision(text: str, because: str) -> tuple[str, frozenset[str], frozenset[str]]:
    """Its quotation, and the terms of the choice and the reason. Every hop for a while asks for the same ones."""
    return redact(f"{text} (because {because})"), terms(plain(text)), terms(plain(because))


def _reasons(hop: Crossing) -> Iterator[Checked]:
    for decision in hop.had.latest(Decision, hop.seq, _RECENT):
        if not decision.because or decision.id in hop.excused:
            continue
        if hop.quotes(decision) and hop.kind == "handoff":
            yield Checked(decision.id, None)
        elif decision.origin is None:
            if lost := judge_reason(*_read_decision(decision.text, decision.because), hop.retelling):
                yield Checked(decision.id, lost)
        elif not hop.quotes(decision):
            yield from (
                Checked(decision.id, lost)
                for lost in dropped_reasons(Alignment(hop.had.passage(decision), hop.retelling))
            )
