"""Things that arrived more certain than they left: guesses, open questions and failed look-ups."""

from collections.abc import Callable, Iterator

from passdown.audits.language import cues
from passdown.audits.language.force import Force
from passdown.audits.language.passage import Clause, Passage
from passdown.audits.language.words import share, terms
from passdown.audits.losses import Difference


def dropped_hedges(sent: Passage, received: Passage) -> Iterator[Difference]:
    for guess in sent.clauses:
        if not guess.hedged or guess.is_aside or guess.open or guess.command or guess.force == Force.MUST:
            continue
        claim = terms(
            cues.HEDGE.sub(lambda cue: cue[0].removeprefix("may") if cue[0].startswith("may ") else "", guess.words)
        )
        fact = _stated_flatly(claim & guess.terms, guess, sent, received, 0.5, _is_tentative)
        if fact:
            cue = cues.HEDGE.search(guess.words)
            why = f'"{cue[0]}" is gone, so a guess reads as a fact' if cue else "a guess reads as a fact"
            own = guess.sentence if cue or not guess.after or guess.after.sentence == guess.sentence else ""
            yield Difference(
                "hedge_dropped",
                own or f"{guess.sentence} {guess.after.sentence if guess.after else ''}",
                fact.sentence,
                why,
            )


def dropped_approximations(sent: Passage, received: Passage) -> Iterator[Difference]:
    for clause in sent.clauses:
        rough = cues.APPROXIMATE.search(clause.words)
        for other in received.clauses.about(clause.terms)[:1] if rough and not clause.command else ():
            numbers = [
                found
                for found in other.quantities
                if rough and rough[0][-1] in found.text and found.dimension != "time"
            ]
            if not _is_tentative(other) and any(found.equals(own) for found in numbers for own in clause.quantities):
                yield Difference(
                    "hedge_dropped", clause.sentence, other.sentence, "a rough figure reads as an exact one"
                )


def settled_questions(sent: Passage, received: Passage) -> Iterator[Difference]:
    for question in sent.clauses:
        if not question.open or cues.SMALL_TALK.search(question.words):
            continue
        subject = terms(cues.OPEN.sub("", question.words)) & question.terms
        if question.is_aside and question.before and not question.before.open:
            subject = question.before.terms
        if answer := _stated_flatly(subject, question, sent, received, 0.4, _is_tentative):
            yield Difference(
                "open_as_settled", question.sentence, answer.sentence, "nothing that was sent answers this"
            )


def failures_as_empty(sent: Passage, received: Passage) -> Iterator[Difference]:
    for failure in sent.sentences:
        if not received.short and not cues.LOOK_UP.search(failure.words):
            continue
        if not cues.FAILURE.search(failure.words) or failure.force == Force.MUST:
            continue
        if claim := says_nothing_is_there(failure.terms, sent, received):
            why = "the look-up failed, so nobody knows what is there"
            yield Difference("failure_as_empty", failure.text, claim.sentence, why)


def says_nothing_is_there(subject: frozenset[str], sent: Passage, received: Passage) -> Clause | None:
    """The clause that reports an absence about this subject, unless the failure is reported too."""
    nearby = received.clauses.about(subject)
    if len(received.clauses) == 1 and len(sent.sentences) == 1:
        nearby = list(received.clauses)
    for clause in nearby:
        if (
            not cues.EMPTINESS.search(clause.words)
            or clause.force == Force.MUST
            or clause.command
            or _is_tentative(clause)
        ):
            continue
        if not received.short and len(subject & clause.terms) < min(2, len(subject)):
            continue
        if any(
            cues.EMPTINESS.search(own.words) and not _admits_failure(own) and share(clause.terms, own.terms) >= 0.5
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


def _is_tentative(clause: Clause) -> bool:
    return clause.hedged or clause.open or bool(cues.APPROXIMATE.search(clause.words))


def _stated_flatly(
    subject: frozenset[str],
    source: Clause,
    sent: Passage,
    received: Passage,
    least: float,
    tentative: Callable[[Clause], bool],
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
    if any(tentative(clause) and len(clause.terms & subject) >= min(needed, len(subject) / 2) for clause in nearby):
        return None
    for clause in nearby:
        shared = len(clause.terms & subject)
        if shared < needed and not (short and shared >= 2 and share(clause.terms, subject) >= 0.6):
            continue
        if cues.INQUIRY.search(clause.words):
            continue
        if tentative(clause) or clause.force == Force.SHOULD or (clause.command and not source.open):
            continue
        if clause.after and clause.after.is_aside and tentative(clause.after):
            continue
        rivals = (own for own in sent.clauses.about(clause.terms) if own is not source and not tentative(own))
        if not any(
            len(own.terms & clause.terms) >= shared for own in rivals if not (source.is_aside and own is source.before)
        ):
            return clause
    return None
