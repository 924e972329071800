"""The application's guardrails see what they would see alone, and what they stop stays out of later prompts."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import Any
from weakref import WeakKeyDictionary

from agents import InputGuardrail, OutputGuardrail

from passdown.adapters.core import Router, Seat
from passdown.adapters.openai_agents.turn import Line

unedited: WeakKeyDictionary[Any, tuple[list[Any], int]] = WeakKeyDictionary()
"""By run context, the latest model input before Passdown changed it, and its length after."""


@dataclass
class _Input(InputGuardrail[Any]):
    pass


@dataclass
class _Output(OutputGuardrail[Any]):
    pass


def watched(router: Router, guardrails: Sequence[Any] | None) -> Any:
    return guardrails and [
        each if isinstance(each, _Input | _Output) else _watched(router, each) for each in guardrails
    ]


def _watched(router: Router, guardrail: Any) -> Any:
    is_input = isinstance(guardrail, InputGuardrail)

    async def check(context: Any, agent: Any, given: Any) -> Any:
        original, length = unedited.get(context, ([], -1))
        if is_input and isinstance(given, list) and len(given) == length:  # At a handoff it is given the model's input.
            given = original
        output = (await _run(guardrail, context, agent, given)).output
        if output.tripwire_triggered:
            seat = Seat(router, agent.name, line=Line(context))
            await (seat.input_rejected() if is_input else seat.answer_rejected())
        return output

    kind: Callable[..., Any] = _Input if is_input else _Output
    kept = {each.name: getattr(guardrail, each.name) for each in fields(kind)}  # type: ignore[arg-type]
    return kind(**kept | {"guardrail_function": check, "name": guardrail.get_name()})


async def _run(guardrail: Any, context: Any, agent: Any, given: Any) -> Any:
    if isinstance(guardrail, InputGuardrail):
        return await guardrail.run(agent, given, context)
    return await guardrail.run(context, agent, given)


async def awaited(value: Any) -> Any:
    return await value if inspect.isawaitable(value) else value
