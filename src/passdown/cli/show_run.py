"""What `passdown show` prints for a run. Each view is a value for `--json` and a text."""

import time

from passdown.briefs.whole import rule_text
from passdown.cli.output import age, table
from passdown.cli.wording import Hide, entry_row, escalation_text, whole_entry
from passdown.cli.would_deny import call_text
from passdown.contract import Json, UnknownEntry
from passdown.contract.text import clip, count_of, one_line
from passdown.journal import would_deny
from passdown.journal.ledger import standing
from passdown.runs import Delegation, Run, UnknownHandoff, internals


def overview(run: Run, hide: Hide) -> tuple[Json, str]:
    summary, waiting, rules = run.summary(), run.escalations(), run.rules()
    ledger, entries = run.ledger(), run.entries()
    unenforced = internals.read(run, would_deny.in_run)
    sections = {
        "Needs you": "\n".join(escalation_text(each, hide) for each in waiting),
        "Would have been denied": table(
            [
                (each.agent, call_text(each, hide), f"by {', '.join(rule.id for rule in each.rules)}")
                for each in unenforced
            ]
        ),
        "Rules in force": "\n".join(map(rule_text, rules)),
        "Ledger": table([_ledger_row(each, hide) for each in ledger]),
        "Entries": table([entry_row(each, hide) for each in entries]),
    }
    heading = f"Run {run.id}: {summary.status}, with {summary.owner}, {count_of(summary.handoffs, 'handoff')}"
    value = {
        "summary": summary.to_json(),
        "escalations": [each.to_json() for each in waiting],
        "would_deny": [each.to_json() for each in unenforced],
        "rules": [rule.to_json() for rule in rules],
        "ledger": [each.to_json() for each in ledger],
        "entries": [entry.to_json() for entry in entries],
    }
    return value, "\n\n".join([heading, *(f"{title}\n{body}" for title, body in sections.items() if body)])


def entry_or_handoff(run: Run, wanted: str, hide: Hide) -> tuple[Json, str]:
    """An entry whole, or a handoff with exactly what its receiver was shown."""
    try:
        entry = run.read(wanted)
    except UnknownEntry:
        try:
            return _handoff(run, run.delegation(wanted), hide)
        except UnknownHandoff:
            raise UnknownEntry(f"this run has no entry or handoff {wanted!r}: leave the id off to list them") from None
    return entry.to_json(), whole_entry(entry, hide)


def _handoff(run: Run, delegation: Delegation, hide: Hide) -> tuple[Json, str]:
    brief = run.shown(delegation) if delegation.attempts else None
    receipt = run.receipt(delegation)
    lines = [table([_ledger_row(delegation, hide)])]
    for attempt in delegation.attempts:
        ending = ": ".join(filter(None, (attempt.ending or "under way", one_line(attempt.reason))))
        lines.append(f"Attempt {attempt.number} by {attempt.receiver}, {age(attempt.started_at)} ago, {ending}")
    if brief:
        counts = ", ".join(f"{number:,} {fate}" for fate, number in brief.counts().items())
        lines += [
            f"Receipt: {receipt.brief_digest if receipt else 'none'}",
            f"Shown ({counts}):",
            "",
            brief.text.rstrip(),
        ]
    value = {**delegation.to_json(), "brief": brief and brief.to_json(), "receipt": receipt and receipt.to_json()}
    return value, "\n".join(lines)


def _ledger_row(delegation: Delegation, hide: Hide) -> tuple[str, ...]:
    route = f"{delegation.sender} → {delegation.receiver}"
    return delegation.id, route, standing(delegation, time.time()), clip(hide(delegation.task), 70)
