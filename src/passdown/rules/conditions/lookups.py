"""Answering a loop over `calls` from an index. Whatever the index is unsure of is left to the loop itself."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, cast

from passdown.rules.conditions import values
from passdown.rules.conditions.call_index import Found, key_of
from passdown.rules.conditions.plans import Plan
from passdown.rules.conditions.scope import MOST_STEPS, Code, Scope, Sources
from passdown.rules.conditions.syntax import Node
from passdown.rules.conditions.values import Mismatch
from passdown.rules.errors import Unreadable

_STEPS_TO_ASK = 5
_MOST_STEPS_TO_FILE = 2000
_ANSWERS: dict[str, Callable[[Found], Any]] = {
    "all": lambda found: not found.size,
    "exists": lambda found: found.size > 0,
    "exists_one": lambda found: found.size == 1,
    "size": lambda found: found.size,
    "sum": lambda found: found.total,
    "first": lambda found: found.ids(slice(1)) or None,
    "last": lambda found: found.ids(slice(-1, None)) or None,
}


class Lookup:
    def __init__(self, plan: Plan, compile: Callable[[Node, str], Code]) -> None:
        """`compile` takes a part of the loop, and the name that the call has there ("" for none)."""
        self._plan = plan
        name = plan.variable
        self._identity = repr((name, plan.tools, plan.fixed, [own for own, _ in plan.matched], plan.amount))
        self._fixed = compile(Node("&&", None, plan.fixed), name)
        self._own = [compile(own, name) for own, _ in plan.matched]
        self._wanted = [compile(wanted, "") for _, wanted in plan.matched]
        self._recent = plan.recent and compile(plan.recent, name)
        self._amount = plan.amount and (plan.amount[0], compile(plan.amount[1], plan.amount[0]))

    def candidates(self, scope: Scope) -> list[Any]:
        """The calls for which the loop's test may hold."""
        ids = self._ask(scope, Found.ids)
        return scope.sources.calls(self._plan.tools) if ids is None else scope.sources.calls_named(ids)

    def answering(self, function: str, otherwise: Code) -> Code:
        def answer(scope: Scope) -> Any:
            known = self._ask(scope, lambda found: _ANSWERS[function](found) if found.is_exact else None)
            if known is None:
                return otherwise(scope)
            return scope.sources.calls_named(known)[0] if isinstance(known, list) else known

        return answer

    def _ask(self, scope: Scope, question: Callable[[Found], Any]) -> Any:
        def is_recent(at: float) -> bool:
            return values.truth(
                scope.with_name(self._plan.variable, {"at": datetime.fromtimestamp(at, UTC)}, cast(Code, self._recent))
            )

        scope.steps += _STEPS_TO_ASK
        if scope.steps > MOST_STEPS:
            return None
        unsure = suppress(Unreadable, Mismatch)
        with scope.sources.indexed(self._identity, self._plan.tools, self._file) as index, unsure:
            key = key_of([wanted(scope) for wanted in self._wanted])
            if found := index.find(key, is_recent if self._recent else None):
                return question(found)
        return None

    def _file(self, call: Mapping[str, Any]) -> tuple[list[Any], Any] | None:
        scope = Scope(cast(Sources, None))  # These parts read nothing but the call.
        scope.names[self._plan.variable], scope.steps = call, MOST_STEPS - _MOST_STEPS_TO_FILE
        if not self._fixed(scope):
            return None
        amount = scope.with_name(self._amount[0], call, self._amount[1]) if self._amount else 0
        return [own(scope) for own in self._own], amount
