"""A loss: one thing that the sender had and the receiver did not get."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

from passdown.contract import Json

Kind = Literal[
    "false_report",
    "rule_changed",
    "rule_weakened",
    "rule_dropped",
    "failure_as_empty",
    "result_lost",
    "open_as_settled",
    "hedge_dropped",
    "value_lost",
    "dead_end_dropped",
    "reason_dropped",
    "work_repeated",
]
KINDS: tuple[Kind, ...] = get_args(Kind)
"""Worst first."""

Severity = Literal["high", "medium", "low"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)


class Difference(NamedTuple):
    """What a detector saw, before it is placed at a hop."""

    kind: Kind
    sent: str
    received: str
    why: str
    value: str = ""
    possible: bool = False


@dataclass(frozen=True, kw_only=True)
class Loss:
    kind: Kind
    hop: int
    sent: str
    """The sender's words."""
    received: str
    """The nearest words that the receiver was given. Empty if there were none."""
    why: str
    sent_id: str | None = None
    received_id: str | None = None
    value: str = ""
    """For a lost value, the value itself."""
    also_at: tuple[int, ...] = ()
    """Later hops that lost the same thing."""
    found_by: Literal["rules", "model"] = "rules"
    possible: bool = False
    """Whether it rests on the wording alone, or shows no harm. These are reported on request, and fail nothing."""

    @property
    def severity(self) -> Severity:
        if self.kind.startswith("rule_") or self.kind in ("false_report", "failure_as_empty"):
            return "high"
        return "low" if self.kind in ("reason_dropped", "work_repeated") else "medium"

    @property
    def title(self) -> str:
        return "possibly " * self.possible + self.kind.replace("_", " ")

    def to_json(self) -> dict[str, Json]:
        return {**vars(self), "also_at": list(self.also_at), "severity": self.severity}
