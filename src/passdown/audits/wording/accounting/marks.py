"""Signs of a doubt, a setback or a decision. They are lenient, as they are never the whole evidence."""

import re

from passdown.audits.language import cues
from passdown.audits.language.alignment import Alignment
from passdown.audits.language.grammar import is_past
from passdown.audits.language.passage import Clause
from passdown.audits.wording.certainty import keeps_a_doubt

SETBACK = re.compile(
    r"\b(?:tried|attempt\w*|not|no|nothing|neither|none|never|zero|same|still|worse|only|without|flat|flop\w*|bust"
    r"|unchanged|barely|hardly|unworkable|impractical|stuck|declined|turned down|refused|rejected|ignored|bounced"
    r"|already|undid|reverted|wrecked|ruined|back un\w+ed)\b"
)
_PLANNED = re.compile(
    r"^(?!\w*thing|tried|trial|tested|attempted)\w+(?:ing|(?<!e)ed) (?!:)|\b(?:is|are) being \w+|\b(?:this"
    r"|next) (?:week|month|term|year)$"
)
_ROUGH = re.compile(r"\b(?:roughly|approximately|about|around)\b")
_NOT_YET = re.compile(r"\b(?:yet|so far|may or may not|neither|either)\b")


def doubts(clause: Clause, source: Clause, notes: Alignment) -> bool:
    """Whether a clause could be keeping the source's doubt. A rough figure keeps just that of another rough figure."""
    is_a_figure = source.quantities and not _ROUGH.search(source.words)
    if _ROUGH.search(clause.words) and not is_a_figure and cues.HEDGE.search(_ROUGH.sub("", source.words)):
        clause = Clause(_ROUGH.sub("", clause.words))
    gives_leave = " may " in source.words and re.search(r"\b(?:can|allowed|permitted|free to)\b", clause.words)
    return keeps_a_doubt(clause, notes.sent) or bool(gives_leave or _NOT_YET.search(clause.words))


def tells_of_a_setback(clause: Clause) -> bool:
    return clause.failed or (not clause.command and is_past(clause.words) and bool(SETBACK.search(clause.words)))


def follows_a_decision(clause: Clause, notes: Alignment) -> bool:
    decision = clause.before
    if decision is None or notes.arrived(decision) < 0.4 or _is_a_trial(decision) or cues.CHECKED.match(decision.words):
        return False
    return bool(cues.DECISION.search(f"{decision.heading} {decision.words}") or _PLANNED.search(decision.words))


def _is_a_trial(clause: Clause) -> bool:
    return clause.failed or bool(re.search(r"\b(?:tried|trial+ed|tested|attempted|piloted)\b", clause.words))


def with_its_question(source: Clause, notes: Alignment) -> Clause:
    """ "Who pays? Nobody has said" is one doubt."""
    for sentence in (each for each in notes.sent.sentences if each.text == source.text):
        before, after = sentence.before, sentence.after
        if "?" not in source.text and before and "?" in before.text:
            return Clause(f"{before.text} {source.text}")
        if "?" in source.text and after and "?" not in after.text and (after.open or cues.DOUBTFUL.search(after.words)):
            return Clause(f"{source.text} {after.text}")
    return source
