"""A second look at a short note, where every phrase can be accounted for. It adds findings, and takes some away."""

from passdown.audits.detectors.short_notes.excuses import is_excused
from passdown.audits.detectors.short_notes.findings import overlooked
from passdown.audits.detectors.short_notes.rules import changed_amounts, softened_rules
from passdown.audits.language.alignment import Alignment
from passdown.audits.language.passage import Passage
from passdown.audits.losses import Difference

_MOST_PHRASES = 40


def reviewed(found: list[Difference], sent: Passage, received: Passage) -> list[Difference]:
    if not all(side.short and len(side.phrases) <= _MOST_PHRASES for side in (sent, received)):
        return found
    notes = Alignment(sent, received)
    amounts = list(changed_amounts(notes))
    found = [
        *(each for each in amounts if not each.value),
        *softened_rules(notes),
        *(each for each in found if not is_excused(each, notes)),
    ]
    for new in overlooked(notes):
        if not any(each.sent in new.sent or new.sent in each.sent for each in found):
            found.append(new)
    return found + [each for each in amounts if each.value]
