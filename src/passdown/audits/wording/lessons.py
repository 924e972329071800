"""What the sender learned on the way: approaches that failed, and the reasons for decisions."""

import re
from collections.abc import Iterator

from passdown.audits.language import cues
from passdown.audits.language.force import Force
from passdown.audits.language.grammar import is_attempt, is_past
from passdown.audits.language.passage import Clause, Passage
from passdown.audits.language.words import share, terms
from passdown.audits.losses import Difference
from passdown.audits.wording.alignment import Alignment

_REASON_GONE = "the decision arrived without its reason"
# Too weak to mark a dead end alone, but enough for a sentence about the past that was cut outright.
_SETBACK = re.compile(
    r"\b(?:tried|attempt\w*|not|no|nothing|neither|none|never|zero|same|still|worse|only|without|flat|flop\w*|bust"
    r"|unchanged|barely|hardly|unworkable|impractical|stuck|declined|turned down|refused|rejected|ignored|bounced"
    r"|already|undid|reverted|again|just|fail\w*|broke|errored|wrecked)\b"
)
_PLANNED = re.compile(
    r"^(?!\w*thing)\w+(?:ing|(?<!e)ed) (?!:)|\b(?:is|are) being \w+|\b(?:this|next) (?:week|month|year)$"
)
_TRIAL = re.compile(r"\b(?:tried|trial\w*|tested|attempted|piloted)\b")
_OPENS_A_REASON = re.compile(
    r"(?:because|since (?!\d|last)|as (?:the|it|we|they|he|she|there)|so (?:that|people|it|no\w*)|given"
    r"|(?:owing|due) to|in (?:response to|light of|view of)|to (?:avoid|prevent|stop|spare|protect|give|keep|let|allow"
    r"|save|make))\b"
)
_SETS_APART = re.compile(r"[:;] | [—–-] | \((?=(?:\S+ ){3})")


def dropped_dead_ends(notes: Alignment) -> Iterator[Difference]:
    for sentence in notes.sent.sentences:
        if (
            sentence.open
            or sentence.command
            or sentence.words.startswith(("if ", "when "))
            or cues.OVERCOME.search(sentence.words)
        ):
            continue
        if not (cues.DEAD_END.search(sentence.words) or (notes.close and _is_a_cut_setback(sentence, notes))):
            continue
        # "That did not help" is about the sentence before it.
        tried = (
            sentence.before
            if sentence.before and sentence.is_aside and cues.POINTS_BACK.match(sentence.words)
            else sentence
        )
        attempt = notes.sent.sentences.only_in(tried)
        attempt = attempt & terms(cues.DEAD_END.split(tried.words)[0]) or attempt
        least = 1 if notes.received.short else min(2, len(attempt))
        mentions = [
            other
            for other in notes.received.sentences.about(attempt)
            if len(other.terms & attempt) >= least or cues.FAILED_HEADING.search(other.heading)
        ]
        setbacks = notes.marked(sentence, _went_badly) if notes.close else []
        reworded = any(each.keys & notes.own(sentence) or cues.DEAD_END.search(each.words) for each in setbacks)
        if attempt and not reworded and not any(_says_it_failed(other) for other in mentions):
            left = next((other.text for other in mentions if share(attempt, other.terms) >= 0.5), "")
            quote = " ".join(dict.fromkeys([tried.text, sentence.text]))
            yield Difference("dead_end_dropped", quote, left, "the receiver is not told that this already failed")


def _is_a_cut_setback(sentence: Clause, notes: Alignment) -> bool:
    words = sentence.words
    if not (_is_news(sentence) and is_past(words)) or sentence.force == Force.MUST or cues.CHECKED.match(words):
        return False
    outcome = f"{words} {sentence.after.words}" if sentence.after and not notes.retelling(sentence.after) else words
    went_badly = _SETBACK.search(outcome) or " but " in outcome if is_attempt(words) else _SETBACK.search(words)
    is_cut = bool(notes.own(sentence)) and notes.arrived(sentence) < 0.34
    may_be_a_reason = not is_attempt(words) and follows_a_decision(sentence, notes)
    return bool(went_badly) and not may_be_a_reason and is_cut and not notes.marked(sentence, _went_badly)


def _went_badly(phrase: Clause) -> bool:
    return phrase.failed or (not phrase.command and is_past(phrase.words) and bool(_SETBACK.search(phrase.words)))


def _says_it_failed(sentence: Clause) -> bool:
    return sentence.failed or (not sentence.command and bool(cues.TRIED.search(sentence.words)))


def _is_news(clause: Clause) -> bool:
    chat = cues.SMALL_TALK.search(clause.words) or cues.RELAXED.search(clause.words)
    return len(clause.keys) > 1 and not (clause.command or clause.open or chat)


def follows_a_decision(clause: Clause, notes: Alignment) -> bool:
    decision = clause.before
    if decision is None or decision.failed or notes.arrived(decision) < 0.4:
        return False
    if _TRIAL.search(decision.words) or cues.CHECKED.match(decision.words):
        return False
    return bool(cues.DECISION.search(f"{decision.heading} {decision.words}") or _PLANNED.search(decision.words))


def dropped_reasons(notes: Alignment) -> Iterator[Difference]:
    for sentence in notes.sent.sentences:
        decision, reason = _decision_and_reason(sentence.words, any_statement=notes.received.short)
        if lost := judge_reason(sentence.text, terms(decision), terms(reason), notes.received):
            yield lost
    for cut in (*notes.sent.sentences, *notes.sent.phrases) if notes.close else ():
        behind = _decision_behind(cut, notes) if _is_news(cut) else None
        if behind is None or not notes.own(cut) or notes.arrived(cut) >= 0.25:
            continue
        # A reason that was announced as one is seldom retold in fewer words and with no sign of it.
        room = max(2, len(notes.own(cut))) if _OPENS_A_REASON.match(cut.words) else 2
        spare = (each for each in notes.received.phrases if not notes.retells_another(each, cut))
        if not any(len(notes.novel(each)) >= room for each in spare):
            quote = " ".join(dict.fromkeys([behind.sentence, cut.sentence]))
            yield Difference("reason_dropped", quote, notes.retelling(behind)[0].sentence, _REASON_GONE)


def _decision_behind(reason: Clause, notes: Alignment) -> Clause | None:
    """The neighbour that arrived, if this phrase says why."""
    if reason.after and reason.after.words.startswith("which is why") and notes.arrived(reason.after) >= 0.25:
        return reason.after
    beside = (reason.before, reason.after) if _OPENS_A_REASON.match(reason.words) else ()
    arrived = (each for each in beside if each and each.sentence == reason.sentence and notes.arrived(each) >= 0.25)
    return next(arrived, reason.before if follows_a_decision(reason, notes) else None)


def _decision_and_reason(words: str, *, any_statement: bool) -> tuple[str, str]:
    if marker := cues.CONSEQUENCE.search(words):
        reason, decision = words[: marker.start()], words[marker.end() :]
    elif marker := cues.BECAUSE.search(words) or cues.REASON.search(words):
        decision, reason = words[: marker.start()], words[marker.end() :]
        if not decision:
            reason, _, decision = reason.partition(",")
    elif _SETS_APART.search(words, 12):
        decision, reason = _SETS_APART.split(words)[-2:]
    else:
        return "", ""
    # Where little was said, whatever came with a "because" was meant to be understood by it.
    outright = any_statement and (cues.BECAUSE.search(words) or words.startswith(("given ", "to ")))
    return (decision, reason) if outright or cues.DECISION.search(decision) else ("", "")


def judge_reason(quote: str, decision: frozenset[str], reason: frozenset[str], received: Passage) -> Difference | None:
    reason -= decision
    short = received.short
    if not reason or (not short and len(decision) < 3):
        return None
    kept = [
        other
        for other in received.sentences.about(decision)
        if share(decision, other.terms) >= (0.5 if short else 0.75) or (short and other.terms <= decision)
    ]
    if not kept or share(reason, received.sentences.terms) >= (0.3 if short else 0.5):
        return None
    # A reason in other words is still a reason.
    for other in kept:
        explained = cues.REASON.search(other.words) or cues.CONSEQUENCE.search(other.words)
        new = len(other.terms - decision)
        if new and (explained or (new >= 3 and not set(other.words[10:]).isdisjoint(":;(—,"))):
            return None
    return Difference("reason_dropped", quote, kept[0].text, _REASON_GONE)
