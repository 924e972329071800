"""What a loop over `calls` asks of each call, sorted by whether it can be worked out once and for all."""

from typing import NamedTuple

from passdown.rules.conditions.syntax import Node

MACROS = ("all", "exists", "exists_one", "filter", "map")
_TRUE = Node("value", True)


class Plan(NamedTuple):
    variable: str
    tools: tuple[str, ...] | None
    fixed: tuple[Node, ...]
    """Tests of the earlier call alone, such as `c.ok`."""
    matched: tuple[tuple[Node, Node], ...]
    """The two sides of each test like `c.args.id == args.id`."""
    recent: Node | None
    """A test like `c.at > now - duration("1h")`, which holds from some time on."""
    is_whole: bool
    """Whether those are all of its tests."""
    amount: tuple[str, Node] | None = None
    """What is added up for each call, and the call's name there."""


def selected_by(loop: Node) -> Plan | None:
    """For a loop over `calls`, the calls that bear on its answer."""
    if loop[:2] == ("name", "calls"):
        return _plan(_TRUE, "")
    if not (_is_loop(loop) and loop.parts[0][:2] == ("name", "calls")):
        return None
    variable, test = loop.parts[1].value, loop.parts[2]
    if loop.value == "map" and len(loop.parts) == 3:
        return _plan(_TRUE, variable)
    return _plan(_opposite(test) if loop.value == "all" else test, variable)


def answered_by(node: Node) -> Plan | None:
    """For a count, a total, a first or a last, the calls that it is taken from, if no test is left to make."""
    inner, plan = node.parts[0], None
    if node.value in ("all", "exists", "exists_one"):
        plan = selected_by(node)
    elif node.value in ("size", "first", "last") and _is_a_selection(inner):
        plan = selected_by(inner)
    elif node.value == "sum" and _is_loop(inner) and inner.value == "map":
        source, variable, amount = inner.parts[0], inner.parts[1].value, inner.parts[-1]
        plan = selected_by(source if len(inner.parts) == 3 and _is_a_selection(source) else inner)
        plan = plan._replace(amount=(variable, amount)) if plan and _names(amount) <= {variable} else None
    return plan if plan and plan.is_whole else None


def _plan(test: Node, variable: str) -> Plan:
    fixed, matched, recent, is_whole = [], [], None, True
    for part in _conjuncts(test):
        sides = sorted(part.parts, key=lambda side: variable not in _names(side))
        if _names(part) <= {variable}:
            fixed.append(part)
        elif part.kind == "==" and _names(sides[0]) == {variable} and variable not in _names(sides[1]):
            matched.append((sides[0], sides[1]))
        elif recent is None and _holds_from_some_time(part, variable):
            recent = part
        else:
            is_whole = False
    return Plan(variable, _tools_named(test, variable), tuple(fixed), tuple(matched), recent, is_whole)


def _conjuncts(test: Node) -> list[Node]:
    return [each for part in test.parts for each in _conjuncts(part)] if test.kind == "&&" else [test]


def _opposite(test: Node) -> Node:
    if test.kind == "||":
        return test._replace(kind="&&", parts=tuple(map(_opposite, test.parts)))
    if test.kind == "not":
        return test.parts[0]
    return test._replace(kind="==") if test.kind == "!=" else Node("not", None, (test,), test.text)


def _holds_from_some_time(test: Node, variable: str) -> bool:
    if test.kind not in ("<", "<=", ">", ">="):
        return False
    less, more = test.parts if test.kind.startswith("<") else test.parts[::-1]
    if less.kind == "-" and _is_field(less.parts[1], variable, "at"):
        return variable not in _names(less.parts[0]) | _names(more)
    return _is_field(more, variable, "at") and variable not in _names(less)


def _tools_named(test: Node, variable: str) -> tuple[str, ...] | None:
    """The tools outside which this test is false, so that the calls of others need not be read."""
    if test.kind == "&&":
        return next(filter(None, (_tools_named(part, variable) for part in test.parts)), None)
    if test.kind == "||":
        named = [_tools_named(part, variable) for part in test.parts]
        return tuple(tool for tools in named for tool in tools or ()) if all(named) else None
    if test.kind in ("==", "in"):
        field, wanted = test.parts
        listed = wanted.parts if wanted.kind == "list" else (wanted,)
        are_names = all(each.kind == "value" and isinstance(each.value, str) for each in listed)
        if are_names and _is_field(field, variable, "tool"):
            return tuple(each.value for each in listed) or None
    return None


def _names(node: Node) -> set[str]:
    """Those that it reads from outside itself."""
    if node.kind == "name":
        return {node.value}
    if _is_loop(node):
        return _names(node.parts[0]) | (set().union(*map(_names, node.parts[2:])) - {node.parts[1].value})
    return set().union(*map(_names, node.parts))


def _is_loop(node: Node) -> bool:
    return node.kind == "call" and node.value in MACROS and len(node.parts) > 2


def _is_a_selection(node: Node) -> bool:
    return node[:2] in (("name", "calls"), ("call", "filter"))


def _is_field(node: Node, variable: str, name: str) -> bool:
    return node[:2] == ("field", name) and node.parts[0][:2] == ("name", variable)
