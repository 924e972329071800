"""One run as one transaction sees it."""

from collections.abc import Iterable
from dataclasses import fields
from typing import Any

from passdown.contract import ENTRY_TYPES, Entry, Json, Message, Rule, UnknownEntry
from passdown.runs.record.facts import Facts
from passdown.runs.record.head import Head
from passdown.runs.values.delegation import Delegation
from passdown.storage import Event, Transaction, events

_PRIVATE_VOICES = ("system", "reasoning", "harness")
_CLASSES: list[type[Entry]] = [Entry, *ENTRY_TYPES.values()]
_FIELDS = {cls: frozenset(field.name for field in fields(cls)) for cls in _CLASSES}
_ENTRIES = (
    f"SELECT {events.COLUMNS}, closed_by FROM entries CROSS JOIN events"
    " WHERE events.run = entries.run AND events.seq = entries.seq AND entries.run = ?"
)


class Memo:
    """What this process has decoded, by event hash. A hash names one content for ever, so nothing goes stale."""

    MOST_BYTES = 64 * 2**20

    def __init__(self) -> None:
        self._values: dict[str, Any] = {}
        self._bytes = 0

    def get(self, key: str) -> Any:
        return self._values.get(key)

    def put(self, key: str, value: Any, size: int) -> None:
        self._bytes += size + 1000
        if self._bytes > self.MOST_BYTES:
            self._values, self._bytes = {}, size
        self._values[key] = value


class View:
    def __init__(self, tx: Transaction, head: Head, memo: Memo) -> None:
        self.tx = tx
        self.now = tx.now
        self.head = head
        self.key = head.key
        self.tally = head.tally
        self.memo = memo
        self.facts = Facts(tx, head.key)
        self.closers: dict[str, str] = {}
        """For each entry loaded so far that has been settled or replaced, the id of the entry that did it."""
        self.delegations: dict[str, Delegation] = {}
        """Those read or changed so far, by id. Nobody else can change the run during the transaction."""
        self._data_by_seq: dict[int, dict[str, Json]] = {}

    def data(self, event: Event) -> dict[str, Json]:
        """An event's fields, shared with other readers: do not change them."""
        data: dict[str, Json] | None = self.memo.get(event.hash)
        if data is None:
            data = events.unpack(self.tx, self.key, event)
            self.remember(event, data)
        return data

    def remember(self, event: Event, data: dict[str, Json]) -> None:
        size = len(events.compact_json(data)) if events.BLOBS in event.body else len(event.body)
        self.memo.put(event.hash, data, size)

    def data_at(self, seq: int) -> dict[str, Json]:
        if seq not in self._data_by_seq:
            self._data_by_seq[seq] = self.data(events.get(self.tx, self.key, seq))
        return self._data_by_seq[seq]

    def entry_of(self, event: Event) -> Entry:
        entry: Entry | None = self.memo.get("entry" + event.hash)
        if entry is None:
            entry = _build_entry(event, self.data(event))
            self.memo.put("entry" + event.hash, entry, len(event.body))
        return entry

    def entries_where(self, condition: str, *params: object) -> list[Entry]:
        found = []
        for row in self.tx.all(f"{_ENTRIES} AND {condition}", self.key, *params):
            found.append(self.entry_of(Event._make(row[:-1])))
            if row[-1]:
                self.closers[found[-1].id] = row[-1]
        return found

    def entries_named(self, ids: Iterable[str]) -> list[Entry]:
        """Those that exist, in the run's order."""
        wanted = [each for each in ids if each.isprintable()]
        found = self.entries_where(f"id IN {self.tx.dialect.each_text}", events.compact_json(wanted)) if wanted else []
        return sorted(found, key=lambda entry: entry.seq)

    def entries_between(self, after: int, through: int, most: int = 2**31) -> list[Entry]:
        """The newest `most` of them, in the run's order."""
        if after >= through:
            return []
        condition = "entries.seq > ? AND entries.seq <= ? ORDER BY entries.seq DESC LIMIT ?"
        return self.entries_where(condition, after, through, most)[::-1]

    def entry(self, entry_id: str, reader: str | None = None) -> Entry:
        """What is withheld from the reader does not exist for it."""
        found = self.entries_where("id = ?", entry_id)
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


def readers(entry: Entry) -> tuple[str, ...]:
    """The agents that may see an entry. Empty means all."""
    if isinstance(entry, Message) and entry.voice in _PRIVATE_VOICES:
        return (entry.author,)
    audience = entry.audience or (entry.applies_to if isinstance(entry, Rule) else ())
    return (entry.author, *audience) if audience else ()


def readable(entry: Entry, reader: str | None) -> bool:
    """A reader of None is the run's operator, who sees everything."""
    allowed = readers(entry)
    return reader is None or not allowed or reader in allowed


def _build_entry(event: Event, data: dict[str, Json]) -> Entry:
    # Not `from_json`: this was checked when it was written, and loading Pydantic would slow every hook.
    cls = ENTRY_TYPES.get(data["kind"], Entry)
    known = {name: value for name, value in data.items() if name in _FIELDS[cls]}
    if unknown := {name: data[name] for name in data.keys() - known.keys() if not name.startswith("$")}:
        known["extra"] = {**known.get("extra", {}), **unknown}
    return cls(**{"at": event.at, **known, "seq": event.seq})
