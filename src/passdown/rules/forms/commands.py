"""`commands`: whether a shell step is the command that a pattern names."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple

from passdown.calls.shell.steps import Step, read_script
from passdown.calls.shell.syntax import TooComplex
from passdown.calls.shell.wrappers import program_of
from passdown.contract import Json, Rule
from passdown.rules import slips
from passdown.rules.errors import RuleError
from passdown.rules.forms.form import Finder, Match
from passdown.rules.proposal import Proposal

# Options whose value is prose or a setting, and so is never a subcommand, a flag or an argument.
_VALUED = {
    "git": "-C -c --git-dir --work-tree --namespace --exec-path --message --grep --author -o --push-option",
    "git commit": "-m -F",
    "git tag": "-m",
    "git merge": "-m",
    "git stash": "-m",
    "gh": "-R --repo -t --title -b --body",
    "docker": "-H --host --context --config --log-level",
    "kubectl": "-n --namespace --context --kubeconfig --cluster",
    "helm": "-n --namespace --kube-context",
    "npm": "--prefix -w --workspace --registry",
    "pnpm": "-C --dir -F --filter",
    "yarn": "--cwd",
    "make": "-C",
    "aws": "--profile --region",
}
# Programs whose first argument is always a subcommand, and whose flags are not single letters run together.
_HAS_SUBCOMMANDS = frozenset(["git", "passdown", "npm", "kubectl", "docker", "gh"])
_WORD_FLAGS = frozenset(["find", "terraform", "go", "java", "openssl"])
_SAME_FLAGS = {
    "rm": ("-r -R --recursive", "-f --force"),
    "cp": ("-r -R --recursive", "-f --force"),
    "chmod": ("-R --recursive",),
    "chown": ("-R --recursive",),
    "git push": ("-f --force", "-d --delete"),
    "git clean": ("-f --force",),
    "git commit": ("-n --no-verify", "-a --all"),
    "git checkout": ("-f --force",),
    "git add": ("-A --all", "-f --force"),
}


class Commands(Finder):
    key, lists = "commands", ("commands",)
    why_passed = "the call runs none of its commands"

    def slips(self, fields: Mapping[str, Json]) -> Iterator[str]:
        return slips.in_patterns(fields["commands"])

    def check(self, fields: Mapping[str, Json]) -> None:
        for text in fields["commands"]:
            pattern_of(text)

    def find(self, rule: Rule, call: Proposal, roots: Callable[[], Iterable[str]], read_only: bool) -> Iterator[Match]:
        for step in call.steps:
            # Of patterns that mean the same, name the one that was typed.
            if named_by := [text for text in rule.commands if pattern_of(text).matches(step)]:
                yield Match(f"it runs `{max(named_by, key=lambda text: text.split()[-1] in step.args)}`", step)

    def tells_apart(self, call: Proposal) -> bool:
        return bool(call.command)


class _Words(NamedTuple):
    flags: set[str]
    arguments: list[str]
    values: list[str]
    """Those of the options in `_VALUED`."""


class Pattern(NamedTuple):
    program: str
    words: _Words

    def matches(self, step: Step) -> bool:
        if not step.program or not fnmatchcase(step.program, self.program):
            return False
        found, wanted = _read(step.program, step.args), self.words
        if not all(any(fnmatchcase(flag, each) for flag in found.flags) for each in wanted.flags):
            return False
        if not all(any(fnmatchcase(value, each) for value in found.values) for each in wanted.values):
            return False
        # The value of an option that is not known here may stand before the subcommand.
        opening = found.arguments[: 2 if step.program != "git" and step.args and step.args[0][:1] == "-" else 1]
        if step.program in _HAS_SUBCOMMANDS and wanted.arguments and not _is(opening, wanted.arguments[0]):
            return False
        return all(_is(found.arguments, each) for each in wanted.arguments)


@lru_cache(maxsize=1024)
def pattern_of(text: str) -> Pattern:
    # A wildcard is not shell syntax in a program's name.
    program, _, rest = text.strip().partition(" ")
    try:
        steps, valid = read_script(f"x {rest}".rstrip())
    except TooComplex:
        steps, valid = [], False
    if not valid or len(steps) != 1 or steps[0].writes or not re.fullmatch(r"[\w./*?@+\\:-]+", program):
        raise RuleError(f'{text!r} is not one plain command: list each on its own, as in ["git push -f", "rm -rf"]')
    if program.startswith("-") or re.search(r":\*$|\.[*+] ?-|\.\+| \.\* |\\[sbw]", text):
        raise RuleError(f"{text!r} is in another syntax: write the program and its words, with * for any text")
    name = program_of(program)
    args = steps[0].args
    # As in other tools' settings, a last `*` is "with any arguments".
    return Pattern(name, _read(name, args[:-1] if args[-1:] == ["*"] else args))


def _is(arguments: list[str], wanted: str) -> bool:
    return any(fnmatchcase(form, wanted) for each in arguments for form in (each, each.rstrip("/").removeprefix("./")))


def _read(program: str, args: list[str]) -> _Words:
    words = _Words(set(), [], [])
    valued, command = _VALUED.get(program, "").split(), program
    remaining = iter(args)
    for word in remaining:
        name, joined, value = word.partition("=")
        if word == "--":
            words.arguments.extend(remaining)
        elif word[:1] != "-" or word == "-":
            words.arguments.append(word)
            if len(words.arguments) == 1 and program == "git":
                command = f"git {word}"
                valued = [each for each in valued if each not in ("-c", "-C")] + _VALUED.get(command, "").split()
        else:
            letters = re.fullmatch(r"-[a-zA-Z0-9]+", word) and program not in _WORD_FLAGS
            flags = [f"-{letter}" for letter in word[1:]] if letters else [name]
            takes_value = next((at for at, flag in enumerate(flags) if flag in valued), None)
            words.flags.update(flags if takes_value is None else flags[: takes_value + 1])
            if takes_value is not None:
                attached = value if joined else word[takes_value + 2 :] if letters else ""
                words.values.append(attached or next(remaining, "*"))
            elif joined:
                # Before a subcommand, a value must not be taken for it.
                early = program in _HAS_SUBCOMMANDS and not words.arguments
                (words.values if early else words.arguments).append(value)
    if program == "npm" and words.arguments[:1] == ["run"] and words.arguments[1:2] in (["test"], ["start"]):
        del words.arguments[0]
    for group in map(str.split, _SAME_FLAGS.get(command, ())):
        if not words.flags.isdisjoint(group):
            words.flags.update(group)
    return words
