"""Running the synchronous core from async code."""

import asyncio
import contextvars
import functools
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

S = TypeVar("S")
S_co = TypeVar("S_co", covariant=True)
T = TypeVar("T")
U = TypeVar("U")
P = ParamSpec("P")


async def in_thread(work: Callable[[], T]) -> T:
    """A cancellation is passed on only after the work has ended, so a cancelled caller leaves no write in flight."""
    future = asyncio.get_running_loop().run_in_executor(None, contextvars.copy_context().run, work)
    try:
        return await asyncio.shield(future)
    except asyncio.CancelledError:
        while not future.done():
            with suppress(asyncio.CancelledError):
                await asyncio.wait([future])
        future.exception()  # Marks it as seen.
        raise


class AsyncFace(Generic[S_co]):
    def __init__(self, sync: S_co) -> None:
        self.sync = sync
        """The synchronous object that does the work."""

    def __repr__(self) -> str:
        return f"<async {repr(self.sync)[1:]}"


def threaded(method: Callable[Concatenate[S, P], T]) -> Callable[Concatenate[AsyncFace[S], P], Coroutine[Any, Any, T]]:
    """The async form of a method, with the same signature and docstring."""
    return threaded_as(method, lambda result: result)


def threaded_as(
    method: Callable[Concatenate[S, P], T], wrap: Callable[[T], U]
) -> Callable[Concatenate[AsyncFace[S], P], Coroutine[Any, Any, U]]:
    async def call(self: AsyncFace[S], /, *args: P.args, **kwargs: P.kwargs) -> U:
        return wrap(await in_thread(lambda: method(self.sync, *args, **kwargs)))

    functools.update_wrapper(call, method)
    return call
