"""Wrapping a Python function so that every call to it passes the gate and is recorded."""

import functools
import inspect
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator, Mapping
from typing import Any, NamedTuple, TypeVar, cast

from passdown.contract import PassdownError
from passdown.gate.finishing import End, ending
from passdown.journal.engine import warn
from passdown.journal.errors import Denied
from passdown.rules.verdict import Verdict

F = TypeVar("F", bound=Callable[..., Any])

_MOST_ITEMS_KEPT = 10_000


class Halves(NamedTuple):
    """The gate for one tool."""

    begin: Callable[[Mapping[str, object], bool], Verdict]
    """With true, it is a dry run."""
    finish: Callable[[Verdict, End], object]
    abandon: Callable[[Verdict], object]
    on_warning: Callable[[Verdict], object] | None


def name_of(function: Callable[..., Any]) -> str:
    inner = function.func if isinstance(function, functools.partial) else function
    return str(getattr(inner, "__name__", type(inner).__name__))


def parameters_of(function: Callable[..., Any]) -> list[str] | None:
    """None if it takes any name."""
    try:
        found = inspect.signature(function).parameters
    except ValueError:
        return None
    return None if any(each.kind is each.VAR_KEYWORD for each in found.values()) else list(found)


def guard(function: F, halves: Halves) -> F:
    arguments, gate = _argument_reader(function), _Gate(halves)

    @functools.wraps(function)
    def guarded(*args: Any, **kwargs: Any) -> Any:
        verdict = gate.admit(arguments(args, kwargs))
        if not verdict.should_run:
            return verdict.result
        try:
            result = function(*args, **kwargs)
        except BaseException as error:
            gate.record(verdict, None, error)
            raise
        if inspect.isawaitable(result):
            return gate.awaited(verdict, lambda: result)
        if inspect.isgenerator(result):
            return gate.streamed(verdict, lambda: result)
        if inspect.isasyncgen(result):
            return gate.streamed_async(verdict, lambda: result)
        gate.record(verdict, result, None)
        return result

    @functools.wraps(function)
    async def guarded_async(*args: Any, **kwargs: Any) -> Any:
        verdict = await gate.admit_async(arguments(args, kwargs))
        return await gate.awaited(verdict, lambda: function(*args, **kwargs)) if verdict.should_run else verdict.result

    # A generator does nothing until it is first read, so that is when its call begins.
    @functools.wraps(function)
    def guarded_stream(*args: Any, **kwargs: Any) -> Any:
        named = arguments(args, kwargs)
        if not halves.begin(named, True).allowed:
            return gate.streamed(gate.admit(named), lambda: function(*args, **kwargs))
        return gate.streamed(named, lambda: function(*args, **kwargs))

    @functools.wraps(function)
    def guarded_async_stream(*args: Any, **kwargs: Any) -> Any:
        return gate.streamed_async(arguments(args, kwargs), lambda: function(*args, **kwargs))

    for is_of_kind, wrapper in (
        (inspect.iscoroutinefunction, guarded_async),
        (inspect.isgeneratorfunction, guarded_stream),
        (inspect.isasyncgenfunction, guarded_async_stream),
    ):
        if is_of_kind(function) or is_of_kind(type(function).__call__):
            return cast(F, wrapper)
    return cast(F, guarded)


class _Gate:
    def __init__(self, halves: Halves) -> None:
        self._halves = halves

    def admit(self, args: Mapping[str, object]) -> Verdict:
        return self._heed(self._halves.begin(args, False))

    async def admit_async(self, args: Mapping[str, object]) -> Verdict:
        from passdown.gate.cancelling import begun_in_thread

        return self._heed(await begun_in_thread(lambda: self._halves.begin(args, False), self._halves.abandon))

    def record(self, verdict: Verdict, result: object, error: BaseException | None) -> None:
        self._record(verdict, lambda: ending(result, error, None))

    async def awaited(self, verdict: Verdict, start: Callable[[], Awaitable[object]]) -> object:
        from passdown.storage.threads import in_thread

        try:
            result = await start()
        except BaseException as error:
            await in_thread(functools.partial(self.record, verdict, None, error))
            raise
        await in_thread(lambda: self.record(verdict, result, None))
        return result

    def streamed(
        self, call: Verdict | Mapping[str, object], start: Callable[[], Generator[Any, Any, Any]]
    ) -> Generator[Any, Any, Any]:
        verdict = call if isinstance(call, Verdict) else self.admit(call)
        if not verdict.should_run:
            yield from verdict.result or ()
            return None
        items: list[object] = []
        try:
            inner = start()
            step, sent = inner.send, None
            while True:
                _keep(items, step(sent))
                try:
                    step, sent = inner.send, (yield items[-1])
                except Exception as thrown:
                    step, sent = inner.throw, thrown
                except BaseException:
                    inner.close()
                    raise
        except StopIteration as stop:
            self._record_stream(verdict, items, None)
            return stop.value
        except BaseException as error:
            self._record_stream(verdict, items, error)
            raise

    async def streamed_async(
        self, call: Verdict | Mapping[str, object], start: Callable[[], AsyncGenerator[Any, Any]]
    ) -> AsyncGenerator[Any, Any]:
        from contextlib import aclosing

        from passdown.storage.threads import in_thread

        verdict = call if isinstance(call, Verdict) else await self.admit_async(call)
        if not verdict.should_run:
            for item in verdict.result or ():
                yield item
            return
        items: list[object] = []
        try:
            async with aclosing(start()) as inner:
                async for item in inner:
                    _keep(items, item)
                    yield item
        except BaseException as error:
            await in_thread(functools.partial(self._record_stream, verdict, items, error))
            raise
        await in_thread(lambda: self._record_stream(verdict, items, None))

    def _heed(self, verdict: Verdict) -> Verdict:
        if not verdict.allowed:
            raise Denied(verdict)
        try:
            if verdict.action == "warn" or (verdict.action == "reuse" and not verdict.read_only):
                self._halves.on_warning(verdict) if self._halves.on_warning else log(verdict.tool, verdict.message)
        except BaseException:
            self._halves.abandon(verdict)
            raise
        return verdict

    def _record_stream(self, verdict: Verdict, items: list[object], error: BaseException | None) -> None:
        def end() -> End:
            whole = ending(items, error, None)
            # Its outcome is read from all of its lines, or else from its last item.
            kept = whole.signals.result
            said = "\n".join(kept) if all(isinstance(item, str) for item in kept) else kept[-1]
            return whole._replace(signals=whole.signals._replace(result=said), exact=False)

        self._record(verdict, end)

    def _record(self, verdict: Verdict, end: Callable[[], End]) -> None:
        try:
            self._halves.finish(verdict, end())
        except PassdownError:
            # The tool has run, so its caller must get the real outcome. A side effect stays `unknown`.
            warn(f"the end of a call to {verdict.tool} could not be recorded")


def _keep(items: list[object], item: object) -> None:
    items[_MOST_ITEMS_KEPT:] = [item]


def _argument_reader(function: Callable[..., Any]) -> Callable[[tuple[Any, ...], dict[str, Any]], dict[str, object]]:
    """Rules name arguments, and must see them as the function will: positional ones and defaults included."""
    try:
        signature = inspect.signature(function)
    except ValueError:  # Some built-in functions have none.
        return lambda args, kwargs: {"args": args, **kwargs}
    gathered = next((each.name for each in signature.parameters.values() if each.kind is each.VAR_KEYWORD), "")

    def read(args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, object]:
        bound = signature.bind(*args, **kwargs)
        bound.apply_defaults()
        named = dict(bound.arguments)
        return {**named.pop(gathered, {}), **named}

    return read


def log(tool: str, message: str) -> None:
    import logging

    logging.getLogger("passdown").warning("%s: %s", tool, message)
