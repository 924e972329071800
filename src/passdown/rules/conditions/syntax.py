"""CEL text as a tree."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, NamedTuple, NoReturn

from passdown.contract.patterns import lazy_pattern
from passdown.rules.errors import RuleError

LONGEST = 50_000
_DEEPEST = 100
TOKEN = lazy_pattern(
    r"//[^\n]*"
    r"""|[rR](?:"{3}.*?"{3}|'{3}.*?'{3}|"[^"\n]*"|'[^'\n]*')"""
    r"""|"{3}.*?"{3}|'{3}.*?'{3}|"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?"""
    r"|0x[0-9a-fA-F]+u?|(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][+-]?[0-9]{1,3})?u?|\w+|[<>=!]=|&&|\|\||\S",
    re.DOTALL,
)
_CLOSED = lazy_pattern(r"""^("{3}|'{3}).*\1|^(["'])(?:(?!\2)[^\\]|\\.)*+\2""", re.DOTALL)
_ESCAPE = lazy_pattern(r"\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U000[0-9a-fA-F]{5}|[0-3][0-7]{2}|.)", re.DOTALL)
_ESCAPED = dict(zip("abfnrtv\\'\"`?", "\a\b\f\n\r\t\v\\'\"`?", strict=True))
_CONSTANTS = {"true": True, "false": False, "null": None}
_BINDING = {"||": 1, "&&": 2, "+": 4, "-": 4, "*": 5, "/": 5, "%": 5} | dict.fromkeys("< <= > >= == != in".split(), 3)
_MEANT = {"and": "&&", "or": "||", "=": "==", "&": "&&", "|": "||", "AND": "&&", "OR": "||"}


class Node(NamedTuple):
    kind: str
    """`value`, `name`, `field`, `index`, `call`, `list`, `map`, `not`, `negate`, `choose` or an operator."""
    value: Any = None
    """A literal's value, or the name of a variable, field or function."""
    parts: tuple["Node", ...] = ()
    """Its operands. A method's receiver comes first."""
    text: str = ""

    def walk(self) -> Iterator["Node"]:
        yield self
        for part in self.parts:
            yield from part.walk()


def tokens_of(source: str) -> list[str]:
    return [token for token in TOKEN.findall(source) if not token.startswith("//")]


def refuse(cause: str) -> NoReturn:
    raise RuleError(f"the condition does not compile: {cause}")


def parse(source: str) -> Node:
    if len(source) > LONGEST:
        refuse(f"it is over {LONGEST:,} characters long")
    parser = _Parser(source)
    tree = parser.expression(0)
    parser.expect("")
    return tree


class _Parser:
    def __init__(self, source: str) -> None:
        self._source = source
        self._tokens = [found for found in TOKEN.finditer(source) if not found[0].startswith("//")]
        self._at = 0

    def expression(self, depth: int) -> Node:
        start = self._at
        test = self._binary(1, depth)
        if not self._take("?"):
            return test
        then = self._binary(1, depth + 1)
        self.expect(":")
        return self._node(start, "choose", None, test, then, self.expression(depth + 1))

    def expect(self, token: str) -> None:
        if not self._take(token):
            self._unexpected(repr(token) if token else "an operator")

    def _binary(self, least: int, depth: int) -> Node:
        start = self._at
        left = self._unary(depth)
        while _BINDING.get(operator := self._next, 0) >= least:
            self._at += 1
            right = self._binary(_BINDING[operator] + 1, depth + 1)
            if left.kind == operator and operator in ("&&", "||"):
                left = self._node(start, operator, None, *left.parts, right)
            else:
                left, depth = self._node(start, operator, None, left, right), depth + 1
        return left

    def _unary(self, depth: int) -> Node:
        start = self._at
        if depth > _DEEPEST:
            refuse("it is nested too deeply")
        if self._take("!"):
            return self._node(start, "not", None, self._unary(depth + 1))
        if self._take("-"):
            inner = self._unary(depth + 1)
            if inner.kind == "value" and type(inner.value) in (int, Decimal):
                return self._node(start, "value", -inner.value)
            return self._node(start, "negate", None, inner)
        node = self._primary(depth + 1)
        while self._next in (".", "[") and (depth := depth + 1) <= _DEEPEST:
            if self._take("["):
                key = self.expression(depth)
                self.expect("]")
                named = key.kind == "value" and isinstance(key.value, str)
                node = (
                    self._node(start, "field", key.value, node)
                    if named
                    else self._node(start, "index", None, node, key)
                )
                continue
            self._at += 1
            name = self._name()
            arguments = self._items(")", depth) if self._take("(") else None
            node = self._node(start, "field" if arguments is None else "call", name, node, *(arguments or ()))
        return node

    def _primary(self, depth: int) -> Node:
        start, token = self._at, self._next
        if self._take("("):
            inner = self.expression(depth)
            self.expect(")")
            return inner
        if self._take("[") or self._take("{"):
            return self._node(start, "list" if token == "[" else "map", None, *self._items("]}"[token == "{"], depth))
        if token[:1] in ("'", '"') and not _CLOSED.fullmatch(token):
            refuse(f"a quote is not closed, at `{token[:40]}`")
        if token in _CONSTANTS or (len(token) > 1 and token[-1] in "'\"") or re.match(r"\.?[0-9]", token):
            self._at += 1
            return self._node(start, "value", _literal(token))
        name = self._name()
        return (
            self._node(start, "call", name, *self._items(")", depth))
            if self._take("(")
            else self._node(start, "name", name)
        )

    def _items(self, closer: str, depth: int) -> list[Node]:
        items = []
        while not self._take(closer):
            items.append(self.expression(depth + 1))
            if closer == "}":
                self.expect(":")
                items.append(self.expression(depth + 1))
            if not self._take(",") and self._next != closer:
                self._unexpected(repr(closer))
        return items

    def _name(self) -> str:
        if not (name := self._next).isidentifier():
            self._unexpected("a value")
        self._at += 1
        return name

    @property
    def _next(self) -> str:
        return self._tokens[self._at][0] if self._at < len(self._tokens) else ""

    def _take(self, token: str) -> bool:
        found = self._next == token
        self._at += found
        return found

    def _node(self, start: int, kind: str, value: Any, *parts: Node) -> Node:
        begins, ends = self._tokens[start].start(), self._tokens[self._at - 1].end()
        return Node(kind, value, parts, self._source[max(begins, ends - 200) : ends])

    def _unexpected(self, wanted: str) -> NoReturn:
        token = self._next
        if not token:
            refuse(f"it ends where {wanted} should follow")
        before = " ".join(self._source[: self._tokens[self._at].start()][-40:].split())
        hint = f": write {_MEANT[token]}" if token in _MEANT else ""
        refuse(f"{wanted} should follow `{before}`, not `{token[:40]}`{hint}")


def _literal(token: str) -> Any:
    if token in _CONSTANTS:
        return _CONSTANTS[token]
    if token[-1] not in "'\"":
        digits = token.removesuffix("u")
        if len(digits) > 100:
            refuse("a number is too long")
        return int(digits, 16) if digits.startswith("0x") else int(digits) if digits.isdigit() else Decimal(digits)
    quoted = token.lstrip("rR")
    body = quoted[3:-3] if len(quoted) >= 6 and quoted[:3] == quoted[0] * 3 else quoted[1:-1]
    return _ESCAPE.sub(_unescaped, body) if quoted == token else body


def _unescaped(found: re.Match[str]) -> str:
    code = found[1]
    if len(code) > 1:
        return chr(int(code, 8) if code[0].isdigit() else int(code[1:], 16))
    if code not in _ESCAPED:
        refuse(f"\\{code} means nothing in text: for a pattern, put r before the quote, as in r'\\{code}'")
    return _ESCAPED[code]
