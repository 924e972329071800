"""The embedded store: one SQLite file, shared by the processes of one machine."""

import errno
import os
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from passdown.storage.database import Clock, Database, Dialect, Transaction
from passdown.storage.errors import StoreDamaged, StoreError, StoreFull, StoreUnreachable
from passdown.storage.writer_lock import CAN_LOCK_FILES, WriterLock, has_wal_fault, locked_error

T = TypeVar("T")

# Closing any descriptor of a file drops the whole process's SQLite locks on it, so no thread may connect while
# another is still creating the file.
_CREATING = threading.Lock()


class SqliteTransaction(Transaction):
    # BEGIN IMMEDIATE has locked everything already.
    dialect = Dialect(
        name="sqlite",
        lock_run="",
        skip_locked_runs="",
        lock_schema="SELECT 1",
        has_schema="SELECT 1 FROM sqlite_master WHERE name = 'passdown_schema'",
        each_text="(SELECT value FROM json_each(?))",
    )

    def run(self, sql: str, *params: object) -> Any:
        return self.connection.execute(sql, params)


class SqliteDatabase(Database):
    poll_every = 0.05

    def __init__(self, path: Path, timeout: float, clock: Clock | None) -> None:
        self.path = path
        super().__init__(str(path), timeout, clock)
        try:
            _create_privately(path)
            self._prepare()
        except (sqlite3.Error, OSError) as error:
            self.close()
            raise self._explain(error) from error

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
                return self._transact("BEGIN IMMEDIATE", work)
        except (sqlite3.Error, OSError) as error:
            raise self._explain(error) from error

    def close(self) -> None:
        if not self.closed and self._process == os.getpid():
            with suppress(StoreError, OSError), self._writer:
                super().close()
            self._writer.close()
        super().close()

    def _transact(self, begin: str, work: Callable[[Transaction], T]) -> T:
        connection = self._borrow()
        try:
            connection.execute(begin)
            transaction = SqliteTransaction(connection, (self.clock or time.time)())
            result = work(transaction)
            connection.execute("COMMIT")
        except BaseException:
            with suppress(sqlite3.Error):
                connection.rollback()
            raise
        finally:
            self._give_back(connection)
        if transaction.topics:
            self._wakeups.wake(transaction.topics)
        return result

    def _own_process(self) -> None:
        super()._own_process()
        self._writer = WriterLock(self.path, self.timeout)

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            # `rw` refuses to make a new, empty store in the place of one that was removed.
            f"{self.path.as_uri()}?mode=rw",
            uri=True,
            timeout=self.timeout,
            isolation_level=None,
            check_same_thread=False,
            cached_statements=256,
        )
        try:
            for setting in ("synchronous = FULL", "fullfsync = ON", "secure_delete = ON"):
                connection.execute(f"PRAGMA {setting}")
        except BaseException:
            connection.close()
            raise
        return connection

    def _reusable(self, connection: sqlite3.Connection) -> bool:
        return not connection.in_transaction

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


def _create_privately(path: Path) -> None:
    """SQLite gives its journal files the permissions of the main one."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with _CREATING, suppress(FileExistsError):
        os.close(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))
