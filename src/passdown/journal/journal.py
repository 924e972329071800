"""One run as one writing transaction sees it. Appending an event is the only way to change it."""

from collections.abc import Mapping
from typing import Any, TypeVar, cast

from passdown.contract import Entry, Json, PassdownError
from passdown.journal import head as heads
from passdown.journal import projection
from passdown.journal.cache import Cache
from passdown.journal.head import Head
from passdown.journal.known import Known
from passdown.journal.view import View
from passdown.storage import Event, Transaction, events

E = TypeVar("E", bound=Entry)


class Journal(View):
    def __init__(self, tx: Transaction, head: Head, cache: Cache, known: Known | None = None) -> None:
        super().__init__(tx, head, cache, known)
        self._saved = (head.seq, head.indexed)
        self._saved_status = head.status
        self.escalated: list[Any] = []
        """What to tell the store's callback after the commit."""
        self.under: str | None = None
        """The handoff for which entries are being recorded."""
        self.refusal: PassdownError | None = None
        """Raised after the commit, for a refusal that has to leave a record."""

    def append(self, type: str, data: dict[str, Json]) -> Event:
        seq = self.head.seq + 1
        body = events.pack(self.tx, self.key, data)
        event = Event(seq, type, float(self.now), body, events.chain_hash(self.head.hash, seq, type, self.now, body))
        self.cache.put(event.hash, data)
        self.restore(event, data)
        return event

    def restore(self, event: Event, data: dict[str, Json]) -> None:
        """Store an event that already has its number and hash."""
        events.insert(self.tx, self.key, event)
        self.known.add_event(event)
        projection.apply(self, event, data)

    def add(self, cls: type[E], author: str, *, notes: Mapping[str, Json] | None = None, **fields: Any) -> E:
        """Append a new entry under the next id of its kind."""
        entry_id = f"{cls.prefix}{self.tally.ids.get(cls.prefix, 0) + 1}"
        return self.store(cls(id=entry_id, author=author, **fields), notes)

    def store(self, entry: E, notes: Mapping[str, Json] | None = None) -> E:
        data = {**entry_data(entry), **(notes or {})}
        # A call stays with the handoff that it was begun for, whoever says how it ended.
        if handoff := self.data_at(entry.seq).get("$handoff") if data.get("$finishes") else self.under:
            data["$handoff"] = handoff
        return cast(E, self.entry_of(self.append("entry", data)))

    def save(self) -> None:
        if (self.head.seq, self.head.indexed) != self._saved:
            heads.save(self.tx, self.head, self._saved_status)


def entry_data(entry: Entry) -> dict[str, Json]:
    """Its number and time are the event's. Unknown fields go under `extra`, apart from the `$` keys of the log."""
    data = {name: value for name, value in entry.to_json().items() if name not in ("seq", "at", *entry.extra)}
    return {**data, "extra": entry.extra} if entry.extra else data
