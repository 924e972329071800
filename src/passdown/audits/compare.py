"""Comparing the text that was sent with the text that arrived."""

from collections.abc import Iterable

from passdown.audits.detectors.certainty import (
    dropped_approximations,
    dropped_hedges,
    failures_as_empty,
    settled_questions,
)
from passdown.audits.detectors.history import dropped_dead_ends, dropped_reasons
from passdown.audits.detectors.omissions import unmarked_losses
from passdown.audits.detectors.rules import changed_orders, judge_rule, rules_in
from passdown.audits.detectors.short_notes import reviewed
from passdown.audits.detectors.values import lost_values
from passdown.audits.language.passage import Passage
from passdown.audits.language.words import plain
from passdown.audits.losses import Difference


def compare(sent: Passage, received: Passage) -> list[Difference]:
    """Everything that `received` lost. Text that is not English is checked for its values alone."""
    if not (sent.english and received.english):
        return one_for_each(lost_values(sent, received))
    found = [
        *failures_as_empty(sent, received),
        *dropped_dead_ends(sent, received),
        *settled_questions(sent, received),
        *filter(None, (judge_rule(rule, sent, received) for rule in rules_in(sent))),
        *dropped_hedges(sent, received),
        *dropped_approximations(sent, received),
        *dropped_reasons(sent, received),
        *changed_orders(sent, received),
        *unmarked_losses(sent, received),
    ]
    found = [*reviewed(found, sent, received), *lost_values(sent, received)]
    return one_for_each(difference for difference in found if not arrived_whole(difference, received))


def arrived_whole(difference: Difference, received: Passage) -> bool:
    """A sentence that arrived word for word is not lost, though words set around a rule can still weaken it."""
    words = plain(difference.sent)
    if difference.kind == "rule_weakened" and not any(
        sentence.words == words.rstrip(".! ") for sentence in received.sentences
    ):
        return False
    return difference.kind not in ("value_lost", "work_repeated") and words in received.words


def one_for_each(differences: Iterable[Difference]) -> list[Difference]:
    """The first finding about each sentence. A dropped rule takes its amounts with it, and that is one loss."""
    kept: dict[tuple[str, str], Difference] = {}
    explained: set[str] = set()
    for difference in differences:
        if difference.sent in explained:
            continue
        kept.setdefault((difference.value, "" if difference.value else difference.sent), difference)
        if not difference.value:
            explained.add(difference.sent)
    return list(kept.values())
