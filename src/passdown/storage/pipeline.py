"""A PostgreSQL connection that sends any number of statements in one round trip.

It drives libpq's pipeline itself, since psycopg's takes more time for each statement than the server does.
"""

import math
import time
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, TypeVar, cast

import psycopg
from psycopg import abc, errors
from psycopg.abc import Buffer, PQGen
from psycopg.adapt import PyFormat, Transformer
from psycopg.pq import ConnStatus, ExecStatus, Format
from psycopg.pq.abc import PGresult
from psycopg.types.numeric import Int8BinaryDumper
from psycopg.waiting import Wait

from passdown.storage.database import Row

T = TypeVar("T")

_MOST_PREPARED = 300


class Silence(psycopg.OperationalError):
    """The server has sent nothing for longer than the timeout."""


class Statement(NamedTuple):
    sql: bytes
    types: tuple[int, ...]
    values: Sequence[Buffer | None]
    formats: Sequence[Format] | None


class Connection(psycopg.Connection[Any]):
    patience = math.inf
    """libpq waits without end for a frozen server, whose machine still answers keepalives."""
    prepared: dict[tuple[bytes, tuple[int, ...]], bytes] | None = None
    """The statements that the session has, by name. None if it cannot keep any."""

    @cached_property
    def _transformer(self) -> abc.Transformer:
        self.adapters.register_dumper(
            int, Int8BinaryDumper
        )  # Or each size of number would need a statement of its own.
        return Transformer(self)

    def statement(self, sql: str, params: Sequence[object] = ()) -> Statement:
        transformer = self._transformer
        values = transformer.dump_sequence(params, [PyFormat.AUTO] * len(params))
        return Statement(_numbered(sql), transformer.types or (), values, transformer.formats)

    def rows(self, result: PGresult) -> list[Row]:
        if not result.ntuples:
            return []
        self._transformer.set_pgresult(result)
        rows = self._transformer.load_rows(0, result.ntuples, tuple)
        self._transformer.set_pgresult(None)
        return rows

    def exchange(self, statements: Sequence[Statement]) -> list[PGresult]:
        """Each one's result. The first that fails raises, and those after it are not run."""
        try:
            self.pgconn.enter_pipeline_mode()
            sent = self._send(statements)
            results = self.wait(self._results())
            self.pgconn.exit_pipeline_mode()
        except BaseException:
            self.pgconn.finish()  # Nobody knows how much is still to come.
            raise
        answers = []
        for preparing, result in zip(sent, results, strict=False):
            if result.status == ExecStatus.FATAL_ERROR:
                raise errors.error_from_result(result)
            if preparing is None:
                answers.append(result)
            elif self.prepared is not None:
                self.prepared |= preparing
        return answers

    def _send(self, statements: Sequence[Statement]) -> list[dict[Any, bytes] | None]:
        """For each result to come, the statement that it prepares, if it does."""
        pgconn, prepared = self.pgconn, self.prepared
        sent: list[dict[Any, bytes] | None] = []
        new: dict[Any, bytes] = {}
        for sql, types, values, formats in statements:
            name = None if prepared is None else prepared.get((sql, types)) or new.get((sql, types))
            if not name and prepared is not None and (count := len(prepared) + len(new)) < _MOST_PREPARED:
                name = new[sql, types] = b"passdown%d" % count
                pgconn.send_prepare(name, sql, param_types=types)
                sent.append({(sql, types): name})
            if name:
                pgconn.send_query_prepared(name, values, param_formats=formats)
            else:
                pgconn.send_query_params(sql, values, param_types=types, param_formats=formats)
            sent.append(None)
        pgconn.pipeline_sync()
        return sent

    def _results(self) -> PQGen[list[PGresult]]:
        pgconn = self.pgconn
        while pgconn.flush():
            yield Wait.RW
            pgconn.consume_input()  # The server stops reading while its answers go unread.
        results: list[PGresult] = []
        while True:
            while pgconn.is_busy():
                if (yield Wait.R):
                    pgconn.consume_input()
            result = pgconn.get_result()
            if pgconn.status == ConnStatus.BAD:
                raise psycopg.OperationalError("the connection was lost")
            if result is not None:
                if result.status == ExecStatus.PIPELINE_SYNC:
                    return results
                results.append(result)

    def wait(self, gen: PQGen[T], *args: Any, **options: Any) -> T:
        return super().wait(self._until_silence(gen), *args, **options)

    def _until_silence(self, steps: PQGen[T]) -> PQGen[T]:
        try:
            wanted, heard = next(steps), time.monotonic()
            while True:
                if ready := (yield wanted):
                    heard = time.monotonic()
                elif time.monotonic() - heard > self.patience:
                    self.pgconn.finish()
                    raise Silence("it has stopped answering")
                wanted = steps.send(ready)
        except StopIteration as end:
            return cast(T, end.value)


@lru_cache(maxsize=512)
def _numbered(sql: str) -> bytes:
    first, *rest = sql.split("?")
    return (first + "".join(f"${number}{part}" for number, part in enumerate(rest, 1))).encode()
