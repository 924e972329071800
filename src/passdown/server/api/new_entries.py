"""The bodies that record an entry. None has an author: that is the token's name."""

from typing import Annotated, Any, ClassVar, Literal, TypeAlias

from pydantic import Base64Bytes, Field

from passdown.contract import Outcome, StepStatus, Voice
from passdown.server.api.bodies import Body, Moment, Name, Text


class _New(Body):
    method: ClassVar[str]
    """The method of `Agent` that takes these fields."""

    audience: list[Name] = Field(default_factory=list)
    """The agents that may see it, besides its author. Empty means all."""


class NewFinding(_New):
    method = "find"
    kind: Literal["finding"]
    text: Text
    evidence: list[Name] | None = None
    confidence: Annotated[float, Field(ge=0, le=1)] | None = None
    expires: Moment | None = None
    verify: bool | None = None
    inherited: bool | None = None
    """Whether the claim came from outside the record."""
    settles: list[Name] | None = None
    """The questions, assumptions and dead ends that it resolves."""


class NewDecision(_New):
    method = "decide"
    kind: Literal["decision"]
    text: Text
    because: str | None = None
    replaces: Name | None = None
    settles: list[Name] | None = None


class NewDeadEnd(_New):
    method = "dead_end"
    kind: Literal["dead_end"]
    text: Text
    because: str | None = None
    evidence: list[Name] | None = None


class NewAssumption(_New):
    method = "assume"
    kind: Literal["assumption"]
    text: Text


class NewQuestion(_New):
    method = "ask"
    kind: Literal["question"]
    text: Text
    to: Name | None = None
    """A question to `user` is put to a person."""


class NewStep(_New):
    method = "step"
    kind: Literal["step"]
    text: Text
    status: StepStatus | None = None
    evidence: list[Name] | None = None
    replaces: Name | None = None


class NewMessage(_New):
    method = "say"
    kind: Literal["message"]
    text: Text
    voice: Voice | None = None
    to: Name | None = None


class NewArtifact(_New):
    method = "attach"
    kind: Literal["artifact"]
    content: Base64Bytes | None = None
    name: str | None = None
    media_type: str | None = None
    uri: str | None = None
    """Recorded, and never fetched."""
    position: str | None = None


class NewCall(_New):
    """A call that ran without passing the gate. It is only a claim, so it meets no rule and proves nothing."""

    method = "record_call"
    kind: Literal["call"]
    tool: Name
    args: dict[str, Any] | None = None
    result: Any = None
    error: str | None = None
    outcome: Outcome | None = None
    read_only: bool | None = None


class NewRule(Body):
    method: ClassVar[str] = "rule"
    kind: Literal["rule"]
    text: Text
    prerequisite: Text | None = None
    authority: Text | None = None
    fallback: Text | None = None
    consequence: Text | None = None
    id: Name | None = None
    applies_to: list[Name] | None = None
    blocks: list[Name] | None = None
    when: Text | None = None
    until: list[Name] | None = None
    same: list[Name] | None = None
    commands: list[Name] | None = None
    protect: list[Name] | None = None


NewEntry: TypeAlias = Annotated[
    NewFinding
    | NewDecision
    | NewDeadEnd
    | NewAssumption
    | NewQuestion
    | NewStep
    | NewMessage
    | NewArtifact
    | NewCall
    | NewRule,
    Field(discriminator="kind"),
]
