"""`when`: a condition, and what it can see."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from passdown.contract import Call, Json, Rule
from passdown.rules import slips
from passdown.rules.conditions import compiled
from passdown.rules.conditions.call_index import CallIndex
from passdown.rules.conditions.compiler import CALL_FIELDS
from passdown.rules.errors import RuleError, Unreadable
from passdown.rules.forms.form import Case, Match, Narrower, reader_of
from passdown.rules.proposal import History, Proposal, Replayed


class When(Narrower):
    key, texts = "when", ("when",)
    why_passed = "its condition is false"

    def slips(self, fields: Mapping[str, Json]) -> Iterator[str]:
        return slips.in_condition(fields["when"] or "")

    def check(self, fields: Mapping[str, Json]) -> None:
        if not fields["when"] or (condition := compiled(fields["when"])).variables:
            return
        try:
            holds = condition.holds(Variables(Proposal("", "", {}), Replayed(0), {}, None))
        except Unreadable as problem:
            raise RuleError(f"the condition cannot be worked out: {problem}") from None
        if not holds:
            raise RuleError(f"the condition {fields['when']!r:.80} is never true, so the rule would stop nothing")

    def narrow(self, rule: Rule, case: Case, matches: list[Match]) -> list[Match]:
        reader = reader_of(rule)
        if (variables := case.worked_out.get((self, reader))) is None:
            variables = case.worked_out[self, reader] = Variables(case.call, case.history, case.context, reader)
        return matches if compiled(rule.when).holds(variables) else []

    def needs_history(self, rule: Rule) -> bool:
        condition = compiled(rule.when)
        return bool(condition.variables - {"args", "tool", "agent"} or condition.tools)


class Variables:
    """The `Sources` of one check. Each is read at most once."""

    def __init__(self, call: Proposal, history: History, context: Mapping[str, Json], reader: str | None) -> None:
        self._history = history
        self._reader = reader
        self._values: dict[object, Any] = {"args": call.args, "tool": call.tool, "agent": call.agent}
        self._values["context"] = context if reader is None else {}

    def value(self, name: str) -> Any:
        if name not in self._values:
            if name == "now":
                self._values[name] = datetime.fromtimestamp(self._history.now, UTC)
            elif name == "state":
                self._values[name] = self._history.state(self._reader)
            else:
                turns = iter(self._history.requests(self._reader))
                self._values[name] = next(turns, "") if name == "user" else list(turns)[::-1]
        return self._values[name]

    def calls_named(self, ids: list[str]) -> list[Any]:
        return list(map(_Earlier, self._history.calls_named(ids)))

    def indexed(
        self, identity: str, tools: tuple[str, ...] | None, file: Callable[[Mapping[str, Any]], Any]
    ) -> AbstractContextManager[CallIndex]:
        return self._history.indexed(identity, tools, self._reader, lambda call: file(_Earlier(call)))

    def calls(self, tools: tuple[str, ...] | None) -> list[Any]:
        if tools not in self._values:
            self._values[tools] = [_Earlier(call) for call in self._history.calls(tools, self._reader)][::-1]
        return self._values[tools]  # type: ignore[no-any-return]


class _Earlier(Mapping[str, Json]):
    """One of `calls`."""

    __slots__ = ("_call",)

    def __init__(self, call: Call) -> None:
        self._call = call

    def __getitem__(self, name: str) -> Json:
        call = self._call
        match name:
            case "tool" | "args" | "outcome":
                return getattr(call, name)
            case "result":
                return _decoded(call.result) if isinstance(call.result, str) else call.result
            case "ok":
                return call.proven
            case "agent":
                return call.author
            case "at":
                return None if call.at is None else datetime.fromtimestamp(call.at, UTC)
        raise KeyError(name)

    def __iter__(self) -> Iterator[str]:
        return iter(CALL_FIELDS)

    def __len__(self) -> int:
        return len(CALL_FIELDS)


def _decoded(result: str) -> Json:
    """A tool may return its JSON as text, and a log always holds it so."""
    if result.lstrip()[:1] not in ("{", "["):
        return result
    return _parsed(result) if len(result) < 20_000 else _parsed.__wrapped__(result)


@lru_cache(maxsize=128)
def _parsed(text: str) -> Json:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
