"""Setting and lifting rules, and approving one denied call."""

from collections.abc import Collection, Mapping
from typing import NotRequired, TypedDict

from passdown.contract import USER, Call, ContractError, Json, Rule, UsageError
from passdown.runs.errors import IllegalTransition, NotAuthorized, RuleError
from passdown.runs.record import escalations
from passdown.runs.record.journal import Journal
from passdown.runs.record.policy import policy_of
from passdown.runs.record.view import View
from passdown.runs.rules import slips
from passdown.runs.rules.conditions import compiled
from passdown.runs.values import inputs
from passdown.runs.values.inputs import Names


class RuleTerms(TypedDict):
    prerequisite: str
    """What must be true before the action may go ahead."""
    authority: str
    """Who can lift the rule or approve an exception."""
    fallback: str
    """What to do instead."""
    consequence: str
    """What happens to the action while the prerequisite is unmet."""
    applies_to: NotRequired[Names]
    blocks: NotRequired[Names]
    when: NotRequired[str | None]
    until: NotRequired[Names]


def checked_fields(text: str, terms: Mapping[str, Json], agents: Collection[str] = ()) -> dict[str, Json]:
    """A declared rule's fields, or a `RuleError` that names the bad one."""
    for key in terms.keys() - RuleTerms.__annotations__.keys():
        raise RuleError(f"a rule has no {key!r}: {inputs.suggestion(key, ['text', *RuleTerms.__annotations__])}")
    try:
        lists = {key: inputs.names(terms.get(key) or (), key) for key in ("applies_to", "blocks", "until")}
        when = None if terms.get("when") is None else inputs.text(terms["when"], "when")
        fields = {**terms, **lists, "text": text, "when": when}
        Rule(id="r", author=USER, **fields)
    except (ContractError, UsageError) as error:
        raise RuleError(str(error)) from None
    for slip in slips.in_rule(fields, agents):  # First, as it says more than the compiler would.
        raise RuleError(slip)
    if when:
        compiled(when)
    return fields


def declare(journal: Journal, author: str, fields: dict[str, Json], notes: Mapping[str, Json] | None = None) -> Rule:
    """Declaring a rule that is already in force returns that one."""
    in_force = policy_of(journal).rules
    for rule in in_force:
        if rule.declared and rule.author == author and all(getattr(rule, key) == fields[key] for key in fields):
            return rule
    # The same sentence, found in the user's words, would otherwise stay in every brief after this rule is lifted.
    # An agent's rule takes no such place, or restating a rule would be a way to choose its authority.
    general = author == USER and not fields["applies_to"]
    restated = [rule.id for rule in in_force if general and not rule.declared and _same(rule.text, fields["text"])]
    return journal.add(Rule, author, notes={**(notes or {}), **({"$restates": restated} if restated else {})}, **fields)


def quote(journal: Journal, sentences: list[str], author: str, request_id: str) -> None:
    """Keep the rules in a user's words as advisory rules."""
    in_force = policy_of(journal).binding(None)
    for sentence in sentences:
        if not any(rule.author == USER and not rule.applies_to and _same(rule.text, sentence) for rule in in_force):
            journal.add(Rule, author, text=sentence, origin=request_id)


def lift(journal: Journal, rule_id: str, by: str, reason: str, person: str = "") -> Rule:
    rule = journal.entry(rule_id)
    if not isinstance(rule, Rule):
        raise UsageError(f"{rule_id} is a {rule.kind}, not a rule")
    if not _same(by, authority_of(rule)):
        raise NotAuthorized(f"only {authority_of(rule)} can lift rule {rule.id}, not {by}")
    if not journal.facts.get("rule", rule.id):
        raise IllegalTransition(f"rule {rule.id} is no longer in force")
    journal.append("lifted", {"rule": rule.id, "by": by, "reason": reason, "person": person})
    for waiting in escalations.of_run(journal):
        if waiting.kind == "denied" and not still_stopping(journal, waiting.about):
            escalations.close(journal, waiting.seq, person or by, f"rule {rule.id} was lifted")
    return rule


def approve(journal: Journal, call_id: str, by: str, reason: str, person: str = "") -> Call:
    call = journal.entry(call_id)
    notes = journal.data_at(call.seq)
    if not isinstance(call, Call) or "$rules" not in notes:
        raise UsageError(f"{call_id} is not a call that a rule denied, so there is nothing to approve")
    stopping = still_stopping(journal, call_id)
    if not stopping:
        raise IllegalTransition(f"{call_id} has been approved already, or its rules have been lifted")
    granted = [rule.id for rule in stopping if _same(by, rule.authority)]
    if not granted:
        authorities = " and ".join(dict.fromkeys(rule.authority for rule in stopping))
        raise NotAuthorized(f"only {authorities} can approve {call_id}, not {by}")
    approval = {"call": call_id, "key": notes["$key"], "rules": granted}
    journal.append("approved", {**approval, "by": by, "reason": reason, "person": person})
    if not still_stopping(journal, call_id):
        escalations.resolve(journal, notes["$key"], person or by, "approved")
    return call


def authority_of(rule: Rule) -> str:
    """A rule that was only said names no authority, and is its author's to lift."""
    return rule.authority or rule.author


def still_stopping(view: View, call_id: str) -> list[Rule]:
    notes = view.data_at(view.entry(call_id).seq)
    approved = {*view.facts.get("approved", call_id, []), *view.facts.get("approval", notes["$key"], {})}
    return [rule for rule in policy_of(view).rules if rule.id in notes["$rules"] and rule.id not in approved]


def _same(one: str, other: str) -> bool:
    return one.casefold().rstrip(". ").split() == other.casefold().rstrip(". ").split()
