"""A rule's fields, checked, with safe words in place of those that were left out."""

from collections.abc import Collection, Iterator, Mapping
from typing import TypedDict

from passdown.contract import RULE_FIELDS, USER, ContractError, Json, Rule, UsageError, inputs
from passdown.contract.inputs import Names
from passdown.rules import slips
from passdown.rules.errors import RuleError
from passdown.rules.forms import FINDERS, FORMS, LISTS, TEXTS
from passdown.rules.own_files import OWNER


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
        fields: dict[str, Json] = {key: inputs.names(terms.get(key) or (), key) for key in ("applies_to", *LISTS)}
        fields |= {key: None if terms.get(key) is None else inputs.text(terms[key], key) for key in TEXTS}
        fields["name"] = inputs.name(terms["id"], "id") if "id" in terms else ""
        stated = {key: terms[key] for key in RULE_FIELDS if key in terms}
        fields |= {"text": text, **_defaults(fields, stated.get("authority", OWNER)), **stated}
        Rule(id="r", author=USER, **fields)
    except (ContractError, UsageError) as error:
        raise RuleError(str(error)) from None
    for slip in slips_in(fields, agents):  # First, as it says more than the compiler would.
        raise RuleError(slip)
    for form in FORMS:
        form.check(fields)
    return fields


def slips_in(fields: Mapping[str, Json], agents: Collection[str] = ()) -> Iterator[str]:
    """`agents` are the names that are known to be real, if any are."""
    yield from (f"blocks: {slip}" for slip in slips.in_tools(fields["blocks"]))
    yield from (f"{form.key}: {slip}" for form in FORMS for slip in form.slips(fields))
    yield from (f"applies_to: {slip}" for slip in slips.in_agents(fields["applies_to"], agents))


def _defaults(fields: Mapping[str, Json], authority: Json) -> dict[str, Json]:
    enforced = fields["blocks"] or any(fields[form.key] for form in FINDERS)
    words = {
        "prerequisite": f"{authority} approves",
        "authority": authority,
        "fallback": "say that it is not allowed, and do not work around it",
        "consequence": "the call does not run" if enforced else "it is not done",
    }
    return words | {key: text for form in FORMS if fields[form.key] for key, text in form.defaults(fields).items()}
