"""Waking the threads and tasks of this process that wait for a change."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager


class Wakeups:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._waiters: dict[str, list[Callable[[], object]]] = {}

    @contextmanager
    def watching(self, topic: str, wake: Callable[[], object]) -> Iterator[None]:
        with self._lock:
            self._waiters.setdefault(topic, []).append(wake)
        try:
            yield
        finally:
            with self._lock:
                self._waiters[topic].remove(wake)
                if not self._waiters[topic]:
                    del self._waiters[topic]

    def wake(self, topics: Iterable[str]) -> None:
        with self._lock:
            for topic in topics:
                for wake in self._waiters.get(topic, ()):
                    wake()

    def wake_all(self) -> None:
        self.wake(list(self._waiters))
