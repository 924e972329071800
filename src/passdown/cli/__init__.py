"""The `passdown` command. Results go to standard output and everything else to standard error."""

import sys
from importlib import import_module
from typing import Any

import click

# name: (module, summary). A module is imported only when its command runs, which keeps start-up quick.
COMMANDS = {
    "brief": ("briefs", "Turn a transcript into a brief for the next agent."),
    "show": ("show", "List the entries of a transcript or run, or print one whole."),
    "audit": ("audits", "Show what each handoff lost."),
    "ablate": ("ablate", "Find which parts of a handoff change the receiver's behaviour."),
    "advise": ("advise", "Recommend a pattern, and check a run before it ships."),
    "demo": ("demo", "Play a refund story in a temporary store."),
    "runs": ("runs", "List the runs and who owns each one now."),
    "needs": ("runs", "List what is waiting for a person."),
    "search": ("runs", "Search a run's entries."),
    "send": ("handoffs", "Hand a task to an agent."),
    "claim": ("handoffs", "Take the next task for an agent and print its brief."),
    "done": ("handoffs", "Finish a claimed handoff with its result."),
    "fail": ("handoffs", "Report that an attempt failed."),
    "renew": ("handoffs", "Extend a claim's lease."),
    "answer": ("handoffs", "Answer a receiver's question."),
    "retry": ("handoffs", "Queue a stuck handoff again, or give it to another agent."),
    "cancel": ("handoffs", "Withdraw a handoff."),
    "approve": ("rules", "Let one denied call through."),
    "lift": ("rules", "Lift a rule, as its authority."),
    "settle": ("rules", "Say how an interrupted call ended."),
    "verify": ("records", "Check that the stored events are undamaged."),
    "export": ("records", "Write a whole run to a file."),
    "import": ("records", "Read an exported run into the store."),
    "delete": ("records", "Delete a run and its content."),
    "prune": ("records", "Delete old runs."),
    "hook": ("hooks", "Give a coding agent its rules and briefs through its hooks."),
    "mcp": ("mcp", "Serve one agent's tools over MCP."),
    "a2a": ("a2a", "Carry an agent's handoffs to a remote A2A agent."),
    "serve": ("serve", "Start the HTTP API and the board."),
    "token": ("tokens", "Make, list and revoke the server's tokens."),
    "schema": ("schema", "Print the contract's JSON Schema."),
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f"passdown.cli.{COMMANDS[cmd_name][0]}")
        command: click.Command = getattr(module, f"{cmd_name}_command")
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> Any:
        from passdown.cli.output import note
        from passdown.contract import PassdownError

        try:
            return super().invoke(ctx)
        except PassdownError as error:
            note(f"error: {error}")
            ctx.exit(2)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="passdown")
def cli() -> None:
    """Hand work from one AI agent to the next without losing rules, facts or failures.

    Exit status: 0 for success, 1 when a check found something, 2 for bad input or usage.
    """


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        # A brief is UTF-8 wherever it is piped, whatever the locale says.
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="replace")
    cli(prog_name="passdown")
