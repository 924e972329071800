"""The options that every adapter takes, and the way from a framework's hook to the right run."""

import os
import threading
from collections import OrderedDict
from collections.abc import Iterable
from typing import ClassVar, TypedDict

from passdown.adapters.shared.coverage import Roster
from passdown.adapters.shared.errors import NoConversation
from passdown.adapters.shared.record_tools import READING, RECORDING
from passdown.adapters.shared.scope import CURRENT, Scope
from passdown.adapters.shared.seat import Seat
from passdown.contract import UsageError
from passdown.runs import Run, Store, connect
from passdown.runs.values import inputs
from passdown.runs.values.threads import in_thread

_CONVERSATIONS_KEPT = 1024


class Options(TypedDict, total=False):
    store: Store | str | os.PathLike[str] | None
    """A store, or what `passdown.connect` takes."""
    rules: str | os.PathLike[str] | None
    """A TOML file."""
    brief_tokens: int | None
    """Replace each receiver's history with a brief of this size."""
    recording_tools: bool
    """Give agents tools to record a decision, finding, dead end, question or rule."""
    delegating_tools: Iterable[str]
    """Your own tools that do nothing but run another agent."""
    max_hops: int | None
    max_tokens: int | None
    log_only: bool


class Router:
    """The side of a guard that a framework's hooks use. An adapter may extend it with what its hooks share."""

    hands_off_in_code: ClassVar[bool] = False
    """Whether the application hands off by running one agent after another."""

    def __init__(self, options: Options) -> None:
        for unknown in options.keys() - Options.__annotations__.keys():
            raise UsageError(f"there is no option {unknown!r}: {inputs.suggestion(unknown, Options.__annotations__)}")
        self.options = options
        self.brief_tokens = inputs.optional_count(options.get("brief_tokens"), "brief_tokens")
        inputs.optional_flag(options.get("log_only"), "log_only")
        self.counts_tokens = options.get("max_tokens") is not None
        self.delegating_tools = inputs.names(options.get("delegating_tools", ()), "each of delegating_tools")
        self.record_tools = {tool.name: tool for tool in READING + RECORDING * bool(options.get("recording_tools"))}
        self.roster = Roster()
        self._scopes: OrderedDict[str, Scope] = OrderedDict()
        self._lock = threading.Lock()
        store = options.get("store")
        self.store = store if isinstance(store, Store) else connect(store)

    def survey(self) -> None:
        """Add to the roster whatever can be known of the agents without running them."""

    def scope(self, key: str | None = None) -> Scope:
        """That of the enclosing block or tool call, or else of the framework's own id for the conversation."""
        if scope := CURRENT.get():
            return scope
        if key is None:
            raise NoConversation
        return self.open(key)

    def seat(self, agent: str, key: str | None = None) -> Seat:
        return self.scope(key).seat(agent)

    async def aseat(self, agent: str, key: str | None = None) -> Seat:
        if CURRENT.get() or key in self._scopes:
            return self.seat(agent, key)
        return await in_thread(lambda: self.seat(agent, key))

    def check_rules(self, run: Run) -> None:
        self.roster.check(run.rules())

    def open(self, key: str | None) -> Scope:
        """Memory holds only what makes a prompt's prefix stable. All else can be read back from the store."""
        if key is None:
            return self._start(None)
        with self._lock:
            if key in self._scopes:
                self._scopes.move_to_end(key)
                return self._scopes[key]
        run = self.store.find(key)
        scope = self._resume(run) if run else self._start(key)
        with self._lock:
            scope = self._scopes.setdefault(key, scope)
            if len(self._scopes) > _CONVERSATIONS_KEPT:
                self._scopes.popitem(last=False)
        return scope

    def _start(self, key: str | None) -> Scope:
        given = self.options
        run = self.store.start(
            key=key,
            rules=given.get("rules"),
            max_hops=given.get("max_hops"),
            max_tokens=given.get("max_tokens"),
            **({"log_only": given["log_only"]} if "log_only" in given else {}),  # type: ignore[arg-type]
        )
        self.survey()
        if self.roster.complete:
            self.check_rules(run)
        return Scope(self, run)

    def _resume(self, run: Run) -> Scope:
        run.configure(rules=self.options.get("rules"), log_only=self.options.get("log_only"))
        return Scope(self, run, paused={each.receiver: each for each in run.ledger() if each.status == "processing"})
