"""One agent's stretch of work, the line of work that it is on, and the calls that it makes."""

import time
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from passdown.adapters.core.answers import Answer
from passdown.adapters.core.history import Said
from passdown.adapters.core.recording.memory import Note
from passdown.contract import Call, Entry, Json
from passdown.runs import Agent, Delivery, IllegalTransition, Verdict

NO_TEXT = "(no text)"


class Branch:
    """A line of work. Those in one group run side by side, and are not told of each other."""

    def __init__(self, parent: "Branch | None" = None, group: "list[Branch] | None" = None) -> None:
        self.parent = parent
        self.group = [] if group is None else group
        self.group.append(self)
        self.wrote: set[str] = set()
        self.shares: set[str] = set()
        """Requests that a sibling heard first, and that its own history holds too."""
        self.isolated = False

    def add(self, entry_id: str) -> None:
        for branch in self._upwards():
            branch.wrote.add(entry_id)

    def hides(self, entry: Entry) -> bool:
        source = entry.origin or entry.id
        for branch in self._upwards():
            if source in branch.wrote or source in branch.shares:
                return False
            if branch.isolated or any(source in sibling.wrote for sibling in branch.group):
                return True
        return False

    def _upwards(self) -> Iterator["Branch"]:
        branch: Branch | None = self
        while branch:
            yield branch
            branch = branch.parent


@dataclass(eq=False)
class Shift:
    """From an agent's starting until it answers or transfers."""

    agent: Agent
    line: Hashable
    """What the framework calls this run of the agent, which tells it from one in parallel."""
    branch: Branch
    working: bool = True
    waiting: bool = False
    """Whether it has stopped short of an answer. It may go on under another `line`, or never."""
    prompted: bool = False
    began: int = 0
    """The run's last event before it."""
    earlier_attempt: tuple[int, int] | None = None
    """The events between which the same work ran before."""
    task: str = ""
    """What it was told, if that did not come from the user."""
    sender: "Shift | None" = None
    opening: str | None = None
    """The id of what it was run with."""
    opened_by_user: bool = False
    delivery: Delivery | None = None
    renewed: float = 0.0
    stored: Sequence[Said] = ()
    sent: Sequence[Said] = ()
    trimmed: bool = False
    """Whether its latest request lacks the beginning of the one before."""
    filtered_out: set[str] = field(default_factory=set)
    finished_calls: dict[str, Call] = field(default_factory=dict)
    """By the framework's id, the calls whose result has not yet been seen in its history."""
    said: tuple[str, str] | None = None
    """The id and text of its latest words, which the application may have changed after they were recorded."""
    latest_result: str | None = None
    """What a tool returned since the model last replied. Some agents end on that."""
    leaving_for: str | None = None
    delegated: list[Branch] = field(default_factory=list)
    """For the model's latest reply."""
    notices: list[str] = field(default_factory=list)
    notes: dict[str, Note] = field(default_factory=dict)
    """By anchor, those in its latest request."""

    @property
    def name(self) -> str:
        return self.agent.name

    def hold(self, delivery: Delivery) -> None:
        self.delivery, self.agent, self.renewed = delivery, delivery.agent, time.monotonic()

    def release(self) -> Delivery | None:
        delivery, self.delivery, self.working, self.latest_result = self.delivery, None, False, None
        return delivery

    def finish(self, result: Json) -> None:
        if delivery := self.release():
            with suppress(IllegalTransition):
                done = delivery.done(result if result is not None and str(result).strip() else NO_TEXT)
                self.branch.add(done.result or "")
                self.said = (done.result, result) if done.result and isinstance(result, str) else None


@dataclass(eq=False)
class Calling:
    """One use of a tool."""

    tool: str
    args: Mapping[str, Json]
    id: str | None = None
    """The framework's."""
    receiver: str | None = None
    task: str = ""
    delegates: bool = False
    """Whether the tool does nothing but run an agent."""
    reusable: bool = True
    approved: bool = False
    """Whether a person let it through the framework's own pause."""
    shift: Shift | None = None
    verdict: Verdict | None = None
    refusal: Answer | None = None
    """Why a delegation inside it was not sent."""
    delegated: bool = False
