"""One run as one writing transaction sees it. Appending an event is the only way to change it."""

from collections.abc import Mapping
from typing import Any, TypeVar, cast

from passdown.contract import Entry, Json, PassdownError
from passdown.journal import head as heads
from passdown.journal import tables
from passdown.journal.cache import Cache
from passdown.journal.delegation import copy_with
from passdown.journal.head import Head
from passdown.journal.known import Known
from passdown.journal.view import View
from passdown.storage import Event, Transaction, events

E = TypeVar("E", bound=Entry)


class Journal(View):
    writes = True

    def __init__(self, tx: Transaction, head: Head, cache: Cache, earlier: Known | None = None) -> None:
        super().__init__(tx, head, cache, earlier)
        self._saved = (head.seq, head.indexed)
        self._saved_status = head.status
        self.escalated: list[Any] = []
        """What to tell the store's callback after the commit."""
        self.under: str | None = None
        """The handoff for which entries are being recorded."""
        self.refusal: PassdownError | None = None
        """Raised after the commit, for a refusal that has to leave a record."""

    def append(self, type: str, data: dict[str, Json]) -> Event:
        event = self._next_event(type, data)
        self.restore(event, data)
        return event

    def restore(self, event: Event, data: dict[str, Json]) -> None:
        """Store an event that already has its number and hash."""
        events.insert(self.tx, self.key, event)
        tables.apply(self, event, data)

    def add(self, cls: type[E], author: str, *, notes: Mapping[str, Json] | None = None, **fields: Any) -> E:
        """Append a new entry under the next id of its kind."""
        entry_id = f"{cls.prefix}{self.state.ids.get(cls.prefix, 0) + 1}"
        return self.store(cls(id=entry_id, author=author, **fields), notes)

    def store(self, entry: E, notes: Mapping[str, Json] | None = None) -> E:
        data = {**entry_data(entry), **(notes or {})}
        # A call stays with the handoff that it was begun for, whoever says how it ended.
        if handoff := self.data_at(entry.seq).get("$handoff") if data.get("$finishes") else self.under:
            data["$handoff"] = handoff
        event = self._next_event("entry", data)
        self._keep_entry(event, copy_with(entry, seq=event.seq, at=event.at))
        self.restore(event, data)
        return cast(E, self.entry_of(event))

    def save(self) -> None:
        head = self.head
        if head.seq != self._saved[0]:
            head.tally = heads.tally_of(self.state)
            self.known.save_if_due(self.tx, self.key)
        if (head.seq, head.indexed) != self._saved:
            heads.save(self.tx, head, self._saved_status)

    def _next_event(self, type: str, data: dict[str, Json]) -> Event:
        seq, body = self.head.seq + 1, events.pack(self.tx, self.key, data)
        event = Event(seq, type, float(self.now), body, events.chain_hash(self.head.hash, seq, type, self.now, body))
        self.cache.put(event.hash, data)
        return event


def entry_data(entry: Entry) -> dict[str, Json]:
    """Its number and time are the event's. Unknown fields go under `extra`, apart from the `$` keys of the log."""
    data = {name: value for name, value in entry.to_json().items() if name not in ("seq", "at", *entry.extra)}
    return {**data, "extra": entry.extra} if entry.extra else data
