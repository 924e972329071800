"""The options that every adapter takes."""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Literal, TypeAlias, TypedDict, get_args

from passdown.contract import Json, UsageError, inputs
from passdown.rules import names_tool
from passdown.runs import Store

Mode: TypeAlias = Literal["observe", "gate", "brief"]

NOT_RECORDED = "(not recorded)"


class Options(TypedDict, total=False):
    mode: Mode
    """`observe` only records, `gate` also enforces the rules, and `brief`, the default, also restores context."""
    store: Store | str | os.PathLike[str] | None
    """A store, or what `passdown.connect` takes."""
    rules: str | os.PathLike[str] | None
    """A TOML file."""
    approver: str | None
    """The authority who answers the framework's own pauses for approval."""
    isolated: Iterable[str]
    """Agents that are told the rules and nothing else."""
    unrecorded: Iterable[str]
    """Tools whose arguments and results are not stored."""
    scrub: Callable[[str], str] | None
    """Applied to each text before it is stored."""
    brief_tokens: int | None
    """Replace each receiver's history with a brief of this size."""
    recording_tools: bool
    """Give agents tools to record a decision, finding, dead end, question or rule."""
    delegating_tools: Iterable[str]
    """Your own tools that do nothing but run another agent."""
    max_hops: int | None
    max_tokens: int | None
    log_only: bool
    """The same as `mode="observe"`."""


class Settings:
    """The options, checked. Those that only `brief` uses are ignored in the other modes, so one line switches."""

    def __init__(self, options: Options) -> None:
        for unknown in options.keys() - Options.__annotations__.keys():
            raise UsageError(f"there is no option {unknown!r}: {inputs.suggestion(unknown, Options.__annotations__)}")
        self.log_only = inputs.optional_flag(options.get("log_only"), "log_only")
        self.mode: Mode = options.get("mode", "observe" if self.log_only else "brief")
        if self.mode not in get_args(Mode):
            raise UsageError(f"there is no mode {self.mode!r}: choose from {', '.join(get_args(Mode))}")
        if self.log_only and self.mode != "observe":
            raise UsageError(f'log_only=True means mode="observe", so it cannot go with mode="{self.mode}"')
        self.rules = options.get("rules")
        self.approver = None if (name := options.get("approver")) is None else inputs.name(name, "approver")
        self.isolated = {name.casefold() for name in inputs.names(options.get("isolated", ()), "each of isolated")}
        self.unrecorded = inputs.names(options.get("unrecorded", ()), "each of unrecorded")
        self.delegating_tools = inputs.names(options.get("delegating_tools", ()), "each of delegating_tools")
        self.brief_tokens = inputs.optional_count(options.get("brief_tokens"), "brief_tokens")
        self.recording_tools = bool(options.get("recording_tools"))
        self.max_hops = inputs.optional_count(options.get("max_hops"), "max_hops", least=0)
        self.max_tokens = inputs.optional_count(options.get("max_tokens"), "max_tokens")
        self.scrubber = options.get("scrub")
        if self.scrubber is not None and not callable(self.scrubber):
            raise UsageError(f"scrub takes a function from text to text, not {type(self.scrubber).__name__}")

    def scrub(self, value: Json) -> Json:
        """Each text in a JSON value, as it may be stored."""
        if self.scrubber is None:
            return value
        if isinstance(value, Mapping):
            return {self.scrub(key): self.scrub(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.scrub(item) for item in value]
        if not isinstance(value, str):
            return value
        if not isinstance(scrubbed := self.scrubber(value), str):
            raise UsageError(f"scrub must return a text, not {type(scrubbed).__name__}")
        return scrubbed

    def records(self, tool: str) -> bool:
        return not any(names_tool(pattern, tool) for pattern in self.unrecorded)

    def scrub_for(self, tool: str) -> Callable[[Json], Json] | None:
        if not self.records(tool):
            return lambda value: {} if isinstance(value, Mapping) else value and NOT_RECORDED
        return self.scrub if self.scrubber else None
