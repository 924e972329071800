"""Things that arrived more certain than they left: guesses, open questions and failed look-ups."""

import re
from collections.abc import Iterator

from passdown.audits.language import cues
from passdown.audits.language.force import Force
from passdown.audits.language.grammar import PAST, is_question
from passdown.audits.language.passage import Clause, Passage
from passdown.audits.language.words import plain, share, terms
from passdown.audits.losses import Difference

GUESS_AS_FACT = "a guess reads as a fact"
UNANSWERED = "nothing that was sent answers this"
LOOK_UP_FAILED = "the look-up failed, so nobody knows what is there"


def dropped_hedges(sent: Passage, received: Passage) -> Iterator[Difference]:
    for guess in sent.clauses:
        if not guess.hedged or guess.is_aside or _asks(guess) or guess.command or guess.force == Force.MUST:
            continue
        if is_inability(guess):
            continue
        claim = terms(
            cues.HEDGE.sub(lambda cue: cue[0].removeprefix("may") if cue[0].startswith("may ") else "", guess.words)
        )
        fact = _stated_flatly(claim & guess.terms, guess, sent, received, 0.5)
        if fact:
            cue = cues.HEDGE.search(guess.words)
            why = f'"{cue[0]}" is gone, so a guess reads as a fact' if cue else GUESS_AS_FACT
            own = guess.sentence if cue or not guess.after or guess.after.sentence == guess.sentence else ""
            yield Difference(
                "hedge_dropped",
                own or f"{guess.sentence} {guess.after.sentence if guess.after else ''}",
                fact.sentence,
                why,
            )


def is_inability(clause: Clause) -> bool:
    """ "I could not check the stock" reports a failure, and makes no claim."""
    found = cues.HEDGE.search(clause.words)
    return bool(
        found and found[0].startswith("not ") and clause.words[: found.start()].endswith(("could ", "does ", "can "))
    )


def _asks(clause: Clause) -> bool:
    return clause.open and (
        bool(cues.OPEN.search(clause.words)) or not clause.words.endswith("?") or is_question(clause.words)
    )


def settled_questions(sent: Passage, received: Passage) -> Iterator[Difference]:
    for question in sent.clauses:
        if not question.open or question.is_resolved or cues.SMALL_TALK.search(question.words):
            continue
        if question.command and not re.search(r"^open |\b(?:whether|if|which|why)\b", question.words):
            continue  # "Sort it out" and "can you send it?" ask for work, not for an answer.
        subject = terms(cues.OPEN.sub("", question.words)) & question.terms
        if question.is_aside and question.before and not question.before.open:
            if cues.HEDGE.search(question.before.words) and question.before.sentence == question.sentence:
                continue  # "It may be Friday, but she was not sure" is one guess.
            subject = question.before.terms
        elif question.hedged and not _asks(question):
            continue  # It is a guess, said with a rising voice.
        if answer := _stated_flatly(subject, question, sent, received, 0.4):
            yield Difference("open_as_settled", question.sentence, answer.sentence, UNANSWERED)


def failures_as_empty(sent: Passage, received: Passage) -> Iterator[Difference]:
    for failure in sent.sentences:
        if not received.short and not cues.LOOK_UP.search(failure.words):
            continue
        if cues.FELL_SHORT.search(failure.words):
            continue
        if not cues.FAILURE.search(failure.words) or (failure.force == Force.MUST and not PAST.search(failure.words)):
            continue
        if " unless " in failure.words:
            continue  # It says what is allowed, not what happened.
        if claim := says_nothing_is_there(failure.terms, sent, received):
            yield Difference("failure_as_empty", failure.text, claim.sentence, LOOK_UP_FAILED)


def says_nothing_is_there(subject: frozenset[str], sent: Passage, received: Passage) -> Clause | None:
    """The clause that reports an absence about this subject, unless the failure is reported too."""
    nearby = received.clauses.about(subject)
    if len(received.clauses) == 1 and len(sent.sentences) == 1:
        nearby = list(received.clauses)
    for clause in nearby:
        if (
            not cues.EMPTINESS.search(clause.words)
            or (clause.force == Force.MUST and not _is_a_bare_absence(clause, sent))
            or clause.command
            or any(_is_tentative(Clause(part, clause.heading)) for part in _parts_up_to_absence(clause))
            or (clause.after and clause.after.is_aside and _is_tentative(clause.after))
        ):
            continue
        if not received.short and len(subject & clause.terms) < min(2, len(subject)):
            continue
        if any(
            cues.EMPTINESS.search(own.words) and not _follows_a_failure(own) and share(clause.terms, own.terms) >= 0.5
            for own in sent.clauses.about(clause.terms)
        ):
            continue
        if not any(other and _admits_failure(other) for other in (*nearby, clause.before, clause.after)):
            return clause
    return None


def _parts_up_to_absence(clause: Clause) -> list[str]:
    """Doubt about the next item of a list is no doubt about this one."""
    return [part for part in clause.text.split(", and ") if cues.EMPTINESS.search(plain(part))]


def _is_a_bare_absence(clause: Clause, sent: Passage) -> bool:
    """ "No entries in the log" has the form of a ban, and is one only if the sender had such a rule."""
    rules = (own for own in sent.clauses.about(clause.terms) if own.force == Force.MUST)
    return clause.words.startswith(("no ", "nothing ")) and not any(rules)


def _admits_failure(clause: Clause) -> bool:
    # "No failures were found" admits none.
    absence = cues.EMPTINESS.search(clause.words)
    failure = cues.FAILURE.search(clause.words)
    return clause.failed and not (absence and failure and 0 <= failure.start() - absence.end() < 16)


def _follows_a_failure(clause: Clause) -> bool:
    """As in "the sensor was off, so we have no readings"."""
    lead = clause.before
    return _admits_failure(clause) or bool(
        lead and ", so " in clause.sentence and lead.sentence == clause.sentence and lead.failed
    )


def _is_tentative(clause: Clause) -> bool:
    return clause.hedged or clause.open or bool(cues.APPROXIMATE.search(clause.words))


def keeps_a_doubt(clause: Clause, sent: Passage) -> bool:
    marks = (found[0] for found in cues.DOUBTFUL.finditer(clause.words))
    return _is_tentative(clause) or any(mark not in sent.words for mark in marks)


def _stated_flatly(
    subject: frozenset[str],
    source: Clause,
    sent: Passage,
    received: Passage,
    least: float,
) -> Clause | None:
    """The clause that asserts the subject, if no clause keeps the doubt and the sender never asserted it."""
    # The longer the text, the more of the subject must match before it is more than chance.
    short = received.short
    needed = (
        max(least * len(subject), min(2, len(subject) - 1), 1)
        if short
        else max(0.7 * len(subject), min(3, len(subject)), 2)
    )
    nearby = received.clauses.about(subject)
    if any(
        keeps_a_doubt(clause, sent) and len(clause.terms & subject) >= min(needed, len(subject) / 2)
        for clause in nearby
    ):
        return None
    for clause in nearby:
        shared = len(clause.terms & subject)
        retold = short and share(clause.terms, subject) >= (0.6 if shared >= 2 else 1)
        answers = (
            source.open and max(len(sent.clauses), len(received.clauses)) <= 3 and clause.terms - sent.clauses.terms
        )
        if shared < needed and not retold and not answers:
            continue
        if cues.INQUIRY.search(clause.words):
            continue
        if keeps_a_doubt(clause, sent) or clause.force == Force.SHOULD or (clause.command and not source.open):
            continue
        if clause.after and clause.after.is_aside and keeps_a_doubt(clause.after, sent):
            continue
        rivals = (own for own in sent.clauses.about(clause.terms) if own is not source and not _is_tentative(own))
        if not any(
            len(own.terms & clause.terms) >= shared and len(own.terms & clause.terms & subject) >= shared / 2
            for own in rivals
            if not (source.is_aside and own is source.before)
        ):
            return clause
    return None
