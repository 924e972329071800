"""Each program that a script runs: in which folder, and whether its failure would show in the exit code."""

import posixpath
import re
from dataclasses import dataclass, field
from typing import NamedTuple

from passdown.calls.shell.syntax import LONGEST, Block, Part, Simple, TooComplex, parse
from passdown.calls.shell.wrappers import CAN_WRAP, program_of, script_of, wrapped
from passdown.contract.patterns import lazy_pattern

PIPE = "a pipe hid the exit code"
LATER = "a later command hid the exit code"
BRANCH = "the exit code does not show whether this part ran or passed"
BACKGROUND = "it went on in the background"

_DEEPEST = 12
_MOST_STEPS = 5000
_VARIABLE = lazy_pattern(r"\$(?:(\w+)|\{(\w+)\})")
_CHANGES_FOLDER = frozenset(["cd", "pushd", "chdir", "set-location"])


@dataclass(slots=True, repr=False, eq=False)
class Step:
    program: str
    args: list[str]
    folder: str
    """Where it runs, from where the script began. Empty is that folder itself."""
    hidden: str
    """Why a zero exit code would not show that it succeeded. Empty if it would."""
    source: Simple
    writes: list[str] = field(default_factory=list)
    wraps: bool = False
    """Whether it only runs the steps after it, as `sudo` does."""
    fed_by: "Step | None" = None
    """The step that supplies its input or, through `xargs` or `find`, its arguments."""
    takes_found: bool = False
    """Whether `fed_by` supplies arguments."""


class Script(NamedTuple):
    steps: list[Step]
    valid: bool
    """Whether all of it is shell that the grammar knows."""


@dataclass(slots=True, repr=False, eq=False)
class _Shell:
    """What one shell process remembers."""

    folder: str = ""
    previous: str = ""
    variables: dict[str, str] = field(default_factory=dict)
    pipefail: bool = False
    errexit: bool = False

    def child(self) -> "_Shell":
        return _Shell(self.folder, self.previous, dict(self.variables), self.pipefail, self.errexit)


def read_script(text: str, *, thorough: bool = False) -> Script:
    """Raises `TooComplex` past the limits on length and nesting.

    Where the grammar is lost, a `thorough` reading also tries each piece alone, so that an error hides no command.
    """
    walk = _Walk()
    walk.parts(parse(text), _Shell(), "", 0)
    if thorough and not walk.valid:
        shell = _Shell()
        for piece in re.split(r"[\n;|&(){}`]+", text.replace("\\\n", "")):
            walk.parts(parse(re.sub(r"^\s*(?:if|then|else|do|while|!)\s", "", piece).strip()), shell, BRANCH, 0)
    return Script(walk.steps, walk.valid)


class _Walk:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.valid = True
        self._room = 2 * LONGEST

    def parts(self, parts: list[Part], shell: _Shell, hidden: str, depth: int) -> None:
        if len(parts) + len(self.steps) > _MOST_STEPS:
            raise TooComplex
        ends = _list_ends(parts)
        for at, part in enumerate(parts):
            before = parts[at - 1].then if at else ";"
            why = hidden or _why_hidden(part.then, before, ends[at], shell)
            if isinstance(part, Block):
                self._block(part, shell, why, depth)
            else:
                self._simple(part, shell, why, self.steps[-1] if before == "|" and self.steps else None, depth)

    def _block(self, block: Block, shell: _Shell, hidden: str, depth: int) -> None:
        self.valid &= block.kind != "ERROR"
        apart = block.kind == "subshell" or block.kind.endswith("_substitution")
        passes_on = block.kind in ("subshell", "compound_statement")
        self.parts(block.parts, shell.child() if apart else shell, hidden or ("" if passes_on else BRANCH), depth)

    def _simple(self, command: Simple, shell: _Shell, hidden: str, fed_by: Step | None, depth: int) -> None:
        if command.inner:
            self.parts(command.inner, shell, hidden or BRANCH, depth)
            fed_by = fed_by or (self.steps[-1] if self.steps else None)
        words, writes = command.words, command.writes
        if shell.variables:
            words, writes = self._expanded(words, shell), self._expanded(writes, shell)
        if not words or words[0] in ("export", "local", "declare", "readonly"):
            shell.variables |= {name: " ".join(self._expanded([value], shell)) for name, value in command.assigns}
        program = program_of(words[0]) if words else ""
        self._run(Step(program, words[1:], shell.folder, hidden, command, writes, fed_by=fed_by), shell, depth)

    def _run(self, step: Step, shell: _Shell, depth: int) -> None:
        if depth > _DEEPEST:
            raise TooComplex
        self.steps.append(step)
        program, args = step.program, step.args
        if program in _CHANGES_FOLDER or program == "popd":
            target = next((word for word in args if word == "-" or not word.startswith("-")), "~")
            went_back = target == "-" or program == "popd"
            moved = (
                shell.previous if went_back else target if target[:1] in "~$" else posixpath.join(shell.folder, target)
            )
            shell.previous, shell.folder = shell.folder, moved
        elif program == "set" and args:
            on = args[0].startswith("-")
            shell.pipefail = on if "pipefail" in args else shell.pipefail
            shell.errexit = on if "e" in args[0] else shell.errexit
        elif program in CAN_WRAP:
            self._unwrap(step, shell, depth + 1)

    def _unwrap(self, step: Step, shell: _Shell, depth: int) -> None:
        if (text := script_of(step.program, step.args, _input_of(step))) is not None:
            step.wraps = step.program != "git"
            self._spend(len(text))
            inner = shell if step.program == "eval" else _Shell(shell.folder, variables=dict(shell.variables))
            self.parts(parse(text), inner, step.hidden, depth)
            return
        finds = step.program == "find"
        for words in filter(None, wrapped(step.program, step.args)):
            step.wraps = not finds
            supplied = (_input_of(step) or "").split() if step.program == "xargs" else []
            inner_step = Step(program_of(words[0]), words[1:] + supplied, step.folder, step.hidden, step.source)
            inner_step.fed_by = step if finds else step.fed_by
            inner_step.takes_found = finds or step.takes_found or step.program == "xargs"
            self._run(inner_step, shell, depth)

    def _expanded(self, words: list[str], shell: _Shell) -> list[str]:
        def value(found: re.Match[str]) -> str:
            text = shell.variables.get(found[1] or found[2], found[0])
            self._spend(len(text))
            return text

        expanded: list[str] = []
        for word in words:
            whole = _VARIABLE.fullmatch(word)
            expanded += value(whole).split() if whole else [_VARIABLE.sub(value, word)]
        return expanded

    def _spend(self, characters: int) -> None:
        """Variables and `eval` can double a script's size at each step."""
        self._room -= characters
        if self._room < 0:
            raise TooComplex


def _input_of(step: Step) -> str | None:
    feeder = step.fed_by
    if step.source.stdin is not None or feeder is None:
        return step.source.stdin
    if feeder.program in ("echo", "printf"):
        return " ".join(word for word in feeder.args if word not in ("-e", "-n", "%s", r"%s\n")).replace("\\n", "\n")
    return feeder.source.stdin if feeder.program == "cat" else None


def _list_ends(parts: list[Part]) -> list[str]:
    """For each part, what comes between its pipeline and the script's exit code: `||`, `;`, `&` or nothing."""
    ends, end = [], ""
    for at in range(len(parts) - 1, -1, -1):
        then, following = parts[at].then, parts[at + 1] if at + 1 < len(parts) else None
        if then == "&" or (then == ";" and following) or (then == "||" and not _fails(following)):
            end = then
        ends.append(end)
    return ends[::-1]


def _fails(part: Part | None) -> bool:
    while isinstance(part, Block) and part.kind == "compound_statement" and part.parts:
        part = part.parts[-1]
    return isinstance(part, Simple) and part.words[:1] in (["exit"], ["false"]) and part.words[1:] != ["0"]


def _why_hidden(then: str, before: str, end: str, shell: _Shell) -> str:
    if end == "&":
        return BACKGROUND
    if before == "||":
        return BRANCH
    if then == "|" and not shell.pipefail:
        return PIPE
    # `set -e` does not stop at a failure on the left of `&&`.
    return LATER if end == "||" or (end == ";" and (then == "&&" or not shell.errexit)) else ""
