"""Choosing the handoff to experiment on, from a trace."""

from passdown.audits.checks.running import losses_along
from passdown.audits.traces.crossings import Crossing
from passdown.audits.traces.trace import Trace
from passdown.briefs.assignment import Assignment
from passdown.briefs.compiler import compile_brief
from passdown.contract import Rule, UsageError


def handoff_in(trace: Trace, number: int | None = None, task: str = "") -> str:
    """What was handed over at a hop: by default the last. With a task, or no hop, a brief of the trace."""
    written = [hop for hop in trace.hops if _is_handover(hop)]
    if number is None and (task or not written):
        return compile_brief(trace.current, Assignment(task=task)).text
    return _written(trace.hop(number) if number is not None else written[-1]).passage.text


def failed_hop(trace: Trace, number: int | None = None) -> Crossing:
    """The hop that was named, or else the last that failed, the first that lost something, or the last."""
    if number is not None:
        return _written(trace.hop(number))
    written = [hop for hop in trace.hops if _is_handover(hop) and not hop.history]
    if not written:
        raise UsageError("no hop in this trace withheld the history, so there is nothing to replay")
    losses_along(trace.hops)
    failed = [hop for hop in written if hop.failed]
    return failed[-1] if failed else next((hop for hop in written if hop.lost), written[-1])


def full_trace(hop: Crossing) -> str:
    """All that the sender had at this hop and the receiver was allowed to see, with the same task."""
    entries = [entry for entry in hop.had.entries if entry.seq <= hop.seq and entry.id not in hop.excused]
    entries = [entry for entry in entries if not isinstance(entry, Rule) or entry.binds(hop.receiver)]
    task = hop.task or ("Carry on with the work." if hop.kind == "compaction" else hop.given)
    return compile_brief(entries, Assignment(task=task, sender=hop.sender, receiver=hop.receiver), pattern="full").text


def _is_handover(hop: Crossing) -> bool:
    return bool(hop.given.strip()) and hop.kind not in ("reply", "report", "transfer")


def _written(hop: Crossing) -> Crossing:
    if not hop.given.strip():
        raise UsageError(
            f"nothing was written down at hop {hop.number}: pick another, or give a task to brief the whole trace"
        )
    return hop
