"""The same folder in the other checkouts of a Git repository. Git is not run, as this comes before tool calls."""

import os

# ruff: noqa: PTH118, PTH119, PTH120, PTH123, PTH208


def main_checkout(folder: str) -> str:
    """This folder's twin in the main checkout, if it is in a linked worktree."""
    top, shared = _repository(folder)
    main = os.path.dirname(shared)
    if os.path.basename(shared) != ".git" or main == top:
        return ""
    return os.path.normpath(os.path.join(main, os.path.relpath(folder, top)))


def checkouts(folder: str) -> list[str]:
    """This folder, and its twin in each other checkout."""
    top, shared = _repository(folder)
    linked = os.path.join(shared, "worktrees")
    try:
        names = sorted(os.listdir(linked)) if shared else []
    except OSError:
        names = []
    marks = (_pointed_to(os.path.join(linked, name, "gitdir")) for name in names)
    twins = [os.path.join(os.path.dirname(mark), os.path.relpath(folder, top)) for mark in marks if mark]
    return list(dict.fromkeys(filter(None, [folder, main_checkout(folder), *map(os.path.normpath, twins)])))


def _repository(folder: str) -> tuple[str, str]:
    """The top of the checkout, and the Git folder that all checkouts share."""
    while not os.path.lexists(mark := os.path.join(folder, ".git")):
        if os.path.dirname(folder) == folder:
            return "", ""
        folder = os.path.dirname(folder)
    own = _pointed_to(mark)
    return folder, (_pointed_to(os.path.join(own, "commondir")) or own) if own else mark


def _pointed_to(path: str) -> str:
    try:
        with open(path, "rb") as file:
            target = os.fsdecode(file.read(8192)).removeprefix("gitdir:").strip()
    except (OSError, ValueError):
        return ""
    return os.path.normpath(os.path.join(os.path.dirname(path), target))
