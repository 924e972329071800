"""Look for a line on which one of the package's regular expressions takes runaway time.

python -m scripts.check_regexes [FILE_OR_FOLDER ...]

Each repeat in each pattern is fed a long run of what it accepts, and then something that makes the match fail.
A pattern that only ever sees short text can say so in a comment, on or just above its statement:
`# Sees at most 600 characters.` It is then tried at that length.
"""

import ast
import builtins
import re
import signal
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from itertools import product
from pathlib import Path
from re import _parser
from typing import NamedTuple

SOURCE = Path(__file__).resolve().parent.parent / "src"
# How many of the slowest lines so far are tried at each length.
ROUNDS = ((None, 600), (60, 5_000), (3, 50_000))
# In CPU seconds. On the longest line, a linear pattern takes a few thousandths and a quadratic one several seconds.
RUNAWAY, RUNAWAY_IF_BOUNDED = 0.3, 0.02
METHODS = ("compile", "match", "fullmatch", "search", "findall", "finditer", "split", "sub", "subn")
ALPHABET = "a1 A\n.-_/,:'\"\\(<[\t\r中"
ENDINGS = ("", "\x00a\n\x00")
CATEGORIES = {"DIGIT": r"\d", "SPACE": r"\s", "WORD": r"\w", "NOT_DIGIT": r"\D", "NOT_SPACE": r"\S", "NOT_WORD": r"\W"}


class Use(NamedTuple):
    place: str
    pattern: re.Pattern
    method: str
    longest: int | None


class Line(NamedTuple):
    opening: str
    repeated: str
    ending: str

    def text(self, length: int) -> str:
        return self.opening + self.repeated * (length // len(self.repeated)) + self.ending


def uses(path: Path, calls_by_name: dict[str, set[str]]) -> Iterator[Use]:
    """Each call into `re`. Where its pattern is a variable, every string in the module's constants stands in."""
    source = path.read_text(encoding="utf-8")
    tree = ast.parse(source)
    calls = [node for node in ast.walk(tree) if _is_call_into_re(node)]
    if not calls:
        return
    names = vars(import_module(".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__")))
    statements = [node for node in ast.walk(tree) if isinstance(node, ast.stmt)]
    for call in calls:
        statement = max((s for s in statements if s.lineno <= call.lineno <= s.end_lineno), key=lambda s: s.lineno)
        around = "\n".join(source.split("\n")[max(statement.lineno - 2, 0) : statement.end_lineno])
        bound = re.search(r"# .*[Ss]ees at most ([\d,]+) characters", around)
        name = ast.unparse(statement.targets[0]) if isinstance(statement, ast.Assign) else ""
        called = getattr(call.func, "attr", "compile")
        methods = calls_by_name.get(name, {"search"}) if called == "compile" else {called}
        flags = sum({getattr(re, flag) for flag in re.findall(r"\bre\.([A-Z]+)\b", ast.unparse(call))})
        patterns = _patterns(call.args[0], name, tree, names)
        if not patterns:
            print(f"{path.relative_to(SOURCE)}:{call.lineno}: not checked, as its pattern comes from outside")
        for pattern, method in product(patterns, {m if m in ("match", "fullmatch") else "search" for m in methods}):
            pattern = pattern.decode("latin-1") if isinstance(pattern, bytes) else pattern
            with suppress(re.error):
                place = f"{path.relative_to(SOURCE)}:{call.lineno}"
                yield Use(place, re.compile(pattern, flags), method, bound and int(bound[1].replace(",", "")))


def _is_call_into_re(node: ast.AST) -> bool:
    if isinstance(node, ast.Call) and ast.unparse(node.func) == "lazy_pattern":
        return True
    return isinstance(node, ast.Call) and ast.unparse(node.func) in (f"re.{method}" for method in METHODS)


class _Word(str):
    """Stands for any part of a pattern that is known only when it runs."""

    def __getitem__(self, _: object) -> str:
        return self

    __getattr__ = __getitem__


def _patterns(node: ast.expr, name: str, tree: ast.AST, names: dict) -> list[str]:
    if not isinstance(node, ast.Name) or node.id in names:
        unknown = {each.id: _Word("word") for each in ast.walk(node) if isinstance(each, ast.Name)}
        return [eval(ast.unparse(node), unknown | vars(builtins) | names)]
    if name in names:  # Several, compiled in a loop.
        return [each.pattern for each in _leaves(names[name])]
    constants = _leaves([value for key, value in names.items() if key.isupper()])
    wrapped = (call for call in ast.walk(tree) if isinstance(call, ast.Call) and "compiled" in ast.unparse(call.func))
    built = (call.args[0] for call in wrapped if call.args and isinstance(call.args[0], ast.JoinedStr))
    return [each for each in constants if isinstance(each, str)] + [eval(ast.unparse(each), names) for each in built]


def _leaves(value: object) -> list:
    if not isinstance(value, (tuple, list, dict)):
        return [value]
    return [leaf for each in (value.values() if isinstance(value, dict) else value) for leaf in _leaves(each)]


def methods_called() -> dict[str, set[str]]:
    """How each named pattern is used. One that is handed on, and so could be used in any way, counts as searched."""
    found: dict[str, set[str]] = {}
    for path in SOURCE.rglob("*.py"):
        for parent in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            for node in ast.iter_child_nodes(parent):
                if isinstance(node, (ast.Name, ast.Attribute)) and isinstance(node.ctx, ast.Load):
                    name = node.id if isinstance(node, ast.Name) else node.attr
                    found.setdefault(name, set()).add(parent.attr if isinstance(parent, ast.Attribute) else "search")
    return found


def _accepts(kind: str, value: object, char: str) -> bool:
    match kind:
        case "IN":
            negated = str(value[0][0]) == "NEGATE"
            return negated != any(_accepts(str(each), inner, char) for each, inner in value[negated:])
        case "CATEGORY":
            return bool(re.match(CATEGORIES[str(value).removeprefix("CATEGORY_")], char))
        case "RANGE":
            return value[0] <= ord(char) <= value[1]
    return char != "\n" if kind == "ANY" else (ord(char) == value) == (kind == "LITERAL")


def _inner(kind: str, value: object) -> list:
    if kind == "BRANCH":
        return value[1]
    if kind == "ATOMIC_GROUP":
        return [value]
    return [value[-1]] if kind.endswith("REPEAT") or kind.startswith(("SUBPATTERN", "ASSERT")) else []


def examples(nodes: list) -> list[str]:
    """A few short texts that these nodes match."""
    options = []
    for op, value in nodes:
        kind = str(op)
        if kind in ("LITERAL", "NOT_LITERAL", "ANY", "IN"):
            own = [value] if kind == "LITERAL" else [v for _, v in value if type(v) is int] if kind == "IN" else []
            found = [char for char in (*ALPHABET, *map(chr, own), "z") if _accepts(kind, value, char)]
        else:
            found = [text for inner in _inner(kind, value) if "ASSERT" not in kind for text in examples(inner)]
            if kind.endswith("REPEAT"):
                found = [text * value[0] for text in found] + ([] if value[0] else found)
        options.append(list(dict.fromkeys(found)) or [""])
    most = min(max(map(len, options), default=1), 48)
    return list(dict.fromkeys("".join(each[n % len(each)] for each in options) for n in range(most)))


def lines(nodes: list, opening: str = "", closing: str = "") -> Iterator[Line]:
    for index, (op, value) in enumerate(nodes):
        if not (inside := _inner(str(op), value)):
            continue
        before, after = opening + examples(nodes[:index])[0], examples(nodes[index + 1 :])[0] + closing
        if str(op).endswith("REPEAT") and value[1] > 1:
            for text, ending in product(examples(value[2]), ENDINGS):
                # Stay in the repeat, go on past it and come back, or start the whole pattern again.
                for more in {"", " ", ".", after[:1], after[: len(after) // 2], after[:-2], after[:-1]}:
                    yield Line(before, text + more, ending)
                    yield Line("", before + text + more, ending)
        for inner in inside:
            yield from lines(inner, before, after)


def seconds(use: Use, text: str) -> float:
    start = time.process_time()
    with suppress(TimeoutError):
        signal.setitimer(signal.ITIMER_VIRTUAL, 1.5 * RUNAWAY)
        (use.pattern.findall if use.method == "search" else getattr(use.pattern, use.method))(text)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return time.process_time() - start


def runaway(use: Use) -> Line | None:
    slowest = sorted({line for line in lines(_parser.parse(use.pattern.pattern, use.pattern.flags)) if line.repeated})
    for count, length in ROUNDS:
        taken = {}
        for line in slowest[:count]:
            taken[line] = seconds(use, line.text(min(length, use.longest or length)))
            if taken[line] > (RUNAWAY_IF_BOUNDED if use.longest else RUNAWAY):
                return line
        slowest = sorted(taken, key=taken.get, reverse=True)
    return None


def _stop(*_: object) -> None:
    raise TimeoutError


def main() -> int:
    signal.signal(signal.SIGVTALRM, _stop)
    warnings.simplefilter("ignore", FutureWarning)
    places = [Path(each).resolve() for each in sys.argv[1:]] or [SOURCE]
    paths = sorted(path for place in places for path in (place.rglob("*.py") if place.is_dir() else [place]))
    called = methods_called()
    found = [use for path in paths for use in uses(path, called)]
    faults = 0
    for use in found:
        if line := runaway(use):
            faults += 1
            shown = f"{line.opening!r} + {line.repeated!r} * N + {line.ending!r}"
            print(f"{use.place}: {use.method} of {use.pattern.pattern!r:.70} runs away on {shown}", flush=True)
    print(f"{len(found)} patterns checked, {faults} run away")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
