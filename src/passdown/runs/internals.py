"""What the rest of Passdown needs from a store or a handle, and users do not. Nothing here is public."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from passdown.calls import Description
from passdown.contract import Call, Entry, Json, Rule
from passdown.runs.agent import Agent
from passdown.runs.delivery import Delivery
from passdown.runs.handle import Handle
from passdown.runs.handoffs import queue
from passdown.runs.record import ledger
from passdown.runs.record.journal import Journal
from passdown.runs.record.view import View
from passdown.runs.rules import calls
from passdown.runs.store import Store
from passdown.runs.values import inputs
from passdown.runs.values.inputs import Ref
from passdown.storage import Database

T = TypeVar("T")


def database_of(store: Store) -> Database:
    """For the server, which keeps tables of its own beside the runs."""
    return store._engine.database


def read(handle: Handle, work: Callable[[View], T]) -> T:
    """The view hides nothing, whoever the handle belongs to."""
    return handle._read(work)


def state_seen(handle: Handle) -> int:
    """The event at which the handle last read the state."""
    return handle._seen


def resume_state_seen(handle: Handle, seq: int) -> None:
    """For a handle that lasts for one request, and whose remote owner has remembered `state_seen` for it."""
    handle._seen = seq


def take(agent: Agent, handoff: Ref, *, has: Callable[[Entry], bool], lease: float) -> Delivery | None:
    """Claim a handoff in this run, with a brief that leaves out the ledger and each entry that the agent `has`.

    It is accepted in the same transaction, so call this as the brief goes to the model.
    This is for a receiver that keeps a history of its own. Show it the ledger from `standing`.
    """
    from passdown.runs.handoffs.receipts import accept

    wanted = queue.Claim(agent.name, lease, has=has)

    def claim(journal: Journal) -> Delivery | None:
        parcel = queue.take(agent._engine, journal, ledger.get(journal, inputs.id_of(handoff)), wanted)
        if parcel is None:
            return None
        delivery = Delivery(agent._engine, parcel, lease)
        delivery.receipt = accept(journal, delivery._hold, None, None, [parcel.handoff.task[:200]])
        return delivery

    return agent._write(claim)


def record_described(agent: Agent, tool: str, args: Mapping[str, Json], description: Description) -> Call:
    """Record a call without its result, for a host whose own log keeps that."""
    proposal = agent._proposal(tool, args, None, None, ())
    return agent._write(lambda journal: calls.record_described(journal, proposal, description))


def standing(agent: Agent) -> tuple[list[Rule], tuple[str, ...]]:
    """What `Agent.reminder` is made from: the rules that bind the agent, and the ledger's lines."""
    from passdown.runs.handoffs import notices

    return agent._read(lambda view: notices.standing(view, agent.name))
