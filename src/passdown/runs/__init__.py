"""The public handles on a store, a run, an agent and a delivery, with what they return and raise."""

from typing import TYPE_CHECKING, Any

from passdown.handoffs.results import Report
from passdown.journal.catalog import RunSummary
from passdown.journal.delegation import Attempt, Delegation
from passdown.journal.errors import (
    ArchiveError,
    BudgetExceeded,
    Conflict,
    Denied,
    DuplicateTask,
    HandoffRefused,
    IllegalTransition,
    LeaseLost,
    LoopDetected,
    NotAuthorized,
    ReceiptRefused,
    RuleError,
    StateConflict,
    StateError,
    UnknownHandoff,
    UnknownRun,
    WaitTimeout,
)
from passdown.journal.escalations import Escalation
from passdown.journal.searching import Hit
from passdown.journal.verification import Damage
from passdown.rules.verdict import Verdict
from passdown.runs.agent import Agent, Delivery
from passdown.runs.run import Run, RunEvent
from passdown.runs.store import Store, connect
from passdown.storage import (
    StoreClosed,
    StoreDamaged,
    StoreError,
    StoreFull,
    StoreLocked,
    StoreTooNew,
    StoreUnreachable,
    TooLarge,
)

if TYPE_CHECKING:
    from passdown.runs.asynchronous import AsyncAgent, AsyncDelivery, AsyncRun, AsyncStore, connect_async

__all__ = [
    "Agent",
    "ArchiveError",
    "AsyncAgent",
    "AsyncDelivery",
    "AsyncRun",
    "AsyncStore",
    "Attempt",
    "BudgetExceeded",
    "Conflict",
    "Damage",
    "Delegation",
    "Delivery",
    "Denied",
    "DuplicateTask",
    "Escalation",
    "HandoffRefused",
    "Hit",
    "IllegalTransition",
    "LeaseLost",
    "LoopDetected",
    "NotAuthorized",
    "ReceiptRefused",
    "Report",
    "RuleError",
    "Run",
    "RunEvent",
    "RunSummary",
    "StateConflict",
    "StateError",
    "Store",
    "StoreClosed",
    "StoreDamaged",
    "StoreError",
    "StoreFull",
    "StoreLocked",
    "StoreTooNew",
    "StoreUnreachable",
    "TooLarge",
    "UnknownHandoff",
    "UnknownRun",
    "Verdict",
    "WaitTimeout",
    "connect",
    "connect_async",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        # Importing asyncio takes longer than a gate check in a hook does.
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from passdown.runs import asynchronous

        return getattr(asynchronous, name)
