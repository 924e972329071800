"""Which rules stop a call. It reads a history and writes nothing, so a log can be judged as a live run is."""

from collections.abc import Iterator
from typing import NamedTuple

from passdown.calls.shell.steps import Step
from passdown.contract import USER, Rule
from passdown.rules import own_files, protect, until
from passdown.rules.commands import pattern_of
from passdown.rules.conditions import compiled
from passdown.rules.errors import RuleError, Unreadable
from passdown.rules.policy import Policy
from passdown.rules.proposal import History, Proposal, Replayed
from passdown.rules.when import Variables


class Objection(NamedTuple):
    rule: Rule
    detail: str = ""
    """Why it applies, where the rule's own words do not say."""


class _Match(NamedTuple):
    detail: str = ""
    step: Step | None = None


_BY_NAME = [_Match()]
_MOST_STEPS_TRIED = 20


def judge(policy: Policy, call: Proposal, history: History) -> list[Objection]:
    """A rule that cannot be checked objects too."""
    named = policy.naming(call)
    variables: dict[str | None, Variables] = {}
    objections = []
    for rule in (*(rule for rule in named if not (rule.commands or rule.protect)), *policy.for_any_tool):
        if not rule.binds(call.agent):
            continue
        # An agent's own rule must not tell it what it may not read.
        reader = None if rule.author == USER else rule.author
        try:
            matches = list(_matches(policy, rule, call)) if rule.commands or rule.protect else _BY_NAME
            if not matches:
                continue
            unmet = _unmet(rule, call, history, reader, matches) if rule.until else ""
            if rule.until and not unmet:
                continue
            if rule.when:
                if reader not in variables:
                    variables[reader] = Variables(call, history, policy.settings.context, reader)
                if not compiled(rule.when).holds(variables[reader]):
                    continue
            objections.append(Objection(rule, unmet or matches[0].detail))
        except (Unreadable, RuleError, RecursionError) as problem:
            objections.append(Objection(rule, f"it could not be checked: {problem}"))
    return objections


def passes_anyway(policy: Policy, call: Proposal) -> bool:
    """Whether the call passes whatever has gone before, so that no history need be read."""
    try:
        by_name = [rule for rule in policy.naming(call) if not (rule.commands or rule.protect)]
        for rule in (*by_name, *(rule for rule in policy.for_any_tool if any(_matches(policy, rule, call)))):
            if not rule.when or compiled(rule.when).variables - {"args", "tool", "agent"} or compiled(rule.when).tools:
                return False
            if compiled(rule.when).holds(Variables(call, Replayed(0), {}, None)):
                return False
    except (Unreadable, RuleError, RecursionError):
        return False
    return True


def _unmet(rule: Rule, call: Proposal, history: History, reader: str | None, matches: list[_Match]) -> str:
    if len(matches) > _MOST_STEPS_TRIED:
        raise Unreadable("the command has too many parts that the rule names")
    found = (until.unmet(rule, call, history, reader, match.step) for match in matches)
    return "; ".join(next(filter(None, found), ()))


def _matches(policy: Policy, rule: Rule, call: Proposal) -> Iterator[_Match]:
    """A tool that the rule also names is stopped outright, unless its commands or paths can be told apart."""
    declared = policy.for_tool(call.tool)
    named = rule in policy.naming(call) and "*" not in rule.blocks
    if named and not call.command and not (rule.protect and protect.changed_paths(call)):
        yield _Match()
    for step in call.steps:
        # Of patterns that mean the same, name the one that was typed.
        named_by = [text for text in rule.commands if pattern_of(text).matches(step)]
        if named_by:
            yield _Match(f"it runs `{max(named_by, key=lambda text: text.split()[-1] in step.args)}`", step)
    own = rule.id == own_files.RULE_ID
    paths = (*rule.protect, *own_files.store_files(call.store)) if own else rule.protect
    if paths and not declared.read_only and (path := protect.first_covered(paths, call, policy.roots())):
        yield _Match(f"it would change {path}")
    if own and own_files.decides_in_python(call):
        yield _Match("it uses Passdown from Python")
