"""The embedded store: one SQLite file, shared by the processes of one machine."""

import errno
import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from passdown.storage import forks
from passdown.storage.database import MOST_CONNECTIONS, Clock, Database, Dialect, Row, Transaction
from passdown.storage.errors import StoreDamaged, StoreError, StoreFull, StoreUnreachable
from passdown.storage.ignoring import keep_out_of_git
from passdown.storage.reserve import Reserve
from passdown.storage.writer_lock import CAN_LOCK_FILES, WriterLock, has_wal_fault, locked_error

T = TypeVar("T")

# Closing any descriptor of a file drops the whole process's SQLite locks on it, so no thread may connect while
# another is still creating the file.
_CREATING = threading.Lock()


class _Connection(sqlite3.Connection):
    path: Path
    process: int
    files: tuple[int, int] | None = None
    """The store's file and its log, as they were when this connection first read them."""

    def close(self) -> None:
        super().close()
        _OPEN.pop(id(self), None)


_OPEN: weakref.WeakValueDictionary[int, _Connection] = weakref.WeakValueDictionary()


class SqliteTransaction(Transaction):
    # BEGIN IMMEDIATE has locked everything already.
    dialect = Dialect(
        name="sqlite",
        lock_run="",
        skip_locked_runs="",
        lock_schema="SELECT 1",
        has_schema="SELECT 1 FROM sqlite_master WHERE name = 'passdown_schema'",
        each_text="(SELECT value FROM json_each(?))",
        now="?",
    )

    connection: sqlite3.Connection
    known_now: float

    @property
    def now(self) -> float:
        return self.known_now

    def run(self, sql: str, *params: object) -> int:
        return self.connection.execute(sql, params).rowcount

    def later(self, sql: str, *params: object) -> None:
        self.connection.execute(sql, params)

    def all(self, sql: str, *params: object) -> list[Row]:
        return self.connection.execute(sql, params).fetchall()


class SqliteDatabase(Database):
    poll_every = 0.05

    def __init__(self, path: Path, timeout: float, clock: Clock | None) -> None:
        self.path = path
        super().__init__(str(path), timeout, clock)
        self._log = f"{path}-wal"
        self._log_size = 0
        self._reserve = Reserve(path)
        self._is_gone = False
        forks.watch(self)
        try:
            made_folder = _create_privately(path)
            self._prepare_even_if_full()
        except (sqlite3.Error, OSError) as error:
            self.close()
            raise self._explain(error) from error
        keep_out_of_git(path, made_folder=made_folder)

    def read(self, work: Callable[[Transaction], T]) -> T:
        self._check_usable()
        try:
            return self._transact("BEGIN", work)
        except sqlite3.Error as error:
            raise self._explain(error) from error

    def write(self, work: Callable[[Transaction], T]) -> T:
        self._check_usable()
        try:
            with self._writer:
                result = self._transact("BEGIN IMMEDIATE", work)
                self._reserve.keep_up_with(self._log_size)
                return result
        except (sqlite3.Error, OSError) as error:
            raise self._explain(error) from error

    def erase(self, work: Callable[[Transaction], T]) -> T:
        self._checkpoint("PASSIVE")  # The log then starts again, in room that it has already.
        return self.write(work)

    def using_reserve(self) -> AbstractContextManager[None]:
        return self._reserve.in_use()

    def empty_log(self) -> None:
        if not self._checkpoint("TRUNCATE"):
            raise locked_error(self.path, self.timeout)

    @contextmanager
    def disconnected(self) -> Iterator[None]:
        """Wait for the transactions under way, close every connection, and let none be opened."""
        with ExitStack() as stack:
            if not self.closed and self._process == os.getpid():
                stack.enter_context(self._writer)
                for _ in range(MOST_CONNECTIONS):
                    self._take_slot()
                    stack.callback(self._slots.put, None)
                self._drop_idle()
                self._writer.close()  # Other processes may write meanwhile, and this one's threads may not.
            yield

    def close(self) -> None:
        if not self.closed and self._process == os.getpid():
            with suppress(StoreError, OSError), self._writer:
                super().close()
                if not Path(self._log).exists():
                    self._reserve.shrink()
            self._writer.close()
        super().close()

    def _transact(self, begin: str, work: Callable[[Transaction], T]) -> T:
        connection = self._borrow()
        try:
            self._check_files(connection)
            connection.execute(begin)
            transaction = SqliteTransaction(connection, (self.clock or time.time)())
            result = work(transaction)
            connection.execute("COMMIT")
            if begin != "BEGIN":
                self._check_files(connection)
        except BaseException:
            with suppress(sqlite3.Error):
                connection.rollback()
            raise
        finally:
            self._give_back(connection)
        if transaction.topics:
            self._wakeups.wake(transaction.topics)
        return result

    def _check_files(self, connection: _Connection) -> None:
        """SQLite goes on reading and writing a file that has been removed, and reports no error."""
        if connection.files is None:
            connection.execute("PRAGMA schema_version").fetchall()  # The first read opens the log.
        store, _ = _inode_and_size(self.location)
        log, self._log_size = _inode_and_size(self._log)
        connection.files = connection.files or (store, log)
        if self._is_gone or not store or connection.files != (store, log):
            self._is_gone = True
            raise StoreUnreachable(f"{self.path} or its log was removed or replaced while in use: connect again")

    def _checkpoint(self, mode: str) -> bool:
        """Whether all of the log went into the store's file."""
        self._check_usable()
        try:
            with self._writer:
                connection = self._borrow()
                try:
                    self._check_files(connection)
                    return not connection.execute(f"PRAGMA wal_checkpoint({mode})").fetchall()[0][0]
                finally:
                    self._give_back(connection)
        except (sqlite3.Error, OSError) as error:
            raise self._explain(error) from error

    def _own_process(self) -> None:
        super()._own_process()
        self._writer = WriterLock(self.path, self.timeout)

    def _connect(self) -> sqlite3.Connection:
        others = filter(None, (each() for each in _OPEN.valuerefs()))
        if any(each.path == self.path and each.process != os.getpid() for each in others):
            raise StoreUnreachable(
                f"this process was forked while {self.path} was open, and SQLite could lose its writes: "
                "connect only after the fork (in uWSGI, set lazy-apps)"
            )
        connection = sqlite3.connect(
            # `rw` refuses to make a new, empty store in the place of one that was removed.
            f"{self.path.as_uri()}?mode=rw",
            uri=True,
            timeout=self.timeout,
            isolation_level=None,
            check_same_thread=False,
            cached_statements=256,
            factory=_Connection,
        )
        connection.path, connection.process = self.path, os.getpid()
        _OPEN[id(connection)] = connection
        try:
            for setting in ("synchronous = FULL", "fullfsync = ON", "secure_delete = ON"):
                connection.execute(f"PRAGMA {setting}")
        except BaseException:
            connection.close()
            raise
        return connection

    def _reusable(self, connection: sqlite3.Connection) -> bool:
        return not connection.in_transaction

    def _prepare_even_if_full(self) -> None:
        """Opening needs a little room, and a full store has to be opened in order to be pruned."""
        try:
            self._prepare()
        except sqlite3.OperationalError as error:
            if _code(error) not in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
                raise
            self._reserve.give_up_a_little()
            self._prepare()

    def _prepare(self) -> None:
        connection = self._borrow()
        try:
            tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
            if tables and "passdown_schema" not in tables:
                raise StoreDamaged(f"{self.path} is another program's database: give Passdown a file of its own")
            mode = "wal" if CAN_LOCK_FILES or not has_wal_fault(sqlite3.sqlite_version_info) else "delete"
            if connection.execute("PRAGMA journal_mode").fetchall() != [(mode,)]:
                with self._writer:
                    self._switch_journal(connection, mode)
        finally:
            self._give_back(connection)

    def _switch_journal(self, connection: sqlite3.Connection, mode: str) -> None:
        # This one statement fails at once on a busy file, whatever the timeout.
        deadline = time.monotonic() + self.timeout
        while True:
            try:
                connection.execute(f"PRAGMA journal_mode = {mode}").fetchall()
                return
            except sqlite3.OperationalError as error:
                if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    def _explain(self, error: Exception) -> StoreError:
        code = _code(error)
        if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            return locked_error(self.path, self.timeout)
        if code == sqlite3.SQLITE_FULL or getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
            return StoreFull(f"there is no room to write {self.path}: free some disk space, then try again")
        if code == sqlite3.SQLITE_IOERR:
            return StoreError(f"the disk refused to read or write {self.path}: check its free space, quota and health")
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            return StoreDamaged(f"{self.path} is damaged or is not a store ({error}): check the path, or restore it")
        if isinstance(error, OSError) or code in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY):
            cause = getattr(error, "strerror", None) or error
            return StoreUnreachable(f"cannot open {self.path} ({cause}): check the path and its permissions")
        return StoreError(f"{self.path} could not be used ({error}): run `passdown verify`")


def _code(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _inode_and_size(path: str) -> tuple[int, int]:
    try:
        status = os.stat(path)  # noqa: PTH116 (every transaction comes here)
    except OSError:
        return 0, 0
    return status.st_ino, status.st_size


def _create_privately(path: Path) -> bool:
    """SQLite gives its journal files the permissions of the main one. Returns whether the folder is new."""
    is_new = not path.parent.exists()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with _CREATING, suppress(FileExistsError):
        os.close(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))
    return is_new
