"""Rules and amounts that a short note changed, softened or left out."""

import re
from collections import Counter
from collections.abc import Iterator

from passdown.audits.detectors.rule_changes import is_abbreviated, swapped_word
from passdown.audits.detectors.rules import RULE_GONE, rules_in
from passdown.audits.language.alignment import Alignment
from passdown.audits.language.force import Force, is_firm_advice, is_limiting, may_be_rule
from passdown.audits.language.passage import Clause
from passdown.audits.language.words import term, terms
from passdown.audits.losses import Difference, Kind

_QUALIFIER = re.compile(
    r"(?=\b(?:and|but only|only (?:if|the|those|when)|except|excluding|unless|provided|who (?:is|are|ha\w+))\b)"
)
_ACTS = re.compile(
    r"\b((?:[\w']{1,30} )?[\w']{1,30}) (?:has to|has|have|must) (\w+)"
    r"|\b(\w{1,30}ed) by (?:the |an? )?((?:[\w']{1,30} )?[\w']{1,30})"
)
_POLICY = re.compile(r"\b(?:policy|(?:can|may|allowed to) .{0,60}\bup to)\b")
_NARROWING = re.compile(r"\b(?:when|if|during|unless|except)\b [^,;]+$")
_WHATEVER = re.compile(
    r"\b(?:regardless|whatever the|no matter (?!what\b)|irrespective|(?<!whether )\w+ or not|any (?:day|time))\b"
)
_CONDITIONAL = re.compile(
    r"\b(?:if|when\w*|unless|except|until|while|during|once|where|without|before|after|provided|that|who|whose)\b"
)
_TAKES_IN = re.compile(r"\b(?:include[ds]?|including|counted)\b")
_LEAVES_OUT = re.compile(
    r"\b(?:exclude[ds]?|excluding|except|(?:leave|left) out|omit(?:ted)?|(?:not|never) (?:be )?(?:include|count)\w*)\b"
)
_ZONE = re.compile(
    r"(?<=[\dm] )(?:utc|gmt|[ecmp][sd]?t|ces?t|bst|ist|jst|(?:pacific|eastern|central|local)(?= time))\b"
)
_PERMITS = terms("approve sign review scan agree confirm check inspect")


def changed_amounts(notes: Alignment) -> Iterator[Difference]:
    """One amount is gone, and another of its kind has come from nowhere."""
    rules = [*rules_in(notes.sent), *(each for each in notes.sent.clauses if _POLICY.search(each.words))]
    for clause in notes.sent.clauses:
        for gone in (each for each in clause.quantities if each.dimension and not notes.received.has_quantity(each)):
            for phrase in notes.marked(clause, lambda each: each.quantities):
                for new in phrase.quantities:
                    if new.dimension == gone.dimension and not notes.sent.has_quantity(new):
                        kind: Kind = "rule_changed" if clause in rules else "value_lost"
                        why, value = f"{gone.text} became {new.text}", "" if clause in rules else gone.text
                        yield Difference(kind, clause.sentence, phrase.sentence, why, value)


def softened_rules(notes: Alignment) -> Iterator[Difference]:
    """A rule may be one phrase of a longer sentence, which as a whole has some other force."""
    for rule in rules_in(notes.sent):
        phrases = notes.retelling(rule)
        softened = [each for each in notes.marked(rule, _advises) if each in phrases]
        if softened and rule.force == Force.MUST and not any(each.force == Force.MUST for each in phrases):
            yield Difference("rule_weakened", rule.sentence, softened[0].sentence, "a rule became advice")


def _advises(clause: Clause) -> bool:
    return clause.force == Force.SHOULD and not is_firm_advice(clause.words)


def altered_in_part(notes: Alignment) -> Iterator[Difference]:
    """A rule that arrived reworded, with one word swapped or one of its terms left out."""
    for rule in notes.sent.sentences:
        if rule.hedged or rule.open or not (rule.force >= Force.MAY or rule.command):
            continue
        sharing = Counter(phrase.sentence for phrase in notes.received.phrases for _ in phrase.keys & rule.keys)
        if not sharing:
            continue
        other = Clause(sharing.most_common(1)[0][0])
        whole = Clause(" ".join(sharing))
        swap = swapped_word(rule, whole) if rule.force == Force.MUST else None
        if change := (
            swap
            or _other_approver(rule, other, notes)
            or _cut_qualifier(rule, notes)
            or _other_terms(rule, whole, notes)
            or _other_zone(rule, whole)
            or _other_side(rule, whole)
        ):
            yield Difference("rule_changed", rule.text, other.text, change)


def _other_approver(rule: Clause, other: Clause, notes: Alignment) -> str | None:
    if is_abbreviated(rule, other):
        return None
    was, now = _approvers(rule), _approvers(other)
    for act in sorted(was.keys() & now.keys()):
        old, new = terms(was[act]), terms(now[act])
        if old and new and not old & notes.received.terms and not new & notes.sent.terms:
            return f'"{was[act]}" became "{now[act]}"'
    return None


def _other_terms(rule: Clause, other: Clause, notes: Alignment) -> str | None:
    """A condition that was waived in so many words, or one that came from nowhere."""
    conditional = _CONDITIONAL.search(rule.words)
    waived = _WHATEVER.search(other.words)
    if waived and conditional and not _WHATEVER.search(notes.sent.words) and not _CONDITIONAL.search(other.words):
        return f'its condition became "{other.words[waived.start() :]}"'
    added = _NARROWING.search(other.words)
    if added and rule.force == Force.MUST and not conditional and notes.arrived(rule) >= 0.6:
        condition = Clause(added[0])
        if len(condition.keys) > 1 and condition.keys == notes.novel(condition):
            return f'it now holds just "{added[0]}"'
    return None


def _other_side(rule: Clause, other: Clause) -> str | None:
    """What was to be left out is now taken in, or the other way round."""
    for taking, leaving in ((rule, other), (other, rule)):
        taken, left = _TAKES_IN.search(taking.words), _LEAVES_OUT.search(leaving.words)
        if taken and left and not _LEAVES_OUT.search(taking.words) and _beside(taken) & _beside(left):
            was, now = (taken, left) if taking is rule else (left, taken)
            return f'"{was[0]}" became "{now[0]}"'
    return None


def _beside(found: re.Match[str]) -> frozenset[str]:
    before, after = found.string[: found.start()], found.string[found.end() :]
    return terms(" ".join([*before.rpartition(",")[2].split()[-4:], *after.partition(",")[0].split()[:3]]))


def _other_zone(rule: Clause, other: Clause) -> str | None:
    was, now = _ZONE.search(rule.words), _ZONE.search(other.words)
    # A zone's names share their first letter, as "EST", "EDT" and "Eastern" do.
    if not (was and now) or was[0][0] == now[0][0] or {was[0], now[0]} == {"utc", "gmt"}:
        return None
    times = (own for own in rule.quantities if own.dimension == "time")
    same_clock = any(own.equals(each) for own in times for each in other.quantities)
    return f'"{was[0]}" became "{now[0]}"' if same_clock else None


def _approvers(clause: Clause) -> dict[str, str]:
    acts = ((term(verb or done), who or by) for who, verb, done, by in _ACTS.findall(clause.words))
    return {act: who for act, who in acts if act in _PERMITS}


def _cut_qualifier(rule: Clause, notes: Alignment) -> str | None:
    main, *qualifiers = (Clause(part.strip(" ,")) for part in _QUALIFIER.split(rule.text))
    for part in qualifiers if notes.arrived(main) >= 0.5 else ():
        continues_a_condition = re.search(r"\b(?:if|as long as|provided|unless)\b", main.words)
        if part.words.startswith("and ") and not continues_a_condition:
            continue
        if part.keys and not part.keys & notes.received_keys and not notes.has_spare_words(rule):
            return f'it no longer says "{part.text.rstrip(".")}"'
    return None


def _limits(clause: Clause) -> bool:
    return clause.force >= Force.SHOULD or is_limiting(clause.words)


def cut_rules(notes: Alignment) -> Iterator[Difference]:
    for rule in notes.sent.clauses:
        binds = rule.force == Force.MUST or (rule.force == Force.REMARK and may_be_rule(rule.words))
        reworded = any(notes.novel(each) for each in notes.marked(rule, _limits))
        if binds and not (rule.hedged or rule.open or reworded) and notes.was_cut(rule):
            yield Difference("rule_dropped", rule.sentence, "", RULE_GONE)
