"""Identifiers and amounts that did not arrive, or arrived altered."""

import re
from collections.abc import Iterator

from passdown.audits.language.identifiers import look_alike
from passdown.audits.language.numbers import MONEY, Quantity
from passdown.audits.language.passage import Clause, Passage
from passdown.audits.language.words import share
from passdown.audits.losses import Difference

_FULL_NAME = re.compile(r"(?<=[a-z] )(?:[A-Z][a-z]{2,20} ){1,2}[A-Z][a-z]{2,20}\b")
_NAMES_A_NUMBER = re.compile(
    r"\b(?:port|room|gate|seat|line|page|order|ticket|invoice|account|number|no\.|id|code|pin|version|build|flight"
    r"|ending(?: in)?"
    r"|extension|ext\.?|unit|suite|bed|bay|lot|batch|case|issue|pr|zip|table|platform|locker)(?: is|:)? #?$",
    re.IGNORECASE,
)


def lost_values(sent: Passage, received: Passage) -> Iterator[Difference]:
    for clause in sent.clauses:
        for _, identifier in clause.identifiers:
            if not received.has_identifier(identifier):
                yield lost_identifier(identifier, clause, sent, received)
        for name in _FULL_NAME.findall(clause.text) if clause.command else ():
            if not any(map(received.has_identifier, name.split())):
                yield lost_identifier(name, clause, sent, received)
        for quantity in clause.quantities:
            if not received.has_quantity(quantity) and (difference := lost_quantity(quantity, clause, sent, received)):
                yield difference


def lost_identifier(identifier: str, clause: Clause, sent: Passage, received: Passage) -> Difference:
    nearby = received.clauses.about(clause.terms)
    for other in nearby or list(received.clauses)[:4]:
        for _, found in other.identifiers:
            if look_alike(identifier, found) and not sent.has_identifier(found):
                return Difference(
                    "value_lost", clause.sentence, other.sentence, f"{identifier} became {found}", identifier
                )
    nearest = next((other.sentence for other in nearby if share(clause.terms, other.terms) >= 0.4), "")
    return Difference("value_lost", clause.sentence, nearest, f"{identifier} is gone", identifier)


def lost_quantity(quantity: Quantity, clause: Clause, sent: Passage, received: Passage) -> Difference | None:
    """The loss, if the work turns on this amount. One in a passing remark may go with the remark."""
    english = sent.english and received.english
    retold = [
        other
        for other in (received.clauses.about(clause.terms) if english else received.clauses)
        if not english or share(clause.terms, other.terms) > 0.5 or share(other.terms, clause.terms) >= 0.6
    ]
    for other in retold:
        for found in other.quantities:
            comparable = found.dimension == quantity.dimension or found.number == quantity.number
            if (
                comparable
                and not sent.has_quantity(found)
                and (found.number > 1 or found.text[-1].isdigit() or found.dimension)
            ):
                return Difference(
                    "value_lost", clause.sentence, other.sentence, f"{quantity.text} became {found.text}", quantity.text
                )
    label = _NAMES_A_NUMBER.search(clause.text[max(0, quantity.start - 24) : quantity.start])
    casual = quantity.text.lower().startswith(("a ", "an ", "half")) or (quantity.number < 3 and not quantity.dimension)
    if label or quantity.dimension in MONEY or (not casual and (retold or clause.command)):
        nearest = retold[0].sentence if retold and english else ""
        return Difference("value_lost", clause.sentence, nearest, f"{quantity.text} is gone", quantity.text)
    return None
