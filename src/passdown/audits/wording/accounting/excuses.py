"""Findings that were only a rewording."""

import re

from passdown.audits.language import cues
from passdown.audits.language.alignment import Alignment
from passdown.audits.language.force import Force, is_negative
from passdown.audits.language.grammar import is_past
from passdown.audits.language.passage import Clause
from passdown.audits.losses import Difference
from passdown.audits.wording.accounting.marks import (
    doubts,
    follows_a_decision,
    tells_of_a_setback,
    with_its_question,
)
from passdown.audits.wording.rules import RULE_AS_REMARK, RULE_GONE, rules_in

_BOUND = re.compile(r"\b(?:exceed|(?:more|less|later|longer) than|above|over|below)\b")
_KEEPING = re.compile(
    r"(?:keeping|making sure|ensuring|leaving|avoiding|taking care|sticking|ruling out|excluding"
    r"|(?:with .{1,40})?(?:staying|remaining))\b"
)


def is_excused(difference: Difference, notes: Alignment) -> bool:
    """Whether the note keeps, in words of its own, what another detector took for lost."""
    source = Clause(difference.sent)
    if difference.kind in ("hedge_dropped", "open_as_settled"):
        return bool(notes.marked(with_its_question(source, notes), lambda each: doubts(each, source, notes)))
    if difference.kind == "dead_end_dropped":
        retold = any(each.keys & notes.own(source) for each in notes.marked(source, tells_of_a_setback))
        awaited = with_its_question(source, notes) is not source and any(each.open for each in notes.received.clauses)
        return retold or awaited
    if difference.why in (RULE_GONE, RULE_AS_REMARK):
        rules = [each for each in rules_in(notes.sent) if each.sentence == source.text]
        if not rules:  # It only sounded like one, and after a decision it is more likely a reason.
            remarks = (each for each in notes.sent.sentences if each.text == source.text and not each.command)
            return any(follows_a_decision(each, notes) for each in remarks)
        return all(_still_binds(rule, notes, difference.why == RULE_GONE) for rule in rules)
    return False


def _still_binds(rule: Clause, notes: Alignment, seems_gone: bool) -> bool:
    if re.fullmatch(r"no \w+", rule.words) and not any(each.command for each in notes.sent.clauses):
        return True  # Among findings, "No fever" is one more.
    phrases = notes.retelling(rule)
    if any(each.force in (Force.SHOULD, Force.MAY) or each.hedged for each in phrases):
        return False
    # A budget or a deadline binds by being stated.
    amounts = [each for each in rule.quantities if each.dimension]
    if amounts and all(map(notes.received.has_quantity, amounts)) and not cues.ASSENT.search(rule.words):
        is_a_bound = not is_negative(rule.words) or _BOUND.search(rule.words)
        return bool(is_a_bound) and not any(is_past(each.words) for each in phrases)
    spare = notes.marked(rule, lambda each: each.force == Force.MUST or _KEEPING.match(each.words))
    return any(
        len(notes.novel(each)) >= (2 if seems_gone and each not in phrases else 1)
        for each in spare
        if not notes.retells_another(each, rule)
    )
