"""Comparing the text that was sent with the text that arrived."""

from collections.abc import Iterable

from passdown.audits.language.passage import Passage
from passdown.audits.language.windows import windows
from passdown.audits.language.words import plain
from passdown.audits.losses import Difference
from passdown.audits.wording.accounting import reviewed
from passdown.audits.wording.certainty import (
    dropped_hedges,
    failures_as_empty,
    settled_questions,
)
from passdown.audits.wording.history import dropped_dead_ends, dropped_reasons
from passdown.audits.wording.omissions import unmarked_losses
from passdown.audits.wording.rules import judge_rule, rules_in
from passdown.audits.wording.values import lost_values


def compare(sent: Passage, received: Passage) -> list[Difference]:
    """Everything that `received` lost. Text that is not English is checked for its values alone."""
    if not (sent.english and received.english):
        return one_for_each(lost_values(sent, received))
    found = [difference for window in windows(sent, received) for difference in _in_wording(*window)]
    found += lost_values(sent, received)
    return one_for_each(difference for difference in found if not arrived_whole(difference, received))


def _in_wording(sent: Passage, received: Passage) -> list[Difference]:
    found = [
        *failures_as_empty(sent, received),
        *dropped_dead_ends(sent, received),
        *settled_questions(sent, received),
        *filter(None, (judge_rule(rule, sent, received) for rule in rules_in(sent))),
        *dropped_hedges(sent, received),
        *dropped_reasons(sent, received),
        *unmarked_losses(sent, received),
    ]
    return reviewed(found, sent, received)


def arrived_whole(difference: Difference, received: Passage) -> bool:
    """A sentence that arrived word for word is not lost, though words set around a rule can still weaken it."""
    words = plain(difference.sent)
    if difference.kind == "rule_weakened" and not any(
        sentence.words == words.rstrip(".! ") for sentence in received.sentences
    ):
        return False
    return (
        difference.kind not in ("value_lost", "work_repeated", "false_report", "result_lost")
        and words in received.words
    )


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
