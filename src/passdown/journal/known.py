"""What a process knows of a run: all of its state, and the part of its record that has been read.

It is carried from one transaction to the next, and brought up to date from the events that it lacks. A process that
knows nothing starts from the saved state, so it reads few events however long the run is.
"""

from collections.abc import Mapping

from passdown.contract import Json
from passdown.journal import run_state
from passdown.journal.cache import Cache, weigh
from passdown.journal.delegation import PROGRESS_EVENTS, Delegation, advance, assemble
from passdown.journal.head import Head
from passdown.journal.run_state import RunState
from passdown.storage import Event, StoreDamaged, Transaction, events

SAVED_EVERY = 32
"""Events between saves of a small state."""
_BYTES_PER_EVENT = 2000
"""Decoding so much of a saved state takes as long as applying an event, so a large one is saved less often."""
_MOST_CAUGHT_UP = 200
_MOST_RECORD_BYTES = 4 * 2**20
"""Past this, reading again costs less than keeping what a long run is done with."""
_KEPT_WHOLE = ("started", "configured", "withheld", "refused")
_SAVE = "INSERT INTO states VALUES (?, ?, ?) ON CONFLICT (run) DO UPDATE SET seq = excluded.seq, state = excluded.state"


class Known:
    """Only its own methods change it."""

    def __init__(self, run_id: str, state: RunState, saved_bytes: int = 0) -> None:
        self.run_id = run_id
        self.state = state
        self._note_saved(saved_bytes)
        self._forget_record()

    def _note_saved(self, size: int) -> None:
        self._save_at = self.state.seq + SAVED_EVERY + size // _BYTES_PER_EVENT
        self._state_bytes = 8000 + 10 * size

    def _forget_record(self) -> None:
        self.events: dict[int, Event] = {}
        self.entry_seqs: dict[str, int] = {}
        self.entry_ids: dict[int, str] = {}
        self.entries_after = self.state.seq
        """Every entry after this event is here."""
        self.calls: dict[str, list[str]] | None = None if self.state.seq else {}
        """By key, the calls that ran or are running, if every event has passed through here."""
        self.delegations: dict[str, Delegation] = {}
        self._record_bytes = 0

    def trimmed_size(self) -> int:
        """No less than the bytes that it holds. Call it only between transactions."""
        if self._record_bytes > _MOST_RECORD_BYTES:
            self._forget_record()
        return self._state_bytes + self._record_bytes

    def apply(self, event: Event, data: Mapping[str, Json]) -> None:
        run_state.apply(self.state, event, data)
        self._state_bytes += weigh(data) if event.type in _KEPT_WHOLE else 400
        if event.type == "entry":
            self.add_entry(data["id"], event)
            if self.calls is not None and "$key" in data:
                runs = self.calls.setdefault(data["$key"], [])
                if data.get("$finishes") and data["id"] in runs:
                    runs.remove(data["id"])
                if data.get("outcome") != "denied":
                    runs.append(data["id"])
            return
        self.add_event(event)
        if event.type == "sent":
            self.add_delegation(assemble(self.run_id, event.seq, event.at, data, {"due": event.at}))
        elif event.type in PROGRESS_EVENTS and (before := self.delegations.get(data["handoff"])):
            after = self.delegations[before.id] = advance(before, event.type, data, event.seq, event.at)
            self._record_bytes += 300 + 4 * len(after.note) + 4 * sum(map(len, after.unmet))

    def add_event(self, event: Event) -> None:
        if event.seq not in self.events:
            self.events[event.seq] = event
            self._record_bytes += 900 + len(event.body)

    def add_entry(self, entry_id: str, event: Event) -> None:
        if entry_id in self.entry_seqs:
            del self.entry_ids[self.entry_seqs[entry_id]]
        self.entry_seqs[entry_id], self.entry_ids[event.seq] = event.seq, entry_id
        self.add_event(event)

    def has_entries_after(self, seq: int) -> None:
        self.entries_after = min(self.entries_after, seq)

    def add_delegation(self, each: Delegation) -> None:
        self.delegations[each.id] = each
        texts = (each.task, each.done_when, each.reason, each.note, *each.unmet, *(one.reason for one in each.attempts))
        self._record_bytes += 2500 + 4 * sum(map(len, texts)) + 80 * len(each.chain) + 800 * len(each.attempts)

    def save_if_due(self, tx: Transaction, run: int) -> None:
        if self.state.seq >= self._save_at:
            text = run_state.encode(self.state)
            tx.later(_SAVE, run, self.state.seq, text)
            self._note_saved(len(text))


def at(tx: Transaction, head: Head, cache: Cache, earlier: Known | None) -> Known:
    """What is known at this head. `earlier` is used up."""
    if earlier and earlier.state.hash == head.hash:
        return earlier
    try:
        if earlier and 0 < head.seq - earlier.state.seq <= _MOST_CAUGHT_UP and _catch_up(tx, head, cache, earlier):
            return earlier
        text = saved_state(tx, head)
        known = Known(head.id, run_state.decode(text) if text else RunState(head.id), len(text))
        if _catch_up(tx, head, cache, known):
            return known
    except (ValueError, TypeError, LookupError, AttributeError) as error:
        raise _damaged(head) from error
    raise _damaged(head)


def saved_state(tx: Transaction, head: Head) -> str:
    query = "SELECT state FROM states WHERE run = ? AND seq <= ?"
    return "".join(tx.column(query, head.key, head.seq)) if head.seq >= SAVED_EVERY else ""


def _catch_up(tx: Transaction, head: Head, cache: Cache, known: Known) -> bool:
    """False if the events do not follow from what is known, as after a commit that failed."""
    for event in events.scan(tx, head.key, known.state.seq, head.seq):
        if event.hash != events.chain_hash(known.state.hash, *event[:4]):
            return False
        data = cache.get(event.hash) or events.unpack(tx, head.key, event, without=run_state.UNREAD_FIELDS)
        known.apply(event, events.unpack(tx, head.key, event) if _lacks_its_words(data) else data)
    return known.state.hash == head.hash


def _lacks_its_words(data: Mapping[str, Json]) -> bool:
    return data.get("kind") == "rule" and "text" not in data


def _damaged(head: Head) -> StoreDamaged:
    return StoreDamaged(f"run {head.id} cannot be read: run `passdown verify`")
