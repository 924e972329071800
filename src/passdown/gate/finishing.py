"""Recording how a call ended."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple, get_args

from passdown.calls import Ending, describe
from passdown.contract import Call, Json, Outcome, UsageError
from passdown.contract.recordable import recordable
from passdown.gate.asking import GatedCall, Scrub
from passdown.gate.identity import call_key
from passdown.journal import escalations
from passdown.journal.errors import IllegalTransition, NotAuthorized
from passdown.journal.journal import Journal
from passdown.journal.policy import policy_of
from passdown.rules.proposal import CLAIMED
from passdown.rules.verdict import Verdict
from passdown.storage.blobs import MOST_BYTES
from passdown.storage.events import compact_json

_KEPT_OF_OVERSIZED = 100_000
_CARRIED = ("$key", "$fingerprint", "$for", "$read", "$source", "$began")


class End(NamedTuple):
    signals: Ending
    kept: Json
    """The result as it is stored."""
    exact: bool
    """Whether that can stand in for the real one."""
    outcome: Outcome | None = None
    """What the caller says, if it knows better."""
    scrub: Scrub | None = None


def ending(
    result: object, error: BaseException | str | None, outcome: Outcome | None, scrub: Scrub | None = None
) -> End:
    """How a call ended, from what it returned or raised."""
    if outcome is not None and outcome not in get_args(Outcome):
        raise UsageError(f"outcome must be one of {', '.join(get_args(Outcome))}, not {outcome!r}")
    value, exact = recordable(result)
    kept = recordable(scrub(value)).value if scrub else value
    if not isinstance(kept, str) or len(kept) > MOST_BYTES // 12:
        text = compact_json(kept)
        if len(text) > MOST_BYTES:
            kept = f"{text[:_KEPT_OF_OVERSIZED]}… [cut: the whole result was {len(text):,} bytes]"
    # A future, a process or an iterator that is handed back has not ended.
    running = not exact and (
        any(hasattr(type(result), name) for name in ("add_done_callback", "__next__", "__anext__"))
        or (isinstance(value, dict) and value.get("returncode", 0) is None)
    )
    cause = error if error is None or isinstance(error, (str, BaseException)) else str(recordable(error).value)
    return End(
        Ending(value, error=cause, running=running), kept, exact and (kept is value or kept == value), outcome, scrub
    )


def finish(journal: Journal, agent: str, verdict: Verdict, end: End) -> Call:
    if not verdict.should_run:
        raise IllegalTransition(f"{verdict.tool} was not to run ({verdict.action}), so there is nothing to finish")
    if verdict.id:
        return finish_started(journal, verdict.id, end, args=verdict.args)
    notes: dict[str, Json] = {
        "$key": call_key(verdict.tool, verdict.args),
        "$read" if verdict.read_only else "$writes": True,
    }
    if end.exact and verdict.as_of is not None:
        notes |= {"$as_of": verdict.as_of} | ({"$source": verdict.source} if verdict.source else {})
    args = end.scrub(verdict.args) if end.scrub else verdict.args
    fields = _described(verdict.tool, verdict.args, end, verdict.read_only)
    return journal.add(Call, agent, notes=notes, tool=verdict.tool, args=args, audience=verdict.audience, **fields)


def record(journal: Journal, call: GatedCall, end: End, *, claimed: bool = False) -> Call:
    """A call that did not pass the gate. One that is only `claimed` proves nothing and answers no other."""
    declared = policy_of(journal).for_tool(call.tool)
    read_only = bool(declared.read_only if call.read_only is None else call.read_only)
    fields = _described(call.tool, call.args, end, read_only) | ({"unproven": CLAIMED} if claimed else {})
    notes: dict[str, Json] = {"$read" if read_only else "$writes": True}
    if not claimed:
        notes |= {"$key": call.key} | ({"$fingerprint": call.fingerprint} if call.fingerprint else {})
    known = {"tool": call.tool, "args": call.stored_args, "audience": call.audience or declared.audience}
    return journal.add(Call, call.agent, notes=notes, **known, **{"folder": call.folder} | fields)


def finish_own(journal: Journal, agent: str, call_id: str, end: End) -> Call:
    _require_author(journal, agent, call_id)
    return finish_started(journal, call_id, end)


def finish_started(
    journal: Journal, call_id: str, end: End, settled_by: str | None = None, args: Mapping[str, Json] | None = None
) -> Call:
    call = _call(journal, call_id)
    # What the tool itself reports late is worth more than what someone concluded in the meantime.
    if not call.unsettled and (settled_by or "settled_by" not in call.extra):
        raise IllegalTransition(f"{call_id} has already ended as {call.outcome}")
    notes = journal.data_at(call.seq)
    fields = _described(call.tool, call.args if args is None else args, end, bool(notes.get("$read")))
    ended = replace(call, **fields, extra={"settled_by": settled_by} if settled_by else {})
    if not ended.unsettled:
        escalations.resolve(journal, call_id, settled_by or call.author)
    reusable = {"$as_of": notes["$as_of"]} if end.exact and "$as_of" in notes else {}
    return _store(journal, ended, reusable)


def abandon(journal: Journal, agent: str, call_id: str) -> Call:
    """A call that was begun and did not run. Only the operator still sees it."""
    _require_author(journal, agent, call_id)
    call = _call(journal, call_id)
    if not call.unsettled:
        raise IllegalTransition(f"{call_id} has already ended as {call.outcome}")
    if approval := journal.data_at(call.seq).get("$approval"):
        journal.append("approval_returned", approval)
    escalations.resolve(journal, call_id, agent, "it did not run")
    return _store(
        journal, replace(call, outcome="denied", changed=False, error="it did not begin", withheld_from=("*",))
    )


def restate(journal: Journal, agent: str, call_id: str, result: object) -> Call:
    """Keep a finished call's result as the application left it."""
    if (call := _call(journal, call_id)).author != agent:
        raise NotAuthorized(f"{call_id} is {call.author}'s call, so {agent} cannot say how it ended")
    return _store(journal, replace(call, result=ending(result, None, None).kept))


def _call(journal: Journal, call_id: str) -> Call:
    call = journal.entry(call_id)
    if not isinstance(call, Call):
        raise UsageError(f"{call_id} is a {call.kind}, not a call")
    return call


def _require_author(journal: Journal, agent: str, call_id: str) -> None:
    if (author := journal.entry(call_id, agent).author) != agent:
        raise NotAuthorized(f"{call_id} is {author}'s call, so {agent} cannot say how it ended")


def _store(journal: Journal, call: Call, more: dict[str, Json] | None = None) -> Call:
    before = journal.data_at(call.seq)
    carried = {name: before[name] for name in _CARRIED if name in before}
    return journal.store(call, {"$began": call.seq, **carried, "$finishes": True, **(more or {})})


def _described(tool: str, args: Mapping[str, Json], end: End, read_only: bool) -> dict[str, Json]:
    outcome = "failed" if read_only and end.outcome == "unknown" else end.outcome
    fields = describe(tool, args, end.signals, read_only=read_only or None, outcome=outcome).entry_fields()
    if end.scrub:
        fields |= {name: end.scrub(list(fields[name])) for name in ("files_read", "files_changed")}
        fields["error"] = str(end.scrub(fields["error"]))
    return {name: value for name, value in fields.items() if name != "folder" or value} | {"result": end.kept}
