"""A run's policy, decoded once for each change to it."""

import json

from passdown.contract import Rule
from passdown.journal.view import View
from passdown.rules import Policy, Settings


def policy_of(view: View) -> Policy:
    key = ("policy", view.tally.policy, view.head.followed)
    policy: Policy | None = view.cache.get(key)
    if policy is None:
        stored = view.facts.get("settings", default={})
        settings = Settings(**{name: stored[name] for name in stored.keys() & Settings.__annotations__.keys()})
        rules = [entry for entry in view.entries_named(view.facts.values("rule")) if isinstance(entry, Rule)]
        policy = Policy(settings, list(filter(_stands, rules)), json.loads(view.head.followed))
        view.cache.put(key, policy)
    return policy


def worded_like(view: View, text: str) -> list[Rule]:
    """The rules in force with these words. A run that is gaining many rules need not decode its policy for each."""
    named = view.entries_named(view.facts.get("worded", wording(text), ()))
    return [rule for rule in named if isinstance(rule, Rule) and view.facts.get("rule", rule.id) and _stands(rule)]


def wording(text: str) -> str:
    return " ".join(text.casefold().rstrip(". ").split())


def _stands(rule: Rule) -> bool:
    """One that was only quoted goes when the application takes back the words that it came from."""
    return rule.declared or "*" not in rule.withheld_from
