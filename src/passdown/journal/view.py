"""One run as one transaction sees it."""

from collections.abc import Iterable
from dataclasses import fields, replace
from functools import cached_property

from passdown.contract import ENTRY_TYPES, Entry, Json, UnknownEntry
from passdown.contract.entries import readable
from passdown.journal.cache import Cache
from passdown.journal.facts import Facts
from passdown.journal.head import Head
from passdown.journal.known import Known
from passdown.storage import Event, Transaction, events

_CLASSES: list[type[Entry]] = [Entry, *ENTRY_TYPES.values()]
_FIELDS = {cls: frozenset(field.name for field in fields(cls)) for cls in _CLASSES}
_ENTRIES = (
    f"SELECT id, closed_by, {events.COLUMNS} FROM entries CROSS JOIN events"
    " WHERE events.run = entries.run AND events.seq = entries.seq AND entries.run = ?"
)


class View:
    def __init__(self, tx: Transaction, head: Head, cache: Cache, known: Known | None = None) -> None:
        self.tx = tx
        self.now = tx.now
        self.head = head
        self.key = head.key
        self.tally = head.tally
        self.cache = cache
        self.known = Known.at(head, known)
        self.facts = Facts(tx, head.key, self.known)
        self.closers = self.known.closers
        """For each entry loaded so far that has been settled or replaced, the id of the entry that did it."""

    def event(self, seq: int) -> Event:
        if seq not in self.known.events:
            self.known.add_event(events.get(self.tx, self.key, seq))
        return self.known.events[seq]

    def data(self, event: Event) -> dict[str, Json]:
        """An event's fields, shared with other readers: do not change them."""
        data: dict[str, Json] | None = self.cache.get(event.hash)
        if data is None:
            data = events.unpack(self.tx, self.key, event)
            self.cache.put(event.hash, data)
        return data

    def data_at(self, seq: int) -> dict[str, Json]:
        return self.data(self.event(seq))

    def entry_of(self, event: Event) -> Entry:
        entry: Entry | None = self.cache.get("entry" + event.hash)
        if entry is None:
            entry = _build_entry(event, self.data(event))
            # It holds a copy of the data, which has been weighed already.
            self.cache.put("entry" + event.hash, entry, self.cache.size_of(event.hash))
        return replace(entry, withheld_from=tuple(self.withheld[entry.id])) if entry.id in self.withheld else entry

    @cached_property
    def withheld(self) -> dict[str, list[str]]:
        """By entry, the agents that the application has kept it from."""
        return dict(self.facts.get("withheld", default={}))

    def entries_where(self, condition: str, *params: object) -> list[Entry]:
        return [self.entry_of(event) for event in self._load(condition, *params)]

    def entries_named(self, ids: Iterable[str]) -> list[Entry]:
        """Those that exist, in the run's order."""
        wanted, seqs = set(ids), self.known.entry_seqs
        if (missing := [each for each in wanted if each not in seqs and each.isprintable()]) and not self._knows(0):
            self._load(f"id IN {self.tx.dialect.each_text}", events.compact_json(missing))
        return self._entries_at(sorted(seqs[each] for each in wanted if each in seqs))

    def entries_between(self, after: int, through: int, most: int = 2**31) -> list[Entry]:
        """The newest `most` of them, in the run's order."""
        known, after, through = self.known, max(after, 0), min(through, self.head.seq)
        if after >= through or (through == after + 1 and through in known.entry_ids) or self._knows(after):
            return self._entries_at([seq for seq in range(after + 1, through + 1) if seq in known.entry_ids][-most:])
        condition = "entries.seq > ? AND entries.seq <= ? ORDER BY entries.seq DESC LIMIT ?"
        found = self.entries_where(condition, after, through, most)[::-1]
        if through >= known.entries_after and len(found) < most:
            known.entries_after = after
        return found

    def entry(self, entry_id: str, reader: str | None = None) -> Entry:
        """What is withheld from the reader does not exist for it."""
        found = self.entries_named([entry_id])
        if not found or not readable(found[0], reader):
            raise UnknownEntry(f"this run has no entry {entry_id!r}{f' that {reader} may read' if reader else ''}")
        return found[0]

    def history(self, through: int) -> list[Entry]:
        """The entries as they stood at one event: a call that finished later is still `unknown`."""
        query = f"SELECT {events.COLUMNS} FROM events WHERE run = ? AND seq <= ? AND type = 'entry' ORDER BY seq"
        latest: dict[str, Entry] = {}
        for row in self.tx.all(query, self.key, through):
            entry = self.entry_of(Event._make(row))
            latest.pop(entry.id, None)
            latest[entry.id] = entry
        return list(latest.values())

    def _knows(self, after: int) -> bool:
        """Whether every entry after this event is known, which a short run's first question makes so."""
        if self.known.short and after < self.known.entries_after:
            self._load("1 = 1")
            self.known.entries_after = 0
        return after >= self.known.entries_after

    def _load(self, condition: str, *params: object) -> list[Event]:
        found = []
        for row in self.tx.all(f"{_ENTRIES} AND {condition}", self.key, *params):
            found.append(Event._make(row[2:]))
            self.known.add_entry(row[0], found[-1], row[1])
        return found

    def _entries_at(self, seqs: list[int]) -> list[Entry]:
        return [self.entry_of(self.known.events[seq]) for seq in seqs]


def _build_entry(event: Event, data: dict[str, Json]) -> Entry:
    # Not `from_json`: this was checked when it was written, and loading Pydantic would slow every hook.
    cls = ENTRY_TYPES.get(data["kind"], Entry)
    known = {name: value for name, value in data.items() if name in _FIELDS[cls]}
    if unknown := {name: data[name] for name in data.keys() - known.keys() if not name.startswith("$")}:
        known["extra"] = {**known.get("extra", {}), **unknown}
    return cls(**{"at": event.at, **known, "seq": event.seq})
