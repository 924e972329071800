"""A rule's `when`, in CEL. Only a plain `false` lets a call through."""

from functools import lru_cache
from typing import Any

from passdown.contract import Json
from passdown.runs.errors import RuleError
from passdown.runs.rules.operands import Unreadable, operands, read, tokens_of, with_numbers


class Condition:
    def __init__(self, source: str) -> None:
        cel, environment = _cel()
        try:
            self._program = environment.compile(source)
        except (RuntimeError, TypeError) as error:
            cause = str(error).removeprefix("INVALID_ARGUMENT: ERROR: <input>:").removesuffix(" [INVALID_ARGUMENT]")
            raise RuleError(
                f"the condition does not compile. It is CEL over args, state, agent and calls: {cause}"
            ) from None
        self._boolean = cel.Type.BOOL
        if self._program.return_type() not in (cel.Type.BOOL, cel.Type.DYN):
            raise RuleError(f"the condition {source!r} must be true or false, as in `args.amount > 200`")
        self._operands = operands(source)
        self.variables = {"state", "calls"}.intersection(tokens_of(source))
        """Those that cost a read of the store, and that this condition needs."""
        self._loosely_typed = "calls" in self.variables or any(each.use == "any" for each in self._operands)

    def holds(self, args: Json, state: Json, agent: str, calls: list[Json]) -> bool:
        """Raises `Unreadable` if it cannot tell."""
        values = {**read(self._operands, {"args": args, "state": state}), "calls": calls}
        if self._evaluate({**values, "agent": agent}):
            return True
        # Where the condition does not show which type it expects, "450" must pass both as text and as a number.
        if self._loosely_typed and (numeric := self._as_numbers(values)) != values:
            try:
                return self._evaluate({**numeric, "agent": agent})
            except Unreadable:
                return False
        return False

    def _as_numbers(self, values: dict[str, Json]) -> dict[str, Json]:
        numeric = with_numbers(values)
        # Reading again turns what is compared with text back into text.
        return {**read(self._operands, {"args": numeric["args"], "state": numeric["state"]}), "calls": numeric["calls"]}

    def _evaluate(self, values: dict[str, Json]) -> bool:
        try:
            answer = self._program.eval(data=values)
        except (RuntimeError, TypeError, ValueError):
            raise Unreadable("the condition could not be evaluated") from None
        # An error comes back as a value, and every value's wrapper is truthy.
        if answer.type() != self._boolean:
            raise Unreadable("a value is missing or has another type than the condition expects")
        return answer.value() is not False


@lru_cache(maxsize=1024)
def compiled(source: str) -> Condition:
    return Condition(source)


def all_false(sources: tuple[str, ...], args: Json, agent: str) -> frozenset[str]:
    """Conditions that are known to be false after one evaluation of them all. The others have to be tried alone."""
    joined, members = _joined(sources)
    try:
        return members if joined and not joined.holds(args, {}, agent, []) else frozenset()
    except Unreadable:
        return frozenset()


@lru_cache(maxsize=256)
def _joined(sources: tuple[str, ...]) -> tuple[Condition | None, frozenset[str]]:
    """In CEL, `a || b` is false just when both are. That is of use if each is given the values that it gets alone."""
    try:
        members = [each for each in sources if not (compiled(each).variables or compiled(each)._loosely_typed)]
        # The line break ends any comment.
        joined = Condition(" || ".join(f"({each}\n)" for each in members)) if len(members) > 1 else None
    except RuleError:
        return None, frozenset()
    apart = {operand for each in members for operand in compiled(each)._operands}
    paths = {operand.path for operand in apart}
    nested = any(path[:length] in paths for path in paths for length in range(len(path)))
    return (joined if joined and not nested and set(joined._operands) == apart else None), frozenset(members)


@lru_cache(maxsize=1)
def _cel() -> tuple[Any, Any]:
    try:
        from cel_expr_python import cel
        from cel_expr_python.ext import ext_strings
    except ImportError as error:
        raise RuleError(
            "a rule with a condition needs cel-expr-python, which is not installed here: "
            "install it, or bind the rule to the tool without `when`"
        ) from error
    mapping = cel.Type.Map(cel.Type.STRING, cel.Type.DYN)
    variables = {"args": mapping, "state": mapping, "agent": cel.Type.STRING, "calls": cel.Type.List(cel.Type.DYN)}
    return cel, cel.NewEnv(variables=variables, extensions=[ext_strings.ExtStrings()])
