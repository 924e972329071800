"""A person's decision stands only if the thing that they decided about is still as they saw it."""

from collections.abc import Iterator
from contextlib import contextmanager

from passdown.contract import Call
from passdown.handoffs import lifecycle
from passdown.journal import decided, escalations, ledger, rulebook
from passdown.journal.errors import IllegalTransition
from passdown.journal.journal import Journal


@contextmanager
def as_seen(journal: Journal, about: str, seen: int | None) -> Iterator[None]:
    """`seen` is the run's last event at the time. With or without it, a refusal says who got there first."""
    if seen is not None and (since := _account(journal, about, seen)):
        raise IllegalTransition(f"nothing was done, because this changed after you saw it: {since}")
    try:
        yield
    except IllegalTransition as refusal:
        if last := next(decided.changes(journal, about), None):
            raise IllegalTransition(f"{refusal} ({last.text})") from None
        raise


def approve(journal: Journal, call_id: str, by: str, reason: str, person: str) -> Call:
    call = journal.entry(call_id)
    if isinstance(call, Call) and decided.withdrawal_of(journal, call):
        raise IllegalTransition(f"{call_id} is no longer asked for, so it cannot be approved")
    return rulebook.approve(journal, call_id, by, reason, person)


def dismiss(journal: Journal, seq: int, by: str, reason: str, person: str, seen: int | None) -> None:
    if not (0 < seq <= journal.head.seq and journal.event(seq).type == "escalated"):
        raise IllegalTransition(f"escalation {seq} is not open")
    found = escalations.of_event(journal, journal.event(seq))
    with as_seen(journal, "" if found.kind in ("loop", "budget") else found.about, seen):
        if seq not in (each.seq for each in escalations.of_run(journal)):
            raise IllegalTransition(f"escalation {seq} is not open")
        who = person or by
        if found.kind == "exhausted":  # Nobody else owns that handoff, so it cannot just be left.
            lifecycle.end(journal, ledger.get(journal, found.about), "failed", who, reason or f"{who} gave up")
            return
        if found.kind == "denied":
            rulebook.refuse(journal, found.about, by, reason, person)
        escalations.close(journal, seq, who, reason, dismissed=True)


def _account(journal: Journal, about: str, seen: int) -> str:
    """The first change says who decided, and the last how it stands."""
    since = [each.text for each in decided.changes(journal, about, seen)][::-1]
    return ", then ".join(dict.fromkeys(since[:1] + since[-1:]))
