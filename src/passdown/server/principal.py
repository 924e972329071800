"""Who is acting."""

from dataclasses import dataclass
from typing import Literal

SCOPE_KEY = "passdown.principal"
"""Where the server leaves the token's principal in an ASGI scope, for the protocols mounted in it."""


@dataclass(frozen=True)
class Principal:
    """It comes from a token or from how a process was launched, and never from a request's content."""

    name: str
    kind: Literal["agent", "person"] = "agent"
    authorities: tuple[str, ...] = ()
    """Whose rules a person may lift or approve."""
    run_id: str | None = None
    """The one run that it is limited to."""
    all_runs: bool = True
    """If not, and with no `run_id`, it reaches the runs where it has work."""

    @property
    def only_runs_of(self) -> str | None:
        """Its own name, if that decides which runs it reaches."""
        return None if self.all_runs or self.run_id else self.name

    def holds(self, authority: str) -> bool:
        """Whether it may act as this authority. Letter case and spacing do not count, and `*` holds them all."""
        held = [each.casefold().rstrip(". ").split() for each in self.authorities]
        return self.kind == "person" and (["*"] in held or authority.casefold().rstrip(". ").split() in held)
