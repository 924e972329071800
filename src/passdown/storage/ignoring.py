"""Keeping a store out of Git. It holds what agents saw and ran, secrets included."""

import os
import re
from contextlib import suppress
from pathlib import Path

FOLDER = ".passdown"
_ENDINGS = ("", "-wal", "-shm", "-journal", "-lock")


def keep_out_of_git(store: Path, *, made_folder: bool) -> None:
    """No file that the user commits is changed."""
    with suppress(OSError):  # A repository that cannot be written to cannot stage anything either.
        if store.parent.name == FOLDER:
            _add(store.with_name(".gitignore"), ["*"])
        elif made_folder:
            _add(store.with_name(".gitignore"), _patterns(store.name))
        elif top := next((folder for folder in store.parents if os.path.lexists(folder / ".git")), None):
            _add(_git_folder(top) / "info" / "exclude", _patterns(store.relative_to(top).as_posix()))


def _patterns(path: str) -> list[str]:
    literal = re.sub(r"[\\*?\[ ]", r"\\\g<0>", path).replace("\n", "?")
    return [f"/{literal}{ending}" for ending in _ENDINGS]


def _git_folder(top: Path) -> Path:
    """In a submodule or a linked work tree, `.git` is a file that names the folder."""
    folder = top / ".git"
    if folder.is_file():
        folder = top / _text(folder).removeprefix("gitdir:").strip()
    return folder / _text(folder / "commondir").strip()


def _add(file: Path, patterns: list[str]) -> None:
    text = _text(file)
    if missing := [each for each in patterns if each not in text.splitlines()]:
        file.parent.mkdir(exist_ok=True)
        with file.open("ab") as opened:
            opened.write(os.fsencode("\n" * (text[-1:] not in ("", "\n")) + "\n".join(missing) + "\n"))


def _text(file: Path) -> str:
    return os.fsdecode(file.read_bytes()) if file.exists() else ""
