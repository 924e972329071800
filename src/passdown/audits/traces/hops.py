"""A hop: one place where work crossed from one context to another."""

from dataclasses import dataclass
from typing import Literal

from passdown.contract import Json

HopKind = Literal[
    "transfer", "delegation", "reply", "report", "compaction", "instruction", "person", "handoff", "turn", "pair"
]


@dataclass(frozen=True, kw_only=True)
class Hop:
    number: int
    """Its place in the trace, from 1."""
    kind: HopKind
    sender: str
    receiver: str
    given: str
    """The words that the receiver was handed, as they stand in the trace."""
    given_id: str | None
    history: bool
    """Whether the receiver could also read everything that came before."""
    sender_seen: bool
    """Whether the trace holds the sender's side. If not, there was nothing to compare."""
    checked: int
    """How many things that mattered were looked for in what arrived."""
    lost: int

    def __repr__(self) -> str:
        return f"<Hop {self.number}: {self.kind}, {self.label}>"

    @property
    def label(self) -> str:
        return f"{self.sender} → {self.receiver}"

    def to_json(self) -> dict[str, Json]:
        return {
            "hop": self.number,
            "kind": self.kind,
            "sender": self.sender,
            "receiver": self.receiver,
            "id": self.given_id,
            "history": self.history,
            "sender_seen": self.sender_seen,
            "checked": self.checked,
            "lost": self.lost,
        }
