"""A run's settings and the rules in force, decoded once for each change to them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import NamedTuple

from passdown.contract import Json, Rule
from passdown.runs.record.view import View

DEFAULT_HOPS = 10
DEFAULT_FRESH_FOR = 300.0


@dataclass(frozen=True, kw_only=True)
class Settings:
    log_only: bool = False
    max_hops: int = DEFAULT_HOPS
    max_tokens: int | None = None
    max_attempts: int | None = None
    deadline: float | None = None
    agents: tuple[str, ...] = ()
    """If any are named, a handoff to another is refused."""
    tools: Mapping[str, Mapping[str, Json]] = field(default_factory=dict)
    state_audience: Mapping[str, list[str]] = field(default_factory=dict)
    state_model: str | None = None


class ToolPolicy(NamedTuple):
    rules: tuple[Rule, ...]
    read_only: bool | None = None
    fresh_for: float = DEFAULT_FRESH_FOR
    audience: tuple[str, ...] = ()


class Policy:
    def __init__(self, settings: Settings, rules: list[Rule]) -> None:
        self.settings = settings
        self.rules = rules
        self._tools: dict[str, ToolPolicy] = {}

    def binding(self, agent: str | None) -> list[Rule]:
        return [rule for rule in self.rules if rule.binds(agent)]

    def for_tool(self, tool: str) -> ToolPolicy:
        if tool not in self._tools:
            declared: dict[str, Json] = {}
            # A tool's own table wins over a pattern that also matches it.
            for pattern in sorted(self.settings.tools, key=lambda each: each == tool):
                if names_tool(pattern, tool):
                    declared |= self.settings.tools[pattern]
            rules = tuple(rule for rule in self.rules if any(names_tool(pattern, tool) for pattern in rule.blocks))
            self._tools[tool] = ToolPolicy(rules, **{**declared, "audience": tuple(declared.get("audience", ()))})
        return self._tools[tool]


def names_tool(pattern: str, tool: str) -> bool:
    """Letter case is ignored, and `*` stands for any text."""
    return pattern.casefold() == tool.casefold() or fnmatchcase(tool.casefold(), pattern.casefold())


def policy_of(view: View) -> Policy:
    key = "policy" + view.tally.policy
    policy: Policy | None = view.memo.get(key)
    if policy is None:
        stored = view.facts.get("settings", default={})
        settings = Settings(**{name: stored[name] for name in stored.keys() & Settings.__annotations__.keys()})
        rules = [entry for entry in view.entries_named(view.facts.values("rule")) if isinstance(entry, Rule)]
        policy = Policy(settings, rules)
        view.memo.put(key, policy, 100 * len(rules))
    return policy
