"""What this process knows of a run, carried from one transaction to the next so that it need not ask again.

It holds for one head. If anyone else has written since, the hashes differ and it is thrown away.
"""

from passdown.runs.record.head import Head
from passdown.runs.values.delegation import Delegation
from passdown.storage import Event

_SHORT_RUN = 64
_MOST_ITEMS = 2000
_MOST_RUNS = 64


class Known:
    def __init__(self, head: Head) -> None:
        self.head = head
        self.short = head.seq <= _SHORT_RUN
        """Whether one query for all of a table costs less than a few for parts of it."""
        self.events: dict[int, Event] = {}

        self.entry_seqs: dict[str, int] = {}
        self.entry_ids: dict[int, str] = {}
        self.entries_after = head.seq
        """Every entry after this event is here."""
        self.closers: dict[str, str] = {}

        self.delegations: dict[str, Delegation] = {}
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
        self.entry_seqs[entry_id], self.entry_ids[event.seq], self.events[event.seq] = event.seq, entry_id, event
        if closed_by:
            self.closers[entry_id] = closed_by

    @property
    def size(self) -> int:
        return len(self.events) + len(self.delegations) + sum(map(len, self.facts.values()))


class Shelf:
    """A transaction takes a run's `Known` away with it, so no two threads share one and a failure leaves none."""

    def __init__(self) -> None:
        self._runs: dict[str, Known] = {}

    def take(self, run_id: str) -> Known | None:
        return self._runs.pop(run_id, None)

    def put_back(self, known: Known) -> None:
        if len(self._runs) >= _MOST_RUNS:
            self._runs = {}
        if known.size <= _MOST_ITEMS:
            self._runs[known.head.id] = known
