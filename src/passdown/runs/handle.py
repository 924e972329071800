"""What a run and an agent can both do: read the record, each as far as it may."""

from collections.abc import Callable
from typing import Any, TypeVar

from passdown.contract import Entry, Rule, inputs
from passdown.contract.entries import readable
from passdown.contract.inputs import Ref, Refs
from passdown.handoffs import queue, results
from passdown.handoffs.results import Report
from passdown.journal import ledger, notes, searching, typed_state
from passdown.journal.delegation import Delegation
from passdown.journal.engine import Engine
from passdown.journal.errors import WaitTimeout
from passdown.journal.journal import Journal
from passdown.journal.policy import policy_of
from passdown.journal.searching import Hit
from passdown.journal.view import View
from passdown.storage.waiting import Wait, wait

T = TypeVar("T")


class Handle:
    """Each method is one transaction, and sees what any process has written."""

    def __init__(self, engine: Engine, run_id: str, reader: str | None, seen: int) -> None:
        self._engine = engine
        self.run_id = run_id
        self._reader = reader
        self._seen = seen
        """The last event that this handle's owner has had the chance to see in the state."""

    def entries(self, *, through: int | None = None) -> list[Entry]:
        """In order, lifted rules included. With `through`, as they stood at that event."""
        found = self._read(lambda view: view.history(view.head.seq if through is None else through))
        return [entry for entry in found if readable(entry, self._reader)]

    def read(self, entry: Ref) -> Entry:
        """One entry, whole."""
        return self._read(lambda view: view.entry(inputs.id_of(entry).strip("[]"), self._reader))

    def content(self, artifact: Ref) -> bytes:
        return self._read(lambda view: notes.content_of(view, inputs.id_of(artifact), self._reader))

    def search(self, query: str, *, limit: int = 10) -> list[Hit]:
        """The entries that best match some plain words, the best first."""
        inputs.text(query, "the query")
        if self._read(searching.behind):
            self._engine.write(self.run_id, searching.catch_up)
        return self._read(lambda view: searching.search(view, query, self._reader, inputs.count(limit, "limit")))

    def rules(self) -> list[Rule]:
        """The rules in force."""
        binding = self._read(lambda view: policy_of(view).binding(self._reader))
        return [rule for rule in binding if readable(rule, self._reader)]

    def state(self) -> Any:
        """The typed state as it is now. This is a copy: change it with `Agent.update_state`."""
        value, self._seen = self._read(
            lambda view: (typed_state.read(view, self._engine.models, self._reader), view.head.seq)
        )
        return value

    def ledger(self, *, after: int = 0, limit: int | None = None) -> list[Delegation]:
        """Each delegation in the order sent. For the next page, pass the last one's `seq` as `after`."""
        first, most = inputs.count(after, "after", least=0), inputs.optional_count(limit, "limit") or 2**31
        queue.sweep(self._engine, self.run_id)
        return self._read(lambda view: ledger.page(view, first, most))

    def delegation(self, handoff: Ref) -> Delegation:
        """How one handoff stands now."""
        return self._read(lambda view: ledger.get(view, inputs.id_of(handoff)))

    def report(self, handoff: Ref) -> Report:
        """A handoff's result so far, with what its receiver recorded."""
        return self._read(lambda view: results.report(view, inputs.id_of(handoff), self._reader))

    def wait(self, handoffs: Refs, *, timeout: float | None = None) -> list[Report]:
        """Wait until each handoff has finished or needs someone: it has a question, is stuck or is overdue."""
        return self._waited(wait(self._waiting(handoffs, timeout)), timeout)

    def _waiting(self, handoffs: Refs, timeout: float | None) -> Wait[list[Report]]:
        ids = inputs.ids_of(handoffs)

        def reports(view: View) -> list[Report] | None:
            return None if results.unsettled(view, ids) else [results.report(view, each, self._reader) for each in ids]

        def look() -> list[Report] | None:
            queue.sweep(self._engine, self.run_id)
            return self._read(reports)

        return Wait(self._engine.database, self.run_id, look, timeout)

    def _waited(self, reports: list[Report] | None, timeout: float | None) -> list[Report]:
        if reports is None:
            raise WaitTimeout(f"some handoffs were still under way after {timeout} s: wait again, or cancel them")
        return reports

    def _read(self, work: Callable[[View], T]) -> T:
        return self._engine.read(self.run_id, work)

    def _write(self, work: Callable[[Journal], T]) -> T:
        return self._engine.write(self.run_id, work)
