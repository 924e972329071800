"""Writing a run in another tool's format, and saying what that format cannot hold."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from passdown.contract import Entry, Rule
from passdown.contract.text import count_of
from passdown.interchange import disk, snapshot
from passdown.interchange.formats import Format, format_named
from passdown.interchange.snapshot import Snapshot, some_of
from passdown.runs import Run

_DETAILS = {
    "author": "author",
    "evidence": "evidence",
    "confidence": "confidence",
    "position": "position",
    "sha256": "content",
    "to": "addressee",
}
_NOUNS = {"call": "tool call", "state": "state change"}


@dataclass(frozen=True)
class Exported:
    files: tuple[Path, ...]
    notes: tuple[str, ...]
    """What the format cannot hold, and what was withheld or changed."""


def export_files(
    source: Run | Sequence[Entry],
    format: str,
    path: str | os.PathLike[str],
    *,
    to: str | None = None,
    overwrite: bool = False,
    redact: bool = True,
) -> Exported:
    """Write a run, or a transcript's entries, as `aahp`, `esaa`, `yaml` or `unihodl`.

    `path` is the project's folder for the first two, and a file for the others. With `to`, the files hold what that
    agent may see.
    """
    chosen, target = format_named(format), Path(path)
    standing = snapshot.take(source, to)
    losses = list(_losses(standing, chosen))
    held = list(filter(chosen.holds, standing.entries))
    left = [entry for entry in standing.entries if not chosen.holds(entry)]
    standing.entries = snapshot.without_secrets(held, standing.notes, left) if redact else held
    if chosen.folder and Path(os.path.realpath(target)).parts[-len(chosen.folder) :] != chosen.folder:
        target = target.joinpath(*chosen.folder)
    files = chosen.write(standing, target, redact)
    disk.write_files(files, overwrite)
    return Exported(tuple(files), (*losses, *standing.notes))


def _losses(standing: Snapshot, chosen: Format) -> Iterator[str]:
    missing: dict[str, list[str]] = {}
    partial: dict[tuple[str, str], list[str]] = {}
    for entry in standing.entries:
        noun, held = _NOUNS.get(entry.kind, entry.kind.replace("_", " ")), chosen.holds(entry)
        if not held:
            missing.setdefault(noun, []).append(entry.id)
        for name, detail in _DETAILS.items() if held and entry.kind != "request" else ():
            if name not in held and getattr(entry, name, None) not in (None, ()):
                partial.setdefault((detail, noun), []).append(entry.id)
    for noun, ids in missing.items():
        yield f"cannot hold {count_of(len(ids), noun)} ({some_of(ids)})"
    for (detail, noun), ids in partial.items():
        yield f"cannot hold the {detail} of {count_of(len(ids), noun)} ({some_of(ids)})"
    if enforced := [rule.id for rule in standing.of(Rule) if rule.enforced]:
        yield f"cannot enforce {some_of(enforced)}: a rule is advisory there, and enforced again once it is imported"
