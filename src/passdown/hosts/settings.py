"""Adding Passdown's hooks to a host's JSON settings, and taking them out, with all else left as it was."""

import json
import os
import re
import shlex
import shutil
import tempfile
from collections.abc import Callable
from copy import deepcopy
from pathlib import Path

from passdown.contract import Json, PassdownError
from passdown.hosts.host import Host

# If Passdown cannot even start, the shell ends with a status that would let the call through.
_OR_BLOCK = " || { echo 'Passdown could not check this call, so it did not run.' >&2; exit 2; }"
_INDENT = re.compile(r'\n([ \t]{1,16})"')


class SettingsError(PassdownError, ValueError):
    """A host's settings file cannot be read or written. It has been left as it was."""


def add_hooks(host: Host, path: Path, command: list[str]) -> bool:
    """Whether the file changed."""

    def add(hooks: dict[str, Json]) -> None:
        for event in host.events:
            line = shlex.join(command) + _OR_BLOCK * (event == host.gate_event)
            groups = hooks.setdefault(event, [])
            ours = [handler for group in groups for handler in group.get("hooks", ()) if _is_ours(handler, host.name)]
            for handler in ours:
                handler["command"] = line
            if not ours:
                groups.append({"hooks": [{"type": "command", "command": line}]})

    return _edit(path, add)


def remove_hooks(host: Host, path: Path) -> bool:
    def remove(hooks: dict[str, Json]) -> None:
        for event, groups in _by_event(hooks).items():
            for group in list(groups):
                others = [handler for handler in group.get("hooks", ()) if not _is_ours(handler, host.name)]
                if others != group.get("hooks", []):
                    group["hooks"] = others
                    if not others:
                        groups[:] = [each for each in groups if each is not group]
                    if not groups:
                        del hooks[event]

    return _edit(path, remove)


def hooks_in(host: Host, path: Path) -> dict[str, str]:
    """Passdown's command for each event that has one."""
    found: dict[str, str] = {}

    def look(hooks: dict[str, Json]) -> None:
        for event, groups in _by_event(hooks).items():
            handlers = (handler for group in groups for handler in group.get("hooks", ()))
            found.update((event, handler["command"]) for handler in handlers if _is_ours(handler, host.name))

    _edit(path, look)
    return found


def _is_ours(handler: dict[str, Json], host: str) -> bool:
    """A user's own script or pipeline may mention Passdown too, so this takes only what `install` writes."""
    command = str(handler.get("command", "")).removesuffix(_OR_BLOCK)
    try:
        program, *words = shlex.split(command)
    except ValueError:
        return False
    if shlex.join([program, *words]) != command or words[-2:] != ["hook", host]:
        return False
    if len(words) == 2:
        return Path(program).name.lower() in ("passdown", "passdown.exe")
    return words[:-2] in (["-m", "passdown"], ["-P", "-m", "passdown"])


def _edit(path: Path, change: Callable[[dict[str, Json]], None]) -> bool:
    try:
        text = _text_of(path)
        settings = json.loads(text.removeprefix("\ufeff").strip() or "{}", object_pairs_hook=_without_repeats)
        hooks = deepcopy(_checked_hooks(settings))
        change(hooks)
        if hooks == settings.get("hooks", {}):
            return False
        settings["hooks"] = hooks
        if not hooks:
            del settings["hooks"]
        if settings or path.is_symlink():
            write_whole(path.resolve(), _written_like(text, settings))
        else:
            path.unlink()
    except (OSError, ValueError, RecursionError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise SettingsError(f"{path} was left as it is, because it cannot be edited: {cause}") from None
    return True


def _text_of(path: Path) -> str:
    try:
        return path.read_bytes().decode()
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except UnicodeDecodeError:
        raise ValueError("it is not saved as UTF-8") from None


def _without_repeats(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    found: dict[str, Json] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"it has the key {key!r} twice")
        found[key] = value
    return found


def _checked_hooks(settings: Json) -> dict[str, Json]:
    hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
    if not isinstance(hooks, dict):
        raise ValueError("it must be a JSON object, and so must its hooks")
    for event, groups in _by_event(hooks).items():
        if not (_are_objects(groups) and all(_are_objects(group.get("hooks", [])) for group in groups)):
            raise ValueError(f"hooks.{event} must be a list of objects, each with a list of hooks")
    return hooks


def _by_event(hooks: dict[str, Json]) -> dict[str, Json]:
    """Gemini CLI has kept its switches beside the events."""
    return {key: value for key, value in hooks.items() if key not in ("enabled", "disabled", "notifications")}


def _are_objects(value: Json) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _written_like(original: str, settings: Json) -> bytes:
    indent = _INDENT.search(original)
    text = json.dumps(settings, indent=indent[1] if indent else 2, ensure_ascii=False, allow_nan=False)
    text = "\ufeff" * original.startswith("\ufeff") + text + "\n" * (original.endswith("\n") or not original)
    return (text.replace("\n", "\r\n") if "\r\n" in original else text).encode(errors="backslashreplace")


def write_whole(path: Path, content: bytes) -> None:
    """A running host may read the file at any moment, or the machine may stop, so it appears whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
