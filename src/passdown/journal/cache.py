"""The one place where a process keeps what it has worked out from a store. It stays within a size in memory."""

import os
import sys
import threading
from collections.abc import Hashable
from operator import itemgetter
from sys import getsizeof
from typing import Any
from weakref import WeakSet

from cachetools import LRUCache

MOST_BYTES = 64 * 2**20
_SLOT = 500
"""What an item's key and its place in the cache take."""
_FLAT = frozenset((str, int, float, bytes))


class Cache:
    """Keys hold an event's hash, which names one content for ever, so nothing goes stale."""

    def __init__(self, most_bytes: int | None = None) -> None:
        self._start(most_bytes or MOST_BYTES)
        _CACHES.add(self)

    def _start(self, most_bytes: float) -> None:
        self._items: LRUCache[Hashable, tuple[Any, int]] = LRUCache(most_bytes, getsizeof=itemgetter(1))
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> Any:
        """A value that is shared with other threads."""
        with self._lock:
            try:
                return self._items[key][0]
            except KeyError:
                return None

    def size_of(self, key: Hashable) -> int | None:
        with self._lock:
            return self._items.get(key, (None, None))[1]

    def take(self, key: Hashable) -> Any:
        """Remove a value in order to change it. No two threads then share it, and a failure leaves none behind."""
        with self._lock:
            return self._items.pop(key, (None,))[0]

    def put(self, key: Hashable, value: object, size: int | None = None) -> None:
        """`size` is for a value that keeps count of its own bytes."""
        size = _SLOT + (weigh(value) if size is None else size)
        with self._lock:
            if size <= self._items.maxsize // 2:
                self._items[key] = value, size
            else:
                self._items.pop(key, None)


def _after_fork() -> None:
    """A thread that was using a cache does not exist in the child, and would never let go of it."""
    for cache in _CACHES:
        if cache._lock.locked():
            cache._start(cache._items.maxsize)


_CACHES: WeakSet[Cache] = WeakSet()
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_after_fork)


def weigh(value: object) -> int:
    """The bytes that a value without circles holds. What it shares with other values is counted again."""
    total, waiting = 0, [value]
    for each in waiting:
        if each is None or each == ():
            continue
        total += getsizeof(each)
        if type(each) in _FLAT:
            continue
        if isinstance(each, dict):
            waiting += (*each, *each.values())
        elif isinstance(each, (list, tuple)):
            waiting += each
        elif fields := getattr(each, "__dict__", None):
            total += getsizeof(fields)
            waiting += filter(None, fields.values())
    return total
