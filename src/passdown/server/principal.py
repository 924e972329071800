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
    run: str | None = None
    """The one run that it is limited to."""
