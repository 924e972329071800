"""A run's policy, decoded once for each change to it."""

from passdown.contract import Rule
from passdown.rules import Policy, Settings
from passdown.runs.record.view import View


def policy_of(view: View) -> Policy:
    key = "policy" + view.tally.policy
    policy: Policy | None = view.cache.get(key)
    if policy is None:
        stored = view.facts.get("settings", default={})
        settings = Settings(**{name: stored[name] for name in stored.keys() & Settings.__annotations__.keys()})
        rules = [entry for entry in view.entries_named(view.facts.values("rule")) if isinstance(entry, Rule)]
        policy = Policy(settings, [rule for rule in rules if rule.declared or "*" not in rule.withheld_from])
        view.cache.put(key, policy)
    return policy
