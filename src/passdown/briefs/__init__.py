"""From entries to a brief: rank them, shrink them by their structure, and fit them to a size."""

from passdown.briefs.assignment import Assignment, Notice
from passdown.briefs.brief import Brief, Fate, ManifestItem
from passdown.briefs.compiler import compile_base, compile_brief, compile_changes
from passdown.briefs.redaction import redact
from passdown.briefs.size import Size
from passdown.briefs.tokens import estimate_tokens
from passdown.briefs.whole import entry_text, rule_text

__all__ = [
    "Assignment",
    "Brief",
    "Fate",
    "ManifestItem",
    "Notice",
    "Size",
    "compile_base",
    "compile_brief",
    "compile_changes",
    "entry_text",
    "estimate_tokens",
    "redact",
    "rule_text",
]
