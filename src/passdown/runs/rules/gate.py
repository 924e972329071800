"""The check before a tool call. It only reads; `calls` records what it decides."""

from collections.abc import Mapping
from typing import NamedTuple

from passdown.contract import Call, Json, Rule, digest, thaw
from passdown.runs.errors import RuleError
from passdown.runs.record import state
from passdown.runs.record.policy import policy_of
from passdown.runs.record.view import View, readable
from passdown.runs.rules.conditions import all_false, compiled
from passdown.runs.rules.operands import Unreadable
from passdown.runs.values.verdict import Action, Objection, Verdict, denial_text, held_text

SUCCEEDED = ("ok", "empty")


class Proposal(NamedTuple):
    """A call that an agent wants to make. Options left as None come from the run's settings."""

    agent: str
    tool: str
    args: Mapping[str, Json]
    exact: bool
    """Whether `args` tells this call from every other, which it may not if a value had no JSON form."""
    read_only: bool | None = None
    fresh_for: float | None = None
    audience: tuple[str, ...] = ()


class Ruling(NamedTuple):
    verdict: Verdict
    key: str
    objections: list[Objection]
    uses_approval: bool


def call_key(tool: str, args: Mapping[str, Json]) -> str:
    return digest([tool, args])[7:39]


def judge(view: View, proposal: Proposal) -> Ruling:
    policy = policy_of(view)
    declared = policy.for_tool(proposal.tool)
    read_only = bool(declared.read_only if proposal.read_only is None else proposal.read_only)
    key = call_key(proposal.tool, proposal.args)
    raised = _objections(view, declared.rules, proposal)
    approved = view.facts.get("approval", key, {}) if raised else {}
    objections = [each for each in raised if each.rule.id not in approved]

    action: Action
    result = None
    if objections and not policy.settings.log_only:
        action, call_id, message = "deny", "", denial_text(proposal.tool, objections, "")
    else:
        fresh_for = declared.fresh_for if proposal.fresh_for is None else proposal.fresh_for
        action, earlier, message = _compare(view, proposal, key, read_only, fresh_for)
        # Log-only mode changes nothing about what runs.
        if policy.settings.log_only and action == "reuse":
            action, message = "allow", ""
        elif policy.settings.log_only and action == "deny":
            action, message = "warn", "Log only: this call would be held, as its last outcome is unknown."
        call_id = earlier.id if earlier and action in ("reuse", "deny") else ""
        result = thaw(earlier.result) if earlier and action == "reuse" else None
        if objections:
            action = "warn"
            message = " ".join(f"Log only: rule {rule.id} would deny this call: {rule.text}" for rule, _ in objections)
    verdict = Verdict(
        action=action,
        tool=proposal.tool,
        args=proposal.args,
        message=message,
        rules=tuple(each.rule for each in objections),
        id=call_id,
        result=result,
        read_only=read_only,
        audience=proposal.audience or declared.audience,
        as_of=view.head.seq if read_only and proposal.exact else None,
    )
    return Ruling(verdict, key, objections, uses_approval=verdict.allowed and len(objections) < len(raised))


def _objections(view: View, rules: tuple[Rule, ...], proposal: Proposal) -> list[Objection]:
    binding = [rule for rule in rules if rule.binds(proposal.agent)]
    cleared = all_false(tuple(rule.when for rule in binding if rule.when), proposal.args, proposal.agent)
    return [found for rule in binding if rule.when not in cleared and (found := _objection(view, rule, proposal))]


def _objection(view: View, rule: Rule, proposal: Proposal) -> Objection | None:
    awaited = [tool for tool in rule.until if view.facts.get("tool", tool.casefold()) not in SUCCEEDED]
    if rule.until and not awaited:
        return None
    if rule.when:
        try:
            condition = compiled(rule.when)
            values = state.values(view) if "state" in condition.variables else {}
            calls = _calls_so_far(view) if "calls" in condition.variables else []
            if not condition.holds(proposal.args, values, proposal.agent, calls):
                return None
        except (Unreadable, RuleError) as problem:
            return Objection(rule, f"`{rule.when}` could not be checked: {problem}")
    return Objection(rule, f"{' and '.join(awaited)} must succeed first" if awaited else "")


def _calls_so_far(view: View) -> list[Json]:
    return [
        {"tool": call.tool, "args": thaw(call.args), "outcome": call.outcome, "agent": call.author}
        for call in view.entries_where("kind = 'call' ORDER BY entries.seq")
        if isinstance(call, Call) and call.outcome != "denied"
    ]


def _compare(
    view: View, proposal: Proposal, key: str, read_only: bool, fresh_for: float
) -> tuple[Action, Call | None, str]:
    """What the last run of this very call means for this one."""
    call_id, as_of = view.facts.get("call", key, (None, None))
    earlier = view.entry(call_id) if call_id else None
    if not isinstance(earlier, Call) or earlier.id in view.closers:
        return "allow", None, ""
    if earlier.unsettled:
        return ("allow", None, "") if read_only else ("deny", earlier, held_text(proposal.tool, earlier.id))
    if not readable(earlier, proposal.agent) or earlier.outcome in ("unknown", "denied"):
        return "allow", None, ""
    if earlier.outcome == "failed":
        return "warn", earlier, f"{earlier.author} made this same call as {earlier.id}, and it failed: {earlier.error}"
    if not read_only:
        return "warn", earlier, f"{earlier.author} already made this same call as {earlier.id}, and it succeeded."
    fresh = as_of is not None and view.tally.wrote <= as_of and view.now - (earlier.at or 0) < fresh_for
    if fresh and proposal.exact and not _write_under_way(view, fresh_for):
        return "reuse", earlier, f"Answered from {earlier.id}, which {earlier.author} recorded."
    return "allow", None, ""


def _write_under_way(view: View, within: float) -> bool:
    unknown = view.entries_where(
        "kind = 'call' AND id IN (SELECT name FROM facts WHERE run = ? AND topic = 'pinned')", view.key
    )
    return any(view.now - (call.at or 0) < within for call in unknown)
