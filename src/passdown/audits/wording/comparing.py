"""Comparing the text that was sent with the text that arrived."""

from collections.abc import Iterable

from passdown.audits.language.passage import Passage
from passdown.audits.language.words import plain
from passdown.audits.losses import Difference
from passdown.audits.wording.alignment import Alignment
from passdown.audits.wording.certainty import failures_as_empty, lost_doubts
from passdown.audits.wording.lessons import dropped_dead_ends, dropped_reasons
from passdown.audits.wording.rules import cut_limits, lost_rules
from passdown.audits.wording.values import lost_values
from passdown.audits.wording.windows import windows

# Where two explain one sentence, the first is believed.
_DETECTORS = (failures_as_empty, dropped_dead_ends, lost_rules, lost_doubts, dropped_reasons, cut_limits)


def compare(sent: Passage, received: Passage) -> list[Difference]:
    """Everything that `received` lost. Text that is not English is checked for its values alone."""
    if not (sent.english and received.english):
        return one_for_each(lost_values(sent, received))
    aligned = (Alignment(*window) for window in windows(sent, received))
    found = [difference for notes in aligned for detect in _DETECTORS for difference in detect(notes)]
    found += lost_values(sent, received)
    return one_for_each(difference for difference in found if not arrived_whole(difference, received))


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
