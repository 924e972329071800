"""What an adapter keeps in a run, so that any worker can carry a conversation on, and what it withholds."""

from collections.abc import Mapping, Sequence

from passdown.contract import Json
from passdown.journal.journal import Journal
from passdown.journal.view import View
from passdown.storage import Event, events

_AFTER = f"SELECT {events.COLUMNS} FROM events WHERE run = ? AND seq > ? AND type = 'attached' ORDER BY seq"


def add(journal: Journal, marks: Sequence[Json]) -> None:
    journal.append("attached", {"marks": list(marks)})


def after(view: View, seq: int) -> list[Json]:
    rows = view.tx.all(_AFTER, view.key, seq) if seq < view.head.seq else ()
    return [mark for row in rows for mark in view.data(Event._make(row))["marks"]]


def withhold(journal: Journal, readers: Mapping[str, Sequence[str]]) -> None:
    """Set each entry's `withheld_from`. The entry stays in the record, and still counts at the gate."""
    journal.append("withheld", {"entries": {entry_id: sorted(names) for entry_id, names in readers.items()}})
