"""Slips of typing that leave a rule valid, and yet unable to stop what its author meant."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping

from passdown.contract import Json
from passdown.runs.rules.operands import tokens_of
from passdown.runs.values import inputs

_NOT_IN_A_TOOL = re.compile(r"""[,;|()\[\]{}^$"'`\\]|\.[*+]$|\.$|^\.[*+]| (?:and|or) (?=\w+_)""")
_NOT_IN_AN_AGENT = re.compile(r"""[*,;|\[\]"`]|^'|^(?:all|any|everyone|all agents)$""", re.IGNORECASE)
# What word processors and web pages put in place of quotes, hyphens, dots and spaces.
_TYPOGRAPHY = re.compile("[\u00a0\u00ab\u00ad\u00bb\u2000-\u201f\u2026\u202f\u2060\u2212\u3000\ufeff\uff01-\uff5e]")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f]")


def in_rule(rule: Mapping[str, Json], agents: Collection[str] = ()) -> Iterator[str]:
    """Each slip in a rule's fields. `agents` are the names that are known to be real, if any are."""
    for key in ("blocks", "until"):
        yield from (f"{key}: {slip}" for slip in in_tools(rule[key]))
    yield from (f"until: {name!r} must be one tool's whole name, with no *" for name in rule["until"] if "*" in name)
    yield from (f"applies_to: {slip}" for slip in _in_agents(rule["applies_to"], agents))
    yield from (f"when: {slip}" for slip in _in_condition(rule["when"] or ""))


def in_tools(names: Iterable[str]) -> Iterator[str]:
    for name in names:
        if found := _TYPOGRAPHY.search(name):
            yield f"{name!r} has {_called(found[0])}, so it would match no tool: type it again"
        elif found := _NOT_IN_A_TOOL.search(name):
            yield (
                f"{name!r} has {found[0]!r}, so it would not match as meant: list each tool's name on its own, "
                'as in ["deploy", "git_*"], with * for any text'
            )


def _in_agents(names: Iterable[str], known: Collection[str]) -> Iterator[str]:
    for name in names:
        if known and name not in known:
            yield f"{name!r} is not one of agents: {inputs.suggestion(name, known)}"
        elif not known and (_NOT_IN_AN_AGENT.search(name) or _TYPOGRAPHY.search(name)):
            yield (
                f'{name!r} does not look like one agent: list each name on its own, as in ["coder", "reviewer"], '
                "or leave the key out to mean all"
            )


def _in_condition(condition: str) -> Iterator[str]:
    for token in tokens_of(condition):
        if found := _TYPOGRAPHY.search(token):
            yield f"it has {_called(found[0])}: type it again, or write \\u{ord(found[0]):04x} if it is meant"
        elif _CONTROL.search(token) or (token[0] in "'\"" and "\\b" in token.replace("\\\\", "")):
            yield "a backslash was read as a control character: write it as in '''args.x.matches(r'\\brm\\b')'''"


def _called(character: str) -> str:
    return f"the character {unicodedata.name(character, repr(character)).lower()}"
