"""One module for each of the other tools' formats."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from passdown.contract import Entry, UsageError
from passdown.interchange.items import Collector
from passdown.interchange.snapshot import Snapshot

MODULES = {"aahp": "aahp", "esaa": "esaa", "yaml": "state_file", "unihodl": "unihodl"}
FOLDER_MARKS = {"aahp": (".ai/handoff", "MANIFEST.json"), "esaa": (".conversation-esaa", "activity.jsonl")}


class Format(NamedTuple):
    holds: Callable[[Entry], tuple[str, ...]]
    """The fields of an entry that come back from an import. Empty if the entry cannot be written at all."""
    write: Callable[[Snapshot, Path, bool], dict[Path, str]]
    """Given where it goes and whether to redact, the text of each file, in the order to write them."""
    read: Callable[[Any], Collector]
    """Given a `Folder`, or a single file's text."""
    folder: tuple[str, ...] = ()
    """Its place in a project, if it is a folder."""


def format_named(name: str) -> Format:
    if name not in MODULES:
        raise UsageError(f"the format must be one of {', '.join(MODULES)}, not {name!r}")
    found: Format = import_module(f"{__name__}.{MODULES[name]}").FORMAT
    return found
