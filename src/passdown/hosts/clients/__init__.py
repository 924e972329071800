"""One module for each host."""

from importlib import import_module

from passdown.hosts.host import Host


def host_named(name: str) -> Host:
    """A hook loads only its own host."""
    host: Host = import_module(f"{__name__}.{name.replace('-', '_')}").HOST
    return host
