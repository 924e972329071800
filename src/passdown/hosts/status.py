"""Whether each host's hooks are installed, trusted and firing in a project, and what they last did."""

import shlex
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from passdown.contract import Json
from passdown.hosts import installing
from passdown.hosts.clients import host_named
from passdown.hosts.host import Host
from passdown.hosts.logs import logs_for
from passdown.hosts.notes import every_session
from passdown.hosts.project import Project
from passdown.hosts.settings import SettingsError

_SLACK_SECONDS = 5


@dataclass
class HostStatus:
    host: str
    files: list[str] = field(default_factory=list)
    """The settings that have the hooks."""
    problems: list[str] = field(default_factory=list)
    """Why a call might run unchecked."""
    last_event: float | None = None
    last_check: float | None = None
    last_restored: dict[str, Json] | None = None


def status_of(name: str, folder: Path, project: Project) -> HostStatus:
    """For a session that starts in `folder`."""
    host, status = host_named(name), HostStatus(name)
    commands = commands_of(host, folder, status)
    programs = dict.fromkeys(shlex.split(command)[0] for command in commands)
    status.problems += [
        f"{program} cannot be run, so every call is denied: install again"
        for program in programs
        if not shutil.which(program)
    ]
    if commands:
        status.problems += host.obstacles(str(folder), commands)
    elif not status.problems:
        status.problems.append(f"no call is checked until you run `passdown hook install {name} --user`")

    sessions = [notes for notes in every_session() if Path(notes.folder).name.startswith(f"{name}-")]

    def latest(*names: str) -> dict[str, Json] | None:
        found = (notes.get(each) for notes in sessions for each in names)
        return max(
            (each for each in found if each.get("root") == project.root), key=lambda each: each["at"], default=None
        )

    status.last_event = (latest("fired", "checked") or {}).get("at")
    status.last_check = (latest("checked") or {}).get("at")
    status.last_restored = latest("restored")
    if commands and not status.problems and status.last_event is None and _ran_since_install(status, folder):
        status.problems.append("a session has run here since the install, and no hook fired: restart it")
    return status


def commands_of(host: Host, folder: Path, status: HostStatus | None = None) -> list[str]:
    """Passdown's commands in the settings that the host reads in this folder."""
    status, commands, events = status or HostStatus(host.name), list[str](), set[str]()
    for path in host.settings_files(str(folder)):
        try:
            found = installing.installed(host, Path(path))
        except SettingsError as error:
            status.problems.append(str(error))
            continue
        status.files += [path] * bool(found)
        commands += found.values()
        events |= found.keys()
    if commands and (missing := [event for event in host.events if event not in events]):
        status.problems.append(f"there is no hook for {', '.join(missing)}: install again")
    return list(dict.fromkeys(commands))


def _ran_since_install(status: HostStatus, folder: Path) -> bool:
    log = next(logs_for(folder, (status.host,)), None)
    return bool(log and log.written > max(Path(path).stat().st_mtime for path in status.files) + _SLACK_SECONDS)
