"""The other logs that a Codex log refers to: the one that it was forked from, and those of its sub-agents."""

import os
from collections.abc import Iterable, Iterator

from passdown.contract.patterns import lazy_pattern
from passdown.transcripts.builder import Builder
from passdown.transcripts.fields import Record, dig, integer, mapping, string
from passdown.transcripts.parsing import ParsedFile
from passdown.transcripts.readers.neighbours import find_log, is_plain_name

# ruff: noqa: PTH100, PTH118, PTH120, PTH207
_DAY_FOLDER = lazy_pattern(r"(.*)[/\\]\d{4}[/\\]\d\d[/\\]\d\d")
_MOST_FORKS = 50


def log_of(log: str | None, thread: str) -> str | None:
    """Codex files each log under its day, so the search covers the other days."""
    if not (log and is_plain_name(thread)):
        return None
    from glob import glob

    folder = os.path.dirname(os.path.abspath(log))
    dated = _DAY_FOLDER.fullmatch(folder)
    root, days = (dated[1], "*/*/*/") if dated else (folder, "")
    return find_log(os.path.join(root, "log"), sorted(glob(f"{days}*{thread}.jsonl*", root_dir=root)))


def with_earlier_turns(records: Iterable[Record], out: Builder, depth: int = 0) -> Iterator[Record]:
    """A fork's log starts where it left its parent's, and does not repeat what came before."""
    rest = iter(records)
    for opening in rest:
        meta = mapping(opening.get("payload"))
        end = integer(meta.get("forked_from_ordinal_exclusive"))
        if end and opening.get("ordinal") == end and not dig(meta, "source", "subagent"):
            parent = string(meta.get("forked_from_id"))
            if depth < _MOST_FORKS and (path := log_of(out.path, parent)):
                earlier = (mapping(value) for value in ParsedFile(path).values())
                before = (record for record in earlier if (integer(record.get("ordinal")) or 0) < end)
                yield from with_earlier_turns(before, out, depth + 1)
            else:
                out.warnings.append(
                    f"this is a fork, and its earlier turns are missing: no log of {parent[:40]!r} is near"
                )
        yield opening
        yield from rest
