"""What earlier runs of the very same call mean for this one."""

from collections.abc import Iterator
from typing import NamedTuple

from passdown.calls import names
from passdown.calls.shell.effects import read_command
from passdown.contract import Call
from passdown.gate.asking import GatedCall
from passdown.journal import calls, ledger
from passdown.journal.delegation import Delegation
from passdown.journal.view import View
from passdown.rules import Policy
from passdown.rules.verdict import Action, held_text


class Repeat(NamedTuple):
    action: Action
    earlier: Call | None = None
    message: str = ""


FIRST = Repeat("allow")
_MOST_RUNS = 200


def earlier_runs(view: View, call: GatedCall, *, only_last: bool) -> list[Call]:
    """Oldest first, without those that never ran or that an agent has looked into and settled."""
    if Call.prefix not in view.state.ids:  # A run whose calls are only checked need not work out their keys.
        return []
    found = calls.with_key(view, call.key, 1 if only_last else _MOST_RUNS)
    return [each for each in found if each.id not in view.state.closers]


def done_already(view: View, policy: Policy, call: GatedCall, runs: list[Call]) -> Repeat | None:
    """The recorded result of this write, if it has taken effect and is not to be made again."""
    declared = policy.for_tool(call.tool)
    took_effect = [
        each
        for each in runs
        if each.outcome != "failed"
        and each.result is not False
        and not each.unsettled
        and view.data_at(each.seq).get("$fingerprint", "") == call.fingerprint
    ]
    if not took_effect or declared.idempotent or not (declared.once or _is_an_effect(policy, call)):
        return None
    done = (
        took_effect[-1]
        if declared.once
        else _settled(view, took_effect[-1]) or _of_an_earlier_attempt(view, call, took_effect)
    )
    if done is None:
        return None
    message = f"Not run again: this same call to {call.tool} has already taken effect, as {done.id}."
    return Repeat("reuse" if done.readable_by(call.agent) else "deny", done, message)


def of_write(policy: Policy, call: GatedCall, runs: list[Call]) -> Repeat:
    if not runs or policy.for_tool(call.tool).idempotent:
        return FIRST
    if unsettled := next((each for each in runs if each.unsettled), None):
        return Repeat("deny", unsettled, held_text(call.tool, unsettled.id))
    last = runs[-1]
    if not last.proven or not last.readable_by(call.agent):
        return _after_failure(call, last)
    return Repeat("warn", last, f"{last.author} already made this same call as {last.id}, and it succeeded.")


def of_read(view: View, call: GatedCall, runs: list[Call], fresh_for: float) -> Repeat:
    if not runs:
        return FIRST
    last = runs[-1]
    if last.outcome not in ("ok", "empty") or not last.readable_by(call.agent):
        return _after_failure(call, last)
    notes = view.data_at(last.seq)
    as_of = notes.get("$as_of")
    unchanged = as_of is not None and max(view.state.last_write, view.state.last_request) <= as_of
    same = call.exact and notes.get("$source", "") == call.source
    if unchanged and same and 0 <= view.now - (last.at or 0) < fresh_for and not _write_under_way(view, fresh_for):
        return Repeat("reuse", last, f"Answered from {last.id}, which {last.author} recorded.")
    return FIRST


def _after_failure(call: GatedCall, last: Call) -> Repeat:
    if last.outcome != "failed" or not last.readable_by(call.agent):
        return FIRST
    return Repeat("warn", last, f"{last.author} made this same call as {last.id}, and it failed: {last.error}")


def _is_an_effect(policy: Policy, call: GatedCall) -> bool:
    """A look or a check is made again, because its old answer may no longer be true."""
    if any(call.tool.casefold() == name.casefold() for rule in policy.rules for name in rule.until):
        return False
    if not call.command:
        return not names.only_checks(call.tool)
    command = read_command(call.command)
    return bool(command.changed) or not all(map(names.is_runner, (" ".join(words[:3]) for words in command.runs)))


def _settled(view: View, last: Call) -> Call | None:
    """A person has said that it took effect. That answers the retry that was held, and any more until the next turn."""
    replayed = view.state.replayed.get(last.id)
    return last if "settled_by" in last.extra and (replayed is None or replayed > view.state.last_request) else None


def _of_an_earlier_attempt(view: View, call: GatedCall, took_effect: list[Call]) -> Call | None:
    """Each answers once in an attempt, so work that makes the same write twice still makes it twice in all."""
    line = _line(view, call.handoff or view.state.received.get(call.agent))
    retried = [each for each in line if len(each.attempts) > 1 and each.open]
    for done in took_effect:
        notes = view.data_at(done.seq)
        began, replayed = notes.get("$began", done.seq), view.state.replayed.get(done.id, 0)
        if call.earlier and call.earlier[0] <= began <= call.earlier[1] and replayed <= call.earlier[1]:
            return done
        its_line = {each.id for each in _line(view, notes.get("$handoff") or notes.get("$for"))} if retried else set()
        if any(work.id in its_line and max(began, replayed) < work.attempts[-1].shown[0] for work in retried):
            return done
    return None


def _line(view: View, handoff: str | None) -> Iterator[Delegation]:
    """A handoff and those that it was sent for. A new attempt at any of them repeats the work under it."""
    while handoff:
        yield (delegation := ledger.get(view, handoff))
        handoff = delegation.parent


def _write_under_way(view: View, within: float) -> bool:
    return any(view.now - (call.at or 0) < within for call in calls.unsettled_writes(view))
