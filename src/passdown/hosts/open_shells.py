"""A shell that waits for its commands, in a host that shows no hook what is typed into it."""

from passdown.calls.shell.wrappers import SHELLS
from passdown.hosts.clients import host_named
from passdown.hosts.event import Event
from passdown.rules import Policy, Proposal
from passdown.rules.errors import Unreadable

UNSEEN_SHELL = (
    "Denied: Bash did not run. What is typed into an open shell cannot be checked against the project's rules. "
    "Run each command as a call of its own."
)


def opens_unseen_shell(event: Event, policy: Policy, call: Proposal) -> bool:
    if host_named(event.host).sees_typed_input or policy.settings.log_only or not call.command:
        return False
    if not any(rule.commands or rule.protect or rule in policy.for_tool(call.tool).rules for rule in policy.rules):
        return False
    try:
        shells = [step for step in call.steps if step.program in SHELLS and not step.wraps]
    except Unreadable:
        return False  # The rules themselves object to such a command.
    return any(
        all(word.startswith("-") and word not in ("--version", "--help") for word in step.args)
        and not (step.fed_by or step.source.reads)
        for step in shells
    )
