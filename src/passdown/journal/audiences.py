"""The audiences that rules files give to tools and to fields of the state. None ends or fails to begin unnoticed."""

from collections.abc import Collection, Iterable, Mapping

from passdown.contract import Call, Entry, Json, StateChange
from passdown.journal.view import View
from passdown.rules.errors import RuleError
from passdown.rules.policy import names_tool


def of_field(audiences: Mapping[str, list[str]], field: str) -> tuple[str, ...]:
    """Fields are named as tools are: in any letter case, or by a pattern, over which their own name wins."""
    matching = sorted((each for each in audiences if names_tool(each, field)), key=lambda each: "*" not in each)
    return tuple(audiences[matching[-1]]) if matching else ()


def check_in_time(view: View, path: str, current: Mapping[str, Json], changed: Mapping[str, Json]) -> None:
    """Refuse new settings whose audiences come too late to hold."""
    tools, fields = changed.get("tools", {}), changed.get("state_audience", {})
    before = {name: table.get("audience") for name, table in current.get("tools", {}).items()}
    for name, audience in _changed(before, {name: table.get("audience") for name, table in tools.items()}):
        calls = (each for each in view.newest_entries(["call"])[::-1] if isinstance(each, Call))
        _require_held(f"{path}: [tools.{name}]", audience, (each for each in calls if names_tool(name, each.tool)))
    for name, audience in _changed(current.get("state_audience", {}), fields):
        changes = (each for each in view.newest_entries(["state"])[::-1] if isinstance(each, StateChange))
        named = (each for each in changes if any(names_tool(name, field) for field in each.changes))
        _require_held(f"{path}: [state.{name}]", audience, named)


def check_spelling(audiences: Mapping[str, list[str]], fields: Collection[str]) -> None:
    """One file may serve several models, so a name that is like none of this model's fields passes."""
    for name in audiences:
        if not any(names_tool(name, field) for field in fields):
            from difflib import get_close_matches

            open_fields = [field for field in fields if not of_field(audiences, field)]
            for meant in get_close_matches(name.partition(".")[0].lower(), open_fields, n=1, cutoff=0.8):
                raise RuleError(f"[state.{name}] names no field of the state: did you mean {meant!r}?")


def _changed(before: Mapping[str, Json], after: Mapping[str, Json]) -> list[tuple[str, list[str]]]:
    return [(name, list(new)) for name, new in after.items() if new and list(new) != list(before.get(name) or ())]


def _require_held(table: str, audience: list[str], recorded: Iterable[Entry]) -> None:
    for entry in recorded:
        if not entry.readers or set(entry.readers) - {name.casefold() for name in (entry.author, *audience)}:
            raise RuleError(
                f"{table} sets an audience, and this run has already recorded {entry.id} for others to read. "
                "To go on with this run, undo that change to the audience. To keep it, start a new run"
            )
