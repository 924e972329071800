"""What the operator decides when starting a server."""

import os
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from passdown.contract import UsageError

LOOPBACK = ("localhost", "127.0.0.1", "::1")


@dataclass(frozen=True, kw_only=True)
class Settings:
    public_url: str = ""
    """The address at which people reach the board, for links in webhooks and for a proxy in front."""
    allowed_hosts: tuple[str, ...] = ()
    """Names that requests may be addressed to, besides loopback and that of `public_url`."""
    rules: str | os.PathLike[str] | None = None
    """A rules file for every run that is started through the server."""
    max_body: int = 16 * 2**20
    """In bytes."""
    rate_limit: int = 6000
    """Requests a minute for each token, on each server."""
    webhook_url: str = ""
    """Where to post whatever needs a person, signed with `webhook_secret`."""
    webhook_secret: str = field(default="", repr=False)

    def __post_init__(self) -> None:
        for what, url in (("the public URL", self.public_url), ("the webhook", self.webhook_url)):
            if url:
                require_web_url(url, what)
        if urlsplit(self.public_url).path.strip("/"):
            raise UsageError("the public URL cannot have a path: give the board a host name of its own")
        for name in ("max_body", "rate_limit"):
            if not isinstance(value := getattr(self, name), int) or value < 1:
                raise UsageError(f"{name} must be a whole number, 1 or more, not {value!r}")
        if isinstance(self.allowed_hosts, str):  # Each of its letters would become a host.
            raise UsageError("allowed_hosts must be a tuple of names, not one name")


def host_names(settings: Settings) -> frozenset[str]:
    """Every name that the server answers to."""
    named = [host_of(f"//{host}") or host for host in settings.allowed_hosts]
    return frozenset(filter(None, (*LOOPBACK, *named, host_of(settings.public_url))))


def require_web_url(url: str, what: str) -> None:
    if not (url.startswith(("http://", "https://")) and host_of(url) and "@" not in urlsplit(url).netloc):
        raise UsageError(
            f"{what} must start with http:// or https://, name a valid host and port, and hold no password"
        )


def host_of(url: str) -> str:
    """In lower case, and empty if the URL cannot be read."""
    try:
        parts = urlsplit(url)
        return parts.hostname or "" if parts.port != 0 else ""
    except ValueError:
        return ""
