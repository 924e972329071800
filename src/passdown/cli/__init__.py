"""The `passdown` command. Results go to standard output and everything else to standard error."""

# name: (module, summary). A module is imported only when its command runs, which keeps start-up quick.
COMMANDS = {
    "brief": ("briefs", "Turn a transcript into a brief for the next agent."),
    "show": ("show", "List the entries of a transcript or run, or print one whole."),
    "audit": ("audits", "Show what each handoff lost."),
    "ablate": ("ablate", "Find which parts of a handoff change what its receiver does."),
    "advise": ("advise", "Recommend a pattern, and check a run before it ships."),
    "rules": ("rules", "Suggest rules, or try them on saved work or one call."),
    "demo": ("demo", "Play a refund story in a temporary store."),
    "runs": ("runs", "List the runs and who owns each one now."),
    "escalations": ("runs", "List what is waiting for a person."),
    "search": ("runs", "Search a run's entries."),
    "send": ("handoffs", "Hand a task to an agent."),
    "claim": ("handoffs", "Take the next task for an agent and print its brief."),
    "done": ("handoffs", "Finish a claimed handoff with its result."),
    "fail": ("handoffs", "Report that an attempt failed."),
    "renew": ("handoffs", "Extend a claim's lease."),
    "answer": ("decisions", "Answer a receiver's question."),
    "retry": ("decisions", "Queue a stuck handoff again, or give it to another agent."),
    "cancel": ("decisions", "Withdraw a handoff."),
    "approve": ("decisions", "Let one denied call through."),
    "lift": ("decisions", "Lift a rule, as its authority."),
    "settle": ("decisions", "Say how an interrupted call ended."),
    "dismiss": ("decisions", "Close an escalation without granting anything."),
    "verify": ("records", "Check that the stored events are undamaged."),
    "export": ("files", "Write a run or a handoff to a file."),
    "import": ("files", "Read an exported run, handoff or receipt."),
    "delete": ("records", "Delete a run and its content."),
    "prune": ("records", "Delete old runs."),
    "hook": ("hooks", "Give a coding agent its rules and briefs through its hooks."),
    "mcp": ("mcp", "Serve one agent's tools over MCP."),
    "a2a": ("a2a", "Carry an agent's handoffs to a remote A2A agent."),
    "serve": ("serve", "Start the HTTP API and the board."),
    "token": ("tokens", "Make, list and revoke the server's tokens."),
    "schema": ("schema", "Print the contract's JSON Schema."),
}

ABOUT = """\
Hand work from one AI agent to the next without losing rules, facts or
failures.

Exit status: 0 for success, 1 when a check found something, 2 for bad input
or usage."""


def overview() -> str:
    """What `passdown --help` prints. It is laid out here, because importing Click takes several Python starts."""
    width = max(map(len, COMMANDS))
    return "\n".join(
        [
            "Usage: passdown [OPTIONS] COMMAND [ARGS]...\n",
            *(f"  {line}".rstrip() for line in ABOUT.split("\n")),
            "\nOptions:",
            "  --version   Show the version and exit.",
            "  -h, --help  Show this message and exit.",
            "\nCommands:",
            *(f"  {name:{width}}  {summary}" for name, (_, summary) in COMMANDS.items()),
        ]
    )
