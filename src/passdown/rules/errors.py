"""What can go wrong with a rule."""

from passdown.contract import PassdownError


class RuleError(PassdownError, ValueError):
    """A rule or a rules file cannot be used."""


class Unreadable(Exception):
    """A call cannot be checked. The message names the value and never shows it: it may be withheld from the caller."""
