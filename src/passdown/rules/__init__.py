"""A policy and its judgement of a call, with no store."""

from passdown.rules.errors import RuleError
from passdown.rules.judging import Objection, judge
from passdown.rules.policy import Policy, Settings, names_tool, unknown_arguments
from passdown.rules.proposal import History, Proposal, Replayed

__all__ = [
    "History",
    "Objection",
    "Policy",
    "Proposal",
    "Replayed",
    "RuleError",
    "Settings",
    "judge",
    "names_tool",
    "unknown_arguments",
]
