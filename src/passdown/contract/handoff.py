"""The handoff, which gives a task to a receiver, and the receipt that answers it."""

from typing import Literal

from passdown.contract.entries import Rule
from passdown.contract.record import VERSION, Record, check_version, record

Pattern = Literal["summary", "full", "state", "memory"]
Then = Literal["return", "finish", "forward"]


@record
class Continuation(Record):
    """Where the work goes when the receiver is done: back to the sender, nowhere, or on to a named agent."""

    then: Then
    to: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require_one_of("then", Then)
        if (self.then == "forward") != bool(self.to):
            self._refuse("to", "names an agent when the work is forwarded, and only then")


@record
class Budget(Record):
    """What the receiver may still spend. None means no limit."""

    hops: int | None = None
    tokens: int | None = None
    deadline: float | None = None
    """In seconds since 1970 UTC."""
    retries: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("hops", "tokens", "retries"):
            if (getattr(self, name) or 0) < 0:
                self._refuse(name, "cannot be negative")


@record
class Context(Record):
    """The part of the run that a handoff covers: a base, plus the entries appended since. Both are `seq` numbers."""

    base: int = 0
    through: int = 0


@record
class Handoff(Record):
    """The contract that gives a task to a receiver."""

    version: str = VERSION
    id: str
    intent: str
    """What the user wants from the whole run."""
    task: str
    done_when: str
    sender: str
    receiver: str
    """The next owner."""
    reason: str = ""
    continuation: Continuation
    pattern: Pattern = "summary"
    trace_id: str
    chain: tuple[str, ...]
    """The agents that the work has passed through, ending with the sender."""
    budget: Budget
    rules: tuple[Rule, ...]
    """The rules in force. The list may be empty, but a handoff without one is invalid."""
    context: Context = Context()

    _required_text = ("id", "intent", "task", "done_when", "sender", "receiver", "trace_id")

    def __post_init__(self) -> None:
        check_version(self.version)
        super().__post_init__()
        self._require_one_of("pattern", Pattern)
        if not self.chain:
            self._refuse("chain", "must name the sender at least")
        for name, expected in (("continuation", Continuation), ("budget", Budget)):
            if not isinstance(getattr(self, name), expected):
                self._refuse(name, f"must be a {expected.__name__}")


@record
class Receipt(Record):
    """A receiver's acknowledgement of a brief. It shows what was delivered, not that it was understood."""

    version: str = VERSION
    handoff_id: str
    receiver: str
    attempt: int = 1
    brief_digest: str
    rules: tuple[str, ...]
    """The ids of the rules received."""
    first_actions: tuple[str, ...] = ()
    at: float | None = None

    _required_text = ("handoff_id", "receiver", "brief_digest")

    def __post_init__(self) -> None:
        check_version(self.version)
        super().__post_init__()
