"""The store: where runs are started and found, and where work is claimed."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from datetime import timedelta
from itertools import count
from typing import Any, Self, Unpack

from passdown.contract import Entry, inputs
from passdown.contract.inputs import Ref
from passdown.handoffs import queue
from passdown.handoffs.parcel import open_parcel
from passdown.handoffs.queue import DEFAULT_LEASE
from passdown.journal import (
    archive,
    catalog,
    decided,
    escalations,
    ledger,
    listing,
    notes,
    rebuilding,
    typed_state,
    verification,
)
from passdown.journal import head as heads
from passdown.journal.catalog import RunSummary
from passdown.journal.delegation import Delegation
from passdown.journal.engine import Engine
from passdown.journal.errors import UnknownRun
from passdown.journal.escalations import Escalation
from passdown.journal.head import Head
from passdown.journal.tables import inbox_topic
from passdown.journal.verification import Damage
from passdown.runs import starting
from passdown.runs.agent import Delivery
from passdown.runs.run import Run
from passdown.runs.starting import RunOptions
from passdown.storage import TEMPORARY, StoreError, Transaction, erasing, open_database
from passdown.storage.waiting import Wait
from passdown.storage.waiting import wait as wait_for


def connect(
    url: str | os.PathLike[str] | None = None,
    *,
    state: Any = None,
    on_escalation: Callable[[Escalation], object] | None = None,
    timeout: float = 30,
    create: bool = True,
    clock: Callable[[], float] | None = None,
) -> "Store":
    """Open a store: a path, a `postgresql://` URL, `$PASSDOWN_URL`, or `.passdown/passdown.db`.

    `state` is the Pydantic model of the runs that this process will join. `on_escalation` is called when a write by
    this process leaves something for a person. `timeout` bounds the wait for a lock or a restarting server. `clock`
    replaces the store's own, for tests.
    """
    models: dict[str, Any] = {}
    typed_state.register(models, state)
    database = open_database(url, timeout=inputs.seconds(timeout, "timeout"), clock=clock, create=create)
    try:
        rebuilding.catch_up(database)
    except BaseException:
        database.close()
        raise
    engine = Engine(database, on_escalation)
    engine.models = models
    return Store(engine)


class Store:
    """Safe to share between threads."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._database = engine.database
        self.location = engine.database.location
        """Its path, or its URL without the password."""

    def __repr__(self) -> str:
        return f"<Store {self.location}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.close()

    def start(self, request: str | None = None, **options: Unpack[RunOptions]) -> Run:
        """Start a run with the user's own words. If `key` names a run that exists, that one is returned unchanged."""
        text = None if request is None else inputs.text(request, "the request")
        return self._run(starting.start(self._engine, options, lambda journal: text and notes.request(journal, text)))

    def start_from(self, entries: Iterable[Entry], **options: Unpack[RunOptions]) -> Run:
        """Start a run from a transcript's entries, which keep their ids."""
        listed = list(entries)
        return self._run(starting.start(self._engine, options, lambda journal: starting.copy_entries(journal, listed)))

    def run(self, run_id: str, *, state: Any = None) -> Run:
        """The run with this id or conversation key, or the only one whose id starts with it."""
        typed_state.register(self._engine.models, state)
        given = inputs.name(run_id, "a run's id")
        return self._run(self._database.read(lambda tx: heads.load(tx, catalog.full_id(tx, given))))

    def find(self, key: str) -> Run | None:
        """The run that was started with this conversation key."""
        head = self._database.read(lambda tx: heads.of_conversation(tx, inputs.name(key, "key")))
        return self._run(head) if head else None

    def run_of(self, handoff: Ref) -> Run:
        return self._run(self._database.read(lambda tx: ledger.run_of(tx, inputs.id_of(handoff))))

    def runs(
        self,
        *,
        query: str = "",
        status: str | None = None,
        owner: str | None = None,
        before: str | None = None,
        limit: int = 50,
    ) -> list[RunSummary]:
        """The newest first. For the next page, pass the last id as `before`.

        Each word of `query` must be somewhere in the run: in an entry, a task, its key or an id.
        """
        for what, value in {"query": query or None, "status": status, "owner": owner, "before": before}.items():
            if value is not None:
                inputs.name(value, what)
        wanted, most = listing.Filter(query, status=status or "", owner=owner or ""), inputs.count(limit, "limit")
        self.sweep()
        if query:
            listing.update_index(self._database)
        return self._database.read(
            lambda tx: list(map(catalog.summarise, listing.newest(tx, self._engine.cache, wanted, before, most)))
        )

    def claim(
        self,
        receiver: str,
        *,
        lease: float | timedelta = DEFAULT_LEASE,
        wait: float | None = 0,
        run: Ref | None = None,
        handoff: Ref | None = None,
        worker: str = "",
    ) -> Delivery | None:
        """Take this receiver's next handoff for `lease` seconds, waiting up to `wait` for one (None: for ever)."""
        return wait_for(self._claiming(receiver, lease, wait, run, handoff, worker))

    def delivery(self, handoff: Ref, attempt: int) -> Delivery:
        """Take up a claim that was made earlier, perhaps by another process."""
        handoff_id, number = inputs.id_of(handoff), inputs.count(attempt, "attempt")
        parcel = self._engine.read(
            self.run_of(handoff_id).id, lambda view: open_parcel(self._engine, view, handoff_id, number)
        )
        return Delivery(self._engine, parcel, DEFAULT_LEASE)

    def handoffs(self, *, sender: str | None = None, receiver: str | None = None, limit: int = 100) -> list[Delegation]:
        """One agent's handoffs in every run, those of the newest runs first."""
        sender, receiver = (
            None if name is None else inputs.name(name, "an agent's name") for name in (sender, receiver)
        )
        most = inputs.count(limit, "limit")
        return self._database.read(lambda tx: ledger.of_store(tx, self._engine.cache, sender, receiver, most))

    def escalations(self, *, limit: int = 100) -> list[Escalation]:
        """What is waiting for a person in any run, the oldest first."""
        self.sweep()
        most, cache = inputs.count(limit, "limit"), self._engine.cache
        return self._database.read(
            lambda tx: [decided.with_history(*each) for each in escalations.of_store(tx, cache, most)]
        )

    def sweep(self) -> int:
        """Flag overdue handoffs now. Listings and idle workers do this too."""
        return queue.sweep(self._engine)

    def verify(self, run: Ref | None = None) -> list[Damage]:
        """The first damage in each run that has any."""
        ids = self._database.read(lambda tx: [catalog.full_id(tx, inputs.id_of(run))] if run else catalog.all_ids(tx))
        found = []
        with connect(TEMPORARY) as scratch:

            def check(run_id: str) -> Damage | None:
                return self._database.read(lambda tx: verification.verify(tx, run_id, scratch._database))

            for run_id in ids:
                try:
                    found.append(check(run_id))
                except UnknownRun:  # It was deleted in the meantime.
                    continue
        return [damage for damage in found if damage]

    def import_run(self, source: str | os.PathLike[str] | Iterable[str]) -> Run:
        """Read what `Run.export` wrote, from a file or from its lines."""
        lines = archive.read(source)
        return self._run(self._database.write(lambda tx: archive.restore(tx, lines)))

    def delete(self, run: Ref) -> None:
        """Delete a run, and the content that no other run uses."""
        with self._erasing():
            self._database.erase(lambda tx: catalog.delete(tx, heads.load(tx, inputs.id_of(run), lock=True)))

    def prune(self, older_than: float | timedelta, *, unfinished: bool = False, dry_run: bool = False) -> list[str]:
        """Delete the runs that have been idle this long.

        Those with open work or a call of unknown outcome stay, unless `unfinished` is set.
        """
        age = inputs.seconds(older_than, "older_than", or_zero=True)

        def prune_one(run_id: str) -> bool:
            def attempt(tx: Transaction) -> bool:
                head = heads.load(tx, run_id, lock=True)
                doomed = head.updated_at < tx.now - age and (unfinished or not catalog.is_unfinished(tx, head))
                if doomed and not dry_run:
                    catalog.delete(tx, head)
                return doomed

            try:
                return self._database.erase(attempt)
            except UnknownRun:  # Another process pruned it.
                return False

        with nullcontext() if dry_run else self._erasing():
            return list(filter(prune_one, self._database.read(lambda tx: catalog.idle_since(tx, tx.now - age))))

    @contextmanager
    def _erasing(self) -> Iterator[None]:
        with self._database.using_reserve():
            erasing.finish(self._database)  # What an earlier delete could not, even if this one finds no run.
            yield
            try:
                erasing.finish(self._database)
            except StoreError as error:
                left = "the run is deleted, and some of its text is still on the disk until the next delete or prune"
                raise type(error)(f"{left}: {error}") from error

    def _run(self, head: Head) -> Run:
        return Run(self._engine, head.id, head.seq)

    def _claiming(
        self,
        receiver: str,
        lease: float | timedelta,
        wait: float | None,
        run: Ref | None,
        handoff: Ref | None,
        worker: str,
    ) -> Wait[Delivery]:
        wanted = queue.Claim(
            inputs.name(receiver, "the receiver"),
            inputs.seconds(lease, "lease"),
            worker and inputs.name(worker, "worker"),
            None if run is None else self.run(inputs.id_of(run)).id,
            None if handoff is None else inputs.id_of(handoff),
        )

        looks = count()

        def look() -> Delivery | None:
            parcel = queue.claim(self._engine, wanted, look_first=next(looks) > 0)
            if parcel is None and wanted.handoff:
                self.run_of(wanted.handoff)  # A mistyped id is an error, not "no work".
            return parcel and Delivery(self._engine, parcel, wanted.lease)

        return Wait(self._database, inbox_topic(wanted.receiver), look, wait)
