"""Looking into a log of JSON lines without reading it as a transcript. A log that cannot be read is an empty one."""

import json
import os

# ruff: noqa: PTH113, PTH123, PTH202, PTH204

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any


def lines_of(log: str, start: int = 0, end: int | None = None) -> "Iterator[bytes]":
    try:
        if not os.path.isfile(log):
            return
        with open(log, "rb") as file:
            file.seek(start)
            for line in file:
                if end is not None and (start := start + len(line)) > end:
                    return
                yield line
    except (OSError, ValueError):
        return


def last_lines(log: str, most_bytes: int) -> list[bytes]:
    """Newest first."""
    return list(lines_of(log, max(0, size_of(log) - most_bytes)))[::-1]


def field(line: bytes, *path: str) -> "Any":
    try:
        value = json.loads(line)
        for key in path:
            value = value[key]
    except (ValueError, RecursionError, LookupError, TypeError):
        return None
    return value


def size_of(log: str) -> int:
    try:
        return os.path.getsize(log)
    except (OSError, ValueError):
        return 0


def dated(logs: "Iterable[str]") -> "Iterator[tuple[float, str]]":
    for log in logs:
        try:
            yield os.path.getmtime(log), log
        except OSError:
            continue


def matching(folder: str, pattern: str) -> list[str]:
    import glob

    return glob.glob(f"{glob.escape(folder)}/{pattern}", recursive=True)  # noqa: PTH207


def same_folder(named: object, folder: str) -> bool:
    return isinstance(named, str) and "\0" not in named and os.path.realpath(named) == folder
