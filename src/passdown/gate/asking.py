"""A call as it is put to the gate."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

from passdown.contract import Json, digest
from passdown.gate.identity import call_key
from passdown.rules import Proposal

Mode: TypeAlias = Literal["full", "rules", "observe"]
"""`rules` leaves out reuse, holds and deadlines. `observe` also lets through what the rules would stop."""
Scrub: TypeAlias = Callable[[Json], Json]


@dataclass(eq=False, repr=False)
class GatedCall(Proposal):
    """Options left as None come from the run's settings."""

    exact: bool = True
    """Whether `args` tells this call from every other, which it may not if a value had no JSON form."""
    fingerprint: str = ""
    """What else sets it apart."""
    source: str = ""
    """Which of the tools with this name it is."""
    read_only: bool | None = None
    fresh_for: float | None = None
    audience: tuple[str, ...] = ()
    handoff: str | None = None
    """The handoff that the agent has claimed."""
    mode: Mode = "full"
    approved_by: str | None = None
    """The authority that has approved it in a framework's own pause."""
    earlier: tuple[int, int] | None = None
    """The events between which earlier attempts at this work ran, where no handoff shows that."""
    scrub: Scrub | None = None
    always_recorded: bool = False
    """Whether a read, too, is recorded before it runs."""

    @cached_property
    def key(self) -> str:
        return call_key(self.tool, self.args)

    @property
    def approval_key(self) -> str:
        return digest([self.key, self.fingerprint])[7:39] if self.fingerprint else self.key

    @property
    def stored_args(self) -> Mapping[str, Json]:
        return self.scrub(self.args) if self.scrub else self.args
