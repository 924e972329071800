"""Where a session's rules and store are."""

import os

from passdown.checkouts import main_checkout

# pathlib takes as long to import as Python takes to start.
# ruff: noqa: PTH100, PTH103, PTH111, PTH118, PTH120, PTH123, PTH208

RULES_FILE = "passdown.toml"
STATE_FOLDER = ".passdown"


class Project:
    def __init__(self, root: str) -> None:
        self.root = root
        self.rules = os.path.join(root, RULES_FILE)
        self.has_rules = _is_there(self.rules)
        self.folder = os.path.join(root, STATE_FOLDER)
        self.store = os.environ.get("PASSDOWN_URL", "").strip() or os.path.join(self.folder, "passdown.db")
        self.store_is_file = "://" not in self.store
        if self.store_is_file:
            self.store = os.path.realpath(os.path.join(root, os.path.expanduser(self.store)))

    @property
    def in_use(self) -> bool:
        """Whether a rule could be anywhere. Deleting the file lifts none that the store has taken in."""
        return self.has_rules or not self.store_is_file or _is_there(self.store)

    def misnamed_rules(self) -> list[str]:
        """A warning for each file that seems meant as the rules, and is not read."""
        try:
            names = [] if self.has_rules else sorted(os.listdir(self.root))
        except (OSError, ValueError):
            return []
        near = [name for name in names if name.lower().removeprefix(".").removesuffix(".txt") == RULES_FILE]
        return [f"{name} is not read, so its rules stop nothing: rename it to {RULES_FILE}" for name in near]

    def make_folder(self) -> None:
        """The store holds what agents ran, which should not be committed by accident."""
        os.makedirs(self.folder, mode=0o700, exist_ok=True)
        ignore = os.path.join(self.folder, ".gitignore")
        if not _is_there(ignore):
            with open(ignore, "w", encoding="utf-8") as file:
                file.write("*\n")


def find_root(*starts: str) -> str:
    """The nearest folder with a rules file, or else with a store or a repository, or else the first start.

    A worktree that lacks the rules file, as it does until that is committed, goes by its main checkout.
    """
    whole = [os.path.abspath(start) for start in starts if start]
    folders = [folder for start in whole for folder in upwards(start)]
    return (
        _marked(folders, RULES_FILE) or _in_main_checkout(whole) or _marked(folders, STATE_FOLDER, ".git") or whole[0]
    )


def _in_main_checkout(starts: list[str]) -> str:
    return _marked(
        [folder for main in filter(None, map(main_checkout, starts)) for folder in upwards(main)], RULES_FILE
    )


def _marked(folders: list[str], *marks: str) -> str:
    return next((each for each in folders if any(_is_there(os.path.join(each, mark)) for mark in marks)), "")


def upwards(folder: str) -> list[str]:
    folders = [folder]
    while (parent := os.path.dirname(folders[-1])) != folders[-1]:
        folders.append(parent)
    return folders


def _is_there(path: str) -> bool:
    """Unlike `os.path.exists`, this does not take a broken link or a closed folder for "no rules"."""
    try:
        os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return False
    return True
