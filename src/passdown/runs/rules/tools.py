"""Wrapping a Python function so that every call to it passes the gate and is recorded."""

import functools
import inspect
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple, TypeVar, cast

from passdown.contract import PassdownError
from passdown.runs.errors import Denied
from passdown.runs.record.engine import warn
from passdown.runs.values.verdict import Verdict

F = TypeVar("F", bound=Callable[..., Any])


class Halves(NamedTuple):
    """The gate for one tool."""

    begin: Callable[[dict[str, object]], Verdict]
    finish: Callable[[Verdict, object, BaseException | None], object]
    on_warning: Callable[[Verdict], object] | None


def name_of(function: Callable[..., Any]) -> str:
    inner = function.func if isinstance(function, functools.partial) else function
    return str(getattr(inner, "__name__", type(inner).__name__))


def guard(function: F, halves: Halves) -> F:
    arguments = _argument_reader(function)

    def admit(verdict: Verdict) -> bool:
        if not verdict.allowed:
            raise Denied(verdict)
        if verdict.action == "warn":
            (halves.on_warning or _log)(verdict)
        return verdict.should_run

    def record(verdict: Verdict, result: object, error: BaseException | None) -> None:
        try:
            halves.finish(verdict, result, error)
        except PassdownError:
            # The tool has run, so its caller must get the real outcome. A side effect stays `unknown`.
            warn(f"the end of a call to {verdict.tool} could not be recorded")

    async def complete(verdict: Verdict, start: Callable[[], Awaitable[object]]) -> object:
        from passdown.runs.values.threads import in_thread

        try:
            result = await start()
        except BaseException as error:
            await in_thread(functools.partial(record, verdict, None, error))
            raise
        await in_thread(lambda: record(verdict, result, None))
        return result

    @functools.wraps(function)
    def guarded(*args: Any, **kwargs: Any) -> Any:
        verdict = halves.begin(arguments(args, kwargs))
        if not admit(verdict):
            return verdict.result
        try:
            result = function(*args, **kwargs)
        except BaseException as error:
            record(verdict, None, error)
            raise
        if inspect.isawaitable(result):
            return complete(verdict, lambda: result)
        record(verdict, result, None)
        return result

    @functools.wraps(function)
    async def guarded_async(*args: Any, **kwargs: Any) -> Any:
        from passdown.runs.values.threads import in_thread

        verdict = await in_thread(lambda: halves.begin(arguments(args, kwargs)))
        return await complete(verdict, lambda: function(*args, **kwargs)) if admit(verdict) else verdict.result

    is_async = inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(type(function).__call__)
    return cast(F, guarded_async if is_async else guarded)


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


def _log(verdict: Verdict) -> None:
    import logging

    logging.getLogger("passdown").warning("%s: %s", verdict.tool, verdict.message)
