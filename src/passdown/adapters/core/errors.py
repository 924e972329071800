"""Set-ups that cannot be guarded. They stop the run, because the alternative is a run with no rules."""

import re
from importlib import metadata

from passdown.contract import PassdownError


class UnsupportedSetup(PassdownError):
    """Passdown cannot keep its promises with this framework version or configuration."""


class NoConversation(UnsupportedSetup):
    """A guarded agent ran, and nothing says which run it belongs to."""

    def __str__(self) -> str:
        return "this agent is guarded by Passdown, so run it inside `with guard.conversation(key):`"


def require_version(package: str, least: str) -> None:
    """Refuse an older release, and the next major one: a hook that has been renamed is never called."""
    try:
        installed = metadata.version(package)
    except metadata.PackageNotFoundError:
        return  # Importing it will name the extra.
    found, wanted = ([int(part) for part in re.findall(r"\d+", each)[:3]] for each in (installed, least))
    if found + [0] * (3 - len(found)) < wanted or found[0] > wanted[0]:
        raise UnsupportedSetup(
            f"this adapter works with {package}>={least},<{wanted[0] + 1}, and {installed} is installed"
        )
