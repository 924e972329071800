"""Finding a run's calls that ran or are running."""

from collections.abc import Iterable

from passdown.contract import Call
from passdown.journal.tables import storable
from passdown.journal.view import View


def named(view: View, ids: Iterable[str]) -> list[Call]:
    return [each for each in view.entries_named(ids) if isinstance(each, Call)]


def with_key(view: View, key: str, most: int) -> list[Call]:
    """The newest runs of one call, oldest first."""
    if (held := view.known.calls) is not None:
        return named(view, held[key][-most:]) if key in held else []
    query = "SELECT id FROM calls WHERE run = ? AND key = ? ORDER BY seq DESC LIMIT ?"
    return named(view, view.tx.column(query, view.key, key, most))


def newest_to(view: View, tool: str, most: int) -> list[Call]:
    query = "SELECT id FROM calls WHERE run = ? AND tool = ? ORDER BY seq DESC LIMIT ?"
    return named(view, view.tx.column(query, view.key, storable(tool.casefold()), most))


def unsettled_writes(view: View) -> list[Call]:
    return [
        each for each in named(view, (id for id in view.state.pinned if id.startswith(Call.prefix))) if each.unsettled
    ]
