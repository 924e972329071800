"""What a session's rules could concern, saved so that any other call need not open the store.

A list holds for as long as the rules file has the same bytes and nobody has written to the store. A list that is
missing, damaged or out of date only costs time: the gate is asked.
"""

import json
import os
from fnmatch import fnmatchcase

from passdown.hosts.event import BEFORE_CALL, SHELL_TOOLS, Event
from passdown.hosts.project import Project

# ruff: noqa: PTH105, PTH113, PTH116, PTH118, PTH123

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MOST_SESSIONS = 16
# The hosts' own tools that neither run a command nor change a file.
_LOOKS = frozenset(
    "read grep glob ls webfetch websearch todowrite task agent update_plan view_image read_file read_many_files "
    "list_directory grep_search web_fetch google_web_search write_todos invoke_agent complete_task".split()
)


class Watchlist:
    def __init__(self, project: Project, event: Event) -> None:
        self._project = project
        self._event = event
        self._key = event.key
        self._path = os.path.join(project.folder, "watchlist.json")
        # Read before the store takes the rules in, so that an edit in between is noticed next time.
        self._rules = _content(project.rules) if project.has_rules else None

    def stamp(self) -> list[object] | None:
        """What a list depends on. There is no cheap way to tell that a database server is unchanged."""
        store = self._project.store
        return [self._rules, store, _version(store), _version(f"{store}-wal")] if self._project.store_is_file else None

    def rules_out(self) -> bool:
        """Whether it is certain that no rule could stop this call or, once it has run, depends on it."""
        name = self._event.tool.casefold()
        names = (name, "bash") if name in SHELL_TOOLS else (name,)
        try:
            watched = self._current(self.stamp())[self._key]
            before = self._event.name == BEFORE_CALL
            patterns = watched["gated" if before else "recorded"]
            if any(_matches(pattern.casefold(), each) for pattern in patterns for each in names):
                return False
            if not before:
                return name in _LOOKS or not watched["follows_edits"]
            return not watched["rules"] or (name in _LOOKS and not watched["named"])
        except (LookupError, TypeError, AttributeError, ValueError):
            return False

    def lets_pass(self) -> bool:
        """The slower test, which reads the command, the paths and the conditions. It still needs no store."""
        watched = self._current(self.stamp()).get(self._key)
        if not watched:
            return False
        from passdown.contract import Rule
        from passdown.hosts.open_shells import opens_unseen_shell
        from passdown.rules import Policy, Proposal, Settings
        from passdown.rules.judging import passes_anyway

        event = self._event
        try:
            policy = Policy(Settings(**watched["settings"]), [Rule(**rule) for rule in watched["rules"]])
            is_counted = event.tool.casefold() in watched["counted"]
        except (LookupError, TypeError, ValueError):
            return False
        call = Proposal(event.agent, event.tool, event.arguments, event.folder, self._project.store)
        if is_counted or not policy.rules or opens_unseen_shell(event, policy, call):
            return False
        return passes_anyway(policy, call)

    def is_current(self) -> bool:
        return self._key in self._current(self.stamp())

    def save(self, stamp: list[object], watched: dict[str, object]) -> None:
        """Take the stamp before reading the rules."""
        others = list(self._current(stamp).items())[-_MOST_SESSIONS:]
        sessions = {**dict(others), self._key: watched}
        self._project.make_folder()
        draft = f"{self._path}.{os.getpid()}"
        with open(draft, "w", encoding="ascii") as file:
            json.dump({"stamp": stamp, "sessions": sessions}, file)
        os.replace(draft, self._path)

    def _current(self, stamp: list[object] | None) -> "dict[str, Any]":
        try:
            with open(self._path, "rb") as file:
                saved = json.load(file)
            return dict(saved["sessions"]) if stamp and saved["stamp"] == stamp else {}
        except (OSError, ValueError, LookupError, TypeError):
            return {}


def _matches(pattern: str, tool: str) -> bool:
    return pattern == tool or (not pattern.isidentifier() and fnmatchcase(tool, pattern))


def _content(path: str) -> str:
    if not os.path.isfile(path):
        raise ValueError(f"{path} is not a file that can be read")
    with open(path, encoding="latin-1", newline="") as file:
        return file.read()


def _version(path: str) -> list[int] | None:
    try:
        found = os.stat(path)
    except FileNotFoundError:
        return None
    # A reader makes an empty write-ahead log, and takes it away again.
    return [found.st_ino, found.st_size, found.st_mtime_ns] if found.st_size else None
