"""What a compiled condition can reach while it runs."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from typing import Any, Protocol, TypeAlias

from passdown.rules.conditions.call_index import CallIndex

MOST_STEPS = 200_000


class Sources(Protocol):
    """Where a condition's variables come from. Each is asked for only if it is needed."""

    def value(self, name: str) -> Any: ...

    def calls(self, tools: tuple[str, ...] | None) -> list[Any]: ...

    def calls_named(self, ids: list[str]) -> list[Any]: ...

    def indexed(
        self,
        identity: str,
        tools: tuple[str, ...] | None,
        file: Callable[[Mapping[str, Any]], tuple[Iterable[Any], Any] | None],
    ) -> AbstractContextManager[CallIndex]: ...


class Scope:
    __slots__ = ("names", "sources", "steps")

    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self.names: dict[str, Any] = {}
        self.steps = 0

    def with_name(self, name: str, value: Any, code: "Code") -> Any:
        outer, self.names[name] = self.names.get(name), value
        try:
            return code(self)
        finally:
            self.names[name] = outer


Code: TypeAlias = Callable[[Scope], Any]
