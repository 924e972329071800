"""One line of the ledger: a handoff's terms, and how it stands after each event."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Literal, TypeAlias, TypeVar

from passdown.contract import Json, Pattern

Status: TypeAlias = Literal["sent", "delivered", "processing", "waiting", "done", "failed", "rejected", "canceled"]
Ending: TypeAlias = Literal["done", "failed", "expired", "rejected", "asked", "canceled", "reassigned"]

T = TypeVar("T")

HELD = ("delivered", "processing")
OPEN = ("sent", *HELD, "waiting")
PERSON = "a person"
PROGRESS_EVENTS = frozenset(("claimed", "shown", "accepted", "renewed", "moved", "lapsed", "overdue", "reviewed"))


@dataclass(frozen=True, kw_only=True)
class Attempt:
    number: int
    receiver: str
    worker: str = ""
    started_at: float
    shown: tuple[int, ...]
    """The events that hold what it was shown: its brief, then each block of changes."""
    receipt: int | None = None
    """The event that holds its receipt."""
    ended_at: float | None = None
    ending: Ending | None = None
    reason: str = ""


@dataclass(frozen=True, kw_only=True)
class Terms:
    """What the sender asked for. It never changes."""

    id: str
    sender: str
    receiver: str
    task: str
    done_when: str
    reason: str = ""
    then: str = "return"
    """`return`, `finish`, or the agent that the work goes on to."""
    return_to: str | None = None
    """Who gets the result, when the sender passed on work that it had been given."""
    pattern: Pattern = "summary"
    max_tokens: int | None = None
    max_chars: int | None = None
    focus: str = ""
    """The tasks that the brief was ranked for, in a handoff stored in format 1."""
    parent: str = ""
    """The handoff that the sender was working on."""
    follows: str | None = None
    """The declined handoff that this one is meant to complete."""
    similar_to: str | None = None
    """An earlier handoff with a task like this one, whose result may save work."""
    chain: tuple[str, ...]
    hop: int
    """Counted along the chain since the user last spoke."""
    turn: int
    hop_limit: int | None = None
    token_limits: Mapping[str, int] = field(default_factory=dict)
    """For the run (`""`) and each handoff up the chain that set one."""
    deadline: float | None = None
    max_attempts: int
    backoff: float
    fallback: str | None = None
    pickup_within: float
    base: int


@dataclass(frozen=True, kw_only=True)
class Progress:
    receiver: str
    status: Status = "sent"
    attempts: tuple[Attempt, ...] = ()
    tries: int = 0
    """How many of the attempts count against the current receiver."""
    due: float | None = None
    """When it can next be claimed: the end of the back-off or of the lease."""
    overdue: bool = False
    lapsed: bool = False
    """Whether its holder's lease has been seen to run out."""
    question: str | None = None
    """The id of the receiver's open question."""
    result: str | None = None
    """The id of the finding that holds the result."""
    passed_to: str | None = None
    """The handoff that took its place, when its receiver passed the work on."""
    note: str = ""
    """Why it stands as it does."""
    accepted: bool | None = None
    """The sender's view of the result, which is a separate fact from `done`."""
    unmet: tuple[str, ...] = ()
    seen: bool = False
    """Whether the sender has dealt with how it ended."""
    ended_seq: int | None = None


@dataclass(frozen=True, kw_only=True, repr=False)
class Delegation(Terms, Progress):
    run_id: str
    seq: int
    sent_at: float
    duplicate: bool = False
    """Whether `hand_off` found this earlier handoff and sent nothing."""

    def __repr__(self) -> str:
        return f"<Delegation {self.id} {self.sender} -> {self.receiver}, {self.status}: {self.task[:60]!r}>"

    @property
    def open(self) -> bool:
        return self.status in OPEN

    @property
    def requester(self) -> str:
        """Who is waiting for the result."""
        return self.return_to or self.sender

    @property
    def owner(self) -> str:
        """Who has to act next."""
        if self.status == "waiting":
            return self.requester if self.question else PERSON
        return self.receiver if self.open else self.requester

    @property
    def needs_sender(self) -> bool:
        if self.open:
            return self.overdue or self.status == "waiting"
        return not self.seen and self.status != "canceled" and (self.status != "done" or self.then == "return")

    @property
    def alarm(self) -> float | None:
        """When it needs looking at even if no worker asks for it."""
        if self.due is None:
            return None
        if self.status in HELD and not self.lapsed:
            return self.due
        times = [] if self.overdue else [self.due + self.pickup_within]
        if self.deadline is not None:
            times.append(max(self.due, self.deadline) if self.status in HELD else self.deadline)
        return min(times, default=None)

    def to_json(self) -> dict[str, Json]:
        return {**asdict(self), "owner": self.owner}


_UNFLAGGED = {"overdue": False, "lapsed": False}
_TERMS = frozenset(each.name for each in fields(Terms))
_PROGRESS = {each.name: each.default for each in fields(Progress)}


def assemble(run_id: str, seq: int, at: float, terms: Mapping[str, Json], progress: Mapping[str, Json]) -> Delegation:
    values = {name: value for name, value in terms.items() if name in _TERMS} | dict(progress)
    values["chain"] = tuple(values["chain"])
    values["unmet"] = tuple(values.get("unmet", ()))
    values["attempts"] = tuple(
        Attempt(**{**each, "shown": tuple(each["shown"])}) for each in values.get("attempts", ())
    )
    return Delegation(run_id=run_id, seq=seq, sent_at=at, **values)


def progress_json(delegation: Delegation) -> dict[str, Json]:
    values = vars(delegation)
    changed = {name: values[name] for name, default in _PROGRESS.items() if values[name] != default}
    attempts = [{name: value for name, value in vars(each).items() if value} for each in delegation.attempts]
    return {**changed, "attempts": [{"started_at": 0.0, **each} for each in attempts]}


def advance(before: Delegation, type: str, data: Mapping[str, Json], seq: int, at: float) -> Delegation:
    """Apply one event. Whether it was allowed was decided before it was written."""
    attempts = before.attempts
    changes: dict[str, Json] = {}
    if type == "claimed":
        attempt = Attempt(
            number=len(attempts) + 1, receiver=before.receiver, worker=data["worker"], started_at=at, shown=(seq,)
        )
        attempts = (*attempts, attempt)
        changes = {"status": "delivered", "tries": before.tries + 1, "due": data["until"], "note": "", **_UNFLAGGED}
    elif type == "shown":
        attempts = (*attempts[:-1], copy_with(attempts[-1], shown=(*attempts[-1].shown, seq)))
    elif type == "accepted":
        attempts = (*attempts[:-1], copy_with(attempts[-1], receipt=seq))
        changes = {"status": "processing"}
    elif type == "renewed":
        changes = {"due": data["until"], **_UNFLAGGED}
    elif type in _UNFLAGGED:
        changes = {type: True}
    elif type == "reviewed":
        changes = {"seen": True, "accepted": data["accepted"], "unmet": tuple(data["unmet"])}
    elif type == "moved":
        if before.status in HELD:
            ended = copy_with(attempts[-1], ended_at=at, ending=data["ending"], reason=data["note"])
            attempts = (*attempts[:-1], ended)
        changes = {"due": None, "question": None, **_UNFLAGGED}
        changes |= {name: value for name, value in data.items() if name in _PROGRESS}
        changes["ended_seq"] = None if data["status"] in OPEN else seq
    return copy_with(before, attempts=attempts, **changes)


def copy_with(value: T, **changes: object) -> T:
    """`dataclasses.replace` without its checks, at a tenth of its cost."""
    copy = object.__new__(type(value))
    vars(copy).update(vars(value), **changes)
    return copy
