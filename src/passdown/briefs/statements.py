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

STEP_STATUS = {"pending": "To do", "in_progress": "In progress", "done": "Done"}
_LONGEST = 2000


def statement_piece(entry: Entry, view: View, now: float | None) -> Piece | None:
    """The entry as one item of its section, or None if it is out of date or is not a statement."""
    if entry.id in view.replaced_by:
        return None
    settled = view.settled_by.get(entry.id)
    who = "The agent" if entry.author == DEFAULT_AGENT else one_line(entry.author)
    section = "story"
    match entry:
        case Decision():
            tag, text = f"{who} decided{f' (in place of {entry.replaces})' * bool(entry.replaces)}:", with_reason(entry)
        case Finding():
            tag, text = f"Claim ({_provenance(entry, view, now)})", entry.text
        case DeadEnd():
            tag, text = f"Dead end, by {who}{f' (overcome by {settled.id})' if settled else ''}:", with_reason(entry)
        case Question() if not settled:
            section, tag, text = "open", f"Open question, from {who}:", entry.text
        case Assumption() if not settled:
            section, tag, text = "open", f"{who} assumed:", entry.text
        case Step() if entry.status != "dropped":
            section, tag, text = "steps", f"{STEP_STATUS[entry.status]}:", entry.text
        case Artifact():
            tag, text = f"Attached, from {one_line(entry.origin or entry.author)}:", artifact_text(entry)
        case _:
            return None
    questions = [
        each for id in entry.settles if isinstance(each := view.by_id.get(id), Question) and view.may_read(each)
    ]
    if questions:
        tag = f'{tag.rstrip(":")}, in answer to "{clip(one_line(view.text(questions[-1].text)), _LONGEST)}":'
    text = view.text(text)
    shown = text if questions or isinstance(entry, DeadEnd) else clip(text, _LONGEST)
    line = f"[{entry.id}] {tag} {hanging(shown)}"
    return Piece(line, section=section, order=entry.seq, entries=(entry.id,), whole=shown == text)


def _provenance(finding: Finding, view: View, now: float | None) -> str:
    cited = [view.by_id.get(id) for id in finding.evidence]
    proof = [call.id for call in cited if isinstance(call, Call) and call.proven]
    source = (finding.original_source or "unknown") if finding.source == "inherited" else finding.source
    whose = "yours" if finding.author == view.receiver else f"inherited from {one_line(finding.author)}"
    notes = [whose, f"source: {source}", f"verified by {', '.join(proof)}" if proof else "unverified"]
    if finding.confidence is not None:
        notes.append(f"confidence {finding.confidence:g}")
    if now is not None and finding.expires_at is not None and finding.expires_at <= now:
        notes.append("STALE, so check it again")
    elif finding.verify:
        notes.append("check before use")
    return "; ".join(notes)


def state_pieces(view: View) -> list[Piece]:
    """Each field's present value, and who set it."""
    latest = {name: change for change in view.of(StateChange) for name in change.changes}
    pieces = []
    for name, change in latest.items():
        value = one_line(compact_json(view.value(change.changes[name], name)))
        text = f"[{change.id}] {one_line(name)} = {value} (set by {one_line(change.author)})"
        whole = all(latest[other] is change for other in change.changes)
        pieces.append(Piece(text, 4.0, section="state", order=change.seq, entries=(change.id,), whole=whole))
    return pieces
