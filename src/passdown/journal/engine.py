"""Running an operation on one run in one transaction."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, TypeVar, cast

from passdown.journal import head as heads
from passdown.journal import searching
from passdown.journal.cache import Cache
from passdown.journal.escalations import Escalation
from passdown.journal.head import Head
from passdown.journal.journal import Journal
from passdown.journal.known import Known
from passdown.journal.policy import decoded_policy
from passdown.journal.telemetry import HandoffSpans
from passdown.journal.view import View
from passdown.rules import Policy
from passdown.storage import Database, Transaction

T = TypeVar("T")

_MOST_COPIES = 4
"""Of what is known of one run. Transactions that run at once each need their own."""

runs_used: ContextVar[list[str] | None] = ContextVar("runs_used", default=None)
"""For a caller that keeps a reply, and must be able to forget it with the run that it came from."""


class Engine:
    """What a store and every handle on it share."""

    def __init__(self, database: Database, on_escalation: Callable[[Escalation], object] | None = None) -> None:
        self.database = database
        self.on_escalation = on_escalation
        self.cache = Cache()
        self.models: dict[str, Any] = {}
        """The state models that this process has been given, by name."""
        self.state_changed = Cache(5 * 2**20)
        """The last change to the state that this process made in recent runs, which a new handle starts from."""

    def read(self, run_id: str, work: Callable[[View], T]) -> T:
        def transact(tx: Transaction) -> T:
            earlier = self._take_known(run_id)
            view = View(tx, heads.load(tx, run_id), self.cache, earlier)
            try:
                return work(view)
            finally:
                self._carry(view)

        _note_use(run_id)
        return self.database.read(transact)

    def write(self, run_id: str, work: Callable[[Journal], T], under: str | None = None) -> T:
        """`under` is the handoff that the work is for."""
        return self.write_found(lambda tx: heads.load(tx, run_id, lock=True), work, under)

    def write_found(
        self, find: Callable[[Transaction], Head], work: Callable[[Journal], T], under: str | None = None
    ) -> T:
        """`find` picks the run and locks its row, which is what numbers its events without gaps."""
        spans = HandoffSpans.begin()

        def transact(tx: Transaction) -> tuple[Journal, T]:
            head = find(tx)
            journal, before = Journal(tx, head, self.cache, self._take_known(head.id)), head.seq
            journal.under = under
            result = work(journal)
            if spans:
                spans.collect(journal, before)
            searching.keep_up(journal)
            journal.save()
            # If the commit fails, the run never has this head, and so this is thrown away.
            self._carry(journal)
            return journal, result

        journal, result = self.database.write(transact)
        _note_use(journal.head.id)
        if spans:
            spans.emit()
        for escalation in journal.escalated if self.on_escalation else ():
            self._tell(escalation)
        if journal.refusal:
            raise journal.refusal
        return result

    def last_policy(self, run_id: str) -> Policy | None:
        """As this process last saw it, without asking the store. It may be out of date, so it decides nothing."""
        known = self.cache.get(("known", run_id, 0))
        return decoded_policy(self.cache, known.state) if known else None

    def _take_known(self, run_id: str) -> Known | None:
        for place in range(_MOST_COPIES):
            if known := self.cache.take(("known", run_id, place)):
                return cast(Known, known)
        return None

    def _carry(self, view: View) -> None:
        if known := view.to_carry():
            for place in range(_MOST_COPIES):
                if self.cache.size_of(key := ("known", view.head.id, place)) is None:
                    self.cache.put(key, known, known.trimmed_size())
                    return

    def _tell(self, escalation: Escalation) -> None:
        try:
            if self.on_escalation:
                self.on_escalation(escalation)
        except Exception:
            # The write has been committed, and the caller must not be told that it failed.
            warn("on_escalation raised; the escalation is still listed by `passdown escalations`")


def _note_use(run_id: str) -> None:
    if (used := runs_used.get()) is not None:
        used.append(run_id)


def warn(message: str) -> None:
    """Log the exception being handled."""
    import logging

    logging.getLogger("passdown").warning(message, exc_info=True)
