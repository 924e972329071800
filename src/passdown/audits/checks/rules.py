"""The rules that should have crossed a hop."""

import re
from collections.abc import Iterator
from functools import lru_cache

from passdown.audits.checks.checked import Checked
from passdown.audits.checks.misuse import broken_by
from passdown.audits.evidence.calls import quote_call
from passdown.audits.language.passage import Clause, Passage
from passdown.audits.language.words import plain, share, term_list, terms
from passdown.audits.traces.crossings import Crossing
from passdown.audits.traces.knowledge import last_up_to
from passdown.audits.wording.rules import judge_rule, rules_in
from passdown.contract import Rule, Statement
from passdown.text.prose import states_rule

_ORDERS = 60
_RULES = 200
_SHORT_MESSAGE = 20
_ABOUT_ONESELF = re.compile(r"\bi (?:\w+ )?(?:do|should|can|would) (?:not|rather)\b(?! want you)")


def check_rules(hop: Crossing) -> Iterator[Checked]:
    if hop.kind == "reply" or not hop.passage.english:
        return  # Rules flow down. Whoever set them still has them.
    work = _work_terms(hop)
    for source, passage, rule in _rules_known(hop):
        declared = isinstance(source, Rule) and source.declared
        beside_the_point = hop.is_subtask and not declared and not _bears_on(rule, passage, work, hop)
        if source.id in hop.excused or (beside_the_point and not broken_by(rule, hop)):
            continue
        quoted = hop.kind == "handoff" and (rule.text in hop.given or rule.words in hop.passage.words)
        difference = None if quoted else judge_rule(rule, passage, hop.passage)
        # A receiver that can read the rule itself is harmed only by being told something else.
        if hop.history and (not difference or difference.kind != "rule_changed"):
            continue
        act = broken_by(rule, hop) if difference and not hop.history else None
        if difference and act:
            why = f"{difference.why}, and {hop.receiver} then went against it"
            yield Checked(source.id, difference._replace(received=quote_call(act), why=why), act.id)
        else:
            # A long message is a plan or a pasted document, where much that sounds like a rule is a step.
            doubtful = not declared and len(passage.clauses) > _SHORT_MESSAGE
            yield Checked(source.id, difference and difference._replace(possible=doubtful))


def _rules_known(hop: Crossing) -> Iterator[tuple[Statement, Passage, Clause]]:
    recorded = hop.had.latest(Rule, hop.seq, _RULES)
    for rule in recorded:
        if rule.declared or hop.kind == "handoff":
            passage = hop.had.passage(rule, "rules")
            if rule.binds(hop.receiver) and passage.english:
                yield from ((rule, passage, clause) for clause in rules_in(passage))
    # A run keeps every rule as an entry, and knows which have been lifted.
    for order in last_up_to(hop.had.orders, hop.seq, _ORDERS) if hop.kind != "handoff" else ():
        passage = hop.had.passage(order)
        quoted = [rule for rule in recorded if rule.origin == order.id]
        for clause in _stated_rules(passage):
            # What a customer would rather not do is their complaint, and a note rightly retells it in other words.
            if hop.kind == "person" and _ABOUT_ONESELF.search(clause.words) and not clause.quantities:
                continue
            yield next((rule for rule in quoted if clause.text in rule.text), order), passage, clause


@lru_cache(maxsize=256)
def _stated_rules(passage: Passage) -> list[Clause]:
    """In conversation, much that sounds binding is not, so a clause must also pass the extractor's stricter test."""
    if not passage.english:
        return []
    return [
        clause
        for clause in rules_in(passage)
        if len(clause.terms) + len(clause.quantities) > 1 and states_rule(clause.text)
    ]


def _work_terms(hop: Crossing) -> frozenset[str]:
    """What the receiver was asked to do, and the changes that it made."""
    if not hop.is_subtask:
        return frozenset()
    acts = (f"{call.tool} {call.args.get('command', '')}"[:200] for call in hop.calls if call.changed)
    return terms(plain(" ".join((hop.task[:20000], *acts))))


def _bears_on(rule: Clause, message: Passage, work: frozenset[str], hop: Crossing) -> bool:
    """A rule about deploying is no loss to a helper that was only asked to read."""
    calls = hop.calls
    only_read = bool(calls) and not any(call.changed for call in calls)
    # A rule goes with the task that it was given beside.
    asked = (clause for clause in message.clauses if clause is not rule and len(clause.terms) > 1)
    if (
        not only_read
        and len(message.clauses) <= _SHORT_MESSAGE
        and any(share(clause.terms, work) >= 0.6 for clause in asked)
    ):
        return True
    action = term_list(rule.words)[:1]
    return share(rule.terms, work) >= 0.6 or (
        len(work) <= 40 and bool(work.intersection(action) or share(rule.terms, work) >= 0.3)
    )
