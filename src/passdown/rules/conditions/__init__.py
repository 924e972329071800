"""A rule's `when`: CEL's syntax, with values read as a person means them. Only a plain `false` lets a call through."""

from passdown.rules.conditions.compiler import VARIABLES, Condition, compiled

__all__ = ["VARIABLES", "Condition", "compiled"]
