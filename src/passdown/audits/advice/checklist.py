"""The list to go through before a system of agents ships. Each answer rests on what the trace shows."""

from collections.abc import Sequence

from passdown.audits.advice.answers import Check, Status
from passdown.audits.losses import Loss
from passdown.audits.traces.crossings import Crossing
from passdown.audits.traces.knowledge import last_up_to
from passdown.audits.traces.trace import Trace
from passdown.contract import Call, Finding
from passdown.contract.text import count_of

_USUAL_HOP_LIMIT = 10
_RETURNS = ("reply", "report", "compaction")
_NAMELESS = ("next owner", "next agent")


def checklist(trace: Trace, losses: Sequence[Loss]) -> list[Check]:
    if trace.run:
        from passdown.audits.advice.run_checklist import run_checks

        note, limit, owner, delivery, person = run_checks(trace.run)
    else:
        hops = trace.hops
        note, limit, owner, delivery, person = (
            _note(hops, losses),
            _limit(hops, losses),
            _owner(hops),
            _delivery(hops),
            _person(hops),
        )
    answers = {
        "note enforced": note,
        "hop limit": limit,
        "visible owner": owner,
        "delivery tracked": delivery,
        "facts re-read": _reread(trace),
        "a path to a person": person,
    }
    return [Check(name, *answer) for name, answer in answers.items()]


def _note(hops: Sequence[Crossing], losses: Sequence[Loss]) -> tuple[Status, str]:
    if bare := [hop for hop in hops if hop.kind == "transfer" and not hop.given.strip()]:
        return "fail", f"hop {bare[0].number} passed control with no note of what is wanted or when it is done"
    if dropped := [loss for loss in losses if loss.kind != "work_repeated"]:
        return "fail", f"the notes are free text, and the audit finds {count_of(len(dropped), 'loss', 'losses')}"
    return "unknown", "a transcript cannot show whether an incomplete note would have been refused"


def _limit(hops: Sequence[Crossing], losses: Sequence[Loss]) -> tuple[Status, str]:
    loops = [
        loss for loss in losses if loss.kind == "work_repeated" and hops[loss.hop - 1].given_id == loss.received_id
    ]
    if loops:
        return "fail", f"work went round in a circle at hop {loops[0].hop}, and nothing stopped it"
    longest = run = 0
    spoke = None
    for hop in hops:
        latest = next((order.id for order in last_up_to(hop.had.orders, hop.seq, 1)), None)
        if hop.kind not in _RETURNS:
            run, spoke = (run + 1 if latest == spoke else 1), latest
            longest = max(longest, run)
    if longest > _USUAL_HOP_LIMIT:
        return "fail", f"{longest} hops passed without the user speaking"
    return "unknown", f"the longest stretch is {count_of(longest, 'hop')}; a limit would show only if it were reached"


def _owner(hops: Sequence[Crossing]) -> tuple[Status, str]:
    if nameless := [hop for hop in hops if hop.receiver in _NAMELESS]:
        return "fail", f"hop {nameless[0].number} does not name its receiver"
    return (
        ("pass", f"every hop names its receiver; the last is {hops[-1].receiver}")
        if hops
        else ("unknown", "there is no handoff here")
    )


def _delivery(hops: Sequence[Crossing]) -> tuple[Status, str]:
    answered = {hop.given_id for hop in hops if hop.kind == "reply"}
    silent = [hop for hop in hops if hop.kind not in _RETURNS and not hop.did and hop.given_id not in answered]
    if silent:
        return "fail", f"nothing shows that {silent[0].receiver} took up hop {silent[0].number}"
    return "unknown", "a transcript has no receipts, so a handoff that was dropped would leave no sign"


def _person(hops: Sequence[Crossing]) -> tuple[Status, str]:
    if reached := [hop for hop in hops if hop.kind == "person"]:
        return "pass", f"hop {reached[0].number} reached a person"
    return "unknown", "no agent handed over to a person here"


def _reread(trace: Trace) -> tuple[Status, str]:
    """Whether each receiver looked for itself, or had a fresh result, before it changed anything."""
    acted = 0
    for hop in trace.hops:
        calls = [call for call in hop.calls if call.outcome in ("ok", "empty")]
        first = next((index for index, call in enumerate(calls) if call.changed), None)
        if first is None or hop.kind == "reply":
            continue
        acted += 1
        if first == 0 and (
            not trace.run or any(_needs_checking(each, calls[0]) for each in hop.had.latest(Finding, hop.seq, 200))
        ):
            return (
                "fail",
                f"{hop.receiver} called {calls[0].tool} [{calls[0].id}] on inherited facts, with no look of its own",
            )
    if not acted:
        return "unknown", "no receiver changed anything"
    return (
        "pass",
        "no receiver changed anything on a stale fact"
        if trace.run
        else "each receiver looked for itself before it changed anything",
    )


def _needs_checking(finding: Finding, act: Call) -> bool:
    return finding.verify or (finding.expires_at is not None and finding.expires_at <= (act.at or 0))
