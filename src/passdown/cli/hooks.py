"""`passdown hook`. The launcher sends a host's events straight to `hosts.hook`, without loading this."""

from dataclasses import asdict
from pathlib import Path

import click

from passdown.calls import call_label
from passdown.cli.options import json_option
from passdown.cli.output import age, hide, note, report, say
from passdown.contract import Call, Json, PassdownError
from passdown.contract.text import one_line
from passdown.hosts import installing
from passdown.hosts.clients import host_named
from passdown.hosts.hook import run_hook
from passdown.hosts.project import RULES_FILE, Project, find_root
from passdown.hosts.settings import SettingsError
from passdown.hosts.status import HostStatus, commands_of, status_of
from passdown.known_hosts import HOST_NAMES
from passdown.rules.rules_file import read_rules

_hosts_argument = click.argument("hosts", nargs=-1, type=click.Choice(HOST_NAMES))
_project_option = click.option(
    "--project",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    default=".",
    help="The project's folder. The default is this one.",
)
_user_option = click.option("--user", is_flag=True, help="In your own settings, which hold for all your projects.")


@click.group("hook")
def hook_command() -> None:
    """Give a coding agent its rules and briefs through its hooks."""


def _answering(host: str) -> click.Command:
    def answer() -> None:
        raise SystemExit(run_hook(host))

    return click.Command(host, callback=answer, help=f"Answer one event from {host} on standard input.")


for _name in HOST_NAMES:
    hook_command.add_command(_answering(_name))


@hook_command.command("install")
@_hosts_argument
@_project_option
@_user_option
@click.option("--shared", is_flag=True, help="Write settings to commit, which find passdown on each person's PATH.")
@click.option("--trust", is_flag=True, help="Also trust these hooks in Codex, as its /hooks would.")
@click.option("--forbid", metavar="COMMAND", multiple=True, help="Add a rule against this command to passdown.toml.")
def install_command(
    hosts: tuple[str, ...], project: Path, user: bool, shared: bool, trust: bool, forbid: tuple[str, ...]
) -> None:
    """Add the hooks for the hosts that are named, or else for those that are found."""
    if user and shared:
        raise click.UsageError("--shared is for a project's settings, so it does not go with --user")
    _prepare_rules(Project(find_root(str(project))) if forbid else Project(str(project)), forbid)
    if not (names := hosts or installing.found_hosts(project)):
        note("no coding agent was found, so the hooks are added for all of them")
    failed = False
    for name in names or HOST_NAMES:
        try:
            path, changed = installing.install(name, None if user else project, shared=shared)
        except SettingsError as error:
            note(f"error: {error}")
            failed = True
            continue
        say(f"added the hooks to {path}" if changed else f"{path} has the hooks already")
        host = host_named(name)
        commands = commands_of(host, project)
        if trust:
            try:
                host.trust(str(project), commands)
            except PassdownError as error:
                note(f"error: the hooks were not trusted: {error}")
                failed = True
        for obstacle in host.obstacles(str(project), commands):
            note(f"warning: {obstacle}")
        if not user:
            note(f"{name}: these hooks do not load in {host.project_limit}; those from --user do")
    note("restart any session that is running; `passdown hook status` says whether the hooks work")
    if failed:
        raise SystemExit(2)


def _prepare_rules(project: Project, forbidden: tuple[str, ...]) -> None:
    """A file that cannot be read would stop every tool call, so it is better to hear of it now."""
    if forbidden:
        from passdown.hosts.suggesting import add_rules, forbidding, not_yet_in

        if new := not_yet_in(project, map(forbidding, forbidden)):
            add_rules(project, new)
            say(f"added to {project.rules}: {' '.join(each.text for each in new)}")
    elif (found := Project(find_root(project.root))).has_rules:
        read_rules(found.rules)
    else:
        note(f"there is no {RULES_FILE} here, so briefs are restored and no call is stopped")
        note("`passdown rules suggest` offers rules from your instruction files and recent sessions")
        for warning in project.misnamed_rules():
            note(warning)


@hook_command.command("uninstall")
@_hosts_argument
@_project_option
@_user_option
def uninstall_command(hosts: tuple[str, ...], project: Path, user: bool) -> None:
    """Take the hooks out of the project's settings, or your own. The store and passdown.toml stay."""
    changed = [path for host in hosts or HOST_NAMES for path in installing.uninstall(host, None if user else project)]
    nothing = "your own settings have no Passdown hooks" if user else "this project has no Passdown hooks"
    say("\n".join(f"took the hooks out of {path}" for path in changed) or nothing)


@hook_command.command("status")
@_hosts_argument
@_project_option
@json_option
def status_command(hosts: tuple[str, ...], project: Path, as_json: bool) -> None:
    """Say whether the hooks are installed, trusted and firing, and which rules bind. Exits with 1 if a gate is off."""
    found = Project(find_root(str(project)))
    rules, problems = _rules_of(found)
    statuses = [status_of(name, project, found) for name in hosts or installing.found_hosts(project) or HOST_NAMES]
    denied = _last_denied(found)
    lines = [f"Rules in {found.rules}" if found.has_rules else f"There is no {RULES_FILE}, so no call is stopped."]
    lines += [f"  {one_line(rule['text'])} ({', '.join(rule['stops']) or 'advisory'})" for rule in rules]
    lines += [f"  ! {problem}" for problem in problems]
    lines += [line for status in statuses for line in _host_lines(status)]
    if denied:
        lines.append(f"\nLast denied, {age(denied['at'])} ago: {denied['call']}")
    whole = {"rules": rules, "problems": problems, "hosts": list(map(asdict, statuses)), "last_denied": denied}
    report(as_json, whole, "\n".join(lines))
    if problems or any(status.problems for status in statuses):
        raise SystemExit(1)


def _rules_of(project: Project) -> tuple[list[dict[str, Json]], list[str]]:
    if not project.has_rules:
        return [], project.misnamed_rules()
    try:
        file = read_rules(project.rules)
    except PassdownError as error:
        return [], [f"every call is denied until this is put right: {error}"]
    rules = [
        {"text": each["text"], "stops": [*each["blocks"], *each["commands"], *each["protect"]]} for each in file.rules
    ]
    return rules, ["log_only is set, so no call is stopped"] * bool(file.settings.get("log_only"))


def _host_lines(status: HostStatus) -> list[str]:
    state = (
        "not working" if status.problems else "working" if status.last_check else "ready, and has checked no call yet"
    )
    state = state if status.files else "not installed"
    lines = [f"\n{status.host}: {state}", *(f"  ! {problem}" for problem in status.problems)]
    lines += [f"  installed in {path}" for path in status.files]
    if status.last_event:
        checked = f", and last checked a call {age(status.last_check)} ago" if status.last_check else ""
        lines.append(f"  last fired {age(status.last_event)} ago{checked}")
    if given := status.last_restored:
        lines.append(
            f"  last restored {age(given['at'])} ago: {given['size']:,} characters to {given['agent']} ({given['why']})"
        )
    return lines


def _last_denied(project: Project) -> dict[str, Json] | None:
    from passdown.hosts.denials import denial_notes
    from passdown.runs import connect

    for denial in denial_notes(project.root)[:1]:
        try:
            with connect(project.store, create=False) as store:
                call = store.run(denial["run"]).read(denial["call"])
        except PassdownError:  # It has been deleted since.
            return None
        if isinstance(call, Call):
            return {"at": denial["at"], "call": call_label(call.tool, hide(call.args), 100), "rules": call.error}
    return None
