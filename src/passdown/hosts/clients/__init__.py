"""One module for each host."""

import sys

from passdown.hosts.host import Host


def host_named(name: str) -> Host:
    """A hook loads only its own host."""
    module = f"{__name__}.{name.replace('-', '_')}"
    __import__(module)
    host: Host = sys.modules[module].HOST
    return host
