"""One writer at a time for a SQLite file, checkpoints included.

Most SQLite builds before 3.51.3 can lose commits when one connection checkpoints the write-ahead log while another
writes. SQLite checkpoints inside COMMIT and inside close, after it has let go of its own write lock. A second lock,
held across both, keeps the two apart.
"""

import os
import sys
import threading
import time
import weakref
from pathlib import Path

from passdown.storage.errors import StoreLocked

CAN_LOCK_FILES = sys.platform != "win32"
if sys.platform != "win32":
    import fcntl


def lock_file_of(store: Path) -> Path:
    return store.with_name(f"{store.name}-lock")


def has_wal_fault(version: tuple[int, int, int]) -> bool:
    backported = {(3, 44): 6, (3, 50): 7}
    return version < (3, 51, 3) and version[2] < backported.get(version[:2], sys.maxsize)


class WriterLock:
    """Taken by every Passdown process, since those that share a file may run different SQLite builds."""

    def __init__(self, store: Path, timeout: float) -> None:
        self._store = store
        self._timeout = timeout
        self._threads = threading.Lock()
        self._file: int | None = None
        _LOCKS.add(self)

    def __enter__(self) -> None:
        deadline = time.monotonic() + self._timeout
        if not self._threads.acquire(timeout=self._timeout):
            raise locked_error(self._store, self._timeout)
        try:
            if CAN_LOCK_FILES:
                self._lock_file(deadline)
        except BaseException:
            self._threads.release()
            raise

    def __exit__(self, *_: object) -> None:
        if self._file is not None:
            fcntl.flock(self._file, fcntl.LOCK_UN)
        self._threads.release()

    def _lock_file(self, deadline: float) -> None:
        if self._file is None:
            self._file = os.open(lock_file_of(self._store), os.O_RDWR | os.O_CREAT, 0o600)
        while True:
            try:
                return fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                if time.monotonic() > deadline:
                    raise locked_error(self._store, self._timeout) from None
                # A pause that grew would let newcomers overtake whoever has waited longest.
                time.sleep(0.002)

    def close(self) -> None:
        if self._file is not None:
            os.close(self._file)
            self._file = None

    __del__ = close


def _close_inherited() -> None:
    """A child's copy of the descriptor would keep the lock held if its parent were killed while writing."""
    for lock in _LOCKS:
        lock.close()


_LOCKS: weakref.WeakSet[WriterLock] = weakref.WeakSet()
if CAN_LOCK_FILES:
    os.register_at_fork(after_in_child=_close_inherited)


def locked_error(store: Path, timeout: float) -> StoreLocked:
    return StoreLocked(
        f"{store} stayed locked for {timeout:g} s: close the program that is writing to it, "
        "or connect with a longer timeout"
    )
