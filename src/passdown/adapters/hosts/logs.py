"""Finding the newest Claude Code or Codex log for a folder."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from passdown.contract import PassdownError, TranscriptError
from passdown.transcripts import read_transcript
from passdown.transcripts.fields import dig

_RUNNING_SESSIONS = ("CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID")
_LONGEST_FOLDER_NAME = 200  # Claude Code ends a longer one with a hash.
_OPENING_LINES = 200
_SMALL_LOG = 256 * 1024


class NoLog(PassdownError, LookupError):
    """Neither host has a conversation for this folder."""


def latest_log(folder: str | os.PathLike[str] = ".") -> Path:
    """The newest conversation that began in this folder, or else in the nearest folder above it in its repository.

    The session that is running this code is left out: an agent that asks wants the one before it.
    """
    claude = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude", "projects")
    codex = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex", "sessions")
    running = tuple(f"{session}.jsonl" for name in _RUNNING_SESSIONS if (session := os.environ.get(name)))
    rollouts = list(codex.rglob("rollout-*.jsonl"))
    start = Path(folder).resolve()
    for place in _within_repository(start):
        for log in sorted([*_claude_logs(claude, place), *rollouts], key=_modified, reverse=True):
            if not log.name.endswith(running) and _began_in(log) == place and _has_user_turn(log):
                return log
    raise NoLog(f"there is no Claude Code or Codex log for {start} in {claude} or {codex}: give the log's path")


def _within_repository(start: Path) -> list[Path]:
    folders = [start, *start.parents]
    top = next((place for place, folder in enumerate(folders) if os.path.lexists(folder / ".git")), 0)
    return folders[: top + 1]


def _claude_logs(projects: Path, folder: Path) -> Iterator[Path]:
    """Different folders can have the same name here, so the log itself has the last word."""
    # The host counts in UTF-16, where some characters are two.
    name = re.sub("[^A-Za-z0-9]", lambda found: "-" * (1 + (found[0] > "\uffff")), str(folder))
    pattern = name if len(name) <= _LONGEST_FOLDER_NAME else f"{name[:_LONGEST_FOLDER_NAME]}*"
    return (log for log in projects.glob(f"{pattern}/*.jsonl") if not log.name.startswith("agent-"))


def _modified(log: Path) -> float:
    try:
        return log.stat().st_mtime
    except OSError:
        return 0


def _began_in(log: Path) -> Path | None:
    """None for a sub-agent's log."""
    with suppress(OSError), log.open("rb") as file:
        for line in islice(file, _OPENING_LINES):
            with suppress(ValueError, RecursionError):
                record = json.loads(line)
                if dig(record, "payload", "source", "subagent"):
                    return None
                if isinstance(cwd := dig(record, "cwd") or dig(record, "payload", "cwd"), str):
                    return Path(os.path.realpath(cwd))
    return None


def _has_user_turn(log: Path) -> bool:
    """Opening a client and closing it again leaves a log too."""
    try:
        return log.stat().st_size > _SMALL_LOG or any(turn.role == "user" for turn in read_transcript(log).turns)
    except (OSError, TranscriptError):
        return False
