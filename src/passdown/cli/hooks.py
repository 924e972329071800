"""`passdown hook`. The launcher sends a host's events straight to `adapters.hosts.hook`, without loading this."""

from pathlib import Path

import click

from passdown.adapters.hosts import settings
from passdown.adapters.hosts.hook import run_hook
from passdown.adapters.hosts.hosts import HOSTS
from passdown.adapters.hosts.project import RULES_FILE, Project
from passdown.cli.output import note, say

_hosts_argument = click.argument("hosts", nargs=-1, type=click.Choice(list(HOSTS)))
_project_option = click.option(
    "--project",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    default=".",
    help="The project's folder. The default is this one.",
)


@click.group("hook")
def hook_command() -> None:
    """Give a coding agent its rules and briefs through its hooks."""


@hook_command.command("claude-code")
def claude_code_command() -> None:
    """Answer one Claude Code event from standard input."""
    raise SystemExit(run_hook("claude-code"))


@hook_command.command("codex")
def codex_command() -> None:
    """Answer one Codex event from standard input."""
    raise SystemExit(run_hook("codex"))


@hook_command.command("install")
@_hosts_argument
@_project_option
@click.option("--shared", is_flag=True, help="Write settings to commit, which find passdown on each person's PATH.")
def install_command(hosts: tuple[str, ...], project: Path, shared: bool) -> None:
    """Add the hooks to the project's settings, for both hosts unless one is named."""
    if (project / RULES_FILE).exists():
        from passdown.runs import connect

        # A file that cannot be read would stop every tool call, so it is better to hear of it now.
        with connect(":memory:") as store:
            store.start(rules=project / RULES_FILE)
    else:
        note(f"there is no {RULES_FILE} here, so briefs are restored and no call is stopped")
        for warning in Project(str(project)).misnamed_rules():
            note(warning)
    for host in hosts or HOSTS:
        path, changed = settings.install(host, project, shared=shared)
        say(f"added the hooks to {path}" if changed else f"{path} has the hooks already")
        if changed:
            note(f"{host}: {HOSTS[host].after_install}")


@hook_command.command("uninstall")
@_hosts_argument
@_project_option
def uninstall_command(hosts: tuple[str, ...], project: Path) -> None:
    """Take the hooks out of the project's settings. The store and passdown.toml stay."""
    changed = [path for host in hosts or HOSTS for path in settings.uninstall(host, project)]
    say("\n".join(f"took the hooks out of {path}" for path in changed) or "this project has no Passdown hooks")
