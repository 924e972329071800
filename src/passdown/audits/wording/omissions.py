"""Words that were cut outright, judged by their grammar where no known phrase marks them.

Rules, doubts and setbacks come in more idioms than a list can hold. If nothing in a short note could be a rewording of
what was cut, its tense, mood and polarity are enough to say what it was.
"""

import re
from collections.abc import Iterator

from passdown.audits.language import cues
from passdown.audits.language.force import Force, is_limiting, is_negative, may_be_rule
from passdown.audits.language.grammar import is_attempt, is_past, is_personal
from passdown.audits.language.passage import Clause, Passage
from passdown.audits.language.words import share, term, term_list, terms
from passdown.audits.losses import Difference
from passdown.audits.wording.certainty import GUESS_AS_FACT
from passdown.audits.wording.history import NOT_TOLD_IT_FAILED
from passdown.audits.wording.rules import RULE_GONE

_SETBACK = re.compile(
    r"\b(?:not|no|nothing|neither|none|never|nobody|zero|same|still|but|yet|worse|too|again|anyway|regardless|just"
    r"|only|wash|bust|miss|ignor\w+|bounc\w+|wrong|unchanged|barely|hardly|little|back|which|who|briefly)\b"
)
_NO_EFFECT = re.compile(
    r"\b(?:did|has|have|had) not (?!yet|been\b)\w+|\bneither (?:did|has|have)\b|\bbounced?\b|\blet (?:me|us) down"
    r"|\b(?:made|brought|gave|had|did|got|was|produced|offered) (?:no|little|nothing)\b"
    r"|^(?!\w*thing)\w{2,30}ing\b.{0,80}\b(?:(?:just|only|merely) \w+s|same|no|not|nothing|worse|still|fails|breaks)\b"
    r"|\b(?:barely|hardly|scarcely) \w+|\b(?:was|were|got|went|been|proved) (?:\w+ )?(?:ignored|unanswered|rejected"
    r"|refused|declined|returned|denied|failure|flop|disaster|mistake|disappoint\w+|pointless|hopeless|inadequate"
    r"|insufficient)\b"
)
_EXCLUDES = re.compile(
    r"\b(?:not|no|never|nothing|nobody|none|only(?! (?:one|\w+) (?:with|that)\b)|nil|without|unless|until|till|except"
    r"|alone|exclusively|regardless"
    r"|whatever|(?:is|are) (?:out|off)|too \w+ (?:for|to)|allergic|at least|at most|or (?:less|more|under|later"
    r"|earlier)|should|needs?|max|tops|objects? to|oppos\w+|hates?|go(?:es)? (?:straight|directly)|each|every|always)\b"
)
_FRAME_OF_DOUBT = re.compile(
    r"\b(?:if|unless|pending|would|could|not|like|some|someone|somebody|people|sources?|say|says|said|told|insists?"
    r"|swears?|maintains?|hear|heard|early|initial|so far|for now|rough\w*|quick|only (?:\w+ed|a)|without|that$)\b"
)
_FRAME_OF_FACT = re.compile(
    r"\b(?:confirm\w*|verif\w+|check(?:ed)?|know|knew|prov\w+|show\w*|found|saw|measured|tested|sure|certain\w*"
    r"|definite\w*|doubt|clear\w*|note|fyi|remind\w*|mention\w*|agreed|decided|promised|discussed|wondering|ask\w*"
    r"|(?:as|like) (?:i|we|you)|afraid|glad|happy|pleased|sad|aware|notic\w+|reali[sz]\w+|learn\w+|discover\w+|remember"
    r"|forget|news|fact|problem|issue|turns? out|means)\b"
)


def unmarked_losses(sent: Passage, received: Passage) -> Iterator[Difference]:
    new = [clause for clause in received.clauses if clause.terms - sent.clauses.terms]
    if not any(clause.failed or cues.TRIED.search(clause.words) for clause in new):
        yield from _dead_ends(sent, received)
    if not any(is_limiting(clause.words) for clause in new):
        reworded = any(len(clause.terms - sent.clauses.terms) > 1 for clause in new)
        yield from _rules(sent, received, any_form=received.short and not reworded)
    for kept in received.clauses if received.short else ():
        for whole in sent.sentences.about(kept.terms)[:1]:
            if kept.terms <= whole.terms and not cues.SMALL_TALK.search(whole.words):
                yield from _cut_frame(whole, kept, received)


def _dead_ends(sent: Passage, received: Passage) -> Iterator[Difference]:
    for sentence in sent.sentences:
        if sentence.open or sentence.command or not _is_cut(sentence, sent.sentences.only_in(sentence), received):
            continue
        if cues.OVERCOME.search(sentence.words) or (cues.CHECKED.match(sentence.words) and not sentence.failed):
            continue
        after = sentence.after
        outcome = after if after and share(after.terms, received.clauses.terms) < 0.5 else sentence
        story = f"{sentence.words} {outcome.words}"
        tried = is_attempt(sentence.words) and (_SETBACK.search(story) or cues.FAILURE.search(story))
        if tried or (_NO_EFFECT.search(sentence.words) and not is_personal(sentence.words)):
            yield Difference("dead_end_dropped", sentence.text, "", NOT_TOLD_IT_FAILED)


def _rules(sent: Passage, received: Passage, *, any_form: bool) -> Iterator[Difference]:
    for clause in sent.clauses:
        if clause.force == Force.MUST or clause.hedged or clause.open or cues.REASON.match(clause.words):
            continue
        narrows = clause.force == Force.REMARK and may_be_rule(clause.words)
        binds = narrows or (any_form and _sounds_binding(clause, received))
        if binds and _is_cut(clause, sent.clauses.only_in(clause), received):
            yield Difference("rule_dropped", clause.sentence, "", RULE_GONE)


def _cut_frame(whole: Clause, fact: Clause, received: Passage) -> Iterator[Difference]:
    """A claim that arrived in its own words, without the doubt that someone had put round it."""
    flat = fact.force == Force.REMARK and not (fact.hedged or fact.open or fact.command or is_negative(fact.words))
    stood = not (whole.command or whole.open or whole.is_resolved or cues.OVERCOME.search(whole.words))
    if flat and stood and len(fact.terms) > 1 and any(_casts_doubt(each, received) for each in _frames(whole, fact)):
        yield Difference("hedge_dropped", whole.text, fact.sentence, GUESS_AS_FACT)


def _frames(sentence: Clause, fact: Clause) -> tuple[str, str]:
    """What the sentence says before the fact, and after it."""
    words = re.findall(r"[\w']+", sentence.words)
    inside = [place for place, word in enumerate(words) if term(word) in fact.terms] or [0, len(words)]
    return re.sub(r" (?:the|an?)$", "", " ".join(words[: inside[0]])), " ".join(words[inside[-1] + 1 :])


def _casts_doubt(frame: str, received: Passage) -> bool:
    if " " not in frame or len(terms(frame)) > 3 or terms(frame) & received.clauses.terms:
        return False
    return bool(_FRAME_OF_DOUBT.search(frame)) and not _FRAME_OF_FACT.search(frame)


def _is_cut(clause: Clause, own: frozenset[str], received: Passage) -> bool:
    return bool(own) and share(own, received.clauses.terms) < 0.34 and not cues.SMALL_TALK.search(clause.words)


def _sounds_binding(clause: Clause, received: Passage) -> bool:
    if len(clause.terms) + len(clause.quantities) < 2 or clause.force == Force.MAY or cues.RELAXED.search(clause.words):
        return False
    if clause.command:
        # If its verb arrived, the instruction did, and only some particular is missing.
        return not received.clauses.terms.intersection(term_list(clause.words)[:1])
    return bool(_EXCLUDES.search(clause.words)) and not is_past(clause.words) and not is_personal(clause.words)
