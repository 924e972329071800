"""The gate's answer, and its wording for the model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from passdown.contract import Json, Rule
from passdown.rules import Objection
from passdown.rules.own_files import RULE_ID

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
    source: str = ""
    """Which of the tools with this name was asked about."""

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


def denial_text(tool: str, agent: str, objections: Sequence[Objection], call_id: str, refusal: Json = None) -> str:
    call = f"call {call_id}" if call_id else "the call"
    lines = [f"Denied: {tool} did not run."]
    for rule, detail in objections:
        if not rule.readable_by(agent):
            lines.append(
                f"Rule {rule.id}, which is withheld from {agent}, stops it. Only {rule.authority} can approve."
            )
            continue
        powers = "approve" if rule.id == RULE_ID else "lift the rule or approve"
        lines += [
            f"Rule {rule.id}, set by {rule.author}: {rule.text}",
            *([f"  Stopped because: {detail}"] if detail else []),
            f"  Prerequisite: {rule.prerequisite}",
            f"  Authority: only {rule.authority} can {powers} {call}",
            f"  Fallback: {rule.fallback}",
            f"  Consequence: {rule.consequence}",
        ]
    if refusal:
        why = f": {refusal['reason'].rstrip('.')}" if refusal["reason"] else ""
        who = (
            f"{refusal['person']}, as {refusal['by']},"
            if refusal["person"] not in ("", refusal["by"])
            else refusal["by"]
        )
        lines.append(f"{who} has already refused this call{why}. Do not ask again.")
    return "\n".join(lines)


def held_text(tool: str, call_id: str) -> str:
    return (
        f"Held: {tool} did not run. The same call was started as {call_id} and its outcome is unknown, so it may "
        f"have taken effect. Find out whether it did, and have {call_id} settled, before trying again."
    )
