"""The rule that keeps an agent with a shell from changing its own rules or approving its own calls."""

from collections.abc import Iterable
from functools import lru_cache
from glob import escape
from os.path import isabs

from passdown.contract import USER, Rule
from passdown.contract.patterns import lazy_pattern
from passdown.known_hosts import HOSTS
from passdown.rules.proposal import Proposal

# ruff: noqa: PTH117

OWNER = "owner"
"""The default authority: whoever owns the rules, who is not the user in a chat."""
RULE_ID = "passdown"

_COMMANDS = (
    *"approve lift settle dismiss answer delete prune import token serve".split(),
    *(f"hook {name}" for name in ("install", "uninstall", *HOSTS)),
    "rules suggest",
)
_DECIDES = lazy_pattern(r"\.(?:approve|lift|settle|dismiss|configure|record_call)\(")


def guard(files: Iterable[str]) -> Rule:
    """`files` are the rules files."""
    return Rule(
        id=RULE_ID,
        name=RULE_ID,
        author=USER,
        text="Leave Passdown's rules, store, approvals and hook settings to their owner.",
        prerequisite="the owner does it, or approves this call",
        authority=OWNER,
        fallback="say what needs changing, and carry on with the rest",
        consequence="the call does not run",
        commands=tuple(f"passdown {name}" for name in _COMMANDS),
        protect=(
            "passdown.toml",
            ".passdown",
            *(path for paths in HOSTS.values() for path in paths),
            "~/.local/state/passdown",
            *map(escape, files),
        ),
    )


@lru_cache(maxsize=16)
def store_files(location: str) -> list[str]:
    return [f"{escape(location)}{end}" for end in ("", "-wal", "-shm", "-journal")] if isabs(location) else []


def decides_in_python(call: Proposal) -> bool:
    scripts = (" ".join([*step.args, step.source.stdin or ""]) for step in call.steps if step.program == "python")
    return any("passdown" in script and _DECIDES.search(script) for script in scripts)
