"""The shapes of replies whose JSON is not simply the fields of a class in `runs`."""

from dataclasses import dataclass
from typing import Annotated, Any, Self, TypeAlias

from pydantic import Field

from passdown import briefs, contract, runs
from passdown.briefs.brief import Fate
from passdown.contract import Handoff, Pattern
from passdown.rules.verdict import Action
from passdown.server.claim_ids import ids_of

AnyEntry: TypeAlias = Annotated[
    contract.Request
    | contract.Rule
    | contract.Call
    | contract.Finding
    | contract.Decision
    | contract.DeadEnd
    | contract.Question
    | contract.Assumption
    | contract.Step
    | contract.Artifact
    | contract.StateChange
    | contract.Message,
    Field(discriminator="kind"),
]


@dataclass(frozen=True)
class ManifestItem:
    id: str
    kind: str
    fate: Fate
    why: str


@dataclass(frozen=True)
class Brief:
    """What one receiver is shown."""

    text: str
    digest: str
    tokens: int
    pattern: Pattern
    warnings: list[str]
    attachments: list[str]
    """The ids of the images and PDFs that belong with it."""
    manifest: list[ManifestItem] | None
    """What became of each entry. It grows with the run, so a claim leaves it to `GET /handoffs/{handoff}/brief`."""

    @classmethod
    def of(cls, brief: briefs.Brief, *, manifest: bool = True) -> Self:
        items = [ManifestItem(*item) for item in brief.manifest] if manifest else None
        attached = [each.id for each in brief.attachments]
        return cls(brief.text, brief.digest, brief.tokens, brief.pattern, list(brief.warnings), attached, items)


@dataclass(frozen=True)
class Claim:
    """One attempt at a handoff, held on a lease."""

    claim: str
    """The handoff's id, a colon and the attempt's number."""
    id: str
    """The handoff's."""
    run_id: str
    attempt: int
    handoff: Handoff
    brief: Brief

    @classmethod
    def of(cls, held: runs.Delivery) -> Self:
        return cls(**ids_of(held), handoff=held.handoff, brief=Brief.of(held.brief, manifest=False))


@dataclass(frozen=True)
class Verdict:
    """The gate's answer. A denial is an answer, not an error."""

    action: Action
    allowed: bool
    should_run: bool
    message: str
    """Written for the model that made the call."""
    rules: list[str]
    id: str
    """The call in the record, if there is one yet."""
    tool: str
    args: dict[str, Any]
    result: Any
    read_only: bool
    audience: list[str]
    as_of: int | None

    @classmethod
    def of(cls, verdict: runs.Verdict) -> Self:
        known: dict[str, Any] = verdict.to_json() | {"should_run": verdict.should_run}
        return cls(**{name: known[name] for name in cls.__annotations__})


@dataclass(frozen=True)
class Hit:
    id: str
    kind: str
    author: str
    score: float
    snippet: str


@dataclass(frozen=True)
class Report:
    """How a handoff stands, with what its receivers recorded."""

    delegation: runs.Delegation
    text: str
    verified: bool
    """Whether the result cites a call that succeeded."""
    entries: list[AnyEntry]
    outstanding: list[str]

    @classmethod
    def of(cls, report: runs.Report) -> Self:
        return cls(**report.to_json())
