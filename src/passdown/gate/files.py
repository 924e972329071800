"""Keeping a run in step with its rules files. Each file is the truth for its own rules and settings."""

import os
from collections.abc import Iterable, Mapping

from passdown.contract import USER, Json
from passdown.contract.recordable import recordable
from passdown.journal import audiences, rulebook
from passdown.journal import head as heads
from passdown.journal.journal import Journal
from passdown.journal.policy import policy_of
from passdown.journal.view import View
from passdown.rules import Settings
from passdown.rules.rules_file import RulesFile, mark_of, read_rules

_MERGED = ("tools", "state_audience")
_SWITCHES = ("log_only", "agents", "protect_own_files")


def edited(view: View) -> list[RulesFile]:
    """Where a file is missing, or the run was imported, what was last taken from it stays in force."""
    policy = policy_of(view)
    if not policy.followed:
        return []
    taken = policy.settings.files
    found = (read_rules(path) for path in policy.followed if os.path.isfile(path))  # noqa: PTH113
    return [file for file in found if file.version != taken[file.path].get("version")]


def follow(journal: Journal) -> None:
    for file in edited(journal):
        load(journal, file)


def settings_with(current: Mapping[str, Json], file: RulesFile, *, replace: bool = False) -> dict[str, Json]:
    """The settings that change when a run takes this file in."""
    # A run that an earlier release started does not say which file its settings came from.
    unnamed = {name: current[name] for name in _MERGED if current.get(name)}
    before: dict[str, Json] = current.get("files") or ({"": unnamed} if unnamed else {})
    taken = recordable({**file.settings, "version": file.version, "rules": list(map(mark_of, file.rules))}).value
    after = ({} if replace else before) | {file.path: taken}
    earlier = list(before.values()) if replace else [before.get(file.path, {})]
    wanted = {"files": after} | {name: _merged(each.get(name, {}) for each in after.values()) for name in _MERGED}
    for name in _SWITCHES:  # One that the file has not changed stays as the application set it.
        if taken.get(name) != next((each[name] for each in earlier if name in each), None):
            wanted[name] = taken.get(name, recordable(getattr(Settings, name)).value)
    return {name: value for name, value in wanted.items() if value != current.get(name)}


def load(journal: Journal, file: RulesFile, *, replace: bool = False, given: Mapping[str, Json] | None = None) -> None:
    """With `replace`, the file takes the place of every earlier one. `given` settings win over the file's."""
    current = journal.state.settings
    wanted = settings_with(current, file, replace=replace) | dict(given or {})
    changed = {name: value for name, value in wanted.items() if value != current.get(name)}
    audiences.check_in_time(journal, file.path, current, changed)
    heads.follow(journal.tx, journal.head, file.path)
    if "files" not in changed:
        change(journal, changed)
        return
    kept = _marks(changed["files"])
    unnamed = (journal.data_at(rule.seq).get("$from_file") for rule in policy_of(journal).rules if replace)
    gone = sorted((_marks(current.get("files", {})) | set(filter(None, unnamed))) - kept)
    withdrawn = [journal.state.from_file.get(mark) for mark in gone]
    journal.append("configured", {"settings": changed} | ({"forgets": gone} if gone else {}))
    for rule in policy_of(journal).rules:
        if rule.id in withdrawn:
            rulebook.withdraw(journal, rule, reworded=any(fields["text"] == rule.text for fields in file.rules))
    declare(journal, file)


def change(journal: Journal, wanted: Mapping[str, Json]) -> None:
    current = journal.state.settings
    if changed := {name: value for name, value in wanted.items() if value != current.get(name)}:
        journal.append("configured", {"settings": changed})


def declare(journal: Journal, file: RulesFile) -> None:
    """A rule that its authority has lifted stays lifted for as long as the file has it unchanged."""
    for fields in file.rules:
        if not journal.state.from_file.get(mark := mark_of(fields)):
            rulebook.declare(journal, USER, fields, {"$from_file": mark})


def _marks(files: Mapping[str, Json]) -> set[str]:
    return {mark for taken in files.values() for mark in taken.get("rules", ())}


def _merged(tables: Iterable[Mapping[str, Json]]) -> dict[str, Json]:
    merged: dict[str, Json] = {}
    for table in tables:
        for name, value in table.items():
            merged[name] = {**merged.get(name, {}), **value} if isinstance(value, dict) else value
    return merged
