"""Checking a run: every hash, every blob, and that replaying its events gives what is stored."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass

from passdown.contract import Json, PassdownError
from passdown.journal import head as heads
from passdown.journal import run_state, tables
from passdown.journal.cache import Cache
from passdown.journal.journal import Journal
from passdown.journal.view import View
from passdown.storage import Database, Transaction, blobs, events


@dataclass(frozen=True)
class Damage:
    """The first thing that is wrong with a run."""

    run_id: str
    seq: int | None
    """The damaged event. None if the events are whole and something derived from them is not."""
    problem: str

    def __str__(self) -> str:
        return f"run {self.run_id}{f', event {self.seq}' if self.seq else ''}: {self.problem}"

    def to_json(self) -> dict[str, Json]:
        return asdict(self)


class _Found(Exception):
    """Carries the answer out of the scratch transaction, and so undoes it."""

    def __init__(self, damage: Damage | None) -> None:
        self.damage = damage


def verify(tx: Transaction, run_id: str, scratch: Database) -> Damage | None:
    view = View(tx, heads.load(tx, run_id), Cache())

    def replay(copy: Transaction) -> None:
        heads.create(copy, run_id, None)
        raise _Found(next(_problems(view, Journal(copy, heads.load(copy, run_id), Cache())), None))

    try:
        scratch.write(replay)
    except _Found as found:
        return found.damage
    return None


def _problems(stored: View, replayed: Journal) -> Iterator[Damage]:
    run_id, states_differ = stored.head.id, False
    saved_at, saved = stored.tx.one("SELECT seq, state FROM states WHERE run = ?", stored.key) or (0, "")
    for event in events.scan(stored.tx, stored.key):
        seq = replayed.head.seq + 1
        if event.seq != seq:
            yield Damage(run_id, seq, "it is missing")
        try:
            if event.hash != events.chain_hash(replayed.head.hash, *event[:4]):
                yield Damage(run_id, seq, "it does not match its hash")
            data = events.unpack(stored.tx, stored.key, event)
            for name in filter(None, [*json.loads(event.body).get(events.BLOBS, {}).values(), data.get("$content")]):
                blobs.put(replayed.tx, replayed.key, blobs.get(stored.tx, stored.key, name))
            replayed.restore(event, data)
        except (PassdownError, ValueError, TypeError, KeyError) as error:
            yield Damage(run_id, seq, str(error))
        if seq == saved_at:
            states_differ = run_state.encode(replayed.state) != saved
    if replayed.head.seq < stored.head.seq:
        yield Damage(run_id, replayed.head.seq + 1, "it is missing")
    head = stored.head
    unchecked = {"key": head.key, "indexed": head.indexed, "followed": head.followed}
    if vars(replayed.head) | unchecked | {"tally": heads.tally_of(replayed.state)} != vars(head):
        yield Damage(run_id, None, "its summary row does not follow from its events")
    differing = [table for table in tables.REPLAYED if _rows(stored, table) != _rows(replayed, table)]
    for table in differing + ["saved states"] * states_differ:
        yield Damage(run_id, None, f"its {table} do not follow from its events; export, delete and import it")


def _rows(view: View, table: str) -> set[tuple[object, ...]]:
    return {row[1:] for row in view.tx.all(f"SELECT * FROM {table} WHERE run = ?", view.key)}
