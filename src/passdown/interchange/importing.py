"""Reading another tool's files as entries."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from passdown.contract import Entry, Rule, digest
from passdown.interchange import disk
from passdown.interchange.errors import InterchangeError, located
from passdown.interchange.formats import FOLDER_MARKS, format_named
from passdown.rules.fields import slips_in
from passdown.runs import Run, Store

_SIGNS = {
    "run": r'"format"\s*:\s*"passdown-run"',
    "handoff": r'"format"\s*:\s*"passdown-handoff"',
    "receipt": r'"brief_digest"\s*:',
    "unihodl": r'"reasoning_thread"\s*:|"captured_at"\s*:',
    "yaml": r'(?mi)^next[ _-]session[ \t]*:|"next_session"\s*:',
}


@dataclass(frozen=True)
class Imported:
    format: str
    entries: tuple[Entry, ...]
    warnings: tuple[str, ...]

    def start(self, store: Store) -> Run:
        """A run with these entries. Importing the same files again gives the same run."""
        key = f"{self.format}:{digest([entry.to_json() for entry in self.entries])[7:39]}"
        return store.start_from(self.entries, key=key)


def read_files(path: str | os.PathLike[str], format: str | None = None) -> Imported:
    """Check and read an `aahp` or `esaa` folder, or the project that holds one, or a `yaml` or `unihodl` file."""
    given, name = Path(path), format or detect_format(path)
    chosen = format_named(name)
    with located(given):
        if chosen.folder:
            outer = given.parent if given.is_file() else given
            inner = outer.joinpath(*chosen.folder)
            found = chosen.read(disk.Folder(inner if os.path.lexists(inner) else outer, within=outer))
        else:
            found = chosen.read(disk.text_of_file(given))
    rules = (entry for entry in found.entries if isinstance(entry, Rule))
    # Warnings and not errors, since a run may have had such a rule on purpose, and its export must come back.
    doubts = (f"rule {rule.id}: {slip}" for rule in rules for slip in slips_in(vars(rule)))
    return Imported(name, tuple(found.entries), (*found.warnings, *doubts))


def detect_format(path: str | os.PathLike[str]) -> str:
    """One of the formats of `read_files`, or Passdown's own `run`, `handoff` or `receipt`."""
    given = Path(path)
    if not os.path.lexists(given):
        raise InterchangeError(f"there is no file or folder {given}")
    if given.is_dir():
        found = [name for name, marks in FOLDER_MARKS.items() if any(os.path.lexists(given / each) for each in marks)]
        if len(found) != 1:
            holds = "both an AAHP and an ESAA folder: say which format" if found else "no AAHP or ESAA folder"
            raise InterchangeError(f"{given} holds {holds}")
        return found[0]
    for name, marks in FOLDER_MARKS.items():
        if given.name in marks:
            return name
    if given.suffix.lower() in (".yaml", ".yml"):
        return "yaml"
    if _opens_as_run(given):  # It may be too large to search.
        return "run"
    with located(given):
        text = disk.text_of_file(given)
    for name, sign in _SIGNS.items():
        if re.search(sign, text):
            return name
    raise InterchangeError(f"{given} is not an exported run, a handoff file, a YAML state file or a resume context")


def _opens_as_run(path: Path) -> bool:
    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        return b'"passdown-run"' in file.read(40)
