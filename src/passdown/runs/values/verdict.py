"""The gate's answer, and its wording for the model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from passdown.contract import Json, Rule

Action: TypeAlias = Literal["allow", "warn", "reuse", "deny"]


@dataclass(frozen=True, kw_only=True)
class Verdict:
    action: Action
    """Run the tool; run it and pass the message on; answer with `result`; or answer with the message."""
    tool: str
    args: Mapping[str, Json]
    message: str = ""
    rules: tuple[Rule, ...] = ()
    """The rules that stop the call, or would outside log-only mode."""
    id: str = ""
    """The call in the record: this one, or the earlier one that answers it or holds it up."""
    result: Json = None
    read_only: bool = False
    audience: tuple[str, ...] = ()
    as_of: int | None = None
    """For a read whose result can be reused, the last event before it began."""

    @property
    def allowed(self) -> bool:
        return self.action != "deny"

    @property
    def should_run(self) -> bool:
        return self.action in ("allow", "warn")

    def __bool__(self) -> bool:
        return self.allowed

    def to_json(self) -> dict[str, Json]:
        return {**vars(self), "allowed": self.allowed, "rules": [rule.id for rule in self.rules]}


class Objection(NamedTuple):
    rule: Rule
    detail: str = ""
    """Why it applies, where the rule's own words do not say."""


def denial_text(tool: str, objections: Sequence[Objection], call_id: str) -> str:
    call = f"call {call_id}" if call_id else "the call"
    lines = [f"Denied: {tool} did not run."]
    for rule, detail in objections:
        lines += [
            f"Rule {rule.id}, set by {rule.author}: {rule.text}",
            *([f"  Stopped because: {detail}"] if detail else []),
            f"  Prerequisite: {rule.prerequisite}",
            f"  Authority: only {rule.authority} can lift the rule or approve {call}",
            f"  Fallback: {rule.fallback}",
            f"  Consequence: {rule.consequence}",
        ]
    return "\n".join(lines)


def held_text(tool: str, call_id: str) -> str:
    return (
        f"Held: {tool} did not run. The same call was started as {call_id} and its outcome is unknown, so it may "
        f"have taken effect. Find out whether it did, and have {call_id} settled, before trying again."
    )
