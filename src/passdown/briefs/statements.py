"""Writing the entries that are one statement each: decisions, claims, dead ends, questions, steps and state."""

from passdown.briefs.pieces import Piece
from passdown.briefs.quoting import hanging
from passdown.briefs.view import View
from passdown.briefs.whole import artifact_text, compact_json, with_reason
from passdown.contract import (
    Artifact,
    Assumption,
    Call,
    DeadEnd,
    Decision,
    Entry,
    Finding,
    Question,
    StateChange,
    Step,
)
from passdown.contract.text import clip, one_line
from passdown.transcripts.model import DEFAULT_AGENT

_STATUS = {"pending": "to do", "in_progress": "in progress", "done": "done", "dropped": "dropped"}
_LONGEST = 2000


def statement_piece(entry: Entry, view: View, now: float | None) -> Piece | None:
    """The entry as one item of its section, or None if it is out of date or is not a statement."""
    if entry.id in view.replaced_by:
        return None
    settled = view.settled_by.get(entry.id)
    by = (
        f"{one_line(entry.author)}: "
        if entry.origin is None or (view.many_agents and entry.author != DEFAULT_AGENT)
        else ""
    )
    match entry:
        case Decision():
            section, tag, text = (
                "decisions",
                by + (f"(replaces {entry.replaces}) " if entry.replaces else ""),
                with_reason(entry),
            )
        case Finding():
            section, tag, text = "findings", _provenance(entry, view, now) or by, entry.text
        case DeadEnd() if not isinstance(view.by_id.get(entry.origin or ""), Call):
            section, tag, text = (
                "failures",
                by + (f"(overcome by {settled.id}) " if settled else ""),
                with_reason(entry),
            )
        case Question() if not settled:
            section, tag, text = "open", f"{one_line(entry.author)} asks: " if "?" in entry.text else by, entry.text
        case Assumption() if not settled:
            section, tag, text = "open", f"{one_line(entry.author)} assumed: ", entry.text
        case Step() if entry.status != "dropped":
            section, tag, text = (
                "done" if entry.status == "done" else "steps",
                f"({_STATUS[entry.status]}) ",
                entry.text,
            )
        case Artifact():
            section, tag, text = "attachments", f"from {one_line(entry.origin or entry.author)}: ", artifact_text(entry)
        case _:
            return None
    text = view.text(text)
    order = entry.seq - 1e12 * (isinstance(entry, Step) and entry.status == "in_progress")
    shown = clip(text, _LONGEST)
    return Piece(
        f"[{entry.id}] {tag}{hanging(shown)}",
        section=section,
        order=order,
        entries=(entry.id,),
        whole=shown == text,
    )


def _provenance(finding: Finding, view: View, now: float | None) -> str:
    """How a recorded finding is known. One quoted from prose needs no label: it carries its own hedges."""
    if finding.origin is not None and finding.source == "inference" and finding.confidence is None:
        return ""
    cited = [view.by_id.get(id) for id in finding.evidence]
    proof = [call.id for call in cited if isinstance(call, Call) and call.outcome in ("ok", "empty")]
    source = (finding.original_source or "unknown") if finding.source == "inherited" else finding.source
    whose = "yours" if finding.author == view.receiver else f"inherited from {one_line(finding.author)}"
    notes = [whose, f"source: {source}", f"verified by {', '.join(proof)}" if proof else "unverified"]
    if finding.confidence is not None:
        notes.append(f"confidence {finding.confidence:g}")
    if now is not None and finding.expires_at is not None and finding.expires_at <= now:
        notes.append("STALE, so check it again")
    elif finding.verify:
        notes.append("check before use")
    return f"({'; '.join(notes)}) "


def state_pieces(view: View) -> list[Piece]:
    """Each field's present value, and who set it."""
    latest = {name: change for change in view.of(StateChange) for name in change.changes}
    pieces = []
    for name, change in latest.items():
        value = one_line(compact_json(view.value(change.changes[name], name)))
        text = f"[{change.id}] {one_line(name)} = {value} (set by {one_line(change.author)})"
        whole = all(latest[other] is change for other in change.changes)
        pieces.append(Piece(text, 2.0, section="state", order=change.seq, entries=(change.id,), whole=whole))
    return pieces
