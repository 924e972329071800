"""An entry written out in full."""

import json

from passdown.briefs.quoting import hanging
from passdown.contract import (
    RULE_FIELDS,
    USER,
    Artifact,
    Call,
    DeadEnd,
    Decision,
    Entry,
    Rule,
    StateChange,
    Statement,
)
from passdown.contract.text import one_line

compact_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def rule_text(rule: Rule) -> str:
    """A declared rule as an explicit stop with its four fields, and any other as the sentence that it was."""
    if not rule.declared:
        return f"[{rule.id}] {_set_by(rule)}, advisory: {hanging(rule.text)}"
    force = one_line(f"enforced on {', '.join(rule.stops)}") if rule.enforced else "advisory"
    if rule.applies_to:
        force += one_line(f"; binds {', '.join(rule.applies_to)}")
    fields = "".join(f"\n  {name.capitalize()}: {one_line(getattr(rule, name))}" for name in RULE_FIELDS)
    return f"[{rule.id}] STOP ({force}; set by {_set_by(rule)}): {hanging(rule.text)}{fields}"


def _set_by(rule: Rule) -> str:
    return USER if rule.author == USER else one_line(rule.author)


def result_text(call: Call) -> str:
    if call.result is None:
        return ""
    return call.result if isinstance(call.result, str) else compact_json(call.result)


def with_reason(entry: Decision | DeadEnd) -> str:
    if not entry.because or entry.because in entry.text:
        return entry.text
    return f"{entry.text} — {'because' if isinstance(entry, Decision) else 'failed:'} {entry.because}"


def artifact_text(artifact: Artifact) -> str:
    size = f"{artifact.size:,} bytes" if artifact.size else ""
    parts = (artifact.name, artifact.media_type, size, artifact.position, artifact.uri)
    return ", ".join(dict.fromkeys(part for part in parts if part))


def entry_text(entry: Entry) -> str:
    """All of an entry's content, as plain text."""
    match entry:
        case Rule():
            return rule_text(entry) if entry.declared else entry.text
        case Decision() | DeadEnd():
            return with_reason(entry)
        case Statement():
            return entry.text
        case Call():
            result = result_text(entry)
            error = f": {entry.error}" if entry.error and entry.error not in result else ""
            return f"{entry.tool} {compact_json(entry.args)}\n→ {entry.outcome}{error}\n{result}".rstrip()
        case Artifact():
            return artifact_text(entry)
        case StateChange():
            return compact_json(entry.changes)
    return compact_json(entry.extra)
