"""A run's settings and the rules in force."""

import posixpath
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from os.path import isabs
from typing import NamedTuple

from passdown.checkouts import checkouts
from passdown.contract import Json, Rule
from passdown.contract.inputs import suggestion
from passdown.rules import own_files
from passdown.rules.conditions import compiled
from passdown.rules.forms import FINDERS
from passdown.rules.proposal import Proposal

DEFAULT_FRESH_FOR = 300.0
_OTHER_SHELLS = ("Monitor", "PowerShell", "run_shell_command")


@dataclass(frozen=True, kw_only=True)
class Settings:
    log_only: bool = False
    max_hops: int | None = None
    max_tokens: int | None = None
    max_attempts: int | None = None
    deadline: float | None = None
    agents: tuple[str, ...] = ()
    """If any are named, a handoff to another is refused."""
    tools: Mapping[str, Mapping[str, Json]] = field(default_factory=dict)
    state_audience: Mapping[str, list[str]] = field(default_factory=dict)
    state_model: str | None = None
    context: Mapping[str, Json] = field(default_factory=dict)
    protect_own_files: bool = True
    files: Mapping[str, Mapping[str, Json]] = field(default_factory=dict)
    """What was last taken from each rules file, by its path."""


class ToolPolicy(NamedTuple):
    rules: tuple[Rule, ...]
    """Those that name the tool."""
    read_only: bool | None = None
    fresh_for: float = DEFAULT_FRESH_FOR
    audience: tuple[str, ...] = ()
    once: bool = False
    idempotent: bool = False


class Policy:
    def __init__(self, settings: Settings, rules: list[Rule], followed: Collection[str] | None = None) -> None:
        """`followed` are the rules files that this machine was given. By default that is all of them."""
        self.settings = settings
        self.rules = rules
        self.followed = [path for path in self.paths if followed is None or path in followed]
        self._tools: dict[str, ToolPolicy] = {}

    def binding(self, agent: str | None) -> list[Rule]:
        return [rule for rule in self.rules if rule.binds(agent)]

    def for_tool(self, tool: str) -> ToolPolicy:
        if tool not in self._tools:
            declared: dict[str, Json] = {}
            # A tool's own table wins over a pattern that also matches it.
            for pattern in sorted(self.settings.tools, key=lambda each: each.casefold() == tool.casefold()):
                if names_tool(pattern, tool):
                    declared |= self.settings.tools[pattern]
            rules = tuple(rule for rule in self.rules if any(names_tool(pattern, tool) for pattern in rule.blocks))
            self._tools[tool] = ToolPolicy(rules, **{**declared, "audience": tuple(declared.get("audience", ()))})
        return self._tools[tool]

    def naming(self, call: Proposal) -> tuple[Rule, ...]:
        """The rules that name the call's tool. `Bash` also names the other shells of the coding agents."""
        named = self.for_tool(call.tool).rules
        if call.tool in _OTHER_SHELLS and call.command:
            named += tuple(rule for rule in self.for_tool("Bash").rules if rule not in named)
        return named

    @cached_property
    def for_any_tool(self) -> list[Rule]:
        """The rules that go by a command or a path. Where nothing is enforced, Passdown has nothing to guard."""
        guarded = self.settings.protect_own_files and any(rule.enforced for rule in self.rules)
        own = [own_files.guard(self.paths)] if guarded else []
        return [rule for rule in self.rules if rule.id in self.finding_ids] + own

    @cached_property
    def finding_ids(self) -> frozenset[str]:
        return frozenset(rule.id for rule in self.rules if any(getattr(rule, form.key) for form in FINDERS))

    @cached_property
    def paths(self) -> list[str]:
        """Those of its rules files that are files, and were not sent as text."""
        return [path for path in self.settings.files if isabs(path)]  # noqa: PTH117

    def roots(self) -> Iterator[str]:
        """The rules files' folders, in every checkout. A path that only an import names is never looked at."""
        for path in self.paths:
            folder = posixpath.dirname(path.replace("\\", "/"))
            yield from checkouts(folder) if path in self.followed else [folder]

    @cached_property
    def counted_tools(self) -> frozenset[str]:
        """Those whose calls some condition reads, in folded case. `*` is all of them."""
        return frozenset(tool.casefold() for rule in self.rules if rule.when for tool in compiled(rule.when).tools)

    def counts(self, tool: str) -> bool:
        return "*" in self.counted_tools or tool.casefold() in self.counted_tools

    def rule(self, rule_id: str) -> Rule | None:
        return next((rule for rule in (*self.rules, *self.for_any_tool) if rule.id == rule_id), None)


def names_tool(pattern: str, tool: str) -> bool:
    """Letter case is ignored, and `*` stands for any text."""
    return pattern.casefold() == tool.casefold() or fnmatchcase(tool.casefold(), pattern.casefold())


def unknown_arguments(rules: Iterable[Rule], tool: str, parameters: Iterable[str]) -> list[str]:
    """A message for each argument that a rule about this tool reads, and that the tool does not have."""
    known, messages = list(parameters), []
    for rule in rules:
        if tool.casefold() not in map(str.casefold, rule.blocks):
            continue
        wanted = set(rule.same)
        # A rule over several tools may well read what only some of them have.
        if rule.when and len(rule.blocks) == 1:
            wanted |= compiled(rule.when).arguments | compiled(rule.when).optional_arguments
        elif rule.when and "tool" not in (condition := compiled(rule.when)).variables:
            wanted |= set() if condition.optional_arguments else condition.arguments
        for name in sorted(wanted.difference(known)):
            hint = suggestion(name, known) if known else "it takes none"
            messages.append(f"rule {rule.name or rule.id} reads args.{name}, which {tool} does not have: {hint}")
    return messages
