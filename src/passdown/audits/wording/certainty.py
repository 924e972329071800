"""Things that arrived more certain than they left: guesses, open questions and failed look-ups."""

import re
from collections.abc import Iterator

from passdown.audits.language import cues
from passdown.audits.language.force import Force
from passdown.audits.language.grammar import PAST
from passdown.audits.language.passage import Clause, Passage
from passdown.audits.language.words import share, terms
from passdown.audits.losses import Difference
from passdown.audits.wording.alignment import Alignment

_ROUGH = re.compile(r"\b(?:roughly|approximately|about|around)\b")
_INABILITY = re.compile(r"\b(?:could|can|does) not (?:check|verify|confirm|test|reproduce)")
_ASKS = re.compile(r"^open |\b(?:whether|if|which|why)\b")


def lost_doubts(notes: Alignment) -> Iterator[Difference]:
    for doubt in notes.sent.clauses:
        if not (doubt.open or doubt.hedged) or doubt.is_resolved or cues.SMALL_TALK.search(doubt.words):
            continue
        # "Sort it out" asks for work, not for an answer.
        is_an_order = (doubt.command or doubt.force == Force.MUST) and not (doubt.open and _ASKS.search(doubt.words))
        fact = None if is_an_order else _as_a_fact(doubt, notes)
        if fact and doubt.open:
            yield Difference("open_as_settled", doubt.sentence, fact.sentence, "nothing that was sent answers this")
        elif fact:
            cue = cues.HEDGE.search(doubt.words)
            aside = doubt.after.sentence if doubt.after and not cue and doubt.after.sentence != doubt.sentence else ""
            why = f'"{cue[0]}" is gone, so a guess reads as a fact' if cue else "a guess reads as a fact"
            yield Difference("hedge_dropped", f"{doubt.sentence} {aside}".strip(), fact.sentence, why)


def _as_a_fact(doubt: Clause, notes: Alignment) -> Clause | None:
    """What asserts the thing that was in doubt, if nothing that arrived keeps the doubt."""
    lead = doubt.before
    about = lead if doubt.is_aside and lead and not lead.open else doubt
    if not notes.close:
        subject = terms(cues.OPEN.sub("", cues.HEDGE.sub("", about.words))) & about.terms
        return _stated_flatly(subject, about, notes)
    # "Who pays? Nobody has said" is one doubt.
    whole = Clause(f"{lead.text} {doubt.text}") if lead and "?" in lead.text and "?" not in doubt.text else doubt
    if notes.marked(whole, lambda phrase: _keeps(doubt, phrase, notes.sent)):
        return None
    flat = (
        each for each in notes.retelling(about) if each.force != Force.SHOULD and not cues.INQUIRY.search(each.words)
    )
    return next(flat, None)


def _keeps(doubt: Clause, phrase: Clause, sent: Passage) -> bool:
    if phrase.failed and _INABILITY.search(doubt.words):
        return True  # "I could not check the stock" reports a failure, and makes no claim.
    # A rough figure keeps just the doubt of another rough figure.
    if (
        _ROUGH.search(phrase.words)
        and (not doubt.quantities or _ROUGH.search(doubt.words))
        and cues.HEDGE.search(_ROUGH.sub("", doubt.words))
    ):
        phrase = Clause(_ROUGH.sub("", phrase.words))
    marks = (found[0] for found in cues.DOUBTFUL.finditer(phrase.words))
    return _is_tentative(phrase) or any(mark not in sent.words for mark in marks)


def _is_tentative(clause: Clause) -> bool:
    return clause.hedged or clause.open or bool(cues.APPROXIMATE.search(clause.words))


def _stated_flatly(subject: frozenset[str], doubt: Clause, notes: Alignment) -> Clause | None:
    """In a long text most of the subject must match before it is more than chance."""
    needed = max(0.7 * len(subject), min(3, len(subject)), 2)
    nearby = [each for each in notes.received.clauses.about(subject) if 2 * len(each.terms & subject) >= len(subject)]
    if any(_keeps(doubt, clause, notes.sent) for clause in nearby):
        return None
    for clause in nearby:
        shared = len(clause.terms & subject)
        if shared < needed or clause.force == Force.SHOULD or clause.command or cues.INQUIRY.search(clause.words):
            continue
        asserted = (
            own for own in notes.sent.clauses.about(clause.terms) if own is not doubt and not _is_tentative(own)
        )
        if not any(len(own.terms & clause.terms & subject) >= shared / 2 for own in asserted):
            return clause
    return None


def failures_as_empty(notes: Alignment) -> Iterator[Difference]:
    for failure in notes.sent.sentences:
        words = failure.words
        if not cues.FAILURE.search(words) or (failure.force == Force.MUST and not PAST.search(words)):
            continue
        if cues.FELL_SHORT.search(words) or not (notes.received.short or cues.LOOK_UP.search(words)):
            continue
        # In a short note, an absence that retells nothing else is about this.
        absences = notes.marked(failure, lambda phrase: cues.EMPTINESS.search(phrase.words)) if notes.close else []
        subject = failure.terms.union(*(each.terms for each in absences if not notes.retells_another(each, failure)))
        if claim := says_nothing_is_there(subject, notes.sent, notes.received):
            why = "the look-up failed, so nobody knows what is there"
            yield Difference("failure_as_empty", failure.text, claim.sentence, why)


def says_nothing_is_there(subject: frozenset[str], sent: Passage, received: Passage) -> Clause | None:
    """The clause that reports an absence about this subject, unless the failure is reported too."""
    nearby = received.clauses.about(subject)
    for clause in nearby:
        if not cues.EMPTINESS.search(clause.words) or clause.command or clause.hedged or clause.open:
            continue
        if not received.short and len(subject & clause.terms) < min(2, len(subject)):
            continue
        if any(
            cues.EMPTINESS.search(own.words) and not own.failed and share(clause.terms, own.terms) >= 0.5
            for own in sent.clauses.about(clause.terms)
        ):
            continue
        if not any(other and _admits_failure(other) for other in (*nearby, clause.before, clause.after)):
            return clause
    return None


def _admits_failure(clause: Clause) -> bool:
    # "No failures were found" admits none.
    absence = cues.EMPTINESS.search(clause.words)
    failure = cues.FAILURE.search(clause.words)
    return clause.failed and not (absence and failure and 0 <= failure.start() - absence.end() < 16)
