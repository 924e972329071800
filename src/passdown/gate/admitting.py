"""Recording the gate's decision: a denial, a used approval, or a side effect before it runs."""

from dataclasses import replace

from passdown.contract import Call, Json
from passdown.contract.text import clip, one_line
from passdown.gate import checking, files
from passdown.gate.asking import GatedCall
from passdown.gate.checking import Ruling
from passdown.journal import escalations
from passdown.journal.journal import Journal
from passdown.journal.view import View
from passdown.rules.verdict import Verdict, denial_text
from passdown.storage.events import compact_json


def decide_by_reading(view: View, call: GatedCall, *, starts: bool, dry_run: bool) -> Verdict | None:
    """The verdict, if it needs nothing written. Most checks and most reads end here, without taking a lock."""
    if files.edited(view):
        return None
    ruling = checking.rule_on(view, call, starts=starts)
    verdict = ruling.verdict
    if view.has_work_to_save and not dry_run:
        return None
    quiet = not (verdict.rules or ruling.uses_approval or ruling.waived)
    if dry_run or (quiet and (not starts or (verdict.should_run and not ruling.recorded_first))):
        return verdict
    if not starts and not verdict.allowed and (call_id := view.state.denials.get(call.approval_key)):
        known = set(view.data_at(view.entry(call_id).seq)["$rules"])
        return _as_call(view, call, ruling, call_id) if known.issuperset(rule.id for rule in verdict.rules) else None
    return None


def decide(journal: Journal, call: GatedCall, *, starts: bool, dry_run: bool) -> Verdict:
    """Judge under the run's lock, so that an approval lets one call through and a total cannot be raced."""
    files.follow(journal)
    ruling = checking.rule_on(journal, call, starts=starts)
    verdict = ruling.verdict
    if dry_run:
        return verdict
    if verdict.rules and not verdict.allowed:
        return _deny(journal, call, ruling)
    notes = _use_approvals(journal, call, ruling)
    if verdict.rules:
        journal.append("would_deny", _about(call) | {"rules": [rule.id for rule in verdict.rules]})
    if not starts:
        return verdict
    if not verdict.allowed:
        _add(journal, call, verdict, {}, outcome="denied", changed=False, error=verdict.message)
        if ruling.held:
            text = f"{call.agent} wants to repeat {_label(call)}, and the outcome of {verdict.id} is unknown."
            escalations.escalate(journal, "unknown_call", verdict.id, text, about=verdict.id)
    elif verdict.action == "reuse":
        journal.append(
            "reused", {"call": verdict.id, "agent": call.agent} | ({} if verdict.read_only else {"write": True})
        )
    elif ruling.recorded_first:
        # A handle that came from no claim continues the last handoff sent to its agent.
        assigned = None if call.handoff else journal.state.received.get(call.agent)
        known: dict[str, Json] = {"$fingerprint": call.fingerprint, "$for": assigned, "$read": verdict.read_only}
        known |= {"$as_of": verdict.as_of, "$source": call.source} if verdict.read_only else {}
        notes |= {"$key": call.key} | {name: value for name, value in known.items() if value}
        begun = _add(journal, call, verdict, notes, outcome="unknown", changed=False if verdict.read_only else None)
        return replace(verdict, id=begun.id)
    return verdict


def _use_approvals(journal: Journal, call: GatedCall, ruling: Ruling) -> dict[str, Json]:
    """Returns what is needed to give the approval back, should the call never begin."""
    key = call.approval_key
    if ruling.waived:
        rules = [rule.id for rule in ruling.waived]
        journal.append("approved_in_framework", _about(call) | {"rules": rules, "by": call.approved_by, "key": key})
        escalations.resolve(journal, key, call.approved_by or "", "approved")
    if not ruling.uses_approval:
        return {}
    rules_approved, *granted = journal.state.approvals[key]
    used = {"key": key, "rules": rules_approved, "granted": granted}
    journal.append("approval_used", {"key": key, "agent": call.agent})
    return {"$approval": used}


def _deny(journal: Journal, call: GatedCall, ruling: Ruling) -> Verdict:
    verdict, key = ruling.verdict, call.approval_key
    notes = {"$key": key, "$rules": [rule.id for rule in verdict.rules]}
    shown = (f"rule {rule.id}" + (f": {rule.text}" if rule.readable_by(call.agent) else "") for rule in verdict.rules)
    denied = _add(journal, call, verdict, notes, outcome="denied", changed=False, error=" ".join(shown))
    if not journal.state.refusals.get(key):
        authorities = " and ".join(dict.fromkeys(rule.authority for rule in verdict.rules))
        text = f"{call.agent} needs {authorities} to approve {_label(call)}, stopped by {denied.error}"
        escalations.escalate(journal, "denied", key, text, about=denied.id)
    return _as_call(journal, call, ruling, denied.id)


def _as_call(view: View, call: GatedCall, ruling: Ruling, call_id: str) -> Verdict:
    refusal = view.state.refusals.get(call.approval_key)
    message = denial_text(call.tool, call.agent, ruling.objections, call_id, refusal)
    return replace(ruling.verdict, id=call_id, message=message)


def _add(journal: Journal, call: GatedCall, verdict: Verdict, notes: dict[str, Json], **fields: Json) -> Call:
    known = {"tool": call.tool, "args": call.stored_args, "audience": verdict.audience, "folder": call.folder}
    return journal.add(Call, call.agent, notes=notes, **known, **fields)


def _about(call: GatedCall) -> dict[str, Json]:
    return {"agent": call.agent, "tool": call.tool, "args": call.stored_args}


def _label(call: GatedCall) -> str:
    from passdown.text.redaction import redact

    return clip(one_line(redact(f"{call.tool} {compact_json(call.stored_args)}")), 300)
