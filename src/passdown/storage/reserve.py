"""Disk space set aside for deletions. SQLite logs what it deletes, so a full disk could otherwise never be freed."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from passdown.storage.writer_lock import lock_file_of

_STEP = 2**19
_LEAST = 2 * _STEP
_MOST = 10 * _STEP
_TO_OPEN = 2**16


class Reserve:
    """It is the content of the lock's file: enough to move the log into the store, and then to take one step."""

    def __init__(self, store: Path) -> None:
        self._file = lock_file_of(store)
        self._size = 0
        self._users: list[None] = []

    def keep_up_with(self, log_size: int) -> None:
        wanted = min(_MOST, _LEAST + log_size // _STEP * _STEP)
        if wanted != self._size and not self._users:
            self._fill(wanted)

    def shrink(self) -> None:
        """For a store that has no log, as when its last connection has closed."""
        with suppress(OSError):
            if self._file.stat().st_size > _LEAST:
                os.truncate(self._file, _LEAST)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        self._users.append(None)
        with suppress(OSError):
            self._size = max(self._size, self._file.stat().st_size)
            os.truncate(self._file, 0)
        try:
            yield
        finally:
            self._users.pop()
            self._fill(self._size)

    def give_up_a_little(self) -> None:
        with suppress(OSError):
            os.truncate(self._file, max(0, self._file.stat().st_size - _TO_OPEN))

    def _fill(self, size: int) -> None:
        self._size = size
        with suppress(OSError), open(self._file, "ab", opener=_privately) as file:
            file.write(bytes(max(0, size - file.tell())))


def _privately(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
