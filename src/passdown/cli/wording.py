"""Entries, handoffs and escalations in the terminal's words."""

import shlex
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from passdown.cli.output import age, short, table
from passdown.contract import Call, Entry, Json, Message
from passdown.contract.text import clip, one_line

if TYPE_CHECKING:
    from passdown.handoffs.trails import Stop
    from passdown.runs import Delegation, Escalation

Hide = Callable[[Json], Json]
"""Takes the secrets out of a value, or leaves them in."""

_LINE = 100
_REMEDIES = {
    "denied": "passdown approve {run} {about} --by WHO, or passdown dismiss {run} {seq} --by WHO",
    "unknown_call": "passdown settle {run} {about} ok|failed --by WHO",
    "question": "passdown answer {run} {about} TEXT",
    "overdue": "passdown retry {about} --to AGENT --seen {seq}, or passdown cancel {about} --seen {seq}",
    "exhausted": "passdown retry {about} --seen {seq}, or passdown cancel {about} --seen {seq}",
}
_SPEAK = "passdown send AGENT TASK --run {run} --request TEXT, or passdown dismiss {run} {seq}"


def kind_of(entry: Entry) -> str:
    return entry.voice if isinstance(entry, Message) and entry.voice != "agent" else entry.kind.replace("_", " ")


def entry_row(entry: Entry, hide: Hide) -> tuple[str, ...]:
    from passdown.briefs import entry_text
    from passdown.calls import call_label

    # Secrets go before the text is cut, as half of one is not recognised.
    if isinstance(entry, Call):
        gist = f"{call_label(entry.tool, hide(entry.args), 60)} → {entry.outcome}"
    else:
        gist = clip(one_line(hide((getattr(entry, "text", "") or entry_text(entry))[:5000])), _LINE)
    return entry.id, kind_of(entry), clip(one_line(entry.author), 20), gist


def whole_entry(entry: Entry, hide: Hide) -> str:
    from passdown.briefs import entry_text

    origin = f", from {entry.origin}" if entry.origin else ""
    return f"[{entry.id}] {kind_of(entry)} by {one_line(entry.author)}{origin}\n{hide(entry_text(entry))}"


def trail_text(stops: "Sequence[Stop]") -> str:
    """Attempts in a row that had the same fate are one line."""
    rows = []
    for (fate, why), group in groupby(stops, lambda stop: (stop.fate, stop.why)):
        alike = list(group)
        first, last = alike[0], alike[-1]
        hops = f"hop {first.hop}" if first.hop == last.hop else f"hops {first.hop}-{last.hop}"
        receivers = clip(", ".join(dict.fromkeys(each.receiver for each in alike)), 40)
        rows.append((f"  {hops}", fate, f"to {receivers}", first.handoff, why))
    return table(rows)


def standing_text(delegation: "Delegation") -> str:
    owner = "" if delegation.then != "return" and delegation.status == "done" else f", and with {delegation.owner}"
    return f"{delegation.id} is {'queued again' if delegation.status == 'sent' else delegation.status}{owner}"


def escalation_text(escalation: "Escalation", hide: Hide) -> str:
    """With the command that deals with it."""
    run = shlex.quote(short(escalation.run_id))
    remedy = _REMEDIES.get(escalation.kind, _SPEAK).format(run=run, about=escalation.about, seq=escalation.seq)
    heading = f"{run}  {escalation.seq}  {escalation.kind.replace('_', ' ')}, {age(escalation.at)} ago"
    earlier = [f"Earlier: {'; '.join(escalation.earlier)}"] if escalation.earlier else []
    return "\n  ".join([heading, *map(one_line, hide([escalation.text, *earlier])), remedy])
