"""Signs of doubt and of failure. They are lenient, as one is enough to show that a rewording kept the point."""

import re

from passdown.audits.detectors.certainty import keeps_a_doubt
from passdown.audits.language import cues
from passdown.audits.language.alignment import Alignment
from passdown.audits.language.grammar import is_past
from passdown.audits.language.passage import Clause

SETBACK = re.compile(
    r"\b(?:tried|attempt\w*|not|no|nothing|neither|none|never|zero|same|still|worse|only|without|flat|flop\w*|bust"
    r"|unchanged|barely|hardly|unworkable|impractical|stuck|declined|turned down|refused|rejected|ignored|bounced"
    r"|already|back un\w+ed)\b"
)
_NOT_YET = re.compile(r"\b(?:yet|so far|may or may not|neither|either)\b")


def doubts(clause: Clause, notes: Alignment) -> bool:
    rough = cues.APPROXIMATE.search(clause.words)
    if rough and rough[0] in notes.sent.words and not (clause.hedged or clause.open):
        return False
    return keeps_a_doubt(clause, notes.sent) or bool(_NOT_YET.search(clause.words))


def tells_of_a_setback(clause: Clause) -> bool:
    return clause.failed or (not clause.command and is_past(clause.words) and bool(SETBACK.search(clause.words)))


def with_its_question(source: Clause, notes: Alignment) -> Clause:
    """ "Who pays? Nobody has said" is one doubt."""
    for sentence in notes.sent.sentences:
        if sentence.text == source.text and "?" not in source.text and sentence.before and "?" in sentence.before.text:
            return Clause(f"{sentence.before.text} {source.text}")
    return source
