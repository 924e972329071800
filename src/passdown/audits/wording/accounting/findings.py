"""Losses that show only once every phrase is accounted for."""

import re
from collections.abc import Iterator
from functools import partial

from passdown.audits.language import cues
from passdown.audits.language.alignment import Alignment
from passdown.audits.language.force import Force
from passdown.audits.language.grammar import PAST, is_attempt, is_past
from passdown.audits.language.passage import Clause
from passdown.audits.losses import Difference
from passdown.audits.wording.accounting.marks import (
    SETBACK,
    doubts,
    follows_a_decision,
    tells_of_a_setback,
    with_its_question,
)
from passdown.audits.wording.certainty import GUESS_AS_FACT, LOOK_UP_FAILED, UNANSWERED, is_inability
from passdown.audits.wording.history import NOT_TOLD_IT_FAILED, REASON_GONE

_OPENS_A_REASON = re.compile(
    r"(?:because|since (?!\d|last)|as (?:the|it|we|they|he|she|there)|so (?:that|people|it|no\w*)|given"
    r"|(?:owing|due) to|in (?:response to|light of|view of)|to (?:avoid|prevent|stop|spare|protect|give|keep|let|allow"
    r"|save|make))\b"
)
_IS_DOWN = re.compile(r"\b(?:(?:is|are) (?:down|offline|unreachable|unavailable)|will not (?:load|open)|spins)\b")


def overlooked(notes: Alignment) -> Iterator[Difference]:
    yield from _failures_as_empty(notes)
    yield from _lost_doubts(notes)
    yield from _cut_dead_ends(notes)
    yield from _cut_reasons(notes)


def _lost_doubts(notes: Alignment) -> Iterator[Difference]:
    for doubt in notes.sent.clauses:
        if not (doubt.hedged or doubt.open) or doubt.command or doubt.is_resolved or doubt.force == Force.MUST:
            continue
        facts = [
            phrase
            for phrase in notes.retelling(doubt)
            if not phrase.command and phrase.force != Force.SHOULD and not cues.INQUIRY.search(phrase.words)
        ]
        kept = notes.marked(with_its_question(doubt, notes), partial(_may_doubt, doubt=doubt, notes=notes))
        if facts and notes.arrived(doubt) >= 0.2 and not kept and not cues.SMALL_TALK.search(doubt.words):
            if doubt.open:
                yield Difference("open_as_settled", doubt.sentence, facts[0].sentence, UNANSWERED)
            else:
                yield Difference("hedge_dropped", doubt.sentence, facts[0].sentence, GUESS_AS_FACT)


def _may_doubt(phrase: Clause, doubt: Clause, notes: Alignment) -> bool:
    return (
        doubts(phrase, doubt, notes)
        or bool(cues.DOUBTFUL.search(phrase.words))
        or (phrase.failed and is_inability(doubt))
    )


def _failures_as_empty(notes: Alignment) -> Iterator[Difference]:
    for failure in notes.sent.sentences:
        words = failure.words
        happened = PAST.search(words) if failure.force == Force.MUST else is_past(words) or _IS_DOWN.search(words)
        if (
            not (happened and cues.FAILURE.search(words))
            or cues.DEAD_END.search(words)
            or cues.FELL_SHORT.search(words)
        ):
            continue
        if notes.marked(failure, partial(_admits_failure, failure=failure, notes=notes)):
            continue
        for claim in notes.marked(failure, _is_an_absence):
            is_about_it = claim.keys & failure.keys or not notes.retells_another(claim, failure)
            if is_about_it and not claim.command and not _is_an_absence(failure):
                yield Difference("failure_as_empty", failure.text, claim.sentence, LOOK_UP_FAILED)


def _admits_failure(phrase: Clause, failure: Clause, notes: Alignment) -> bool:
    return doubts(phrase, failure, notes) or (phrase.failed and not _is_an_absence(phrase))


def _is_an_absence(clause: Clause) -> bool:
    return bool(cues.EMPTINESS.search(clause.words))


def _cut_dead_ends(notes: Alignment) -> Iterator[Difference]:
    for sentence in (*notes.sent.sentences, *filter(_names_its_own_attempt, notes.sent.clauses)):
        words = sentence.words
        plainly_gone = _names_its_own_attempt(sentence) and notes.own(sentence) and not notes.retelling(sentence)
        is_a_setback = _is_news(sentence) and is_past(words) and SETBACK.search(words)
        if not (plainly_gone or (is_a_setback and notes.was_cut(sentence))):
            continue
        if cues.OVERCOME.search(words) or cues.CHECKED.match(words) or sentence.force == Force.MUST:
            continue
        may_be_a_reason = not is_attempt(words) and follows_a_decision(sentence, notes)
        if not may_be_a_reason and not notes.marked(sentence, tells_of_a_setback):
            yield Difference("dead_end_dropped", sentence.sentence, "", NOT_TOLD_IT_FAILED)


def _names_its_own_attempt(clause: Clause) -> bool:
    says_it_failed = bool(cues.DEAD_END.search(clause.words)) and not clause.is_aside
    return says_it_failed or clause.words.startswith(("neither did", "nor did"))


def _cut_reasons(notes: Alignment) -> Iterator[Difference]:
    for reason in (*notes.sent.sentences, *notes.sent.phrases):
        decision = _decision_behind(reason, notes) if _is_news(reason) else None
        is_a_rule = reason.force == Force.MUST and not (is_past(reason.words) or _OPENS_A_REASON.match(reason.words))
        if decision is None or is_a_rule:
            continue
        stands_alone = (each for each in notes.received.phrases if not notes.retells_another(each, reason))
        # A reason that was announced as one is seldom retold in fewer words and with no sign of it.
        room = max(2, len(notes.own(reason))) if _OPENS_A_REASON.match(reason.words) else 2
        spare = any(len(notes.novel(each)) >= room for each in stands_alone)
        if notes.own(reason) and notes.arrived(reason) < 0.25 and not spare and not notes.marked(reason, _explains):
            quote = " ".join(dict.fromkeys([decision.sentence, reason.sentence]))
            yield Difference("reason_dropped", quote, notes.retelling(decision)[0].sentence, REASON_GONE)


def _explains(phrase: Clause) -> bool:
    explained = cues.REASON.search(phrase.words) or re.search(r"\b(?:why|reason|as|so)\b", phrase.words)
    return bool(explained) and not phrase.command


def _is_news(clause: Clause) -> bool:
    chat = cues.SMALL_TALK.search(clause.words) or cues.RELAXED.search(clause.words)
    return len(clause.keys) > 1 and not (clause.command or clause.open or chat)


def _decision_behind(reason: Clause, notes: Alignment) -> Clause | None:
    """The neighbour that arrived, if this phrase says why."""
    if reason.after and reason.after.words.startswith("which is why") and notes.arrived(reason.after) >= 0.25:
        return reason.after
    if reason.before and reason.words.endswith("that is why") and notes.arrived(reason.before) >= 0.25:
        return reason.before
    if _OPENS_A_REASON.match(reason.words):
        beside = [each for each in (reason.before, reason.after) if each and each.sentence == reason.sentence]
        if arrived := [each for each in beside if notes.arrived(each) >= 0.25 and not (each.failed or each.hedged)]:
            return arrived[0]
    return reason.before if follows_a_decision(reason, notes) else None
