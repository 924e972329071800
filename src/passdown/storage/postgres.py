"""The shared store: a `passdown` schema in PostgreSQL, for workers on many machines."""

import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import Any, TypeVar, cast
from urllib.parse import unquote

import psycopg
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict
from psycopg.pq import TransactionStatus
from psycopg.pq.abc import PGresult

from passdown.contract import UsageError
from passdown.storage.database import Clock, Database, Dialect, Row, Transaction
from passdown.storage.errors import StoreDamaged, StoreError, StoreFull, StoreLocked, StoreUnreachable
from passdown.storage.pipeline import Connection, Silence

T = TypeVar("T")

CHANNEL = "passdown"
_BEGIN_READ = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
_BEGIN_WRITE = "BEGIN ISOLATION LEVEL READ COMMITTED"
_NOW = "date_part('epoch', transaction_timestamp())"
# Set for each transaction, since a pooler gives the session to another client afterwards.
_SETTLE_IN = (
    f"SELECT {_NOW}, set_config('search_path', 'passdown', true),"
    " set_config('lock_timeout', '{milliseconds}', true),"
    # A worker that freezes in a transaction must not hold its run for ever.
    " set_config('idle_in_transaction_session_timeout', '300s', true),"
    " set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), true)"
)
_MOST_WAITING = 200
_GRACE = 0.5
"""Seconds in which a server that waited out the timeout for a lock can say so."""
# Two transactions met, as when one run is deleted while another stores the same blob. A second try succeeds.
_COLLISIONS = (errors.DeadlockDetected, errors.SerializationFailure, errors.ForeignKeyViolation)


class PostgresTransaction(Transaction):
    dialect = Dialect(
        name="postgres",
        lock_run=" FOR UPDATE",
        skip_locked_runs=" FOR UPDATE OF runs SKIP LOCKED",
        lock_schema=f"SELECT pg_advisory_xact_lock({int.from_bytes(b'passdown')})",
        has_schema="SELECT 1 FROM pg_tables WHERE schemaname = 'passdown' AND tablename = 'passdown_schema'",
        each_text="(SELECT json_array_elements_text(?::json))",
        now=f"coalesce(?, {_NOW})",
    )

    connection: Connection

    def __init__(self, connection: Connection, begin: str, settle_in: str, clock: Clock | None) -> None:
        """Nothing is sent until an answer is needed, so the start goes with the first query."""
        super().__init__(connection, clock() if clock else None)
        self._waiting = [connection.statement(begin), connection.statement(settle_in)]

    @property
    def now(self) -> float:
        if self.known_now is None:
            self._send()
        return cast(float, self.known_now)

    def run(self, sql: str, *params: object) -> int:
        return self._send(sql, params).command_tuples or 0

    def later(self, sql: str, *params: object) -> None:
        if len(self._waiting) >= _MOST_WAITING:
            self._send()
        self._waiting.append(self.connection.statement(sql, params))

    def all(self, sql: str, *params: object) -> list[Row]:
        return self.connection.rows(self._send(sql, params))

    def commit(self) -> None:
        for topic in self.topics:
            self.later(f"SELECT pg_notify('{CHANNEL}', ?)", topic)
        self._send("COMMIT")

    def _send(self, sql: str = "", params: tuple[object, ...] = ()) -> PGresult:
        last = [self.connection.statement(sql, params)] if sql else []
        waiting, self._waiting = self._waiting, []
        results = self.connection.exchange(waiting + last)
        if self.known_now is None:
            self.known_now = float(results[1].get_value(0, 0) or 0)
        return results[-1]


class PostgresDatabase(Database):
    poll_every = 0.5

    def __init__(self, url: str, timeout: float, clock: Clock | None) -> None:
        self._settings = _parse(url)
        self._settings.setdefault("connect_timeout", max(2, min(10, round(timeout))))
        self._settle_in = _SETTLE_IN.format(milliseconds=min(max(1, round(timeout * 1000)), 2**31 - 1))
        self._is_pooled = False
        place = ":".join(str(self._settings[part]) for part in ("host", "port") if part in self._settings)
        super().__init__(f"postgresql://{place}/{self._settings.get('dbname', '')}", timeout, clock)
        deadline = time.monotonic() + timeout
        while not self._idle:
            try:
                self._give_back(self._borrow())
            except psycopg.Error as error:
                # A server that is starting says so. Any other failure here is more likely a wrong URL.
                if "the database system is" not in str(error) or time.monotonic() > deadline:
                    raise self._explain(error) from None
                time.sleep(0.1)

    def read(self, work: Callable[[Transaction], T]) -> T:
        return self._persist(_BEGIN_READ, work)

    def write(self, work: Callable[[Transaction], T]) -> T:
        return self._persist(_BEGIN_WRITE, work)

    def using_reserve(self) -> AbstractContextManager[None]:
        return nullcontext()

    def empty_log(self) -> None:
        """The files are the server's, which reuses their room after a vacuum."""

    @contextmanager
    def watching(self, topic: str, wake: Callable[[], object]) -> Iterator[None]:
        with super().watching(topic, wake):
            if not self._is_pooled and self._listener_slot.acquire(blocking=False):
                threading.Thread(target=self._listen, name="passdown-listener", daemon=True).start()
            yield

    def _persist(self, begin: str, work: Callable[[Transaction], T]) -> T:
        """Run a transaction through lost connections, for as long as the timeout allows."""
        deadline, first = time.monotonic() + self.timeout, True
        in_doubt: list[tuple[tuple[int, int, str], T]] = []
        while True:
            self._check_usable()
            try:
                if in_doubt and self._landed(in_doubt[0][0]):
                    return in_doubt[0][1]
                in_doubt.clear()
                return self._transact(begin, work, in_doubt)
            except psycopg.Error as error:
                if _lost(error):
                    self._drop_idle()
                left = deadline - time.monotonic()
                if isinstance(error, (Silence, errors.ConnectionTimeout)):
                    is_late = left < float(self._settings["connect_timeout"])
                else:
                    is_late = left < 0 and not first
                if is_late or not (_lost(error) or isinstance(error, _COLLISIONS)):
                    raise self._explain(error, bool(in_doubt)) from None
                time.sleep(0 if first else 0.1)
                first = False

    def _transact(self, begin: str, work: Callable[[Transaction], T], in_doubt: list[Any]) -> T:
        connection = self._borrow()
        try:
            transaction = PostgresTransaction(connection, begin, self._settle_in, self.clock)
            result = work(transaction)
            if transaction.witness:
                in_doubt.append((transaction.witness, result))
            transaction.commit()
            if self._is_pooled:
                self._wakeups.wake(transaction.topics)
            return result
        except BaseException:
            with suppress(psycopg.Error):
                connection.rollback()
            raise
        finally:
            self._give_back(connection)

    def _landed(self, witness: tuple[int, int, str]) -> bool:
        """Whether a commit whose answer was lost took effect. Running it again blindly could write it twice."""

        def look(transaction: Transaction) -> bool:
            # The lock waits for the old session, if that is still committing.
            transaction.run("SELECT 1 FROM runs WHERE key = ? FOR UPDATE", witness[0])
            return bool(transaction.one("SELECT 1 FROM events WHERE run = ? AND seq = ? AND hash = ?", *witness))

        return self._transact(_BEGIN_WRITE, look, [])

    def _listen(self) -> None:
        """One connection hears for every waiter in the process."""
        while not self.closed:
            try:
                with self._connect() as connection:
                    connection.execute(f"LISTEN {CHANNEL}")
                    self._wakeups.wake_all()  # For whatever happened while nobody was listening.
                    while not self.closed:
                        for notice in connection.notifies(timeout=0.5):
                            self._wakeups.wake([notice.payload])
            except psycopg.Error:
                time.sleep(self.poll_every)

    def _own_process(self) -> None:
        super()._own_process()
        self._listener_slot = threading.Lock()

    def _connect(self) -> Connection:
        connection = Connection.connect(
            autocommit=True, prepare_threshold=None, **{**self._settings, "client_encoding": "UTF8"}
        )
        connection.patience = self.timeout + _GRACE
        try:
            # A pooler makes up the process id that it reports. Its sessions cannot keep a prepared statement or listen.
            ((process,),) = connection.execute("SELECT pg_backend_pid()").fetchall()
            self._is_pooled = process != connection.info.backend_pid
            connection.prepared = None if self._is_pooled else {}
        except BaseException:
            connection.close()
            raise
        return connection

    def _reusable(self, connection: psycopg.Connection[Any]) -> bool:
        return connection.pgconn.transaction_status == TransactionStatus.IDLE

    def _explain(self, error: psycopg.Error, in_doubt: bool = False) -> StoreError:
        cause = str(error).strip().partition("\n")[0]
        if password := self._settings.get("password"):
            cause = cause.replace(password, "***")
        if isinstance(error, errors.LockNotAvailable):
            return StoreLocked(f"a run in {self.location} stayed locked for {self.timeout:g} s: try again")
        if isinstance(error, errors.DiskFull):
            return StoreFull(f"the server at {self.location} has no room: free some disk space, then try again")
        if isinstance(error, errors.UndefinedTable):
            return StoreDamaged(
                f"the store at {self.location} cannot be read ({cause}): check that the role may use the passdown "
                "schema. If the table is gone, restore it from a backup"
            )
        if isinstance(error, (errors.DataCorrupted, errors.IndexCorrupted)):
            return StoreDamaged(f"the store at {self.location} is damaged ({cause}): restore it from a backup")
        if _lost(error):
            doubt = ". The last write may have landed, so look before you repeat it" if in_doubt else ""
            return StoreUnreachable(
                f"cannot reach {self.location} ({cause}): check that the server is up and the URL is right{doubt}"
            )
        return StoreError(
            f"{self.location} refused the request ({cause}): check the role's rights and the server's log"
        )


def _lost(error: psycopg.Error) -> bool:
    state = error.sqlstate or "08"
    return isinstance(error, psycopg.OperationalError) and state.startswith(("08", "57P", "53300"))


def _parse(url: str) -> dict[str, Any]:
    """The driver quotes what it cannot parse, and reads a password's stray `@` or `/` as part of the host."""
    bad = UsageError(
        "the PostgreSQL URL cannot be read: write postgresql://user:password@host:port/database, "
        "and percent-encode any @ : / ? or % in the password"
    )
    try:
        settings: dict[str, Any] = conninfo_to_dict(url)
    except (psycopg.Error, ValueError):
        raise bad from None
    written = re.match(r"[^/]*//[^:/@]*:(.*)@", re.sub(r"[?&]\w+=[^&]*", "", url))
    if written and unquote(written[1]) != settings.get("password", ""):
        raise bad
    return settings
