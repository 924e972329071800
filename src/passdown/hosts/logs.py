"""Finding the newest log of any host for a folder."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from passdown.contract import PassdownError, TranscriptError
from passdown.hosts.clients import host_named
from passdown.hosts.host import Host
from passdown.hosts.log_files import size_of
from passdown.known_hosts import HOST_NAMES
from passdown.transcripts import read_transcript

_SMALL_LOG = 256 * 1024


class NoLog(PassdownError, LookupError):
    """No host has a conversation for this folder."""


class Log(NamedTuple):
    host: Host
    name: str
    """A file's path, or a session's id."""
    written: float

    @property
    def source(self) -> object:
        """What `read_transcript` takes."""
        return self.host.source(self.name)


def latest_log(folder: str | os.PathLike[str] = ".") -> Log:
    """The newest conversation in this folder, or else in the nearest folder above it in its repository.

    The session that is running this code is left out: an agent that asks wants the one before it.
    """
    hosts = list(map(host_named, HOST_NAMES))
    running = [session for host in hosts if (session := os.environ.get(host.session_variable))]
    inside = {host.name for host in hosts if os.environ.get(host.inside_variable)}
    for log in logs_for(folder):
        if log.host.name in inside:
            inside.remove(log.host.name)
        elif not log.name.removesuffix(".jsonl").endswith(tuple(running)):
            return log
    start = Path(folder).resolve()
    *others, last = (host.title for host in hosts)
    raise NoLog(f"there is no {', '.join(others)} or {last} log for {start}: give the log's path")


def logs_for(folder: str | os.PathLike[str], hosts: tuple[str, ...] = HOST_NAMES) -> Iterator[Log]:
    """Those in which the user said something, the nearest folder's first and then the newest first."""
    for place in map(str, _within_repository(Path(folder).resolve())):
        found = [log for name in hosts for log in _candidates(host_named(name), place)]
        for log in sorted(found, key=lambda each: each.written, reverse=True):
            if log.host.is_session_in(log.name, place) and _has_user_turn(log):
                yield log


def _candidates(host: Host, folder: str) -> list[Log]:
    try:
        return [Log(host, name, written) for written, name in host.logs(folder)]
    except TranscriptError:  # One host's damaged database does not hide the others' logs.
        return []


def _within_repository(start: Path) -> list[Path]:
    folders = [start, *start.parents]
    top = next((place for place, folder in enumerate(folders) if os.path.lexists(folder / ".git")), 0)
    return folders[: top + 1]


def _has_user_turn(log: Log) -> bool:
    """Opening a client and closing it again leaves a log too."""
    try:
        return size_of(log.name) > _SMALL_LOG or any(turn.role == "user" for turn in read_transcript(log.source).turns)
    except (OSError, TranscriptError):
        return False
