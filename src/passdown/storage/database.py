"""What SQLite and PostgreSQL have in common: transactions that are functions, so that they can be run again."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import Any, TypeAlias, TypeVar

from passdown.storage.errors import StoreClosed, StoreLocked
from passdown.storage.wakeups import Wakeups

T = TypeVar("T")
Row: TypeAlias = tuple[Any, ...]
Clock: TypeAlias = Callable[[], float]

MOST_CONNECTIONS = 10


@dataclass(frozen=True, kw_only=True)
class Dialect:
    """The SQL that differs. Everything else is written once, with `?` for parameters."""

    name: str
    lock_run: str
    """Ends a query on `runs`, and holds that row until the commit."""
    skip_locked_runs: str
    lock_schema: str
    has_schema: str
    each_text: str
    """A subquery over a JSON list of strings, so that one prepared statement serves lists of any length."""
    now: str
    """The transaction's time, with `known_now` as its parameter, so that a first query need not wait to learn it."""


class Transaction(ABC):
    dialect: Dialect

    def __init__(self, connection: Any, now: float | None) -> None:
        self.connection = connection
        self.known_now = now
        self.topics: set[str] = set()
        """Whom to wake after the commit."""
        self.witness: tuple[int, int, str] | None = None
        """The run, number and hash of an event written here, which shows whether an interrupted commit landed."""

    @property
    @abstractmethod
    def now(self) -> float:
        """The store's clock when the transaction began. Workers' own clocks may disagree."""

    @abstractmethod
    def run(self, sql: str, *params: object) -> int:
        """Run one statement, and return how many rows it changed."""

    @abstractmethod
    def later(self, sql: str, *params: object) -> None:
        """Run one statement, before any other at the latest."""

    @abstractmethod
    def all(self, sql: str, *params: object) -> list[Row]: ...

    def one(self, sql: str, *params: object) -> Row | None:
        rows = self.all(sql, *params)
        return rows[0] if rows else None

    def column(self, sql: str, *params: object) -> list[Any]:
        return [row[0] for row in self.all(sql, *params)]


class Database(ABC):
    """A store's connections. Safe to share between threads, and to use on both sides of a fork."""

    poll_every: float
    """How often a waiter looks for itself, in case no wake-up reaches it."""

    def __init__(self, location: str, timeout: float, clock: Clock | None) -> None:
        self.location = location
        """Where the store is, with no password."""
        self.timeout = timeout
        self.clock = clock
        self.closed = False
        self._idle: list[Any] = []
        self._inherited: list[Any] = []
        self._own_process()

    @abstractmethod
    def read(self, work: Callable[[Transaction], T]) -> T:
        """Run `work` on one snapshot."""

    @abstractmethod
    def write(self, work: Callable[[Transaction], T]) -> T:
        """Run `work` and commit to disk, or raise and change nothing. `work` may be called more than once."""

    def erase(self, work: Callable[[Transaction], T]) -> T:
        """`write`, for one step of a deletion."""
        return self.write(work)

    @abstractmethod
    def using_reserve(self) -> AbstractContextManager[None]:
        """Free the disk space that was set aside for deletions."""

    @abstractmethod
    def empty_log(self) -> None:
        """Leave no copy of what has been deleted in any file that is ours."""

    @abstractmethod
    def _connect(self) -> Any: ...

    @abstractmethod
    def _reusable(self, connection: Any) -> bool: ...

    @contextmanager
    def watching(self, topic: str, wake: Callable[[], object]) -> Iterator[None]:
        """Call `wake`, from any thread, when a commit touches the topic."""
        self._check_usable()
        with self._wakeups.watching(topic, wake):
            yield

    def close(self) -> None:
        self.closed = True
        if self._process == os.getpid():
            self._drop_idle()
            self._wakeups.wake_all()

    def _own_process(self) -> None:
        self._process = os.getpid()
        # Closing a parent's connections would end them for the parent too, so a child only keeps them from use.
        self._inherited += self._idle
        self._idle = []
        # A semaphore, without the cost of `threading`'s, which is written in Python.
        self._slots: SimpleQueue[None] = SimpleQueue()
        for _ in range(MOST_CONNECTIONS):
            self._slots.put(None)
        self._wakeups = Wakeups()

    def _check_usable(self) -> None:
        if self.closed:
            raise StoreClosed(f"the store at {self.location} is closed: connect again")
        if self._process != os.getpid():
            self._own_process()

    def _take_slot(self) -> None:
        try:
            self._slots.get(timeout=self.timeout)
        except Empty:
            busy = f"all connections to {self.location} stayed busy for {self.timeout:g} s: try again"
            raise StoreLocked(busy) from None

    def _borrow(self) -> Any:
        self._take_slot()
        try:
            try:
                return self._idle.pop()
            except IndexError:
                return self._connect()
        except BaseException:
            self._slots.put(None)
            raise

    def _give_back(self, connection: Any) -> None:
        if self._reusable(connection) and not self.closed:
            self._idle.append(connection)
        else:
            connection.close()
        self._slots.put(None)

    def _drop_idle(self) -> None:
        while True:
            try:
                self._idle.pop().close()
            except IndexError:
                return
