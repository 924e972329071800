"""The guesses, questions, failures and decisions that a hop may have distorted or dropped."""

import re
from collections.abc import Iterator

from passdown.audits.checks.outcome import Checked, quote_call
from passdown.audits.detectors.certainty import (
    dropped_hedges,
    failures_as_empty,
    says_nothing_is_there,
    settled_questions,
)
from passdown.audits.detectors.history import dropped_dead_ends, dropped_reasons, judge_reason
from passdown.audits.hops import Hop
from passdown.audits.knowledge import last_up_to
from passdown.audits.language.passage import Passage
from passdown.audits.language.words import plain, terms
from passdown.audits.losses import Difference
from passdown.briefs import redact
from passdown.contract import Assumption, Call, DeadEnd, Decision, Finding, Message, Question, Statement
from passdown.extract import command_of
from passdown.extract.calls import name_words

_RECENT = 40
_LAST_MESSAGES = 3
_LONGEST_OWN_WORDS = 2500
_REALLY_ABSENT = re.compile(r"not found|no such|does not exist|not exist|404|no (?:results?|match)", re.IGNORECASE)
_TOOL_VERBS = terms("get list search find fetch query lookup look read check load retrieve details info status")


def check_certainty(hop: Hop) -> Iterator[Checked]:
    """Whatever arrived more certain than the sender had it."""
    if not hop.passage.english:
        return
    for entry, sent in _doubts(hop):
        if sent.english and entry.id not in hop.excused and not _is_quoted(entry, hop):
            found = [
                *failures_as_empty(sent, hop.passage),
                *settled_questions(sent, hop.passage),
                *dropped_hedges(sent, hop.passage),
            ]
            yield from (Checked(entry.id, difference) for difference in found if _is_distortion(difference, entry, hop))
    for call in _standing_failures(hop):
        claim = says_nothing_is_there(_subject(call), Passage(""), hop.passage)
        if claim and not _REALLY_ABSENT.search(call.error):
            why = "the call failed, so nobody knows what is there"
            yield Checked(call.id, Difference("failure_as_empty", quote_call(call), claim.sentence, why))


def check_lessons(hop: Hop) -> Iterator[Checked]:
    """The dead ends and reasons that did not arrive."""
    if hop.history or hop.kind == "reply" or not hop.passage.english:
        return
    for dead_end in hop.had.latest(DeadEnd, hop.seq, _RECENT):
        if (dead_end.evidence and dead_end.origin) or dead_end.id in hop.excused:
            continue  # A failed call is judged below, as a call.
        sent = Passage(redact(dead_end.text if dead_end.origin else f"{dead_end.text.rstrip('. ')}: did not work"))
        if _is_quoted(dead_end, hop):
            yield Checked(dead_end.id, None)
        elif dead_end.origin is None or _still_matters(dead_end, sent, hop):
            lost = next(dropped_dead_ends(sent, hop.passage), None)
            yield Checked(dead_end.id, lost and lost._replace(sent=redact(dead_end.text)))
    for call in _standing_failures(hop):
        if call.id not in hop.excused and not _REALLY_ABSENT.search(call.error) and hop.kind != "compaction":
            told = call.tool in hop.given or any(
                clause.failed for clause in hop.passage.sentences.about(_subject(call) | terms(plain(call.error[:200])))
            )
            if told or hop.kind in ("person", "pair") or _subject(call) & hop.passage.clauses.terms:
                why = "the receiver is not told that this call failed"
                yield Checked(call.id, None if told else Difference("dead_end_dropped", quote_call(call), "", why))
    for decision in hop.had.latest(Decision, hop.seq, _RECENT):
        if decision.id in hop.excused:
            continue
        if decision.because and not decision.origin:
            quote = redact(f"{decision.text} (because {decision.because})")
            yield Checked(
                decision.id,
                judge_reason(quote, terms(plain(decision.text)), terms(plain(decision.because)), hop.passage),
            )
        elif decision.because and not _is_quoted(decision, hop):
            yield from (Checked(decision.id, lost) for lost in dropped_reasons(hop.had.passage(decision), hop.passage))


def _is_distortion(difference: Difference, entry: Statement, hop: Hop) -> bool:
    # A question that was put to an agent is its task, and answering it is no loss.
    was_asked = difference.sent.endswith("?") and entry in hop.had.orders[-_RECENT:]
    return not was_asked and difference.received not in entry.text


def _doubts(hop: Hop) -> Iterator[tuple[Statement, Passage]]:
    """What the sender was still unsure of. A successful call since then may have settled it, so that ends the doubt."""
    worked = [call.seq for call in hop.had.latest(Call, hop.seq, _RECENT) if call.outcome == "ok"]
    said: list[Statement] = [
        message
        for message in hop.had.latest(Message, hop.seq, _LAST_MESSAGES)
        if message.voice == "agent"
        and not (hop.kind == "compaction" and "?" in message.text)
        and len(message.text) <= _LONGEST_OWN_WORDS
    ]
    orders = last_up_to(hop.had.orders, hop.seq, 1) if hop.kind != "reply" else []
    for entry in (*said, *orders):
        answered = (orders and entry.seq < orders[0].seq) or (entry in said[:-1] and "?" in entry.text)
        if entry.seq > max(worked, default=0) and not answered:
            yield entry, hop.had.passage(entry)
    for finding in hop.had.latest(Finding, hop.seq, _RECENT):
        if finding.origin is None and not finding.evidence and (finding.confidence or 1) < 0.9:
            yield finding, hop.had.passage(finding, "unverified")
    for kind, heading in ((Assumption, "assumed"), (Question, "open")):
        yield from (
            (entry, hop.had.passage(entry, heading))
            for entry in hop.had.latest(kind, hop.seq, _RECENT)
            if entry.origin is None
        )


def _is_quoted(entry: Statement, hop: Hop) -> bool:
    return f"[{entry.id}]" in hop.given if hop.kind == "handoff" else hop.had.passage(entry).words in hop.passage.words


def _standing_failures(hop: Hop) -> list[Call]:
    """Failed calls to tools that never worked afterwards. Shell and file errors are routine and are left out."""
    last = {call.tool: call for call in hop.had.latest(Call, hop.seq, _RECENT)}
    return [
        call
        for call in last.values()
        if call.outcome == "failed"
        and _subject(call)
        and not command_of(call.tool, call.args)
        and not any("path" in name for name in call.args)
    ]


def _subject(call: Call) -> frozenset[str]:
    return terms(" ".join(name_words(call.tool))) - _TOOL_VERBS


def _still_matters(dead_end: DeadEnd, sent: Passage, hop: Hop) -> bool:
    """Most setbacks were overcome long ago. One is worth reporting if it is recent and on the subject."""
    calls_since = sum(call.seq > dead_end.seq for call in hop.had.latest(Call, hop.seq, _RECENT))
    on_subject = len(sent.clauses.terms & hop.passage.clauses.terms) >= 2
    return calls_since <= 10 and (on_subject or hop.kind not in ("delegation", "instruction") or hop.passage.short)
