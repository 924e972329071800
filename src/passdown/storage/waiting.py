"""Waiting for the store to change. A wake-up ends the pause early, and looking again covers one that is missed."""

import math
import threading
import time
from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

from passdown.contract import inputs
from passdown.storage import Database

T = TypeVar("T")


class Wait(NamedTuple, Generic[T]):
    database: Database
    topic: str
    look: Callable[[], T | None]
    timeout: float | None

    def deadline(self) -> float:
        forever = self.timeout is None or self.timeout == math.inf
        return (
            math.inf if forever else time.monotonic() + inputs.seconds(self.timeout, "the time to wait", or_zero=True)
        )

    def pause(self, deadline: float) -> float:
        return min(self.database.poll_every, deadline - time.monotonic())


def wait(waiting: Wait[T]) -> T | None:
    deadline = waiting.deadline()
    if (found := waiting.look()) is not None or waiting.pause(deadline) <= 0:
        return found
    woken = threading.Event()
    with waiting.database.watching(waiting.topic, woken.set):
        while (found := waiting.look()) is None and (pause := waiting.pause(deadline)) > 0:
            woken.wait(pause)
            woken.clear()
    return found


async def wait_async(waiting: Wait[T]) -> T | None:
    """It holds no thread and no connection between looks."""
    import asyncio
    from contextlib import suppress

    from passdown.storage.threads import in_thread

    deadline = waiting.deadline()
    if (found := await in_thread(waiting.look)) is not None or waiting.pause(deadline) <= 0:
        return found
    loop, woken = asyncio.get_running_loop(), asyncio.Event()
    with waiting.database.watching(waiting.topic, lambda: loop.call_soon_threadsafe(woken.set)):
        while (found := await in_thread(waiting.look)) is None and (pause := waiting.pause(deadline)) > 0:
            with suppress(TimeoutError):
                await asyncio.wait_for(woken.wait(), pause)
            woken.clear()
    return found
