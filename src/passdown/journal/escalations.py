"""What is waiting for a person."""

from dataclasses import asdict, dataclass
from typing import Literal, TypeAlias

from passdown.contract import Json
from passdown.journal import head as heads
from passdown.journal.cache import Cache
from passdown.journal.journal import Journal
from passdown.journal.view import View
from passdown.storage import Event, Transaction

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
    if not _open_on(journal, subject):
        data = {"kind": kind, "subject": subject, "text": text, "about": about, "chain": chain}
        journal.escalated.append(of_event(journal, journal.append("escalated", data)))


def resolve(journal: Journal, subject: str, by: str, note: str = "") -> None:
    for seq in _open_on(journal, subject):
        close(journal, seq, by, note)


def close(journal: Journal, seq: int, by: str, note: str = "", *, dismissed: bool = False) -> None:
    journal.append("resolved", {"escalation": seq, "by": by, "note": note} | ({"dismissed": True} if dismissed else {}))


def of_run(view: View) -> list[Escalation]:
    if not view.tally.escalations:
        return []
    numbers = view.tx.column("SELECT seq FROM escalations WHERE run = ? ORDER BY seq", view.key)
    return [of_event(view, view.event(seq)) for seq in numbers]


def of_store(tx: Transaction, cache: Cache, most: int) -> list[tuple[View, Escalation]]:
    """The oldest first, each with its run."""
    query = f"SELECT escalations.seq, {heads.COLUMNS} FROM escalations JOIN runs ON key = run ORDER BY at LIMIT ?"
    views = [(row[0], View(tx, heads.from_row(row[1:]), cache)) for row in tx.all(query, most)]
    return [(view, of_event(view, view.event(seq))) for seq, view in views]


def _open_on(view: View, subject: str) -> list[int]:
    if not view.tally.escalations:
        return []
    return view.tx.column("SELECT seq FROM escalations WHERE run = ? AND subject = ?", view.key, subject)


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
