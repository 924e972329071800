"""The options that every adapter takes, and the way from a framework's hook to the right run."""

import os
import threading
from collections import OrderedDict
from collections.abc import Iterable
from typing import ClassVar, Self, TypedDict, Unpack

from passdown.adapters.shared.conversation import Conversation
from passdown.adapters.shared.coverage import Coverage, Roster
from passdown.adapters.shared.errors import NoConversation
from passdown.adapters.shared.record_tools import READING, RECORDING
from passdown.adapters.shared.scope import CURRENT, Scope
from passdown.adapters.shared.seat import Seat
from passdown.contract import UsageError
from passdown.runs import Agent, Delivery, Run, Store, connect
from passdown.runs.values import inputs
from passdown.runs.values.threads import in_thread
from passdown.storage import TEMPORARY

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


class Guard:
    """Safe to share between threads, tasks and conversations."""

    hands_off_in_code: ClassVar[bool] = False
    """Whether the application hands off by running one agent after another."""

    def __init__(self, **options: Unpack[Options]) -> None:
        for unknown in options.keys() - Options.__annotations__.keys():
            raise UsageError(f"there is no option {unknown!r}: {inputs.suggestion(unknown, Options.__annotations__)}")
        self.brief_tokens = inputs.optional_count(options.get("brief_tokens"), "brief_tokens")
        self.counts_tokens = options.get("max_tokens") is not None
        self.delegating_tools = inputs.names(options.get("delegating_tools", ()), "each of delegating_tools")
        self.record_tools = {tool.name: tool for tool in READING + RECORDING * bool(options.get("recording_tools"))}
        self.roster = Roster()
        self._options = options
        self._scopes: OrderedDict[str, Scope] = OrderedDict()
        self._lock = threading.Lock()
        store = options.get("store")
        self.store = store if isinstance(store, Store) else connect(store)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the store, unless it was passed in open."""
        if self.store is not self._options.get("store"):
            self.store.close()

    def conversation(self, key: str | None = None) -> Conversation:
        """One turn or more of the chat that you call `key`. In any process, the same key gives the same run."""
        return Conversation(lambda: self._start(None) if key is None else self._scope_of(key))

    def receive(self, delivery: Delivery) -> Conversation:
        """Work on a claimed handoff. The first agent to run gets its brief, and that agent's answer is the result."""
        return Conversation(lambda: Scope(self, self.store.run(delivery.run_id), claimed=delivery), delivery)

    def current_agent(self) -> Agent:
        """Inside a tool, the agent that called it: to record something, or to hand off to another process."""
        call = self.scope().call
        if call is None:
            raise UsageError("current_agent() is for use inside a tool: elsewhere, use the conversation's run.agent()")
        return call.seat.agent

    def coverage(self, run: Run | None = None) -> Coverage:
        """What is guarded, under the rules of `run`, or else of the rules file."""
        self.survey()
        if run:
            return self.roster.report(run.rules())
        with connect(TEMPORARY) as scratch:
            return self.roster.report(scratch.start(rules=self._options.get("rules")).rules())

    # For adapters

    @property
    def in_conversation(self) -> bool:
        return CURRENT.get() is not None

    def survey(self) -> None:
        """Add to the roster whatever can be known of the agents without running them."""

    def scope(self, key: str | None = None) -> Scope:
        """That of the enclosing block or tool call, or else of the framework's own id for the conversation."""
        if scope := CURRENT.get():
            return scope
        if key is None:
            raise NoConversation
        return self._scope_of(key)

    def seat(self, agent: str, key: str | None = None) -> Seat:
        return self.scope(key).seat(agent)

    async def aseat(self, agent: str, key: str | None = None) -> Seat:
        if CURRENT.get() or key in self._scopes:
            return self.seat(agent, key)
        return await in_thread(lambda: self.seat(agent, key))

    def check_rules(self, run: Run) -> None:
        self.roster.check(run.rules())

    def _scope_of(self, key: str) -> Scope:
        """Memory holds only what makes a prompt's prefix stable. All else can be read back from the store."""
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
        given = self._options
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
        run.configure(rules=self._options.get("rules"), log_only=self._options.get("log_only"))
        return Scope(self, run, paused={each.receiver: each for each in run.ledger() if each.status == "processing"})
