"""A2A 1.0, both ways: any agent's inbox as an A2A agent, and handoffs carried to a remote one."""

from passdown.contract.extras import needs_extra

with needs_extra("a2a"):
    from passdown.server.a2a.extension import EXTENSION
    from passdown.server.a2a.inbound.app import a2a_app
    from passdown.server.a2a.outbound.peer import PeerError
    from passdown.server.a2a.outbound.remote import RemoteAgent

__all__ = ["EXTENSION", "PeerError", "RemoteAgent", "a2a_app"]
