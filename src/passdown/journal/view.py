"""One run as one transaction sees it."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields, replace

from passdown.contract import ENTRY_TYPES, Entry, Json, UnknownEntry
from passdown.contract.entries import may_read, readable
from passdown.journal import known as knowledge
from passdown.journal.cache import Cache
from passdown.journal.head import Head
from passdown.journal.known import Known
from passdown.journal.run_state import RunState
from passdown.rules import Policy
from passdown.storage import Event, Transaction, events

END = 2**53
"""Later than any event."""
_CLASSES: list[type[Entry]] = [Entry, *ENTRY_TYPES.values()]
_FIELDS = {cls: frozenset(field.name for field in fields(cls)) for cls in _CLASSES}
_ENTRIES = (
    f"SELECT id, {events.COLUMNS} FROM entries CROSS JOIN events"
    " WHERE events.run = entries.run AND events.seq = entries.seq AND entries.run = ?"
)


class View:
    writes = False
    has_work_to_save = False
    """Whether this has worked out something that a write would keep for other processes."""

    def __init__(self, tx: Transaction, head: Head, cache: Cache, earlier: Known | None = None) -> None:
        self.tx = tx
        self.now = tx.now
        self.head = head
        self.key = head.key
        self.cache = cache
        self.last_policy: tuple[str, str, Policy] | None = None
        """For `policy_of`, which one transaction asks several times."""
        self._earlier = earlier
        self._known: Known | None = None

    @property
    def known(self) -> Known:
        """Brought up to date on first use, so a run that is damaged can still be listed, exported and deleted."""
        if self._known is None:
            earlier, self._earlier = self._earlier, None
            self._known = knowledge.at(self.tx, self.head, self.cache, earlier)
        return self._known

    @property
    def state(self) -> RunState:
        return (self._known or self.known).state

    def to_carry(self) -> Known | None:
        """What the next transaction can start from."""
        return self._known or self._earlier

    def event(self, seq: int) -> Event:
        known = self.known
        if seq not in known.events:
            known.add_event(events.get(self.tx, self.key, seq))
        return known.events[seq]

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
            self._keep_entry(event, entry := build_entry(event, self.data(event)))
        withheld = self.state.withheld
        return replace(entry, withheld_from=tuple(withheld[entry.id])) if entry.id in withheld else entry

    def entry(self, entry_id: str, reader: str | None = None) -> Entry:
        """What is withheld from the reader does not exist for it."""
        found = self.entries_named([entry_id])
        if not found or not readable(found[0], reader):
            raise UnknownEntry(f"this run has no entry {entry_id!r}{f' that {reader} may read' if reader else ''}")
        return found[0]

    def entries_named(self, ids: Iterable[str]) -> list[Entry]:
        """Those that exist, in the run's order."""
        wanted, known = set(ids), self.known
        seqs = known.entry_seqs
        if known.entries_after and (missing := [each for each in wanted if each not in seqs and each.isprintable()]):
            self._load(f"id IN {self.tx.dialect.each_text}", events.compact_json(missing))
        return [self.entry_of(known.events[seq]) for seq in sorted(seqs[each] for each in wanted if each in seqs)]

    def entries_between(self, after: int, through: int, most: int = END) -> list[Entry]:
        """The newest `most` of them, in the run's order."""
        known, after, through = self.known, max(after, 0), min(through, self.head.seq)
        if after >= min(through, known.entries_after) or (through == after + 1 and through in known.entry_ids):
            seqs = [seq for seq in range(after + 1, through + 1) if seq in known.entry_ids]
            return [self.entry_of(known.events[seq]) for seq in seqs[-most:]]
        found = self._load(
            "entries.seq > ? AND entries.seq <= ? ORDER BY entries.seq DESC LIMIT ?", after, through, most
        )
        if through >= known.entries_after and len(found) < most:
            known.has_entries_after(after)
        return [self.entry_of(event) for event in reversed(found)]

    def newest_entries(
        self, kinds: Sequence[str], most: int = END, *, through: int = END, closed: bool | None = None
    ) -> list[Entry]:
        """The newest first. `closed` chooses by whether an entry has been settled or replaced."""
        closure = "" if closed is None else f" AND closed_by IS {'NOT NULL' if closed else 'NULL'}"
        condition = f"kind IN ({', '.join('?' * len(kinds))}){closure} AND entries.seq <= ?"
        found = self._load(f"{condition} ORDER BY entries.seq DESC LIMIT ?", *kinds, through, most)
        return [self.entry_of(event) for event in found]

    def next_entries(self, after: int, most: int, kind: str | None = None) -> list[Entry]:
        condition = f"entries.seq > ?{' AND kind = ?' if kind else ''} ORDER BY entries.seq LIMIT ?"
        return [self.entry_of(event) for event in self._load(condition, after, *([kind] if kind else []), most)]

    def contents(self, through: int, reader: str) -> Iterator[tuple[str, str, bool]]:
        """Each entry's id and kind, and whether the reader may see it. No entry is decoded."""
        query = "SELECT id, kind, readers FROM entries WHERE run = ? AND seq <= ? ORDER BY seq"
        for entry_id, kind, readers in self.tx.all(query, self.key, through):
            yield entry_id, kind, self.row_is_readable(entry_id, readers, reader)

    def row_is_readable(self, entry_id: str, readers: str, reader: str) -> bool:
        return may_read(reader, json.loads(readers) if readers else (), self.state.withheld.get(entry_id, ()))

    def history(self, through: int) -> list[Entry]:
        """The entries as they stood at one event: a call that finished later is still `unknown`."""
        query = f"SELECT {events.COLUMNS} FROM events WHERE run = ? AND seq <= ? AND type = 'entry' ORDER BY seq"
        latest: dict[str, Entry] = {}
        for row in self.tx.all(query, self.key, through):
            entry = self.entry_of(Event._make(row))
            latest.pop(entry.id, None)
            latest[entry.id] = entry
        return list(latest.values())

    def _keep_entry(self, event: Event, entry: Entry) -> None:
        # It holds a copy of the data, which has been weighed already.
        self.cache.put("entry" + event.hash, entry, self.cache.size_of(event.hash))

    def _load(self, condition: str, *params: object) -> list[Event]:
        found, known = [], self.known
        for row in self.tx.all(f"{_ENTRIES} AND {condition}", self.key, *params):
            found.append(Event._make(row[1:]))
            known.add_entry(row[0], found[-1])
        return found


def build_entry(event: Event, data: dict[str, Json]) -> Entry:
    # Not `from_json`: this was checked when it was written, and loading Pydantic would slow every hook.
    cls = ENTRY_TYPES.get(data["kind"], Entry)
    known = {name: value for name, value in data.items() if name in _FIELDS[cls]}
    if unknown := {name: data[name] for name in data.keys() - known.keys() if not name.startswith("$")}:
        known["extra"] = {**known.get("extra", {}), **unknown}
    return cls(**{"at": event.at, **known, "seq": event.seq})
