"""An agent's tools over MCP, on standard input and output or as an app to mount."""

from passdown.contract.extras import needs_extra

with needs_extra("mcp"):
    from passdown.server.mcp.transports import mcp_app, mcp_server

__all__ = ["mcp_app", "mcp_server"]
