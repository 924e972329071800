"""Accounting for every phrase of a retelling. That shows what was cut, and what was just reworded."""

from passdown.audits.language.alignment import Alignment
from passdown.audits.language.passage import Passage
from passdown.audits.losses import Difference
from passdown.audits.wording.accounting.excuses import is_excused
from passdown.audits.wording.accounting.findings import overlooked

_MOST_PHRASES = 40


def reviewed(found: list[Difference], sent: Passage, received: Passage) -> list[Difference]:
    if not all(side.short and len(side.phrases) <= _MOST_PHRASES for side in (sent, received)):
        return found
    notes = Alignment(sent, received)
    found = [each for each in found if not is_excused(each, notes)]
    for new in overlooked(notes):
        if not any(each.sent in new.sent or new.sent in each.sent for each in found):
            found.append(new)
    return found
