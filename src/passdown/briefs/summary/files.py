"""The files that were changed, and those that were read lately, as one short list each."""

from passdown.briefs.pieces import Piece
from passdown.briefs.summary.telling import Telling
from passdown.contract import Call
from passdown.contract.text import one_line

_MOST_CHANGED, _MOST_READ = 150, 40


class _Folder(Piece):
    __slots__ = ()

    def render(self) -> str:
        names = sorted(child.text for child in self.children if child.chosen)
        return self.text + (f"{{{', '.join(names)}}}" if len(names) > 1 and self.text else ", ".join(names))


class _List(Piece):
    __slots__ = ("total",)
    total: int

    def render(self) -> str:
        folders = sorted(folder.render() for folder in self.children if any(file.chosen for file in folder.children))
        left = self.total - sum(file.chosen for folder in self.children for file in folder.children)
        return f"{self.text} {', '.join(folders)}{f' and {left:,} more' * bool(left)}"


def file_lists(telling: Telling) -> tuple[list[Piece], list[Piece]]:
    """The lists of changed files, and that of the others."""
    changed: dict[str, Call] = {}
    read: dict[str, Call] = {}
    for call in reversed(telling.view.of(Call)):
        for path in call.files_changed:
            changed.setdefault(path, call)
        for path in call.files_read if len(read) < 4 * _MOST_READ else ():
            read.setdefault(path, call)
    where = f" in {one_line(telling.root)}" * bool(telling.root)
    removed = {path: call for path, call in telling.story.removed.items() if call.id in telling.new}
    there = {path: call for path, call in changed.items() if path not in removed}
    changes = _listed(telling, f"Changed{where}:", there, _MOST_CHANGED, 4.0)
    changes += _listed(telling, f"Deleted or moved{where * (not changes)}:", removed, _MOST_READ, 3.5)
    unchanged = {path: call for path, call in read.items() if path not in changed}
    return changes, _listed(telling, f"Read{where * (not changes)}:", unchanged, _MOST_READ, 3.0)


def _listed(telling: Telling, label: str, files: dict[str, Call], most: int, worth: float) -> list[Piece]:
    if not files:
        return []
    listed = _List(label, section="files", order=-worth)
    listed.total = len(files)
    folders: dict[str, Piece] = {}
    seen: set[str] = set()
    for given, call in list(files.items())[:most]:
        [path] = telling.paths([given])
        if path in seen:  # One file, by a relative and by a full path.
            listed.total -= 1
            continue
        seen.add(path)
        folder, slash, name = path.rpartition("/")
        if folder not in folders:
            folders[folder] = listed.add(_Folder(folder + slash), inline=True)
        value = worth * telling.fade(call, 30, 0.4) * (len(name) + 8) / 100
        value *= 0.3 if path.startswith("/tmp/") else 1
        folders[folder].add(Piece(name, value, entries=(call.id,), whole=False), inline=True)
    return [listed]
