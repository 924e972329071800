"""What this process knows of a run, carried from one transaction to the next so that it need not ask again.

It holds for one head. If anyone else has written since, the hashes differ and it is thrown away.
"""

from passdown.journal.cache import weigh
from passdown.journal.delegation import Delegation
from passdown.journal.head import Head
from passdown.storage import Event

_SHORT_RUN = 64
_ITEM = 400
"""The bytes of an item besides its text, with its places in the tables here."""
MOST_BYTES = 4 * 2**20
"""Past this, starting again costs less than keeping what a long run is done with."""


class Known:
    def __init__(self, head: Head) -> None:
        self.head = head
        self.size = 5000
        """No less than the bytes that it holds."""
        self.short = head.seq <= _SHORT_RUN
        """Whether one query for all of a table costs less than a few for parts of it."""
        self.events: dict[int, Event] = {}

        self.entry_seqs: dict[str, int] = {}
        self.entry_ids: dict[int, str] = {}
        self.entries_after = head.seq
        """Every entry after this event is here."""
        self.closers: dict[str, str] = {}

        self.delegations: dict[str, Delegation] = {}
        self._delegation_sizes: dict[str, int] = {}
        self.newest_handoffs: list[str] = []
        """The ids of the run's last handoffs, in order and with no gaps."""

        self.facts: dict[str, dict[str, str | None]] = {}
        """JSON by topic and name. None is a fact that is known not to exist."""
        self.whole_topics: set[str] = set()
        self.all_facts = head.seq == 0

    @classmethod
    def at(cls, head: Head, earlier: "Known | None") -> "Known":
        if earlier is None or earlier.head.hash != head.hash:
            return cls(head)
        earlier.head = head
        return earlier

    def add_entry(self, entry_id: str, event: Event, closed_by: str | None = None) -> None:
        if entry_id in self.entry_seqs:
            del self.entry_ids[self.entry_seqs[entry_id]]
        self.entry_seqs[entry_id], self.entry_ids[event.seq] = event.seq, entry_id
        self.add_event(event)
        if closed_by:
            self.closers[entry_id] = closed_by

    def add_event(self, event: Event) -> None:
        if event.seq not in self.events:
            self.events[event.seq] = event
            self.size += 2 * _ITEM + len(event.body)

    def add_delegation(self, delegation: Delegation) -> None:
        if self.delegations.get(delegation.id) is not delegation:
            self.size -= self._delegation_sizes.get(delegation.id, 0)
            size = self._delegation_sizes[delegation.id] = _ITEM + weigh(delegation)
            self.delegations[delegation.id] = delegation
            self.size += size

    def add_fact(self, topic: str, name: str, value: str | None) -> None:
        stored = self.facts.setdefault(topic, {})
        self.size += len(value or "") + (-len(stored[name] or "") if name in stored else _ITEM + len(name))
        stored[name] = value
