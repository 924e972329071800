"""Which rules stop a call. It reads a history and writes nothing, so a log can be judged as a live run is."""

from typing import NamedTuple

from passdown.contract import Rule
from passdown.rules.errors import RuleError, Unreadable
from passdown.rules.forms import FINDERS, NARROWERS
from passdown.rules.forms.form import Case, Match
from passdown.rules.policy import Policy
from passdown.rules.proposal import History, Proposal, Replayed

_BY_NAME = [Match()]
_CANNOT_TELL = (Unreadable, RuleError, RecursionError)


class Objection(NamedTuple):
    rule: Rule
    detail: str = ""
    """Why it applies, where the rule's own words do not say."""


def judge(policy: Policy, call: Proposal, history: History) -> list[Objection]:
    """A rule that cannot be checked objects too."""
    case, objections = Case(call, history, policy.settings.context), []
    for rule, by_name in _concerned(policy, call):
        if not rule.binds(call.agent):
            continue
        try:
            matches = _BY_NAME if by_name else _matches(policy, rule, call)
            for form in NARROWERS:
                if matches and getattr(rule, form.key):
                    matches = form.narrow(rule, case, matches)
            if matches:
                objections.append(Objection(rule, matches[0].detail))
        except _CANNOT_TELL as problem:
            objections.append(Objection(rule, f"it could not be checked: {problem}"))
    return objections


def passes_anyway(policy: Policy, call: Proposal) -> bool:
    """Whether the call passes whatever has gone before, so that no history need be read."""
    case = Case(call, Replayed(0), {})
    try:
        for rule, by_name in _concerned(policy, call):
            matches = _BY_NAME if by_name else _matches(policy, rule, call)
            for form in NARROWERS:
                if matches and getattr(rule, form.key) and not form.needs_history(rule):
                    matches = form.narrow(rule, case, matches)
            if matches:
                return False
    except _CANNOT_TELL:
        return False
    return True


def _concerned(policy: Policy, call: Proposal) -> list[tuple[Rule, bool]]:
    """Each rule that might stop the call, and whether it goes by the tool's name alone."""
    finding = policy.finding_ids
    by_name = [(rule, True) for rule in policy.naming(call) if rule.id not in finding]
    return by_name + [(rule, False) for rule in policy.for_any_tool]


def _matches(policy: Policy, rule: Rule, call: Proposal) -> list[Match]:
    """A tool that the rule also names is stopped outright, unless its commands or paths can be told apart."""
    forms = [form for form in FINDERS if getattr(rule, form.key) and form.tells_apart(call)]
    if not forms:
        return _BY_NAME if rule.blocks and "*" not in rule.blocks and rule in policy.naming(call) else []
    read_only = bool(policy.for_tool(call.tool).read_only)
    return [match for form in forms for match in form.find(rule, call, policy.roots, read_only)]
