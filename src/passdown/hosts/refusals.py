"""Calls that passed the gate and that the user then refused at the host's own prompt. Only the log tells of those."""

from collections import Counter

from passdown.calls.names import command_of
from passdown.contract import Call, PassdownError, canonical_json
from passdown.hosts.clients import host_named
from passdown.hosts.event import Event
from passdown.journal.history import RunHistory
from passdown.runs import Run, Verdict, internals


def take_back_refused(event: Event, run: Run) -> None:
    """So that they count towards no total. Where the log does not tell, they go on counting."""
    begun = internals.read(run, lambda view: [c for c in RunHistory(view).calls([event.tool], None) if c.unsettled])
    if not begun:
        return
    refused = _refused_in_log(event)
    for entry in run.entries() if refused else ():
        if isinstance(entry, Call) and entry.outcome == "denied" and "*" in entry.withheld_from:
            refused[_identity(entry)] -= 1  # Taken back before.
    for call in reversed(begun):
        if refused[_identity(call)] > 0:
            refused[_identity(call)] -= 1
            internals.abandon(run.agent(call.author), Verdict(action="allow", tool=call.tool, args={}, id=call.id))


def _refused_in_log(event: Event) -> Counter[str]:
    from passdown.extract import extract
    from passdown.transcripts import read_transcript

    host = host_named(event.host)
    try:
        entries = extract(read_transcript(host.source(log))) if (log := host.main_log(event)) else []
    except PassdownError:
        return Counter()
    denied = (entry for entry in entries if isinstance(entry, Call) and entry.outcome == "denied")
    # The gate's own denials were never begun, and a call that was interrupted may have run.
    return Counter(_identity(c) for c in denied if not any(w in str(c.result) for w in ("did not run", "interrupted")))


def _identity(call: Call) -> str:
    """A host may give its shell one name in the log and another in a hook."""
    return command_of(call.tool, call.args) or f"{call.tool} {canonical_json(call.args)!s}"
