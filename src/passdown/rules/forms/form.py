"""What a rule form has to say for itself, and what it is given."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from passdown.calls.shell.steps import Step
from passdown.contract import USER, Json, Rule
from passdown.rules.proposal import History, Proposal


class Match(NamedTuple):
    """A part of a call that a rule is about."""

    detail: str = ""
    step: Step | None = None


class Case:
    """One call under judgement."""

    def __init__(self, call: Proposal, history: History, context: Mapping[str, Json]) -> None:
        self.call, self.history, self.context = call, history, context
        self.worked_out: dict[object, Any] = {}
        """What a form keeps from one rule to the next."""


class Form:
    """A form either finds calls, through any tool, or narrows which of a rule's calls it stops."""

    key: str
    """The field of `Rule` that puts it to use."""
    lists: tuple[str, ...] = ()
    texts: tuple[str, ...] = ()
    """Its fields of either type."""
    why_passed: str

    def slips(self, fields: Mapping[str, Json]) -> Iterable[str]:
        """What would leave the rule valid, and yet unable to stop what its author meant."""
        return ()

    def check(self, fields: Mapping[str, Json]) -> None:
        """Raise a `RuleError` if its fields cannot be used."""

    def defaults(self, fields: Mapping[str, Json]) -> dict[str, str]:
        """Better words for what the rule's author left out."""
        return {}


class Finder(Form):
    def find(self, rule: Rule, call: Proposal, roots: Callable[[], Iterable[str]], read_only: bool) -> Iterable[Match]:
        """`roots` gives the rules files' folders, and `read_only` is what they say of the tool."""
        raise NotImplementedError

    def tells_apart(self, call: Proposal) -> bool:
        """Whether it can judge this call by its parts. If not, `find` is not asked, and the tool's name decides."""
        raise NotImplementedError


class Narrower(Form):
    def narrow(self, rule: Rule, case: Case, matches: list[Match]) -> list[Match]:
        """Those that are still stopped. Raise `Unreadable` if that cannot be told."""
        raise NotImplementedError

    def needs_history(self, rule: Rule) -> bool:
        return True


def reader_of(rule: Rule) -> str | None:
    """An agent's own rule must not tell it what it may not read."""
    return None if rule.author == USER else rule.author
