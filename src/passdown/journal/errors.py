"""What a run can refuse. Each message says what to do instead."""

from typing import TYPE_CHECKING

from passdown.contract import PassdownError
from passdown.rules.errors import RuleError as RuleError

if TYPE_CHECKING:
    from passdown.journal.delegation import Delegation
    from passdown.rules.verdict import Verdict


class UnknownRun(PassdownError, LookupError):
    """The store has no such run."""


class UnknownHandoff(PassdownError, LookupError):
    """The store has no such handoff."""


class NotAuthorized(PassdownError):
    """Only a rule's authority, or a handoff's sender, can do this."""


class Denied(PassdownError):
    """The gate stopped a call. The message is written for the model that made it."""

    def __init__(self, verdict: "Verdict") -> None:
        super().__init__(verdict)
        self.verdict = verdict

    def __str__(self) -> str:
        return self.verdict.message

    @property
    def id(self) -> str:
        """The call's id, for `run.approve` or `run.settle`."""
        return self.verdict.id


class IllegalTransition(PassdownError):
    """The handoff, call or rule is not in a state where this can happen."""


class LeaseLost(IllegalTransition):
    """This attempt no longer holds the handoff."""


class ReceiptRefused(PassdownError):
    """The receiver did not get what was sent: its readback omits a rule, or its digest differs."""


class HandoffRefused(PassdownError):
    """The handoff was not sent, and a person has been told why."""


class BudgetExceeded(HandoffRefused):
    """The chain has used up its hops, tokens or time."""


class LoopDetected(HandoffRefused):
    """The work would go straight back with nothing new."""


class DuplicateTask(PassdownError):
    """This task has been delegated already."""

    def __init__(self, earlier: "Delegation") -> None:
        super().__init__(earlier)
        self.earlier = earlier

    def __str__(self) -> str:
        return f"this task was already given to {self.earlier.receiver} as {self.earlier.id} ({self.earlier.status})"


class Conflict(PassdownError):
    """An idempotency key, a conversation key or a run's id is in use for something else."""


class StateConflict(Conflict):
    """Someone else changed a field of the state after this agent last read it."""


class StateError(PassdownError, ValueError):
    """The state would not fit its model."""


class WaitTimeout(PassdownError, TimeoutError):
    """Some handoffs were still under way when the time ran out."""


class ArchiveError(PassdownError, ValueError):
    """An exported run cannot be read or written."""
