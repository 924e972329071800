"""What is waiting for a person."""

from dataclasses import asdict, dataclass
from typing import Literal, TypeAlias

from passdown.contract import Json
from passdown.journal import head as heads
from passdown.journal.cache import Cache
from passdown.journal.journal import Journal
from passdown.journal.view import View
from passdown.storage import Event, Transaction, events

Kind: TypeAlias = Literal["denied", "unknown_call", "question", "overdue", "exhausted", "budget", "loop"]


@dataclass(frozen=True, kw_only=True)
class Escalation:
    run_id: str
    seq: int
    at: float
    kind: Kind
    text: str
    about: str = ""
    """The id of the call, question or handoff."""
    chain: tuple[str, ...] = ()
    earlier: tuple[str, ...] = ()
    """For a denied call in a listing, what was decided about the same call before, and how it ended."""

    def to_json(self) -> dict[str, Json]:
        return asdict(self)


def escalate(
    journal: Journal, kind: Kind, subject: str, text: str, *, about: str = "", chain: tuple[str, ...] = ()
) -> None:
    """A subject has one open escalation at most, so an agent that keeps trying does not flood anyone."""
    if subject not in journal.state.escalations:
        data = {"kind": kind, "subject": subject, "text": text, "about": about, "chain": chain}
        journal.escalated.append(of_event(journal, journal.append("escalated", data)))


def resolve(journal: Journal, subject: str, by: str, note: str = "") -> None:
    if seq := journal.state.escalations.get(subject):
        close(journal, seq, by, note)


def close(journal: Journal, seq: int, by: str, note: str = "", *, dismissed: bool = False) -> None:
    journal.append("resolved", {"escalation": seq, "by": by, "note": note} | ({"dismissed": True} if dismissed else {}))


def of_run(view: View) -> list[Escalation]:
    return [of_event(view, view.event(seq)) for seq in view.state.escalations.values()]


def of_store(
    tx: Transaction, cache: Cache, most: int, *, after: tuple[float, int, int] = (-1.0, 0, 0), only: str | None = None
) -> list[tuple[View, Escalation]]:
    """The oldest first, each with its run. `after` is one's time, run key and number."""
    query = (
        f"SELECT escalations.seq, {heads.COLUMNS} FROM escalations JOIN runs ON key = run"
        f" WHERE (at, run, escalations.seq) > (?, ?, ?){' AND runs.id = ?' if only else ''}"
        " ORDER BY at, run, escalations.seq LIMIT ?"
    )
    views: dict[int, View] = {}
    found = []
    for seq, *row in tx.all(query, *after, *([only] if only else []), most):
        view = views.setdefault(row[0], View(tx, heads.Head(*row), cache))
        found.append((view, of_event(view, events.get(tx, view.key, seq))))
    return found


def count(tx: Transaction) -> int:
    return int(tx.column("SELECT count(*) FROM escalations")[0])


def of_event(view: View, event: Event) -> Escalation:
    from passdown.text.redaction import redact

    data = view.data(event)
    return Escalation(
        run_id=view.head.id,
        seq=event.seq,
        at=event.at,
        kind=data["kind"],
        text=redact(data["text"]),
        about=data["about"],
        chain=tuple(data["chain"]),
    )
