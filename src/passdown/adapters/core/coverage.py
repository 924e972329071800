"""What is guarded and what is not."""

import difflib
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from passdown.contract import Json, Rule
from passdown.contract.text import one_line
from passdown.rules import names_tool, unknown_arguments


class CoverageWarning(UserWarning):
    """A rule or an agent is less well guarded than its author probably thinks."""


@dataclass(frozen=True, kw_only=True)
class Coverage:
    guarded: Mapping[str, tuple[str, ...]]
    """Each guarded agent, with its tools that pass the gate."""
    unguarded_tools: Mapping[str, tuple[str, ...]]
    """By agent, the tools that run where no hook reaches, such as a provider's hosted tools."""
    unguarded_agents: tuple[str, ...]
    enforced: tuple[Rule, ...]
    advisory: tuple[Rule, ...]
    warnings: tuple[str, ...]

    def __str__(self) -> str:
        sections = {
            "Guarded": [f"{agent}: {', '.join(tools) or 'no tools'}" for agent, tools in self.guarded.items()],
            "Not guarded": [
                *(f"{agent}: {', '.join(tools)}" for agent, tools in self.unguarded_tools.items()),
                *(f"{agent}: the whole agent" for agent in self.unguarded_agents),
            ],
            "Enforced rules": [f"{rule.id} on {', '.join(rule.stops)}: {rule.text}" for rule in self.enforced],
            "Advisory rules": [f"{rule.id}: {rule.text}" for rule in self.advisory],
            "Warnings": list(self.warnings),
        }
        return "\n".join("\n  ".join([title, *map(one_line, lines)]) for title, lines in sections.items() if lines)


class Roster:
    """The agents and tools that an adapter has met: when it was attached, and on each model call since."""

    def __init__(self) -> None:
        # Each is replaced and never changed, so that another thread can read it.
        self._tools: dict[str, dict[str, bool]] = {}
        self._unlisted: frozenset[str] = frozenset()
        self._unguarded: frozenset[str] = frozenset()
        self._schemas: dict[str, Callable[[], Json]] = {}
        self._warned: set[str] = set()

    def __contains__(self, agent: object) -> bool:
        return agent in self._tools

    @property
    def complete(self) -> bool:
        return bool(self._tools) and not self._unlisted

    def add(self, agent: str, tools: Iterable[str], hosted: Iterable[str] = (), *, more: bool = False) -> None:
        """`more` says that it has tools which are listed only when it runs, as an MCP server's are."""
        known = self._tools.get(agent, {})
        met = {name: True for name in tools if not name.startswith("passdown_")} | dict.fromkeys(hosted, False)
        if agent not in self._tools or not met.items() <= known.items():
            self._tools = {**self._tools, agent: known | met}
        self._unlisted = self._unlisted | {agent} if more else self._unlisted - {agent}

    def describe(self, tool: str, schema: Callable[[], Json]) -> None:
        """Give a tool's JSON Schema, which is made only if a rule is about that tool."""
        if tool not in self._schemas:
            self._schemas = {**self._schemas, tool: cache(schema)}

    def add_unguarded(self, agent: str) -> None:
        self._unguarded |= {agent}

    def report(self, rules: Sequence[Rule]) -> Coverage:
        def listed(guarded: bool) -> dict[str, tuple[str, ...]]:
            return {
                agent: tuple(sorted(name for name in tools if tools[name] == guarded))
                for agent, tools in self._tools.items()
            }

        return Coverage(
            guarded=listed(True),
            unguarded_tools={agent: tools for agent, tools in listed(False).items() if tools},
            unguarded_agents=tuple(sorted(self._unguarded - self._tools.keys())),
            enforced=tuple(rule for rule in rules if rule.enforced),
            advisory=tuple(rule for rule in rules if not rule.enforced),
            warnings=tuple(self._doubts(rules)),
        )

    def check(self, rules: Sequence[Rule]) -> None:
        for doubt in self._doubts(rules):
            self.warn(doubt)

    def warn(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            warnings.warn(message, CoverageWarning, stacklevel=2)

    def _doubts(self, rules: Sequence[Rule]) -> Iterable[str]:
        tools = {pair for each in self._tools.values() for pair in each.items()}
        for rule in rules:
            # A prerequisite may be a shell command.
            for pattern in (*rule.blocks, *(each for each in rule.until if " " not in each and not rule.commands)):
                matched = [(name, guarded) for name, guarded in tools if names_tool(pattern, name)]
                if hosted := sorted(name for name, guarded in matched if not guarded and pattern in rule.blocks):
                    yield f"rule {rule.id} cannot stop {', '.join(hosted)}, which does not pass the gate"
                elif not matched:
                    near = difflib.get_close_matches(pattern, [name for name, _ in tools], 1, 0.8)
                    hint = f": did you mean {near[0]}?" if near else ""
                    yield f"rule {rule.id} names the tool {pattern}, which no agent met so far has{hint}"
        for tool, make in self._schemas.items():
            if any(names_tool(pattern, tool) for rule in rules for pattern in rule.blocks):
                schema = make() or {}
                if schema.get("properties") and not schema.get("additionalProperties"):
                    yield from unknown_arguments(rules, tool, schema["properties"])
