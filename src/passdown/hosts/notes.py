"""What one hook process leaves for the next, and for `passdown hook status`. No verdict rests on a note being there."""

import json
import os
import time

# ruff: noqa: PTH103, PTH105, PTH108, PTH111, PTH118, PTH123, PTH204, PTH208, SIM105

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_KEPT_SECONDS = 30 * 86400


class Notes:
    """One session's, a small file for each, so that hooks which run side by side overwrite nothing of each other's."""

    def __init__(self, key: str) -> None:
        self.folder = os.path.join(_sessions(), _file_name(key))

    def get(self, name: str) -> "dict[str, Any]":
        try:
            with open(self._path(name), "rb") as file:
                return dict(json.load(file))
        except (OSError, ValueError, TypeError):
            return {}

    def put(self, name: str, **fields: object) -> None:
        draft = os.path.join(self.folder, f".{os.getpid()}")
        try:
            self._make_folder()
            with open(draft, "w", encoding="ascii") as file:
                json.dump({**fields, "at": time.time()}, file)
            os.replace(draft, self._path(name))
        except OSError:
            pass

    def drop(self, name: str) -> None:
        try:
            os.unlink(self._path(name))
        except OSError:
            pass

    def names(self, prefix: str) -> list[str]:
        return [name for name in _listed(self.folder) if name.startswith(prefix)]

    def is_second(self, name: str) -> bool:
        """True for exactly one of two processes that ask with the same name."""
        try:
            self._make_folder()
            open(self._path(name), "x").close()
        except FileExistsError:
            self.drop(name)
            return True
        except OSError:
            pass
        return False

    def _make_folder(self) -> None:
        os.makedirs(self.folder, mode=0o700, exist_ok=True)

    def _path(self, name: str) -> str:
        return os.path.join(self.folder, _file_name(name))


def every_session() -> list[Notes]:
    return [Notes(name) for name in _listed(_sessions())]


def forget_old_sessions() -> None:
    for notes in every_session():
        try:
            is_old = os.path.getmtime(notes.folder) < time.time() - _KEPT_SECONDS
        except OSError:
            continue
        if is_old:
            import shutil

            shutil.rmtree(notes.folder, ignore_errors=True)


def _sessions() -> str:
    return os.path.join(
        os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state"), "passdown", "sessions"
    )


def _listed(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def _file_name(text: str) -> str:
    return "".join(each if each.isascii() and each.isalnum() else "-" for each in text[:150])
