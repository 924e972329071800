"""A condition's tree as a Python function."""

import operator
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, TypeAlias

from passdown.contract.inputs import suggestion
from passdown.contract.text import clip, one_line
from passdown.rules.conditions import plans, values
from passdown.rules.conditions.functions import FUNCTIONS, TRUE_OR_FALSE, TYPES, pattern
from passdown.rules.conditions.lookups import Lookup
from passdown.rules.conditions.scope import MOST_STEPS, Code, Scope, Sources
from passdown.rules.conditions.syntax import Node, parse, refuse
from passdown.rules.conditions.values import Mismatch
from passdown.rules.errors import RuleError, Unreadable

VARIABLES = ("args", "tool", "agent", "calls", "state", "context", "user", "user_turns", "now")
CALL_FIELDS = ("tool", "args", "result", "outcome", "ok", "agent", "at")

_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_OPERATIONS: dict[str, Callable[..., Any]] = {
    "+": values.add,
    "-": values.subtract,
    "*": values.multiply,
    "/": values.divide,
    "%": values.remainder,
    "negate": lambda value: values.subtract(0, value),
    "not": lambda value: not values.truth(value),
    "in": lambda value, container: values.contains(container, value),
    "list": lambda *listed: list(listed),
    "map": lambda *pairs: dict(zip(map(values.text, pairs[::2]), pairs[1::2], strict=True)),
}


_Locals: TypeAlias = Mapping[str, bool]
"""The loop variables in reach, and whether each holds a call."""


class Condition:
    def __init__(self, source: str) -> None:
        tree = parse(source)
        self.variables: set[str] = set()
        self.tools: set[str] = set()
        """The tools whose calls it reads. `*` is all of them."""
        self.arguments: set[str] = set()
        self.optional_arguments: set[str] = set()
        """Those whose presence it tests."""
        self._compiled: dict[object, tuple[Node, Code]] = {}
        self._code = self._compile(tree, {})
        self._text = tree.text
        if not _can_be_true_or_false(tree):
            raise RuleError(f"the condition {clip(source, 80)!r} must be true or false, as in `args.amount > 200`")

    def holds(self, sources: Sources) -> bool:
        """Raises `Unreadable` if it cannot tell."""
        return _truth(self._code(Scope(sources)), self._text)

    def _compile(self, node: Node, local: _Locals) -> Code:
        """A part that both a loop and its lookup use is compiled once."""
        key = id(node), *local.items()
        if key not in self._compiled:
            self._compiled[key] = node, self._compile_part(node, local)
        return self._compiled[key][1]

    def _compile_part(self, node: Node, local: _Locals) -> Code:
        kind = node.kind
        if kind == "value":
            constant = node.value
            return lambda scope: constant
        if kind == "name":
            return self._name(node.value, local)
        if kind == "call":
            code = self._call(node, local)
            plan = None if "calls" in local else plans.answered_by(node)
            return self._lookup(plan, local).answering(node.value, code) if plan else code
        parts = [self._compile(part, local) for part in node.parts]
        if kind == "field":
            self._note_field(node, local)
            return _field(node, parts[0])
        if kind in ("&&", "||"):
            return _logic(kind == "||", list(zip(parts, (part.text for part in node.parts), strict=True)))
        if kind == "choose":
            return lambda scope: parts[1 if _truth(parts[0](scope), node.parts[0].text) else 2](scope)
        if kind == "in" and node.parts[1][:2] == ("name", "args") and node.parts[0].kind == "value":
            self.optional_arguments.add(node.parts[0].value)
        return _apply(_operation(node), parts, node.text)

    def _name(self, name: str, local: _Locals) -> Code:
        if name in local:
            return lambda scope: scope.names[name]
        if name in TYPES:
            return lambda scope: "number" if name in ("int", "uint", "double") else name
        if name not in VARIABLES:
            refuse(
                f"undeclared reference to {name!r}: for an argument write args.{name}; {suggestion(name, VARIABLES)}"
            )
        if name == "calls":
            self._note_calls(None)
            return lambda scope: scope.sources.calls(None)
        self.variables.add(name)
        return lambda scope: scope.sources.value(name)

    def _note_calls(self, tools: tuple[str, ...] | None) -> None:
        self.variables.add("calls")
        self.tools.update(tools or "*")

    def _lookup(self, plan: plans.Plan, local: _Locals) -> Lookup:
        self._note_calls(plan.tools)
        return Lookup(plan, lambda part, name: self._compile(part, {**local, name: True} if name else local))

    def _note_field(self, node: Node, local: _Locals) -> None:
        owner = node.parts[0]
        if owner.kind == "name" and local.get(owner.value) and node.value not in CALL_FIELDS:
            refuse(f"a call has no {node.value!r}: {suggestion(node.value, CALL_FIELDS)}")
        if owner.kind == "name" and owner.value not in local:
            if owner.value == "args":
                self.arguments.add(node.value)
            elif owner.value not in ("state", "context"):
                refuse(f"{owner.value} has no fields, so `{node.text}` could never be read")

    def _call(self, node: Node, local: _Locals) -> Code:
        name, parts = node.value, node.parts
        if name == "has":
            return self._has(node, local)
        if name in plans.MACROS:
            return self._macro(node, local)
        if name not in FUNCTIONS:
            refuse(f"there is no function {name!r}: {suggestion(name, [*FUNCTIONS, *plans.MACROS, 'has'])}")
        function = FUNCTIONS[name]
        most = function.__code__.co_argcount
        if not most - len(function.__defaults__ or ()) <= len(parts) <= most:
            refuse(f"`{node.text}` gives {name} the wrong number of values")
        code = _apply(function, [self._compile(part, local) for part in parts], node.text)
        if name in ("matches", "timestamp", "duration") and parts[-1].kind == "value":
            try:
                (pattern if name == "matches" else function)(values.text(parts[-1].value))
            except (Mismatch, ValueError, ArithmeticError) as problem:
                refuse(f"`{node.text}` {problem}")
        return code

    def _has(self, node: Node, local: _Locals) -> Code:
        if len(node.parts) != 1 or node.parts[0].kind != "field":
            refuse("has() takes one field, as in has(args.force)")
        field = node.parts[0]
        self._note_field(field, local)
        if field.parts[0][:2] == ("name", "args"):
            self.optional_arguments.add(field.value)
        owner = self._compile(field.parts[0], local)
        # An optional argument that was left out arrives as null.
        return _apply(lambda found: _mapping(found).get(field.value) is not None, [owner], node.text)

    def _macro(self, node: Node, local: _Locals) -> Code:
        name, parts = node.value, node.parts
        if len(parts) not in ((3, 4) if name == "map" else (3,)) or parts[1].kind != "name":
            refuse(f"{name} takes a name and an expression, as in calls.{name}(c, c.tool == 'pay')")
        variable = parts[1].value
        plan = None if "calls" in local else plans.selected_by(node)
        source = self._lookup(plan, local).candidates if plan else self._compile(parts[0], local)
        inner = {**local, variable: _holds_calls(parts[0]) and "calls" not in local}
        bodies = [self._compile(part, inner) for part in parts[2:]]
        return _loop(node, variable, source, bodies)


@lru_cache(maxsize=1024)
def compiled(source: str) -> Condition:
    return Condition(source)


def _can_be_true_or_false(node: Node) -> bool:
    if node.kind == "call":
        return node.value in (*TRUE_OR_FALSE, "has", "all", "exists", "exists_one")
    if node.kind == "value":
        return isinstance(node.value, bool)
    return node.kind not in ("+", "-", "*", "/", "%", "negate", "list", "map", "name")


def _holds_calls(node: Node) -> bool:
    return _holds_calls(node.parts[0]) if node[:2] == ("call", "filter") else node[:2] == ("name", "calls")


def _operation(node: Node) -> Callable[..., Any]:
    kind = node.kind
    literals = [part.value for part in node.parts if part.kind == "value"]
    if kind in _ORDERINGS:
        compare = _ORDERINGS[kind]
        for literal in literals:
            if not _has_order(literal):
                refuse(f"in `{node.text}`, {literal!r} is not a number or a time, so nothing is more or less than it")
        return lambda left, right: compare(*values.ordered(left, right))
    if kind in ("==", "!="):
        wanted = kind == "=="
        if any(literal is None for literal in literals):
            return lambda left, right: (left is right) is wanted
        if any(not isinstance(literal, (str, bool)) for literal in literals):
            return lambda left, right: (values.number(left) == values.number(right)) is wanted
        return lambda left, right: values.equal(left, right) is wanted
    if kind == "+" and any(isinstance(literal, str) for literal in literals):
        return lambda left, right: values.join(values.text(left), values.text(right))
    return _index if kind == "index" else _OPERATIONS[kind]


def _has_order(literal: Any) -> bool:
    for convert in (values.duration, lambda value: values.ordered(value, value)):
        with suppress(Mismatch):
            convert(literal)
            return True
    return False


def _index(container: Any, key: Any) -> Any:
    return container[values.whole(key)] if isinstance(container, list) else _mapping(container)[values.text(key)]


def _mapping(value: Any) -> Mapping[str, Any]:
    if not isinstance(value, (dict, Mapping)):
        raise Mismatch("needs a value that has fields")
    return value


def _unreadable(text: str, problem: object) -> Unreadable:
    text = one_line(text)
    return Unreadable(f"`{text if len(text) <= 80 else '…' + text[-79:]}` {problem}")


def _truth(value: Any, text: str) -> bool:
    if value is True or value is False:
        return value
    raise _unreadable(text, "is not true or false")


def _field(node: Node, owner: Code) -> Code:
    name = node.value

    def read(scope: Scope) -> Any:
        found = owner(scope)
        try:
            return found[name]
        except (KeyError, TypeError):
            raise _unreadable(node.text, "is missing") from None

    return read


def _apply(function: Callable[..., Any], parts: list[Code], text: str) -> Code:
    is_binary = len(parts) == 2

    def apply(scope: Scope) -> Any:
        operands = (parts[0](scope), parts[1](scope)) if is_binary else [part(scope) for part in parts]
        try:
            return function(*operands)
        except Mismatch as mismatch:
            raise _unreadable(text, mismatch) from None
        except LookupError:
            raise _unreadable(text, "is missing") from None
        except (ArithmeticError, ValueError, TypeError, OSError):
            raise _unreadable(text, "cannot be worked out") from None

    return apply


def _logic(decisive: bool, parts: list[tuple[Code, str]]) -> Code:
    """A part that cannot be read matters only if no other part decides the answer."""

    def logic(scope: Scope) -> bool:
        doubt = None
        for part, text in parts:
            try:
                if _truth(part(scope), text) is decisive:
                    return decisive
            except Unreadable as problem:
                doubt = doubt or problem
        if doubt:
            raise doubt
        return not decisive

    return logic


def _loop(node: Node, variable: str, source: Code, bodies: list[Code]) -> Code:
    name, test, text = node.value, bodies[0], node.parts[2].text

    def loop(scope: Scope) -> Any:
        listed = source(scope)
        if not isinstance(listed, (list, Mapping)):
            raise _unreadable(node.parts[0].text, "is not a list")
        scope.steps += len(listed)
        if scope.steps > MOST_STEPS:
            raise _unreadable(node.text, f"takes over {MOST_STEPS:,} steps")
        outer = scope.names.get(variable)

        def on(item: Any, body: Code = test) -> Any:
            scope.names[variable] = item
            return body(scope)

        try:
            if name in ("all", "exists"):
                return _logic(name == "exists", [(lambda _, item=item: on(item), text) for item in listed])(scope)  # type: ignore[misc]
            kept = listed if name == "map" and len(bodies) == 1 else [item for item in listed if _truth(on(item), text)]
            return (
                [on(item, bodies[-1]) for item in kept]
                if name == "map"
                else kept
                if name == "filter"
                else len(kept) == 1
            )
        finally:
            scope.names[variable] = outer

    return loop
