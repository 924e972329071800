"""Entries: the typed things that are known in a run."""

from collections.abc import Collection, Mapping
from typing import ClassVar, Literal

from passdown.contract.errors import ContractError
from passdown.contract.record import Record, record
from passdown.contract.values import EMPTY, Json

Outcome = Literal["ok", "empty", "failed", "denied", "unknown"]
Source = Literal["tool", "user", "inference", "inherited"]
StepStatus = Literal["pending", "in_progress", "done", "dropped"]
Voice = Literal["agent", "instruction", "summary", "system", "reasoning", "harness"]
PRIVATE_VOICES = ("system", "reasoning", "harness")
"""What is said in these is for its author alone."""

USER = "user"
"""The author of the user's own words."""

RULE_FIELDS = ("prerequisite", "authority", "fallback", "consequence")


@record
class Entry(Record):
    """One typed thing that is known."""

    kind: str
    id: str
    """Short and stable within its run: the kind's prefix and a number, as in `c12`."""
    author: str
    seq: int = 0
    """Its place in the run's order."""
    at: float | None = None
    """When it happened, in seconds since 1970 UTC, if that is known."""
    audience: tuple[str, ...] = ()
    """The agents that may see it, besides its author. Empty means all."""
    settles: tuple[str, ...] = ()
    """The questions, assumptions, dead ends and unknown calls that this entry resolves. It never lifts a rule."""
    origin: str | None = None
    """The entry that this one quotes, when code found it inside a longer text."""

    withheld_from: tuple[str, ...] = ()
    """Agents that may not see it, even as its author. `*` is every agent."""

    prefix: ClassVar[str] = "e"
    _required_text: ClassVar[tuple[str, ...]] = ("id", "author")

    @property
    def readers(self) -> tuple[str, ...]:
        """The agents that it is meant for, in folded case. Empty means all."""
        return _folded(self.author, *self.audience) if self.audience else ()

    def readable_by(self, agent: str | None) -> bool:
        """None is a reader without a name, who sees only what all may."""
        return may_read(agent, self.readers, self.withheld_from)

    def visible_to(self, agent: str | None) -> bool:
        """`readable_by` for what was chosen for this entry, leaving out what follows from its kind."""
        return may_read(agent, self.audience and _folded(self.author, *self.audience), self.withheld_from)


def may_read(agent: str | None, readers: Collection[str], withheld_from: Collection[str]) -> bool:
    """The one check of who may see an entry, given its `readers` and `withheld_from`."""
    if not (readers or withheld_from):
        return True
    if agent is None or {agent.casefold(), "*"}.intersection(_folded(*withheld_from)):
        return False
    return not readers or agent.casefold() in readers


def readable(entry: Entry, reader: str | None) -> bool:
    """A reader of None is the run's operator, who sees everything."""
    return reader is None or entry.readable_by(reader)


def _folded(*names: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name.casefold() for name in names))


@record
class Statement(Entry):
    """An entry whose content is prose."""

    text: str

    _required_text = ("id", "author", "text")


@record
class Request(Statement):
    """The user's own words. Text that a harness or another agent put in the user role is a message."""

    kind: Literal["request"] = "request"

    prefix = "u"


@record
class Message(Statement):
    """Any other turn of a conversation, kept whole so that what was quoted from it can be checked."""

    kind: Literal["message"] = "message"
    voice: Voice = "agent"
    """An agent's turn, its instruction to another, a summary of earlier turns, or text that stays with the sender."""
    to: str | None = None

    prefix = "m"

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require_one_of("voice", Voice)

    @property
    def readers(self) -> tuple[str, ...]:
        return _folded(self.author) if self.voice in PRIVATE_VOICES else super().readers


@record
class Rule(Statement):
    """A limit that binds until its authority lifts it. Its author is who set it."""

    kind: Literal["rule"] = "rule"
    prerequisite: str = ""
    """What must be true before the action may go ahead."""
    authority: str = ""
    """Who can lift the rule or approve an exception."""
    fallback: str = ""
    """What to do instead."""
    consequence: str = ""
    """What happens to the action while the prerequisite is unmet."""
    applies_to: tuple[str, ...] = ()
    """The agents that it binds. Empty means all."""
    blocks: tuple[str, ...] = ()
    """The tools that it stops."""
    commands: tuple[str, ...] = ()
    """The shell commands that it stops, through any tool."""
    protect: tuple[str, ...] = ()
    """The paths that it keeps from being changed."""
    when: str | None = None
    """A CEL condition. The rule stops a call when it is true."""
    until: tuple[str, ...] = ()
    """Tools or commands whose earlier success meets the prerequisite."""
    same: tuple[str, ...] = ()
    """The arguments that such an earlier call must share with this one."""
    name: str = ""
    """The `id` that its author gave it."""

    prefix = "r"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.declared:
            for name in RULE_FIELDS:
                if not isinstance(getattr(self, name), str) or not getattr(self, name).strip():
                    self._refuse(name, f"is missing: a declared rule needs {', '.join(RULE_FIELDS)}")
        if (self.when or self.until) and not self.enforced:
            self._refuse("blocks", "is missing: a condition needs the tools, commands or paths that it stops")

    @property
    def declared(self) -> bool:
        """Whether it was set as a rule, as opposed to being a sentence that code found in prose."""
        return self.origin is None or self.enforced

    @property
    def enforced(self) -> bool:
        """Whether the gate checks it. A rule that is bound to nothing is advisory."""
        return bool(self.blocks or self.commands or self.protect)

    @property
    def stops(self) -> tuple[str, ...]:
        """What it is bound to, for a reader."""
        return (
            *self.blocks,
            *(f"`{each}`" for each in self.commands),
            *(f"changes to {each}" for each in self.protect),
        )

    @property
    def readers(self) -> tuple[str, ...]:
        meant_for = self.audience or self.applies_to
        return _folded(self.author, *meant_for) if meant_for else ()

    def binds(self, agent: str | None) -> bool:
        """Whether it applies to this agent. An unnamed receiver might be anyone, so every rule does."""
        return not self.applies_to or agent is None or agent.casefold() in map(str.casefold, self.applies_to)


@record
class Call(Entry):
    """One use of a tool and how it ended."""

    kind: Literal["call"] = "call"
    tool: str
    args: Mapping[str, Json] = EMPTY
    result: Json = None
    outcome: Outcome
    error: str = ""
    """The line that explains a failure or a denial."""
    unproven: str = ""
    """Why a call that has answered is no proof of success, such as a pipe that hid its exit code."""
    changed: bool | None = None
    """Whether it changed the world. None means that this is not known."""
    files_read: tuple[str, ...] = ()
    files_changed: tuple[str, ...] = ()
    folder: str | None = None
    """The working folder, where it is known."""

    prefix = "c"
    _required_text = ("id", "author", "tool")

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require_one_of("outcome", Outcome)
        self._freeze("args", "result")

    @property
    def proven(self) -> bool:
        """Whether there is evidence that it succeeded."""
        return self.outcome in ("ok", "empty") and not self.unproven

    @property
    def unsettled(self) -> bool:
        """Whether it began and no end was seen, so that it may or may not have taken effect."""
        return self.outcome == "unknown" and not self.unproven


@record
class Finding(Statement):
    """A claim, with how it is known. Passing it on never makes it more certain."""

    kind: Literal["finding"] = "finding"
    source: Source = "inference"
    original_source: Source | None = None
    """For an inherited finding, how its author knew it."""
    evidence: tuple[str, ...] = ()
    confidence: float | None = None
    expires_at: float | None = None
    verify: bool = False
    """Whether to check it again before acting on it."""

    prefix = "f"

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require_one_of("source", Source)
        if self.confidence is not None and not (
            isinstance(self.confidence, (int, float))
            and not isinstance(self.confidence, bool)
            and 0 <= self.confidence <= 1
        ):
            self._refuse("confidence", f"must be a number from 0 to 1, not {self.confidence!r}")


@record
class Decision(Statement):
    """What was decided, and why."""

    kind: Literal["decision"] = "decision"
    because: str = ""
    replaces: str | None = None

    prefix = "d"


@record
class DeadEnd(Statement):
    """What was tried, and why it failed. A later entry that settles it has overcome it."""

    kind: Literal["dead_end"] = "dead_end"
    because: str = ""
    evidence: tuple[str, ...] = ()

    prefix = "x"


@record
class Question(Statement):
    """A question that is open until an entry settles it."""

    kind: Literal["question"] = "question"
    to: str | None = None

    prefix = "q"


@record
class Assumption(Statement):
    """Something taken as true without a check, open until an entry settles it."""

    kind: Literal["assumption"] = "assumption"

    prefix = "a"


@record
class Step(Statement):
    """A planned action. Its status changes through a later step that replaces it."""

    kind: Literal["step"] = "step"
    status: StepStatus = "pending"
    evidence: tuple[str, ...] = ()
    replaces: str | None = None

    prefix = "s"

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require_one_of("status", StepStatus)


@record
class Artifact(Entry):
    """A file, image, page or large result, known by the hash of its bytes or by its address."""

    kind: Literal["artifact"] = "artifact"
    name: str = ""
    media_type: str = "application/octet-stream"
    sha256: str | None = None
    size: int | None = None
    uri: str | None = None
    data: str | None = None
    """The bytes in base64, where they travel with the entry."""
    position: str | None = None
    """A place in it, such as `page 4` or `lines 10-40`."""

    prefix = "b"


@record
class StateChange(Entry):
    """A change to the run's typed state."""

    kind: Literal["state"] = "state"
    changes: Mapping[str, Json]
    """The new value of each field that changed."""

    prefix = "v"

    def __post_init__(self) -> None:
        super().__post_init__()
        self._freeze("changes")


ENTRY_TYPES: Mapping[str, type[Entry]] = {
    cls.kind: cls
    for cls in (
        *(Request, Rule, Call, Finding, Decision, DeadEnd),
        *(Question, Assumption, Step, Artifact, StateChange, Message),
    )
}


def entry_from_json(data: Json) -> Entry:
    """Build an entry of whichever kind the object names. A kind from a later minor version stays a bare `Entry`."""
    if not isinstance(data, Mapping) or not isinstance(data.get("kind"), str):
        raise ContractError("invalid entry: kind is missing")
    return ENTRY_TYPES.get(data["kind"], Entry).from_json(data)
