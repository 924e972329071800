"""Which escalations the webhook has been told of. It is in the store, so that servers share the work and lose none."""

from typing import NamedTuple

from passdown.runs import Store
from passdown.runs.internals import database_of
from passdown.runs.overview import Need, need_in
from passdown.storage import Transaction
from passdown.storage.server_tables import outbox_rows

_LEASE = 90
LONGEST_PAUSE = 3600


class Notice(NamedTuple):
    run: int
    attempts: int
    need: Need


def take(store: Store) -> Notice | None:
    """The next notice to send. If this server dies with it, another sends it when the lease ends."""

    def lease(tx: Transaction) -> Notice | None:
        outbox_rows.drop_closed(tx)
        if not (due := outbox_rows.next_due(tx)):
            return None
        attempts = outbox_rows.lease(tx, due[0], due[1], tx.now + _LEASE)
        need = need_in(store, tx, *due) if attempts else None
        return Notice(due[0], attempts, need) if need else None

    return database_of(store).write(lease) if database_of(store).read(outbox_rows.next_due) else None


def finish(store: Store, notice: Notice, *, delivered: bool, at_least: float) -> None:
    pause = max(at_least, min(2 ** min(notice.attempts - 1, 20), LONGEST_PAUSE))
    place = (notice.run, notice.need.escalation.seq)
    database_of(store).write(lambda tx: outbox_rows.set_due(tx, *place, None if delivered else tx.now + pause))


def count_failing(store: Store) -> int:
    return database_of(store).read(outbox_rows.count_failing)
