"""Serving one agent's tools over MCP."""

import click

from passdown.cli.options import Duration
from passdown.cli.stores import open_store, store_option
from passdown.contract import USER, UsageError


@click.command("mcp")
@click.option("--agent", required=True, metavar="NAME", help="The agent that the client acts as.")
@click.option("--run", "run_id", metavar="RUN", help="Limit it to this run.")
@click.option("--rules", metavar="FILE", help="A passdown.toml to load into each run that it starts, or into --run.")
@click.option("--lease", type=Duration(), default="10m", show_default=True, help="How long a silent claim is held.")
@store_option
def mcp_command(agent: str, run_id: str | None, rules: str | None, lease: float, store_url: str | None) -> None:
    """Serve one agent's tools over MCP, on standard input and output. For HTTP, use `passdown serve`."""
    import asyncio

    from passdown.contract import inputs
    from passdown.rules.rules_file import read_rules
    from passdown.server import Principal

    # A mistake in the launch is for the person who set it up, and would reach only the model if it were found later.
    name, lease = inputs.name(agent, "--agent"), inputs.seconds(lease, "--lease")
    if name == USER:
        raise UsageError(f"what {USER!r} records counts as the user's own words: give the agent another name")
    if rules:
        read_rules(rules)

    from passdown.server.mcp.transports import mcp_server, serve_stdio

    store = open_store(store_url, create=run_id is None)
    run = store.run(run_id) if run_id else None
    if run and rules:
        run.configure(rules=rules)
    asyncio.run(
        serve_stdio(mcp_server(store, Principal(name, run_id=run.id if run else None), rules=rules, lease=lease))
    )
