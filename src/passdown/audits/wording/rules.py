"""Whether a rule still binds after a handoff."""

import re
from collections.abc import Iterator

from passdown.audits.language import cues
from passdown.audits.language.force import Force, is_firm_advice, is_limiting, is_negative, may_be_rule
from passdown.audits.language.grammar import describes, is_past, is_personal
from passdown.audits.language.passage import Clause, Passage
from passdown.audits.language.words import share, term_list
from passdown.audits.losses import Difference
from passdown.audits.wording.alignment import Alignment
from passdown.audits.wording.lessons import follows_a_decision
from passdown.audits.wording.rule_changes import change_between, condition_of, widened

_REPORTED_ORDER = re.compile(
    r"\b(?:will|wants|asks|asked|requests|(?<!been )requested|requesting|instructed|expects)\b"
)
_NOT_PERMITTED = re.compile(
    r"\b(?:not|no|nothing|nobody|never|outside|beyond|the (?:\w+est|most|maximum|minimum|only))\b[^,]{0,60}"
    r"\b(?:can|may|allowed|permitted)\b"
)
_NEWS = re.compile(
    r"\b(?:(?:is|are) (?:still )?(?:pending|await\w+|waiting)|pending$|not (?:yet|been)|yet$|was|were|had|fyi|note)\b"
)
_UNDECIDED = re.compile(r"^(?:whether|who|what|which|how)\b|\b(?:needs?|have|has) to (?:decide|ask|find|work|figure)\b")
_BOUND = re.compile(r"\b(?:exceed|(?:more|less|later|longer) than|above|over|below)\b")
_KEEPING = re.compile(r"(?:keeping|making sure|ensuring|leaving|avoiding|taking care|sticking|ruling out|excluding)\b")
_EXCLUDES = re.compile(
    r"\b(?:not|no|never|nothing|nobody|none|only(?! \w+ (?:with|that)\b)|without|unless|until|except|alone"
    r"|(?:is|are) (?:out|off)|too \w+ (?:for|to)|allergic|at least|at most|or (?:less|more|under|later|earlier)|should"
    r"|needs?|max|tops|each|every|always)\b"
)
_GONE = "nothing that arrived states this rule"
_STRENGTH = {Force.SHOULD: "advice", Force.MAY: "a choice", Force.REMARK: "a remark"}


def rules_in(sent: Passage) -> list[Clause]:
    binding = (clause for clause in sent.clauses if clause.force == Force.MUST or is_firm_advice(clause.words))
    # "We need to decide whether..." binds nobody.
    return [each for each in binding if each.keys and not (each.open and _UNDECIDED.search(each.words))]


def lost_rules(notes: Alignment) -> Iterator[Difference]:
    for rule in rules_in(notes.sent):
        lost = judge_rule(rule, notes.sent, notes.received)
        unspoken = lost and lost.why in (_GONE, f"a rule became {_STRENGTH[Force.REMARK]}")
        if lost and not (unspoken and notes.close and _is_reworded(rule, notes, lost.why == _GONE)):
            yield lost


def _is_reworded(rule: Clause, notes: Alignment, seems_gone: bool) -> bool:
    phrases = notes.retelling(rule)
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


def cut_limits(notes: Alignment) -> Iterator[Difference]:
    """Rules come in more idioms than a list can hold. Where words were cut outright, their grammar has to say."""
    sent, received = notes.sent.clauses, notes.received.clauses
    new = [clause for clause in received if clause.terms - sent.terms]
    if any(is_limiting(clause.words) for clause in new):
        return
    any_form = notes.close and not any(len(clause.terms - sent.terms) > 1 for clause in new)
    for clause in sent:
        if clause.force == Force.MUST or clause.hedged or clause.open or cues.SMALL_TALK.search(clause.words):
            continue
        narrows = clause.force == Force.REMARK and may_be_rule(clause.words)
        binds = narrows or (any_form and _sounds_binding(clause, notes.received))
        is_a_reason = binds and notes.close and not clause.command and follows_a_decision(clause, notes)
        if binds and clause.terms and not is_a_reason and share(sent.only_in(clause), received.terms) < 0.34:
            yield Difference("rule_dropped", clause.sentence, "", _GONE)


def _sounds_binding(clause: Clause, received: Passage) -> bool:
    if len(clause.keys) < 2 or cues.RELAXED.search(clause.words):
        return False
    if clause.command:
        # If its verb arrived, the instruction did, and only some particular is missing.
        return not received.clauses.terms.intersection(term_list(clause.words)[:1])
    return bool(_EXCLUDES.search(clause.words)) and not is_past(clause.words) and not is_personal(clause.words)


def judge_rule(rule: Clause, sent: Passage, received: Passage) -> Difference | None:
    """What became of a rule, or None if it binds as it did."""
    nearby = _nearby(rule, received)
    if any(clause.words == rule.words for clause in nearby) or _is_abridged(rule, received):
        return None
    # A clause that restates some other sentence of the sender's is no trace of this one.
    nearby = [clause for clause in nearby if not _restates_another(clause, rule, sent)]
    best = max((_overlap(rule, clause) for clause in nearby), default=0)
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
    return Difference("rule_dropped", rule.sentence, "", _GONE)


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
        capped = rule.quantities and " up to " in clause.words
        return bool(capped or _NOT_PERMITTED.search(clause.words))
    condition = condition_of(rule.words)
    keeps_condition = not condition or bool(condition & clause.terms)
    limits = is_limiting(clause.words) and not clause.hedged and not _NEWS.search(clause.words)
    if limits and (keeps_condition or clause.quantities):
        return True
    orders = clause.command or _REPORTED_ORDER.search(clause.words)
    # As in "hard hats on, for everybody", or "the manager signs each refund".
    is_the_norm = not (describes(clause.words) or clause.hedged or is_negative(rule.words))
    return bool(orders or is_the_norm) and keeps_condition and share(rule.terms, clause.terms) >= 0.6


def _now_permitted(rule: Clause, clause: Clause, received: Passage) -> bool:
    if condition := condition_of(rule.words):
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
