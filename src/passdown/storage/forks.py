"""Closing SQLite's connections around a fork.

SQLite keeps one record per process of its locks on a file. A child inherits the record and not the locks, so even its
own new connections go without them, and a parent that closes then removes the log that the child is writing to.
"""

import os
import sys
import threading
import weakref
from contextlib import AbstractContextManager, ExitStack, suppress
from typing import Protocol

from passdown.storage.errors import StoreError


class Disconnects(Protocol):
    def disconnected(self) -> AbstractContextManager[None]: ...


_DATABASES: weakref.WeakSet[Disconnects] = weakref.WeakSet()
_forking = threading.RLock()
_paused: list[ExitStack] = []


def watch(database: Disconnects) -> None:
    with _forking:
        _DATABASES.add(database)


def _pause() -> None:
    _forking.acquire()
    _paused.append(stack := ExitStack())
    for database in list(_DATABASES):
        # A connection that stays open is noticed in the child, which then refuses to use that file.
        with suppress(StoreError, OSError):
            stack.enter_context(database.disconnected())


def _resume() -> None:
    try:
        _paused.pop().close()
    finally:
        _forking.release()


if sys.platform != "win32":
    os.register_at_fork(before=_pause, after_in_parent=_resume, after_in_child=_resume)
