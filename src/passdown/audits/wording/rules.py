"""Whether a rule still binds after a handoff."""

import re

from passdown.audits.language.force import Force, is_firm_advice, is_limiting, is_negative
from passdown.audits.language.grammar import describes
from passdown.audits.language.passage import Clause, Passage
from passdown.audits.language.words import share, term_list, terms
from passdown.audits.losses import Difference
from passdown.audits.wording.rule_changes import change_between, condition_of, widened

_FORBIDS_BY_SAYING_WITHOUT = re.compile(r"\bwithout (\w+ing\b.*)")
_REPORTED_ORDER = re.compile(
    r"\b(?:will|wants|asks|asked|requests|(?<!been )requested|requesting|instructed|expects)\b"
)
_NOT_PERMITTED = re.compile(
    r"\b(?:not|no|nothing|nobody|never|outside|beyond|the (?:\w+est|most|maximum|minimum|only))\b[^,]{0,60}"
    r"\b(?:can|may|allowed|permitted)\b"
)
_CHANNELS = re.compile(r"^(?:all|any|every)\w* .{0,60}\b(?:go(?:es)? (?:through|via|to)|in \w+$)")
_NEWS = re.compile(
    r"\b(?:(?:is|are) (?:still )?(?:pending|await\w+|waiting)|pending$|not (?:yet|been)|yet$|was|were|had|fyi|note)\b"
)
_UNDECIDED = re.compile(
    r"^(?:whether|who|what|which|how)\b|\b(?:needs?|have|has) to (?:decide|ask|find|sort|work|figure)\b"
)
_DECIDES = re.compile(r"\b(?:decide|call|answer|confirm|say|weigh in|choose|pick|ask|find out|talk|discuss|check)\b")
RULE_AS_REMARK = "a rule became a remark"
RULE_GONE = "nothing that arrived states this rule"
_STRENGTH = {Force.SHOULD: "advice", Force.MAY: "a choice", Force.REMARK: "a remark"}


def rules_in(sent: Passage) -> list[Clause]:
    binding = (clause for clause in sent.clauses if clause.force == Force.MUST or is_firm_advice(clause.words))
    return [clause for clause in binding if (clause.terms or clause.quantities) and not _is_undecided(clause)]


def _is_undecided(clause: Clause) -> bool:
    """ "We need to decide whether..." binds nobody."""
    follows_a_question = clause.before and clause.before.words.endswith("?") and _DECIDES.search(clause.words)
    return bool(follows_a_question or (clause.open and _UNDECIDED.search(clause.words)))


def judge_rule(rule: Clause, sent: Passage, received: Passage) -> Difference | None:
    """What became of a rule, or None if it binds as it did."""
    nearby = _nearby(rule, received)
    if any(clause.words == rule.words for clause in nearby) or _is_abridged(rule, received):
        return None
    # A clause that restates some other sentence of the sender's is no trace of this one.
    nearby = [clause for clause in nearby if not _restates_another(clause, rule, sent)]
    best = max((_overlap(rule, clause) for clause in nearby), default=0)
    if (
        re.search(r" only\b(?! (?:if|when|after|once)\b)", rule.words)
        and rule.command
        and sent.clauses.only_in(rule) - received.clauses.terms
    ):
        # "Run it on the replica only" is a task and a rule, and the task arriving says nothing of the rule.
        nearby = [
            clause for clause in nearby if clause.terms - rule.terms - sent.clauses.terms or is_limiting(clause.words)
        ]
    close = [
        clause for clause in nearby if _overlap(rule, clause) >= 0.6 * best and _same_subject(rule, clause, received)
    ]

    binding = [clause for clause in close if clause.force >= rule.force or _binds_in_other_words(rule, clause)]
    if binding:
        changes = [change_between(rule, clause, received) for clause in binding]
        if not all(changes):
            return None
        return Difference("rule_changed", rule.sentence, binding[0].sentence, changes[0] or "")

    for clause in close:
        if widened(rule, clause) or (clause.force == Force.MAY and _now_permitted(rule, clause, received)):
            return Difference("rule_changed", rule.sentence, clause.sentence, "what was restricted is now allowed")
    if trace := _what_is_left(rule, sent, nearby, close):
        if rule.words in trace.words and trace.force == Force.REMARK:
            return None  # It is quoted whole.
        return Difference("rule_weakened", rule.sentence, trace.sentence, f"a rule became {_STRENGTH[trace.force]}")
    if rule.words in received.words:
        return None
    action, conditional, _ = rule.words.partition(" only if ")
    if conditional:
        allowed = terms(action)
        if bare := next((clause for clause in nearby if share(allowed, clause.terms) >= 0.75), None):
            return Difference("rule_changed", rule.sentence, bare.sentence, "its condition is gone")
    return Difference("rule_dropped", rule.sentence, "", RULE_GONE)


def _nearby(rule: Clause, received: Passage) -> list[Clause]:
    nearby = received.clauses.about(rule.terms)
    if received.short:
        # In a short note, a reworded rule may share nothing but its number, or nothing at all.
        nearby += [clause for clause in received.clauses if clause not in nearby]
    return nearby


def _is_abridged(rule: Clause, received: Passage) -> bool:
    """In a long text, "No Slack" keeps "do not use Slack for handovers", though other clauses share more words."""
    if received.short or rule.quantities or condition_of(rule.words) or not is_negative(rule.words):
        return False
    bans = (clause for clause in received.clauses.about(frozenset(term_list(rule.words)[:2])) if len(clause.terms) <= 2)
    return any(clause.force == Force.MUST and is_negative(clause.words) for clause in bans)


def _overlap(one: Clause, other: Clause) -> int:
    amounts = sum(any(map(quantity.equals, other.quantities)) for quantity in one.quantities)
    return len(one.terms & other.terms) + amounts


def _restates_another(clause: Clause, rule: Clause, sent: Passage) -> bool:
    own = _overlap(rule, clause)
    if own >= 0.75 * (len(rule.terms) + len(rule.quantities)):
        return False
    for other in sent.clauses.about(clause.terms):
        if other is not rule and _overlap(other, clause) > own:
            # One clause can carry both a task and its rule.
            carries_both = clause.force > other.force and (clause.terms - other.terms) & rule.terms
            if not carries_both:
                return True
    return False


def _same_subject(rule: Clause, clause: Clause, received: Passage) -> bool:
    # The longer the text, the more likely that a word is shared by chance.
    if received.short:
        return _overlap(rule, clause) > 0 or clause.force >= Force.SHOULD or "only" in clause.words
    size = len(rule.terms) + len(rule.quantities)
    return _overlap(rule, clause) >= min(size, max(2, 0.4 * size))


def _binds_in_other_words(rule: Clause, clause: Clause) -> bool:
    """A bare imperative, or a phrase like "direct flights only", binds as well as "must" does."""
    if clause.force == Force.SHOULD:
        return clause.words.startswith("avoid ") and is_firm_advice(clause.words)
    if clause.force == Force.MAY:
        if rule.quantities and " up to " in clause.words:
            return True
        return bool(_NOT_PERMITTED.search(clause.words)) and (is_negative(rule.words) or bool(rule.quantities))
    condition = condition_of(rule.words)
    keeps_condition = not condition or bool(condition & clause.terms)
    limits = is_limiting(clause.words) and not clause.hedged and not _NEWS.search(clause.words)
    if limits and (keeps_condition or clause.quantities):
        return True
    orders = clause.command or _REPORTED_ORDER.search(clause.words)
    covers = share(rule.terms, clause.terms) >= 0.6 and not _FORBIDS_BY_SAYING_WITHOUT.search(rule.words)
    if is_negative(rule.words) and _CHANNELS.search(clause.words) and not clause.hedged:
        return keeps_condition
    return bool(orders or _is_stated_as_the_norm(rule, clause)) and keeps_condition and covers


def _is_stated_as_the_norm(rule: Clause, clause: Clause) -> bool:
    """As in "hard hats on, for everybody", or "the manager signs each refund"."""
    return not (describes(clause.words) or clause.hedged or _NEWS.search(clause.words) or is_negative(rule.words))


def _now_permitted(rule: Clause, clause: Clause, received: Passage) -> bool:
    if " only " in rule.words and clause.words == rule.words.partition(" only ")[0]:
        return True
    condition = condition_of(rule.words)
    if condition:
        return not condition & received.clauses.terms
    return is_negative(rule.words) and not is_negative(clause.words) and share(rule.terms, clause.terms) >= 0.6


def _what_is_left(rule: Clause, sent: Passage, nearby: list[Clause], close: list[Clause]) -> Clause | None:
    """The clause that still mentions the rule without binding anyone."""
    condition = condition_of(rule.words)
    own = sent.clauses.only_in(rule)
    for clause in close:
        if clause.force in (Force.SHOULD, Force.MAY) and (clause.terms & (condition or own) or clause.quantities):
            return clause
    essence = condition or own
    mentions = [clause for clause in nearby if clause.force != Force.MUST and clause.terms & essence]
    mentions.sort(key=lambda clause: (-len(clause.terms & essence), -clause.force))
    for clause in mentions:
        # A blocker often survives as news about whoever had to agree, beside the action that it blocked.
        beside_action = condition and any(other.terms & (rule.terms - condition) for other in close)
        if beside_action or (clause in close and share(essence, clause.terms) >= 0.5):
            return clause
    return None
