"""What the rest of Passdown needs from a store or a handle, and users do not. Nothing here is public."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from passdown.calls import Ending
from passdown.contract import Call, Outcome
from passdown.contract.inputs import Names
from passdown.gate import finishing, identity, repeats
from passdown.gate.asking import Mode, Scrub
from passdown.journal.figures import Figures, of_store
from passdown.journal.journal import Journal
from passdown.journal.view import View
from passdown.rules.verdict import Verdict
from passdown.runs.agent import Agent
from passdown.runs.handle import Handle
from passdown.runs.store import Store
from passdown.storage import Database

T = TypeVar("T")


def database_of(store: Store) -> Database:
    """For the server, which keeps tables of its own beside the runs."""
    return store._engine.database


def figures(store: Store) -> Figures:
    return of_store(store._engine)


def read(handle: Handle, work: Callable[[View], T]) -> T:
    """The view hides nothing, whoever the handle belongs to."""
    return handle._read(work)


def state_seen(handle: Handle) -> int:
    """The event at which the handle last read the state."""
    return handle._seen


def resume_state_seen(handle: Handle, seq: int) -> None:
    """For a handle that lasts for one request, and whose remote owner has remembered `state_seen` for it."""
    handle._seen = seq


def write(handle: Handle, work: Callable[[Journal], T]) -> T:
    return handle._write(work)


def begin(
    agent: Agent,
    tool: str,
    args: Mapping[str, object] | None,
    *,
    starts: bool = True,
    dry_run: bool = False,
    read_only: bool | None = None,
    fresh_for: float | None = None,
    audience: Names = (),
    mode: Mode = "full",
    approved_by: str | None = None,
    earlier: tuple[int, int] | None = None,
    scrub: Scrub | None = None,
    source: str = "",
    folder: str | None = None,
    always_recorded: bool = False,
) -> Verdict:
    """`Agent.begin_call`, or without `starts` `Agent.check`, with every option of a `GatedCall`."""
    call = agent._gated(tool, args, read_only, fresh_for, audience)
    call.mode, call.approved_by, call.earlier, call.scrub = mode, approved_by, earlier, scrub
    call.source, call.folder, call.always_recorded = source, folder, always_recorded
    if folder:  # The same command does something else in another folder.
        call.fingerprint += identity.fingerprint(folder)
    return agent._decide(call, starts=starts, dry_run=dry_run)


def finish(
    agent: Agent, verdict: Verdict, result: object, error: BaseException | str | None = None, scrub: Scrub | None = None
) -> Call:
    return agent._finish(verdict, finishing.ending(result, error, None, scrub))


def abandon(agent: Agent, verdict: Verdict) -> None:
    """Take back a call that was begun and did not run. It holds no retry, and its approval is given back."""
    agent._abandon(verdict)


def restate_result(agent: Agent, call_id: str, result: object) -> Call:
    return agent._engine.write(agent.run_id, lambda journal: finishing.restate(journal, agent.name, call_id, result))


def record_claimed(
    agent: Agent,
    tool: str,
    args: Mapping[str, object] | None = None,
    result: object = None,
    *,
    error: str | None = None,
    outcome: Outcome | None = None,
    read_only: bool | None = None,
    audience: Names = (),
) -> Call:
    """Record an agent's own word that it made a call. It meets no rule, proves no claim and answers no other call."""
    call, end = agent._gated(tool, args, read_only, None, audience), finishing.ending(result, error, outcome)
    return agent._write(lambda journal: finishing.record(journal, call, end, claimed=True))


def record_ending(
    agent: Agent, tool: str, args: Mapping[str, object], signals: Ending, *, folder: str, keeps_result: bool
) -> Call:
    """For a host that tells of a call's start and end apart. It ends the call if that was begun, and else adds it."""
    call, end = agent._gated(tool, args), finishing.ending(signals.result if keeps_result else None, None, None)
    call.folder, end = folder, end._replace(signals=signals, exact=False)

    def record(journal: Journal) -> Call:
        begun = [each for each in repeats.earlier_runs(journal, call, only_last=False) if each.unsettled]
        return finishing.finish_started(journal, begun[-1].id, end) if begun else finishing.record(journal, call, end)

    return agent._write(record)
