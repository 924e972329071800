"""Recording what a model replied, and how each call ended."""

from collections.abc import Callable, Mapping
from functools import partial

from passdown.adapters.core.history import text_of
from passdown.adapters.core.recording import removal
from passdown.adapters.core.recording.scope import Scope
from passdown.adapters.core.recording.shifts import Calling, Shift
from passdown.contract import Json
from passdown.contract.recordable import recordable
from passdown.runs import attaching, internals


def replied(scope: Scope, shift: Shift, text: str, *, final: bool, tokens: int | None) -> None:
    shift.latest_result, shift.leaving_for, shift.delegated = None, None, []
    shift.said = None
    scope.session.unanswered = [each for each in scope.session.unanswered if each[0] != shift.name]
    if tokens and scope.settings.max_tokens is not None:
        shift.agent.spend(tokens)
    if not (final and shift.delivery) and (said := scope.settings.scrub(text)).strip():
        shift.said = shift.agent.say(said).id, said
        shift.branch.add(shift.said[0])
    if final:
        scope.finish(shift, text)


def answer_rejected(scope: Scope, name: str) -> None:
    """A check of the application's stopped the agent's answer."""
    said = [each for each in scope.run.entries() if each.author == name and each.kind in ("message", "finding")]
    if said and said[-1].seq >= scope.session.turn.first_seq:
        attaching.withhold(scope.run, {said[-1].id: [removal.EVERYONE]})


def finished(inner: Scope, call: Calling, result: object, error: BaseException | str | None, left: Json) -> None:
    """`inner` is the call's own scope."""
    if (shift := call.shift) is None:
        return
    if call.refusal:
        result, error = None, call.refusal.text
    settings, entry = inner.settings, None
    inner.close(None if error is None else described(error), "" if result is None else result)
    if error is None and inner.last and inner.last.said:
        removal.of_returned(inner, inner.last.said, settings.scrub(text_of(result if left is None else left)))
    if call.verdict:
        scrub = settings.scrub_for(call.tool)
        stored = scrub if left is None else partial(_in_place_of, recordable(result).value, left, scrub)
        entry = internals.finish(shift.agent, call.verdict, result, error=error, scrub=stored)
    elif not (call.delegated or call.refusal or inner.shifts):
        ran_ungated(inner, shift, call.tool, call.args, result, error)
    if entry:
        if inner.branch and not inner.shifts:
            inner.branch.wrote.discard(entry.id)
        ((inner.shifts and inner.branch) or shift.branch).add(entry.id)
        if call.id and settings.records(call.tool):
            shift.finished_calls[call.id] = entry
    if error is None:
        shift.latest_result = str(result if left is None else left) if settings.records(call.tool) else ""
        for each in inner.shifts[:1]:
            inner.session.turn.answers[shift.name, each.name, call.task].append(str(result))


def _in_place_of(result: Json, left: Json, scrub: Callable[[Json], Json] | None, value: Json) -> Json:
    value = left if value == result else value
    return scrub(value) if scrub else value


def abandoned(inner: Scope, call: Calling) -> None:
    """The tool paused for a person, or the application skipped it. That is neither a call nor a failure."""
    inner.pause()
    if call.shift:
        call.shift.latest_result = None
        if call.verdict:
            internals.abandon(call.shift.agent, call.verdict)


def rejected(scope: Scope, shift: Shift, call_id: str, tool: str, args: Mapping[str, Json]) -> None:
    """A person turned the call down, at the framework's own pause."""
    if call_id not in scope.memory.rejected:
        scope.memory.add("rejected", call_id)
        why = f"{scope.settings.approver or 'a person'} did not approve it"
        stored = (scope.settings.scrub_for(tool) or dict)(args)
        shift.branch.add(shift.agent.record_call(tool, stored, outcome="denied", error=why).id)


def ran_ungated(
    scope: Scope, shift: Shift, tool: str, args: Mapping[str, Json], result: object, error: BaseException | str | None
) -> None:
    if scrub := scope.settings.scrub_for(tool):
        args, result, error = scrub(args), scrub(result), error and scrub(described(error))
    shift.branch.add(shift.agent.record_call(tool, args, result, error=error).id)


def described(error: BaseException | str) -> str:
    return error if isinstance(error, str) else f"{type(error).__name__}: {error}"
