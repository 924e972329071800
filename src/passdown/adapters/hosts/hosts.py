"""How the two hosts differ."""

from collections.abc import Callable
from typing import NamedTuple

from passdown.adapters.hosts.event import AFTER_CALL, BEFORE_CALL


class Host(NamedTuple):
    settings: str
    """The project's file for hooks that name a path of this machine."""
    shared_settings: str
    events: tuple[str, ...]
    measure: Callable[[str], int]
    """The size of a text, in the units of `CONTEXT_LIMIT`."""
    after_install: str


CONTEXT_LIMIT = 9800
"""Past 10,000 characters (Claude Code) or about 2,500 tokens (Codex), the model gets a preview and a file's path."""

_EVENTS = ("SessionStart", "SubagentStart", "SubagentStop", BEFORE_CALL)


def _javascript_length(text: str) -> int:
    return len(text.encode("utf-16-le", "replace")) // 2


def _quarter_tokens(text: str) -> int:
    """Codex does not say how it counts, so both four bytes to a token and our own estimate have to fit."""
    from passdown.briefs import estimate_tokens

    return max(len(text.encode(errors="replace")), 4 * estimate_tokens(text))


HOSTS = {
    "claude-code": Host(
        settings=".claude/settings.local.json",
        shared_settings=".claude/settings.json",
        events=(*_EVENTS, *AFTER_CALL),
        measure=_javascript_length,
        after_install="start a new session, or review the hooks with /hooks in a running one",
    ),
    "codex": Host(
        settings=".codex/hooks.json",
        shared_settings=".codex/hooks.json",
        events=(*_EVENTS, AFTER_CALL[0]),
        measure=_quarter_tokens,
        after_install="Codex skips a new hook until you trust it: open /hooks in Codex",
    ),
}
