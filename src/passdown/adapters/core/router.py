"""The way from a framework's hook to the right run, and the parts that the mode chooses."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from contextvars import ContextVar
from functools import partial
from typing import ClassVar, NamedTuple, TypeVar

from passdown.adapters.core.answers import log
from passdown.adapters.core.clerks import BackgroundClerk, Clerk
from passdown.adapters.core.coverage import Roster
from passdown.adapters.core.errors import NoConversation, UnsupportedSetup
from passdown.adapters.core.options import Options, Settings
from passdown.adapters.core.recording.memory import Memory
from passdown.adapters.core.recording.scope import Opened, Scope, Session
from passdown.adapters.core.restoring.tools import READING, RECORDING
from passdown.runs import Delivery, Run, Store, connect

T = TypeVar("T")

_CONVERSATIONS_KEPT = 1024


class Place(NamedTuple):
    """Where the code that is running belongs."""

    router: "Router"
    scope: Scope


CURRENT: ContextVar[Place | None] = ContextVar("passdown_place", default=None)


class Router:
    """The side of a guard that a framework's hooks use. An adapter may extend it with what its hooks share."""

    hands_off_in_code: ClassVar[bool] = False
    """Whether the application hands off by running one agent after another."""

    def __init__(self, options: Options) -> None:
        self.settings = settings = Settings(options)
        self.enforces, self.restores = settings.mode != "observe", settings.mode == "brief"
        self.clerk = Clerk() if self.enforces else BackgroundClerk()
        offered = (READING + RECORDING * settings.recording_tools) * self.restores
        self.record_tools = {tool.name: tool for tool in offered}
        self.roster = Roster()
        self._scopes: OrderedDict[str, Scope] = OrderedDict()
        self._memories: OrderedDict[str, Memory] = OrderedDict()
        self._locks: OrderedDict[str, threading.RLock] = OrderedDict()
        self._lock, self._connecting = threading.RLock(), threading.Lock()
        self._complaints: set[str] = set()
        self._location = options.get("store")
        self._store = self._location if isinstance(self._location, Store) else None
        self.clerk.do(lambda: self.store)

    @property
    def store(self) -> Store:
        with self._connecting:
            if self._store is None and not isinstance(self._location, Store):
                self._store = connect(self._location)
        return self._store  # type: ignore[return-value]

    def close(self) -> None:
        def close() -> None:
            if self._store and self._store is not self._location:
                self._store.close()

        self.clerk.do(close)
        self.clerk.settle()

    def survey(self) -> None:
        """Add to the roster whatever can be known of the agents without running them."""

    def unsupported(self, problem: str | UnsupportedSetup) -> None:
        """Stop the run, since the alternative is a run with no rules. An observer only says what it misses."""
        if self.enforces:
            raise UnsupportedSetup(problem) if isinstance(problem, str) else problem
        if str(problem) not in self._complaints:
            self._complaints.add(str(problem))
            log.warning("Passdown will not record all of this work: %s", problem)

    def place(self, key: str | None = None) -> Place:
        """That of the enclosing block or tool call, or else of the framework's own id for the conversation."""
        if place := CURRENT.get():
            return place
        if key is None:
            self.unsupported(NoConversation())
            return Place(self, Scope(Session(_nowhere, self.settings, self.roster)))
        return Place(self, self._kept(self._scopes, key, lambda: Scope(self.session(key))))

    def session(self, key: str | None) -> Session:
        lock = None if key is None else self._kept(self._locks, key, threading.RLock)
        return Session(partial(self._open, key), self.settings, self.roster, lock)

    def session_of(self, delivery: Delivery) -> Session:
        return Session(lambda: self._opened(self.store.run(delivery.run_id)), self.settings, self.roster)

    def check_rules(self, run: Run) -> None:
        self.roster.check(run.rules())

    def _open(self, key: str | None) -> Opened:
        settings, observing = self.settings, not self.enforces
        if run := None if key is None else self.store.find(key):
            opened = self._opened(run)
            # A conversation follows its application from one mode to the next.
            log_only = observing if observing or opened.memory.observed else settings.log_only
            run.configure(rules=settings.rules, log_only=log_only, replace=settings.rules is not None)
        else:
            limits = {"max_hops": settings.max_hops, "max_tokens": settings.max_tokens}
            flag = {"log_only": observing} if observing or settings.log_only is not None else {}
            run = self.store.start(key=key, rules=settings.rules, **limits, **flag)  # type: ignore[arg-type]
            opened = Opened(self.store, run, self._kept(self._memories, run.id, Memory))
            self.survey()
            if self.roster.complete:
                self.check_rules(run)
        if observing != opened.memory.observed:
            opened.memory.add("observed", observing)
        return opened

    def _opened(self, run: Run) -> Opened:
        memory = self._kept(self._memories, run.id, Memory)
        memory.catch_up(run)
        return Opened(self.store, run, memory)

    def _kept(self, cache: OrderedDict[str, T], key: str, make: Callable[[], T]) -> T:
        with self._lock:
            cache[key] = found = cache.pop(key, None) or make()
            if len(cache) > _CONVERSATIONS_KEPT:
                cache.popitem(last=False)
        return found


def _nowhere() -> Opened:
    raise NoConversation
