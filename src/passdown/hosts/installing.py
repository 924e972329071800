"""Putting Passdown into a host's settings, for one project or for all of a user's, and taking it out."""

import json
import os
import re
import shlex
import shutil
import sys
import sysconfig
from importlib.resources import files
from pathlib import Path

from passdown.hosts import settings
from passdown.hosts.clients import host_named
from passdown.hosts.host import Host
from passdown.hosts.settings import SettingsError
from passdown.known_hosts import HOST_NAMES

_PLUGIN_MARK = "// Written by `passdown hook install`"
_PLUGIN_COMMAND = re.compile(r"^const COMMAND = (\[.*\])$", re.MULTILINE)


def found_hosts(root: Path) -> list[str]:
    """Those that are on the PATH, or have a folder of settings here or in the user's home."""

    def is_used(host: Host) -> bool:
        folders = (Path(host.home()), root / Path(host.shared_settings).parts[0])
        return bool(shutil.which(host.program)) or any(folder.is_dir() for folder in folders)

    return [name for name in HOST_NAMES if is_used(host_named(name))]


def install(name: str, root: Path | None, *, shared: bool = False) -> tuple[Path, bool]:
    """The file that has the hooks, and whether it changed.

    With no `root`, they are for all of the user's projects. With `shared`, they name no path of this machine.
    """
    host = host_named(name)
    command = [*(["passdown"] if shared else _launcher()), "hook", name]
    if root is None:
        path = Path(host.home(), host.user_settings)
    else:
        top = os.fspath(root) if shared else host.settings_root(os.fspath(root.absolute()))
        path = Path(top, host.shared_settings if shared else host.private_settings)
    is_new = not path.exists()
    changed = settings.add_hooks(host, path, command) if host.events else _write_plugin(host, path, command)
    if root:
        host.after_install(os.fspath(root.absolute()), os.fspath(path), is_new=is_new, shared=shared)
    return path, changed


def uninstall(name: str, root: Path | None) -> list[Path]:
    """The files that changed."""
    host = host_named(name)
    user, *project = map(Path, host.settings_files(os.fspath((root or Path()).absolute())))
    own = [root / host.shared_settings] if root else []  # In a worktree, this is not the file that Codex loads.
    paths = dict.fromkeys([*project, *map(Path.absolute, own)]) if root else [user]
    changed = [path for path in paths if (settings.remove_hooks(host, path) if host.events else _remove_plugin(path))]
    for path in changed:
        host.after_uninstall(os.fspath(path))
    return changed


def installed(host: Host, path: Path) -> dict[str, str]:
    """Passdown's command for each event that has one in this file."""
    if host.events:
        return settings.hooks_in(host, path)
    found = _PLUGIN_COMMAND.search(_plugin_at(path))
    return {host.gate_event: shlex.join(json.loads(found[1]))} if found else {}


def _launcher() -> list[str]:
    """By its full path, since the host may not be started from this environment."""
    script = shutil.which("passdown", path=sysconfig.get_path("scripts"))
    # -P keeps the project's own modules from standing in for Python's.
    return [script] if script else [sys.executable, "-P", "-m", "passdown"]


def _write_plugin(host: Host, path: Path, command: list[str]) -> bool:
    template = files("passdown.hosts.clients").joinpath(f"{host.name}.js").read_text("utf-8")
    text = _PLUGIN_COMMAND.sub(lambda _: f"const COMMAND = {json.dumps(command)}", template)
    if (before := _plugin_at(path)) == text:
        return False
    if not before and path.exists():
        raise SettingsError(f"{path} was left as it is, because Passdown did not write it")
    settings.write_whole(path.resolve(), text.encode())
    return True


def _remove_plugin(path: Path) -> bool:
    if is_ours := bool(_plugin_at(path)):
        path.unlink()
    return is_ours


def _plugin_at(path: Path) -> str:
    text = path.read_text("utf-8", "replace") if path.is_file() else ""
    return text if text.startswith(_PLUGIN_MARK) else ""
