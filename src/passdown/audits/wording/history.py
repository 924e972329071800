"""What the sender learned on the way: approaches that failed, and the reasons for decisions."""

import re
from collections.abc import Iterator

from passdown.audits.language import cues
from passdown.audits.language.force import Force
from passdown.audits.language.passage import Clause, Passage
from passdown.audits.language.words import share, terms
from passdown.audits.losses import Difference

NOT_TOLD_IT_FAILED = "the receiver is not told that this already failed"
REASON_GONE = "the decision arrived without its reason"

_ANNOUNCES = re.compile(
    r"\b(?:decided|chose|picked|opted|selected|settled on|went with|going with|switched|rejected|postponed|dropped"
    r"|moved|declined|paused|withdrew|turned down|ruled out|pinned|disabled|sticking with|staying"
    r"|cancell?ed)\b"
)
_SETS_APART = re.compile(r"[:;] | [—–-] | \((?=(?:\S+ ){3})")
_CHOOSES = re.compile(rf"{_ANNOUNCES.pattern}|\b(?:instead of|rather than)\b")
_AFTERTHOUGHT = re.compile(
    r"(?:, (?:where|which|who|whose|with|after)| after| over (?=\w+ concerns)| for(?= (?!the|an?|my|our"
    r"|\d)\w+ \w+$)) .*"
)
_GROUNDS = re.compile(r"(?:ed|en|won|out) (?:on|for|over) (?!the|an?|\w+day)([a-z ]{3,30})$|: ((?:\S+ ){3}.*)")
_BEING = re.compile(r", (?:\w+ ){1,4}being .*")
_EXPLAINS = re.compile(r"(?:it|they|that|this|its|their|the (?:other|old|alternative)\w*)\b(?! will\b)")


def dropped_dead_ends(sent: Passage, received: Passage) -> Iterator[Difference]:
    for sentence in sent.sentences:
        cue = cues.DEAD_END.search(sentence.words)
        if (
            not cue
            or sentence.open
            or cues.OVERCOME.search(sentence.words)
            or sentence.words.startswith(("if ", "when "))
        ):
            continue
        quote, attempt = sentence.text, sent.sentences.only_in(sentence)
        if sentence.before and (sentence.is_aside or cues.POINTS_BACK.match(sentence.words)):
            quote, attempt = f"{sentence.before.text} {quote}", sent.sentences.only_in(sentence.before)
        elif lead := terms(sentence.words[: cue.start()]) & attempt:
            attempt = lead
        nearby = received.sentences.about(attempt)
        least = 1 if received.short else min(2, len(attempt))
        mentions = [other for other in nearby if len(other.terms & attempt) >= least or _lists(other, attempt)]
        if any(map(_says_it_failed, mentions)) or not attempt:
            continue
        if received.short and any(
            cues.DEAD_END.search(other.words) and not _from_elsewhere(other, sentence, sent)
            for other in received.sentences
        ):
            continue
        left = next((other.text for other in mentions if share(attempt, other.terms) >= 0.5), "")
        yield Difference("dead_end_dropped", quote, left, NOT_TOLD_IT_FAILED)


def _lists(sentence: Clause, attempt: frozenset[str]) -> bool:
    """A list of failures names each in a few words of its own, so half of the sender's are enough."""
    return bool(cues.FAILED_HEADING.search(sentence.heading)) and share(attempt, sentence.terms) >= 0.5


def _says_it_failed(sentence: Clause) -> bool:
    following = sentence.after
    return bool(
        cues.DEAD_END.search(sentence.words)
        or cues.FAILED_HEADING.search(sentence.heading)
        or (cues.TRIED.search(sentence.words) and not sentence.command)
        or (sentence.failed and not sentence.command)
        or (following and following.failed and cues.POINTS_BACK.match(following.words))
    )


def _from_elsewhere(other: Clause, sentence: Clause, sent: Passage) -> bool:
    return any(
        own is not sentence and share(other.terms, own.terms) >= 0.5 for own in sent.sentences.about(other.terms)
    )


def dropped_reasons(sent: Passage, received: Passage) -> Iterator[Difference]:
    for sentence in sent.sentences:
        if parts := _decision_and_reason(sentence, any_statement=received.short):
            quote, decision, reason = parts
            if difference := judge_reason(quote, terms(decision), terms(reason), received):
                yield difference


def judge_reason(quote: str, decision: frozenset[str], reason: frozenset[str], received: Passage) -> Difference | None:
    reason -= decision
    short = received.short
    kept = [
        other
        for other in received.sentences.about(decision)
        if share(decision, other.terms) >= (0.5 if short else 0.75) or (short and other.terms <= decision)
    ]
    if not kept or not reason or (not short and len(decision) < 3):
        return None
    if share(reason, received.sentences.terms) >= (0.3 if short else 0.5):
        return None
    # A reason in other words is still a reason.
    for other in kept:
        explained = (
            other.words.startswith(("as ", "with "))
            or cues.REASON.search(other.words)
            or cues.CONSEQUENCE.search(other.words)
        )
        if (aside := _GROUNDS.search(other.words)) and terms(aside[1] or aside[2]) - decision:
            return None
        if len(other.terms - decision) >= (1 if explained else 3) and (
            explained or not set(other.words[10:]).isdisjoint(":;(—,")
        ):
            return None
    return Difference("reason_dropped", quote, kept[0].text, REASON_GONE)


def _decision_and_reason(sentence: Clause, *, any_statement: bool) -> tuple[str, str, str] | None:
    words, quote, earlier = sentence.words, sentence.text, sentence.before
    if marker := cues.CONSEQUENCE.search(words):
        reason, decision = words[: marker.start()], words[marker.end() :]
        if not reason and earlier:
            quote, reason = f"{earlier.text} {quote}", earlier.words
    elif marker := cues.BECAUSE.search(words) or cues.REASON.search(words):
        decision, reason = words[: marker.start()], words[marker.end() :]
        if not decision and "," in reason:
            reason, _, decision = reason.partition(",")
        elif earlier and (not decision or decision in ("this is ", "that is ", "this was ")):
            quote, decision = f"{earlier.text} {quote}", earlier.words
    elif cues.DECISION.search(words) and _SETS_APART.search(words, 12):
        decision, reason = _SETS_APART.split(words)[-2:]
        if cues.DECISION.search(reason) or Clause(reason).command:
            return None
    elif found := _BEING.search(words) or (_CHOOSES.search(words) and _AFTERTHOUGHT.search(words)):
        decision, reason = words[: found.start()], found[0]
    elif (
        earlier
        and (_ANNOUNCES.search(earlier.words) or earlier.words.startswith(("we will ", "i will ")))
        and _explains(sentence, earlier)
    ):
        # "We went with B. It was the only one with an SLA."
        return f"{earlier.text} {quote}", earlier.words, words
    else:
        return None
    chosen = Clause(decision.strip())
    if cues.DECISION.search(chosen.words) or (chosen.command and not _gives_purpose(words)):
        return quote, decision, reason
    # Where little was said, whatever came with a "because" was meant to be understood by it.
    outright = cues.BECAUSE.search(words) or words.startswith(("given ", "to "))
    if any_statement and outright and not (sentence.hedged or chosen.failed or cues.SMALL_TALK.search(words)):
        return quote, decision, reason
    return None


def _explains(sentence: Clause, decision: Clause) -> bool:
    """Whether a remark points back at the decision before it, or is all that was said beside it."""
    if sentence.force != Force.REMARK:
        return False
    alone = not (decision.before or sentence.after or sentence.command or sentence.open or sentence.identifiers)
    is_news = len(sentence.terms) > 1 and not sentence.quantities and not cues.SMALL_TALK.search(sentence.words)
    return bool(_EXPLAINS.match(sentence.words)) or (alone and is_news)


def _gives_purpose(words: str) -> bool:
    """Whether the sentence only says what a task is for, which is no decision."""
    marker = cues.BECAUSE.search(words) or cues.REASON.search(words)
    return marker is not None and marker[0].startswith(("to ", "so", "in order"))
