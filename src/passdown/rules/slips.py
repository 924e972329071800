"""Slips of typing that leave a rule valid, and yet unable to stop what its author meant."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator

from passdown.contract import inputs
from passdown.contract.patterns import lazy_pattern
from passdown.rules.conditions.syntax import tokens_of

_NOT_IN_A_TOOL = lazy_pattern(r"""[,;|()\[\]{}^$"'`\\]|\.[*+]$|\.$|^\.[*+]| (?:and|or) (?=\w+_)""")
_NOT_IN_AN_AGENT = lazy_pattern(r"""[*,;|\[\]"`]|^'|^(?:all|any|every|anyone)(?:one|body| ?agents?)?$""", re.IGNORECASE)
_MEANS_EVERY_TOOL = lazy_pattern(r"(?:all|any|every)(?:thing|[ _]?tools?)?", re.IGNORECASE)
# What word processors and web pages put in place of quotes, hyphens, dots and spaces.
_TYPOGRAPHY = lazy_pattern("[\u00a0\u00ab\u00ad\u00bb\u2000-\u201f\u2026\u202f\u2060\u2212\u3000\ufeff\uff01-\uff5e]")
_CONTROL = lazy_pattern("[\x00-\x08\x0b-\x1f]")


def in_patterns(texts: Iterable[str]) -> Iterator[str]:
    for text in texts:
        if found := _TYPOGRAPHY.search(text):
            yield f"{text!r} has {_called(found[0])}, so it would match nothing: type it again"
        elif re.search(r", |,$", text):
            yield f'{text!r} seems to be several: list each on its own, as in ["a", "b"]'


def in_tools(names: Iterable[str]) -> Iterator[str]:
    for name in names:
        if found := _TYPOGRAPHY.search(name):
            yield f"{name!r} has {_called(found[0])}, so it would match no tool: type it again"
        elif _MEANS_EVERY_TOOL.fullmatch(name):
            yield f'{name!r} would match only a tool of that name: write "*" for every tool'
        elif re.search(r"\s-", name):
            yield f"{name!r} is a command and not a tool's name: list it under commands"
        elif found := _NOT_IN_A_TOOL.search(name):
            yield (
                f"{name!r} has {found[0]!r}, so it would not match as meant: list each tool's name on its own, "
                'as in ["deploy", "git_*"], with * for any text'
            )


def in_agents(names: Iterable[str], known: Collection[str]) -> Iterator[str]:
    for name in names:
        if known and name not in known:
            yield f"{name!r} is not one of agents: {inputs.suggestion(name, known)}"
        elif not known and (_NOT_IN_AN_AGENT.search(name) or _TYPOGRAPHY.search(name)):
            yield (
                f'{name!r} does not look like one agent: list each name on its own, as in ["coder", "reviewer"], '
                "or leave the key out to mean all"
            )


def in_condition(condition: str) -> Iterator[str]:
    for token in tokens_of(condition):
        if found := _TYPOGRAPHY.search(token):
            yield f"it has {_called(found[0])}: type it again, or write \\u{ord(found[0]):04x} if it is meant"
        elif _CONTROL.search(token) or (token[0] in "'\"" and "\\b" in token.replace("\\\\", "")):
            yield "a backslash was read as a control character: write it as in '''args.x.matches(r'\\brm\\b')'''"


def _called(character: str) -> str:
    return f"the character {unicodedata.name(character, repr(character)).lower()}"
