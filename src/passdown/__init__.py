"""Hand work from one AI agent to the next without losing rules, facts or failures."""

from importlib import import_module

TYPE_CHECKING = False  # `typing` itself is slow enough to show in a hook's start-up.
if TYPE_CHECKING:
    from typing import Any

    from passdown.api import brief
    from passdown.audits import audit
    from passdown.briefs import Brief
    from passdown.contract import PassdownError
    from passdown.runs import Denied, connect, connect_async

# Each name is imported on first use, so a program pays only for the parts that it touches.
_HOMES = {
    "PassdownError": "passdown.contract",
    "brief": "passdown.api",
    "Brief": "passdown.briefs",
    "connect": "passdown.runs",
    "connect_async": "passdown.runs",
    "Denied": "passdown.runs",
    "audit": "passdown.audits",
}

__all__ = ["Brief", "Denied", "PassdownError", "audit", "brief", "connect", "connect_async"]


def __getattr__(name: str) -> "Any":
    if name not in _HOMES:
        raise AttributeError(f"module 'passdown' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(_HOMES[name]), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
