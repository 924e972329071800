"""The check before a tool call. It only reads; `admitting` records what it decides."""

from typing import NamedTuple

from passdown.contract import Rule, thaw
from passdown.gate import repeats
from passdown.gate.asking import GatedCall
from passdown.gate.repeats import Repeat
from passdown.journal import budgets, ledger
from passdown.journal.history import RunHistory
from passdown.journal.policy import policy_of
from passdown.journal.rulebook import same_words
from passdown.journal.view import View
from passdown.rules import Objection, Policy, judge
from passdown.rules.verdict import Verdict, denial_text

_TOO_LATE = Repeat("deny", None, "Denied: the deadline has passed. Report what you have.")


class Ruling(NamedTuple):
    verdict: Verdict
    objections: list[Objection]
    uses_approval: bool
    waived: list[Rule]
    """The rules that the framework's own approval answers."""
    held: bool
    recorded_first: bool
    """Whether the call goes into the record before it runs, so that others count it meanwhile."""


def rule_on(view: View, call: GatedCall, *, starts: bool) -> Ruling:
    policy = policy_of(view)
    declared = policy.for_tool(call.tool)
    read_only = bool(declared.read_only if call.read_only is None else call.read_only)
    log_only = policy.settings.log_only or call.mode == "observe"
    runs = repeats.earlier_runs(view, call, only_last=read_only) if call.mode == "full" else []

    # What has been done needs no leave, and must not be counted against itself in a total.
    repeat = None if read_only or log_only else repeats.done_already(view, policy, call, runs)
    if repeat and not starts:
        repeat = repeat._replace(action="deny")  # The caller of `check` would run it.
    if not repeat and call.mode == "full" and not log_only and _out_of_time(view, call):
        repeat = _TOO_LATE
    raised = [] if repeat else judge(policy, call, RunHistory(view))
    waived = [rule for rule, _ in raised if call.approved_by and same_words(call.approved_by, rule.authority)]
    approval = view.state.approvals.get(call.approval_key) if raised else None
    standing = [each for each in raised if each.rule not in waived]
    objections = [each for each in standing if not approval or each.rule.id not in approval.rules]

    if objections and log_only:
        said = " ".join(f"Log only: rule {rule.id} would deny this call: {rule.text}" for rule, _ in objections)
        repeat = Repeat("warn", None, said)
    elif objections:
        refusal = view.state.refusals.get(call.approval_key)
        repeat = Repeat("deny", None, denial_text(call.tool, call.agent, objections, "", refusal))
    elif repeat is None:
        fresh_for = declared.fresh_for if call.fresh_for is None else call.fresh_for
        repeat = repeats.of_read(view, call, runs, fresh_for) if read_only else repeats.of_write(policy, call, runs)
        # Log-only mode changes nothing about what runs.
        if log_only and repeat.action == "reuse":
            repeat = repeats.FIRST
        elif log_only and repeat.action == "deny":
            repeat = Repeat("warn", None, "Log only: this call would be held, as its last outcome is unknown.")

    action, earlier, message = repeat
    verdict = Verdict(
        action=action,
        tool=call.tool,
        args=call.args,
        message=message,
        rules=tuple(each.rule for each in objections),
        id=earlier.id if earlier and action in ("reuse", "deny") else "",
        result=thaw(earlier.result) if earlier and action == "reuse" else None,
        read_only=read_only,
        audience=call.audience or declared.audience,
        as_of=view.head.seq if read_only and call.exact else None,
        source=call.source,
    )
    return Ruling(
        verdict,
        objections,
        uses_approval=verdict.allowed and len(objections) < len(standing) and call.mode != "observe",
        waived=waived if verdict.allowed else [],
        held=action == "deny" and earlier is not None and earlier.unsettled,
        recorded_first=is_recorded_first(policy, call),
    )


def is_recorded_first(policy: Policy, call: GatedCall) -> bool:
    read_only = policy.for_tool(call.tool).read_only if call.read_only is None else call.read_only
    return not read_only or call.always_recorded or policy.counts(call.tool)


def _out_of_time(view: View, call: GatedCall) -> bool:
    return budgets.out_of_time(view, ledger.get(view, call.handoff) if call.handoff else None)
