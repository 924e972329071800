"""Recording calls: a side effect before it runs, and every call when it ends."""

from dataclasses import replace
from typing import NamedTuple, get_args

from passdown.calls import Description, Ending, describe
from passdown.contract import Call, Json, Outcome, UsageError
from passdown.contract.text import clip, one_line
from passdown.runs.errors import IllegalTransition, NotAuthorized
from passdown.runs.record import escalations
from passdown.runs.record.journal import Journal
from passdown.runs.record.policy import policy_of
from passdown.runs.record.view import View
from passdown.runs.rules import gate
from passdown.runs.rules.gate import Proposal, Ruling
from passdown.runs.values.recordable import recordable
from passdown.runs.values.verdict import Verdict, denial_text
from passdown.storage.blobs import MOST_BYTES
from passdown.storage.events import compact_json

_KEPT_OF_OVERSIZED = 100_000


class End(NamedTuple):
    signals: Ending
    outcome: Outcome | None
    """What the caller says, if it knows better."""
    exact: bool


def decide_by_reading(view: View, proposal: Proposal, *, starts: bool) -> Verdict | None:
    """The verdict, if it needs nothing written. Most checks and most reads end here, without taking a lock."""
    ruling = gate.judge(view, proposal)
    verdict = ruling.verdict
    if starts:
        quiet = verdict.read_only and verdict.should_run and not verdict.rules and not ruling.uses_approval
        return verdict if quiet else None
    if verdict.rules and not verdict.allowed and (call_id := view.facts.get("denial", ruling.key)):
        known = set(view.data_at(view.entry(call_id).seq)["$rules"])
        return _as_call(ruling, call_id) if known.issuperset(rule.id for rule in verdict.rules) else None
    return None if verdict.rules or ruling.uses_approval else verdict


def decide(journal: Journal, proposal: Proposal, *, starts: bool) -> Verdict:
    """Judge under the run's lock, so that an approval lets one call through and two copies cannot both start."""
    ruling = gate.judge(journal, proposal)
    verdict = ruling.verdict
    if ruling.uses_approval:
        journal.append("approval_used", {"key": ruling.key, "agent": proposal.agent})
    if verdict.rules and not verdict.allowed:
        return _deny(journal, proposal, ruling)
    if verdict.rules:
        rules = [rule.id for rule in verdict.rules]
        journal.append(
            "would_deny", {"agent": proposal.agent, "tool": verdict.tool, "args": verdict.args, "rules": rules}
        )
    if not starts:
        return verdict
    if not verdict.allowed:
        _add(journal, proposal.agent, verdict, {}, outcome="denied", changed=False, error=verdict.message)
        text = f"{proposal.agent} wants to repeat {_label(verdict)}, and the outcome of {verdict.id} is unknown."
        escalations.escalate(journal, "unknown_call", verdict.id, text, about=verdict.id)
    elif verdict.action == "reuse":
        journal.append("reused", {"call": verdict.id, "agent": proposal.agent})
    elif not verdict.read_only:
        return replace(verdict, id=_add(journal, proposal.agent, verdict, {"$key": ruling.key}, outcome="unknown").id)
    return verdict


def ending(result: object, error: BaseException | str | None, outcome: Outcome | None) -> End:
    """How a call ended, from what it returned or raised."""
    if outcome is not None and outcome not in get_args(Outcome):
        raise UsageError(f"outcome must be one of {', '.join(get_args(Outcome))}, not {outcome!r}")
    value, exact = recordable(result)
    if not isinstance(value, str) or len(value) > MOST_BYTES // 12:
        text = compact_json(value)
        if len(text) > MOST_BYTES:
            value, exact = f"{text[:_KEPT_OF_OVERSIZED]}… [cut: the whole result was {len(text):,} bytes]", False
    return End(Ending(value, error=error), outcome, exact)


def finish(journal: Journal, agent: str, verdict: Verdict, end: End) -> Call:
    if not verdict.should_run:
        raise IllegalTransition(f"{verdict.tool} was not to run ({verdict.action}), so there is nothing to finish")
    if verdict.id:
        return finish_started(journal, verdict.id, end)
    notes: dict[str, Json] = {"$key": gate.call_key(verdict.tool, verdict.args)}
    if end.exact and verdict.as_of is not None:
        notes["$as_of"] = verdict.as_of
    if not verdict.read_only:
        notes["$writes"] = True
    return _add(journal, agent, verdict, notes, **_described(verdict.tool, verdict.args, end, verdict.read_only))


def record_ungated(journal: Journal, proposal: Proposal, end: End) -> Call:
    declared = policy_of(journal).for_tool(proposal.tool)
    ran = Verdict(
        action="allow",
        tool=proposal.tool,
        args=proposal.args,
        read_only=bool(declared.read_only if proposal.read_only is None else proposal.read_only),
        audience=proposal.audience or declared.audience,
    )
    return finish(journal, proposal.agent, ran, end)


def record_described(journal: Journal, proposal: Proposal, description: Description) -> Call:
    audience = policy_of(journal).for_tool(proposal.tool).audience
    ran = Verdict(action="allow", tool=proposal.tool, args=proposal.args, audience=audience)
    notes = {"$key": gate.call_key(ran.tool, ran.args), "$writes": True}
    return _add(journal, proposal.agent, ran, notes, **description.entry_fields())


def finish_own(journal: Journal, agent: str, call_id: str, end: End) -> Call:
    if (author := journal.entry(call_id, agent).author) != agent:
        raise NotAuthorized(f"{call_id} is {author}'s call, so {agent} cannot say how it ended")
    return finish_started(journal, call_id, end)


def finish_started(journal: Journal, call_id: str, end: End, settled_by: str | None = None) -> Call:
    call = journal.entry(call_id)
    if not isinstance(call, Call):
        raise UsageError(f"{call_id} is a {call.kind}, not a call")
    # What the tool itself reports late is worth more than what someone concluded in the meantime.
    if not call.unsettled and (settled_by or "settled_by" not in call.extra):
        raise IllegalTransition(f"{call_id} has already ended as {call.outcome}")
    extra = {"settled_by": settled_by} if settled_by else {}
    ended = replace(call, **_described(call.tool, call.args, end, False), extra=extra)
    if not ended.unsettled:
        escalations.resolve(journal, call_id, settled_by or call.author)
    return journal.store(ended, {"$key": gate.call_key(call.tool, call.args), "$finishes": True})


def _deny(journal: Journal, proposal: Proposal, ruling: Ruling) -> Verdict:
    verdict = ruling.verdict
    notes = {"$key": ruling.key, "$rules": [rule.id for rule in verdict.rules]}
    error = " ".join(f"rule {rule.id}: {rule.text}" for rule in verdict.rules)
    call = _add(journal, proposal.agent, verdict, notes, outcome="denied", changed=False, error=error)
    authorities = " and ".join(dict.fromkeys(rule.authority for rule in verdict.rules))
    text = f"{proposal.agent} needs {authorities} to approve {_label(verdict)}, stopped by {error}"
    escalations.escalate(journal, "denied", ruling.key, text, about=call.id)
    return _as_call(ruling, call.id)


def _as_call(ruling: Ruling, call_id: str) -> Verdict:
    return replace(ruling.verdict, id=call_id, message=denial_text(ruling.verdict.tool, ruling.objections, call_id))


def _add(journal: Journal, agent: str, verdict: Verdict, notes: dict[str, Json], **fields: Json) -> Call:
    return journal.add(
        Call, agent, notes=notes, tool=verdict.tool, args=verdict.args, audience=verdict.audience, **fields
    )


def _label(verdict: Verdict) -> str:
    from passdown.briefs import redact

    return clip(one_line(redact(f"{verdict.tool} {compact_json(verdict.args)}")), 300)


def _described(tool: str, args: Json, end: End, read_only: bool) -> dict[str, Json]:
    outcome = "failed" if read_only and end.outcome == "unknown" else end.outcome
    found = describe(tool, args, end.signals, read_only=read_only or None, outcome=outcome)
    return {**found.entry_fields(), "result": end.signals.result}
