"""A rule's fields, checked, with safe words in place of those that were left out."""

from collections.abc import Collection, Mapping
from typing import TypedDict

from passdown.contract import RULE_FIELDS, USER, ContractError, Json, Rule, UsageError, inputs
from passdown.contract.inputs import Names
from passdown.rules import slips
from passdown.rules.commands import pattern_of
from passdown.rules.conditions import compiled
from passdown.rules.errors import RuleError, Unreadable
from passdown.rules.own_files import OWNER
from passdown.rules.proposal import Proposal, Replayed
from passdown.rules.when import Variables

_LISTS = ("applies_to", "blocks", "until", "commands", "protect", "same")


class RuleTerms(TypedDict, total=False):
    blocks: Names
    commands: Names
    protect: Names
    when: str | None
    until: Names
    same: Names
    applies_to: Names
    id: str
    prerequisite: str
    """What must be true before the action may go ahead."""
    authority: str
    """Who can lift the rule or approve an exception. The default is `owner`."""
    fallback: str
    """What to do instead."""
    consequence: str
    """What happens to the action while the prerequisite is unmet."""


def checked_fields(text: str, terms: Mapping[str, Json], agents: Collection[str] = ()) -> dict[str, Json]:
    """A declared rule's fields, or a `RuleError` that names the bad one."""
    for key in terms.keys() - RuleTerms.__annotations__.keys():
        raise RuleError(f"a rule has no {key!r}: {inputs.suggestion(key, ['text', *RuleTerms.__annotations__])}")
    try:
        fields: dict[str, Json] = {key: inputs.names(terms.get(key) or (), key) for key in _LISTS}
        fields["when"] = None if terms.get("when") is None else inputs.text(terms["when"], "when")
        fields["name"] = inputs.name(terms["id"], "id") if "id" in terms else ""
        stated = {key: terms[key] for key in RULE_FIELDS if key in terms}
        fields |= {"text": text, **_defaults(fields, stated.get("authority", OWNER)), **stated}
        Rule(id="r", author=USER, **fields)
    except (ContractError, UsageError) as error:
        raise RuleError(str(error)) from None
    for slip in slips.in_rule(fields, agents):  # First, as it says more than the compiler would.
        raise RuleError(slip)
    for pattern in (*fields["commands"], *fields["until"]):
        pattern_of(pattern)
    if fields["same"] and not fields["until"]:
        raise RuleError("same needs until: it names the arguments that the earlier call must share")
    if fields["when"] and _never_holds(fields["when"]):
        raise RuleError(f"the condition {fields['when']!r:.80} is never true, so the rule would stop nothing")
    return fields


def _defaults(fields: Mapping[str, Json], authority: Json) -> dict[str, Json]:
    awaited = " and ".join(fields["until"])
    enforced = fields["blocks"] or fields["commands"] or fields["protect"]
    return {
        "prerequisite": f"{awaited} has succeeded" if awaited else f"{authority} approves",
        "authority": authority,
        "fallback": f"run {awaited} first" if awaited else "say that it is not allowed, and do not work around it",
        "consequence": "the call does not run" if enforced else "it is not done",
    }


def _never_holds(when: str) -> bool:
    condition = compiled(when)
    try:
        return not condition.variables and not condition.holds(Variables(Proposal("", "", {}), Replayed(0), {}, None))
    except Unreadable as problem:
        raise RuleError(f"the condition cannot be worked out: {problem}") from None
