"""May it run: each tool call and handoff. In `observe` mode it always may, and in `gate` only rules say no."""

from collections.abc import Mapping
from typing import Literal

from passdown.adapters.core.answers import Answer, refusal
from passdown.adapters.core.recording.following import Implied
from passdown.adapters.core.recording.scope import CARRY_ON, Scope
from passdown.adapters.core.recording.shifts import Calling, Shift
from passdown.contract import Json
from passdown.runs import DuplicateTask, HandoffRefused, Verdict, internals

_GATE_MODES: dict[str, Literal["observe", "rules", "full"]] = {"observe": "observe", "gate": "rules", "brief": "full"}
_REFUSALS_BEFORE_WITHDRAWAL = 2


def admit(scope: Scope, inner: Scope, shift: Shift, call: Calling) -> Answer | None:
    """None if the tool is to run. `inner` is the call's own scope."""
    if call.delegates:
        # The handoff is its record. As a call, it would count as a write and spoil every reusable result.
        if denial := check(scope, shift, call):
            return denial
        if call.receiver and not inner.open_handoffs(call.receiver, call.task):
            _delegate(inner, shift, call, call.receiver, call.task)
        return None
    verdict = _judge(scope, shift, call, fresh_for=None if call.reusable else 0)
    if not verdict.should_run:
        if verdict.action == "reuse":
            return Answer(verdict.message if verdict.result is None and not verdict.read_only else verdict.result)
        return refusal(verdict.message)
    if verdict.action == "warn" and not verdict.rules:
        shift.notices.append(f"{call.tool}: {verdict.message}")
    call.verdict = verdict
    if verdict.id and inner.branch:  # Until it ends, it may turn out to be a delegation beside others.
        inner.branch.add(verdict.id)
    return None


def check(scope: Scope, shift: Shift, call: Calling, *, dry_run: bool = False) -> Answer | None:
    """The rules alone, for a tool whose record is a handoff and not a call."""
    verdict = _judge(scope, shift, call, starts=False, dry_run=dry_run)
    return None if verdict else refusal(verdict.message)


def needs_approver(scope: Scope, shift: Shift, call: Calling) -> bool:
    """Whether the guard's approver is all that stands between this call and its running."""
    verdict, approver = _judge(scope, shift, call, starts=False, dry_run=True), str(scope.settings.approver).casefold()
    return not verdict and {rule.authority.casefold() for rule in verdict.rules} == {approver}


def offers(scope: Scope, agent: str, tool: str) -> bool:
    """A model that keeps asking for a refused handoff loses the tool, before the framework's limit ends it."""
    return scope.session.turn.refusals[agent, tool] < _REFUSALS_BEFORE_WITHDRAWAL


def leaves_for(scope: Scope, shift: Shift, receiver: str) -> Answer | None:
    """Of several transfers in one reply, the first to get here counts. The others get this answer."""
    shift.leaving_for = shift.leaving_for or receiver
    if shift.leaving_for == receiver or scope.settings.mode != "brief":
        return None
    return refusal(f"Not sent to {receiver}: only the first handoff of a turn counts, and that is {shift.leaving_for}.")


def transfer(
    scope: Scope, shift: Shift, receiver: str, call: Calling, *, returns: bool, checked: bool, **how: bool
) -> Answer | None:
    """Hand the conversation over, or say why not. With `returns`, it comes back when the receiver has answered."""
    if not returns and (second := leaves_for(scope, shift, receiver)):
        return second
    if not checked and (denial := check(scope, shift, call)):
        shift.leaving_for = None
        return denial
    if not returns and (scope.sent_to(receiver) or shift.leaving_for != receiver):
        return None
    happened = scope.settings.mode != "brief"
    then, reason = "return" if returns else "finish", _reason(call.args, receiver)
    try:
        scope.send(shift, receiver, CARRY_ON, then=then, reason=reason, transfers=not returns, happened=happened, **how)
    except HandoffRefused as error:
        return _refused(scope, shift, call.tool, error)
    if returns:
        shift.waiting = True
    else:
        shift.release()
    return None


def send_implied(scope: Scope, shift: Shift, implied: Implied, *, can_stop: bool) -> None:
    """The framework has already moved on, so only a limit that the application set can stop this."""
    settings, (sender, task) = scope.settings, implied
    if scope.call and sender is scope.caller:
        _delegate(scope, sender, scope.call, shift.name, task)
        return
    limited = settings.mode == "brief" and (settings.max_hops, settings.max_tokens) != (None, None)
    try:
        scope.send(sender, shift.name, task, then="finish", happened=not limited)
    except HandoffRefused as error:
        if can_stop:
            raise
        shift.notices.append(str(error))
        scope.send(sender, shift.name, task, then="finish", happened=True)


def _delegate(inner: Scope, shift: Shift, call: Calling, receiver: str, task: str) -> None:
    """A refusal is raised, to stop the receiver, and kept, to tell the sender."""
    happened = inner.settings.mode != "brief"
    # An agent that can see the last answer and asks again wants another, until it gets the same one twice.
    answers = inner.session.turn.answers[shift.name, receiver, call.task]
    once = not happened and (shift.trimmed or (len(answers) > 1 and answers[-1] == answers[-2]))
    try:
        sent = inner.send(shift, receiver, task, then="return", once=once, happened=happened)
        if sent.duplicate:
            report = shift.agent.report(sent)
            # A denied call may have been approved since.
            if report.text and not any(each.outcome == "denied" for each in report.calls):
                call.refusal = _refused(
                    inner, shift, call.tool, f"Not sent: {DuplicateTask(sent)}. It said: {report.text}"
                )
                raise DuplicateTask(sent)
            inner.send(shift, receiver, task, then="return")
    except HandoffRefused as error:
        call.refusal = call.refusal or _refused(inner, shift, call.tool, error)
        raise
    call.delegated = True


def _judge(scope: Scope, shift: Shift, call: Calling, **options: Json) -> Verdict:
    settings, callers = scope.settings, (each.shift for each in scope.enclosing())
    attempts = (each.earlier_attempt for each in (shift, *callers) if each)
    return internals.begin(
        shift.agent,
        call.tool,
        call.args,
        mode=_GATE_MODES[settings.mode],
        approved_by=settings.approver if call.approved else None,
        earlier=next(filter(None, attempts), scope.session.turn.earlier_attempt),
        scrub=settings.scrub_for(call.tool),
        **options,
    )


def _refused(scope: Scope, shift: Shift, tool: str, reason: object) -> Answer:
    scope.session.turn.refusals[shift.name, tool] += 1
    return refusal(reason)


def _reason(args: Mapping[str, Json], receiver: str) -> str:
    return "; ".join(str(value) for value in args.values() if value and value != receiver).strip()
