"""A shell script as a tree of plain commands, with its quotes taken off."""

import re
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any, TypeAlias

from passdown.contract.patterns import lazy_pattern

if TYPE_CHECKING:
    from tree_sitter import Language, Node

LONGEST = 1_000_000
_DEEPEST = 40
_MOST_HEREDOCS = 500
_MOST_PIPES = 500
OPERATORS = {"&&": "&&", "||": "||", "|": "|", "|&": "|", ";": ";", "&": "&"}

DEVICE = lazy_pattern(r"/dev/(?:null|zero|stdout|stderr|tty|fd/\d+)")
"""Writing to one changes no file. Other paths under /dev may, as /dev/shm and /dev/.. do."""

_PLAIN_WORD = r"""2>&1|2>/dev/null|[\w./:@,+%-][\w./:@,+%=*-]*+|'[^']*+'|"(?:[^"$`\\]|\\[|(.])*+\""""
_PLAIN_COMMAND = rf"[\w./][\w./-]*+(?: (?:{_PLAIN_WORD})(?![^ ]))*+"
_PLAIN = lazy_pattern(rf"{_PLAIN_COMMAND}(?: (?:&&|\|\|?) {_PLAIN_COMMAND})*+", re.ASCII)
_PLAIN_TOKEN = lazy_pattern(r"""'[^']*'|"[^"]*"|\S+""")
_KEYWORDS = frozenset("if for while until case select function".split())
_ESCAPED = lazy_pattern(r"\\(.)", re.DOTALL)
_ESCAPED_IN_QUOTES = lazy_pattern(r'\\(?:([$`"\\])|\n)')
_SEQUENCES = frozenset(["list", "pipeline", "redirected_statement", "heredoc_redirect"])
_COMMANDS = frozenset(["command", "declaration_command", "unset_command", "variable_assignments"])
_SUBSTITUTIONS = frozenset(["command_substitution", "process_substitution"])
_BLOCKS = frozenset(["subshell", "compound_statement", "negated_command", "function_definition", "do_group", "ERROR"])
_WRITING = frozenset([">", ">>", "&>", "&>>", ">|", ">&"])


class TooComplex(Exception):
    """The script is too long or too deeply nested to read."""


@dataclass(slots=True, repr=False, eq=False)
class Simple:
    words: list[str]
    then: str = ";"
    """The operator that follows it."""
    assigns: list[tuple[str, str]] = field(default_factory=list)
    writes: list[str] = field(default_factory=list)
    """Where its output is sent."""
    reads: list[str] = field(default_factory=list)
    stdin: str | None = None
    """A here-document or here-string."""
    inner: list["Part"] = field(default_factory=list)
    """What runs inside its words, as in `$(…)`."""


@dataclass(slots=True, repr=False, eq=False)
class Block:
    kind: str
    """The grammar's name for it, such as `subshell` or `if_statement`."""
    parts: list["Part"]
    then: str = ";"


Part: TypeAlias = Simple | Block


def parse(text: str) -> list[Part]:
    """A part that is not valid shell is a block of the kind `ERROR`."""
    if len(text) > LONGEST:
        raise TooComplex
    # Most commands are a few plain words, and need not wait for the grammar to load.
    if _PLAIN.fullmatch(text) and _KEYWORDS.isdisjoint(words := _PLAIN_TOKEN.findall(text)):
        return _plain(words)
    return parse_by_grammar(text)


def parse_by_grammar(text: str) -> list[Part]:
    from tree_sitter import Parser

    parser, source = Parser(_grammar()), text.encode(errors="replace")
    # On text that is not shell, the grammar's time grows with the square of these.
    if source.count(b"<<") > _MOST_HEREDOCS or (len(source) > _MOST_PIPES and _longest_pipeline(text) > _MOST_PIPES):
        raise TooComplex
    root = parser.parse(source).root_node
    parts = _sequence(root.children, 0)
    return [Block("ERROR", parts)] if root.has_error else parts


def _longest_pipeline(text: str) -> int:
    """At most. A table's rows in a here-document end with a bar too, but the next begins with one."""
    return max(line.count("|") for line in re.sub(r"\\\n|(?<=\|)\s++(?!\|)", "", text).split("\n"))


@cache
def _grammar() -> "Language":
    from importlib.machinery import PathFinder
    from importlib.util import find_spec, module_from_spec

    from tree_sitter import Language

    # The package's own `__init__` loads `tempfile`, `shutil` and more, which adds a fifth to a hook's time.
    package: Any = find_spec("tree_sitter_bash")
    binding: Any = PathFinder.find_spec("tree_sitter_bash._binding", package.submodule_search_locations)
    binding.loader.exec_module(module := module_from_spec(binding))
    return Language(module.language())


def _plain(words: list[str]) -> list[Part]:
    commands = [Simple([])]
    for word in words:
        if word in OPERATORS:
            commands[-1].then = word
            commands.append(Simple([]))
        elif not word.startswith("2>"):
            commands[-1].words.append(word[1:-1] if word[0] in "'\"" else word)
    return [*commands]


def _sequence(nodes: list["Node"], depth: int) -> list[Part]:
    """The grammar nests lists, pipes and redirections in its own order, so they are read flat, left to right."""
    if depth > _DEEPEST:
        raise TooComplex
    parts: list[Part] = []
    awaiting_text: list[Simple] = []
    waiting = nodes[::-1]
    while waiting:
        node = waiting.pop()
        kind = node.type
        if kind in _COMMANDS or kind == "variable_assignment":
            parts.append(_command([node] if kind == "variable_assignment" else node.children, depth))
        elif kind in OPERATORS:
            if parts:
                parts[-1].then = OPERATORS[kind]
        elif kind in _SEQUENCES:
            if kind == "redirected_statement" and node.child_by_field_name("body") is None:
                parts.append(Simple([]))
            waiting += node.children[::-1]
        elif kind in ("file_redirect", "herestring_redirect"):
            _redirect(node, _last(parts), depth)
        elif kind == "heredoc_start":
            awaiting_text.append(_last(parts))
        elif kind == "heredoc_body" and awaiting_text:
            reader = awaiting_text.pop()
            reader.stdin = _text(node)
            _substitutions(node, reader, depth)
        elif kind == "word" and awaiting_text:  # As in `git commit <<END --amend`.
            awaiting_text[-1].words.append(_word(node, awaiting_text[-1], depth))
        elif kind == "for_statement":
            parts.append(Block(kind, _loop(node, depth)))
        elif kind in _BLOCKS or kind in _SUBSTITUTIONS or kind.endswith(("_statement", "_clause", "_item")):
            parts.append(Block(kind, _sequence(node.children, depth + 1)))
        elif node.child_count:
            parts.append(test := Simple(["test"]))
            _substitutions(node, test, depth)
    return parts


def _last(parts: list[Part]) -> Simple:
    """The command that a redirection belongs to. One that follows a block is given to the block's last command."""
    while parts and isinstance(parts[-1], Block):
        parts = parts[-1].parts
    if not parts:
        parts.append(Simple([]))
    assert isinstance(parts[-1], Simple)
    return parts[-1]


def _loop(node: "Node", depth: int) -> list[Part]:
    """Its variable is read as holding all of its values at once."""
    head, variable = Simple([]), node.child_by_field_name("variable")
    values = [_word(value, head, depth) for value in node.children_by_field_name("value")]
    if variable and values:
        head.assigns.append((_text(variable), " ".join(values)))
    return [head, *_sequence(node.children_by_field_name("body"), depth + 1)]


def _command(nodes: list["Node"], depth: int) -> Simple:
    command = Simple([])
    previous = None
    for node in nodes:
        kind = node.type
        if kind == "variable_assignment":
            name, _, value = _word(node, command, depth).partition("=")
            command.assigns.append((name, value))
        elif kind.endswith("_redirect"):
            _redirect(node, command, depth)
        elif previous and command.words and _joined(previous, node):
            command.words[-1] += _word(node, command, depth)
        else:
            command.words.append(_word(node, command, depth))
        previous = node
    return command


def _joined(left: "Node", right: "Node") -> bool:
    """The grammar ends a word at a continued line, and the shell does not."""
    if right.start_byte - left.end_byte != 2 or not (parent := right.parent):
        return False
    start = left.end_byte - parent.start_byte
    return (parent.text or b"")[start : start + 2] == b"\\\n"


def _redirect(node: "Node", command: Simple, depth: int) -> None:
    children = [child for child in node.children if child.type != "file_descriptor"]
    words = [_word(child, command, depth) for child in children[1:]]
    if not words:
        return
    operator, target = children[0].type, words[0]
    command.words += words[1:]  # The grammar takes the arguments after a redirection to be part of it.
    if operator == "<<<":
        command.stdin = target
    elif operator == "<":
        command.reads.append(target)
    elif operator in _WRITING and not DEVICE.fullmatch(target) and not (operator == ">&" and target.isdigit()):
        command.writes.append(target)


def _word(node: "Node", command: Simple, depth: int) -> str:
    kind, text = node.type, _text(node)
    if kind == "word":
        return _ESCAPED.sub(r"\1", text) if "\\" in text else text
    if kind == "raw_string":
        return text[1:-1]
    if kind == "ansi_c_string":
        return _ansi(text[2:-1])
    if kind in ("command_name", "concatenation", "variable_assignment"):
        return "".join([_word(child, command, depth) for child in node.children])
    if "(" in text or "`" in text:
        _substitutions(node, command, depth)
    if kind == "string":
        return _ESCAPED_IN_QUOTES.sub(r"\1", text[1:-1]) if "\\" in text else text[1:-1]
    return text


def _ansi(text: str) -> str:
    import codecs

    def decode(escape: re.Match[str]) -> str:
        return codecs.decode(escape[0], "unicode_escape")

    return re.sub(r"""\\(?:x[0-9a-fA-F]{2}|[0-3]?[0-7]{1,2}|[nt\\'"])""", decode, text)


def _substitutions(node: "Node", command: Simple, depth: int) -> None:
    waiting = [node]
    while waiting:
        node = waiting.pop()
        if node.type in _SUBSTITUTIONS:
            command.inner.append(Block(node.type, _sequence(node.children, depth + 1)))
        else:
            waiting += node.named_children[::-1]


def _text(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")
