"""What the framework adapters need of a run besides the gate. Nothing here is public."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from passdown.briefs import Brief
from passdown.contract import Json, Rule
from passdown.contract.entries import may_read
from passdown.handoffs import lacking, notices, queue, receipts
from passdown.handoffs.lacking import Reader
from passdown.journal import ledger, marks
from passdown.journal.delegation import Delegation
from passdown.journal.journal import Journal
from passdown.journal.policy import policy_of
from passdown.journal.view import View
from passdown.runs.agent import Agent, Delivery
from passdown.runs.handle import Handle


class Standing(NamedTuple):
    rules: list[Rule]
    """Those that were declared, and not merely said."""
    news: list[tuple[str, Sequence[str]]]
    """Titled lines on approvals, and on the user's words that no longer bind."""
    has_audiences: bool


def standing(run: Handle, agent: str) -> Standing:
    def read(view: View) -> Standing:
        policy = policy_of(view)
        rules = [rule for rule in policy.binding(agent) if rule.declared and rule.readable_by(agent)]
        news = (notices.lifted(view, agent), notices.approved(view, agent))
        limited = any(tool.get("audience") for tool in policy.settings.tools.values())
        return Standing(rules, [(each.title, each.lines) for each in news], limited)

    return run._read(read)


def take(agent: Agent, handoff_id: str, reader: Reader | None, lease: float) -> tuple[Delivery, Brief] | None:
    """Claim a handoff. With a reader it is accepted too, so call this as the brief goes to the model.

    This brief's manifest leaves out what was hidden, which the delivery's accounts for.
    """
    brief = lacking.NOTHING

    def compose(journal: Journal, delegation: Delegation) -> tuple[None, Brief]:
        nonlocal brief
        if reader:
            brief = lacking.for_handoff(journal, reader, delegation)
        return None, brief

    def claim(journal: Journal) -> tuple[Delivery, Brief] | None:
        wanted = queue.Claim(agent.name, lease, compose=compose)
        parcel = queue.take(agent._engine, journal, ledger.get(journal, handoff_id), wanted)
        if parcel is None:
            return None
        delivery = Delivery(agent._engine, parcel, lease)
        if reader:
            delivery.receipt = receipts.accept(journal, delivery._hold, None, None, [parcel.delegation.task[:200]])
        return delivery, replace(brief, attachments=parcel.brief.attachments)

    return agent._write(claim)


def brief_of_lacking(run: Handle, reader: Reader) -> Brief:
    return run._write(lambda journal: lacking.brief(journal, reader))


def marks_after(run: Handle, seq: int) -> tuple[list[Json], int]:
    """The marks since an event, and the run's last event."""
    return run._read(lambda view: (marks.after(view, seq), view.head.seq))


def add_marks(run: Handle, new: Sequence[Json]) -> None:
    run._write(lambda journal: marks.add(journal, new))


def withhold(run: Handle, readers: Mapping[str, Sequence[str]]) -> None:
    run._write(lambda journal: marks.withhold(journal, readers))


def withheld_from(run: Handle, agent: str) -> set[str]:
    return run._read(lambda view: {key for key, names in view.state.withheld.items() if not may_read(agent, (), names)})
