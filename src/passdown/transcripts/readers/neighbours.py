"""Sub-agent logs, which lie in files near the main log."""

import os
from collections.abc import Callable, Iterable

from passdown.contract.errors import TranscriptError
from passdown.transcripts.builder import Builder
from passdown.transcripts.containers import find_conversations
from passdown.transcripts.fields import Record
from passdown.transcripts.model import Transcript
from passdown.transcripts.parsing import ParsedFile

# pathlib takes longer to import than a small log takes to read.
# ruff: noqa: PTH113, PTH118, PTH119, PTH120, PTH208


def is_plain_name(name: str) -> bool:
    """Whether an id from a log can be part of a file's name without leading anywhere else."""
    return 0 < len(name) < 200 and name.replace("-", "").replace("_", "").isalnum()


def find_log(log: str, names: Iterable[str]) -> str | None:
    """The first of these files, zipped or not, that is really inside the log's folder and is not the log."""
    folder = os.path.realpath(os.path.dirname(log))
    for name in names:
        for suffix in ("", ".gz"):
            path = os.path.join(folder, name + suffix)
            if os.path.isfile(path):
                path = os.path.realpath(path)
                if path.startswith(os.path.join(folder, "")) and path != os.path.realpath(log):
                    return path
    return None


def names_in(log: str, folder: str) -> list[str]:
    """The files in a folder beside the log, as `find_log` takes them."""
    try:
        return sorted(f"{folder}/{name}" for name in os.listdir(os.path.join(os.path.dirname(log), folder)))
    except OSError:
        return []


def log_name(log: str) -> str:
    return os.path.basename(log).partition(".")[0]


def subagent_builder(parent: Builder, name: str) -> Builder:
    """It has no path, so a sub-agent's log never leads to further files."""
    out = Builder(parent.format)
    out.delegator, out.agent = parent.agent, name or out.agent
    return out


def read_log(
    parent: Builder, path: str, name: str, read: Callable[[Iterable[Record], Builder], None]
) -> Transcript | None:
    """A sub-agent's conversation. A log that cannot be read costs a warning, not the main transcript."""
    out = subagent_builder(parent, name)
    try:
        file = ParsedFile(path)
        if found := next(find_conversations(file.values()), None):
            out.wrapper = found.wrapper
            read((record for record in found.records if isinstance(record, dict)), out)
    except TranscriptError as error:
        parent.warnings.append(f"skipped the sub-agent log {os.path.basename(path)}: {error}")
        return None
    out.warnings += file.warnings
    return out.finish() if out.turns else None
