"""Which pattern suits this work, whether a handoff pays for itself, and what to fix before shipping."""

from passdown.audits.advice.advising import Advice, advise
from passdown.audits.advice.answers import Check
from passdown.audits.advice.costs import Costs, Figures

__all__ = ["Advice", "Check", "Costs", "Figures", "advise"]
