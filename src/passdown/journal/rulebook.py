"""Setting and lifting rules, and approving or refusing one denied call."""

from collections.abc import Mapping

from passdown.contract import USER, Call, Json, Rule, UsageError
from passdown.journal import escalations
from passdown.journal.errors import IllegalTransition, NotAuthorized
from passdown.journal.journal import Journal
from passdown.journal.policy import policy_of, worded_like
from passdown.journal.run_state import wording
from passdown.journal.view import View
from passdown.rules.own_files import OWNER


def declare(journal: Journal, author: str, fields: dict[str, Json], notes: Mapping[str, Json] | None = None) -> Rule:
    """Declaring a rule that is already in force returns that one."""
    in_force = worded_like(journal, fields["text"])
    for rule in in_force:
        if rule.declared and rule.author == author and all(getattr(rule, key) == fields[key] for key in fields):
            return rule
    # The same sentence, found in the user's words, would otherwise stay in every brief after this rule is lifted.
    # An agent's rule takes no such place, or restating a rule would be a way to choose its authority.
    general = author == USER and not fields["applies_to"]
    restated = [rule.id for rule in in_force if general and not rule.declared]
    return journal.add(Rule, author, notes={**(notes or {}), **({"$restates": restated} if restated else {})}, **fields)


def quote(journal: Journal, sentences: list[str], author: str, request_id: str) -> None:
    """Keep the rules in a user's words as advisory rules."""
    for sentence in sentences:
        if not any(rule.author == USER and not rule.applies_to for rule in worded_like(journal, sentence)):
            journal.add(Rule, author, text=sentence, origin=request_id)


def lift(journal: Journal, rule_id: str, by: str, reason: str, person: str = "") -> Rule:
    rule = journal.entry(rule_id)
    if not isinstance(rule, Rule):
        raise UsageError(f"{rule_id} is a {rule.kind}, not a rule")
    if not same_words(by, authority_of(rule)):
        raise NotAuthorized(f"only {authority_of(rule)} can lift rule {rule.id}, not {by}")
    if rule.id not in journal.state.rules:
        raise IllegalTransition(f"rule {rule.id} is no longer in force")
    journal.append("lifted", {"rule": rule.id, "by": by, "reason": reason, "person": person})
    _close_requests(journal, person or by, f"rule {rule.id} was lifted")
    return rule


def withdraw(journal: Journal, rule: Rule, *, reworded: bool) -> None:
    """End a rule that its file no longer has. If its words are still there, a reader need not be told."""
    data = {"rule": rule.id, "by": OWNER, "reason": "the rules file changed", "person": ""}
    journal.append("lifted", data | ({"reworded": True} if reworded else {}))
    _close_requests(journal, OWNER, f"rule {rule.id} is no longer in its file")


def _close_requests(journal: Journal, by: str, note: str) -> None:
    for waiting in escalations.of_run(journal):
        if waiting.kind == "denied" and not still_stopping(journal, waiting.about):
            escalations.close(journal, waiting.seq, by, note)


def refuse(journal: Journal, call_id: str, by: str, reason: str, person: str = "") -> None:
    """Say no to a denied call. The agent is told at its next try, and nobody is asked again."""
    authorities = dict.fromkeys(rule.authority for rule in still_stopping(journal, call_id))
    if authorities and not any(same_words(by, authority) for authority in authorities):
        raise NotAuthorized(f"only {' or '.join(authorities)} can refuse {call_id}, not {by}")
    key = journal.data_at(journal.entry(call_id).seq)["$key"]
    journal.append("refused", {"call": call_id, "key": key, "by": by, "reason": reason, "person": person})


def approve(journal: Journal, call_id: str, by: str, reason: str, person: str = "") -> Call:
    call = journal.entry(call_id)
    notes = journal.data_at(call.seq)
    if not isinstance(call, Call) or "$rules" not in notes:
        raise UsageError(f"{call_id} is not a call that a rule denied, so there is nothing to approve")
    if refusal := journal.state.refusals.get(notes["$key"]):
        raise IllegalTransition(f"{refusal['person'] or refusal['by']} has refused {call_id}, so it cannot be approved")
    stopping = still_stopping(journal, call_id)
    if not stopping:
        raise IllegalTransition(f"{call_id} has been approved already, or its rules have been lifted")
    granted = [rule.id for rule in stopping if same_words(by, rule.authority)]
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
    unused = view.state.approvals.get(notes["$key"])
    approved = {*view.state.approved.get(call_id, ()), *(unused.rules if unused else ())}
    stopping = (policy_of(view).rule(rule_id) for rule_id in notes["$rules"] if rule_id not in approved)
    return [rule for rule in stopping if rule]


def same_words(one: str, other: str) -> bool:
    return wording(one) == wording(other)
