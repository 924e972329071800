"""The HTTP API, the board, MCP and A2A. Each is a thin layer over `runs`, behind its own extra."""

from typing import TYPE_CHECKING, Any

from passdown.server.principal import SCOPE_KEY, Principal
from passdown.server.settings import Settings

if TYPE_CHECKING:
    from passdown.server.app import create_app

__all__ = ["SCOPE_KEY", "Principal", "Settings", "create_app"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        # It needs the server extra, and MCP, A2A and the token commands do not.
        if name != "create_app":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from passdown.server.app import create_app

        return create_app
