"""Compiling entries into a brief. The same entries, assignment and size always give the same bytes."""

from collections.abc import Container, Sequence
from typing import get_args

from passdown.briefs.assignment import Assignment
from passdown.briefs.brief import Brief, ManifestItem
from passdown.briefs.framing import Form, Frame
from passdown.briefs.manifest import account_for, lost
from passdown.briefs.messages import can_attach
from passdown.briefs.patterns import Full, Memory, State
from passdown.briefs.size import Size
from passdown.briefs.summary.filling import Summary
from passdown.briefs.view import View
from passdown.contract import Artifact, Entry, Pattern, UsageError
from passdown.contract.text import count_of

_PATTERNS = get_args(Pattern)
_UNRANKED: dict[str, type[Full | State | Memory]] = {"full": Full, "state": State, "memory": Memory}
_NOBODY, _DEFAULT_SIZE = Assignment(), Size()
_IDS_NAMED = 8


def compile_brief(
    entries: Sequence[Entry],
    assignment: Assignment = _NOBODY,
    *,
    pattern: Pattern = "summary",
    size: Size = _DEFAULT_SIZE,
    form: Form = "brief",
    redact: bool = True,
    system_rules: bool = False,
    now: float | None = None,
    known: Container[str] = (),
    recalled: Container[str] = (),
    whole: bool = False,
    stretch: bool = False,
) -> Brief:
    """Compile what one receiver is shown. The entries are in order and hold only the rules in force.

    Args:
        form: A `base` leaves out the task, so that receivers can share it. An `update` is appended to one.
        system_rules: Carry the rules found in the sender's system prompt.
        now: Findings that expired before this are marked stale.
        known: The ids of entries that the receiver has already, which only help to read the others.
        recalled: Those of them that it was shown in part at most, which the task may bring back.
        whole: The entries are all of the record, so the brief may say that something never happened.
        stretch: Go over the size, and not raise `BriefTooSmall`, if the task and the declared rules need more.
    """
    if pattern not in _PATTERNS:
        raise UsageError(f"there is no pattern {pattern!r}: choose from {', '.join(_PATTERNS)}")
    if form == "note" and pattern != "summary":
        raise UsageError(f"a note is a summary, so it cannot use the pattern {pattern!r}")
    view = View(entries, assignment.receiver, redact=redact, system_rules=system_rules, known=known)
    task = view.text(assignment.task)  # It may name a secret that the entries repeat bare.
    secrets = -1
    # A secret may be named after it was written bare, and perhaps cut in two, so then everything is written again.
    while secrets < view.secrets_found:
        secrets = view.secrets_found
        offer: Summary | Full | State | Memory | None = None
        # Declared rules are part of the frame, so often there is nothing more to offer.
        if pattern == "summary" and (view.has_more_than_declared_rules or recalled):
            focus = "" if form == "base" else task
            offer = Summary(
                view, focus, size.or_default().rough_chars, now, whole=whole, recalled=recalled, note=form == "note"
            )
        elif view.has_more_than_declared_rules:
            offer = _UNRANKED[pattern](view, now)
        unlimited = pattern == "full" and not size.is_set
        frame = Frame(view, assignment, size, form, offer.vital if offer else (), stretch=stretch, unlimited=unlimited)
    if offer:
        frame.open(needs_task=pattern == "summary" and not task and form in ("brief", "note"))
        offer.fill(frame.packer)
        frame.packer.recount()
    manifest = account_for(view, frame.packer.chosen)
    text = frame.close(manifest, losses := lost(offer.vital if offer else ()))
    if (
        not text
        and view.visible
        and form in ("brief", "note")
        and size.is_set
        and not (known or stretch)
        and pattern in ("summary", "full")
    ):
        raise UsageError("the size limit is too small to hold any part of this conversation")
    return Brief(
        text=text,
        manifest=manifest,
        pattern=pattern,
        attachments=_attachments(view, manifest),
        warnings=tuple(_warning(noun, ids) for noun, ids in losses.items()),
    )


def _attachments(view: View, manifest: Sequence[ManifestItem]) -> tuple[Artifact, ...]:
    kept = [view.by_id[item.id] for item in manifest if item.kind == "artifact" and item.fate == "kept"]
    return tuple({each.sha256: each for each in kept if isinstance(each, Artifact) and can_attach(each)}.values())


def _warning(noun: str, ids: list[str]) -> str:
    return f"{count_of(len(ids), noun)} did not fit: {', '.join(ids[:_IDS_NAMED])}{' …' * (len(ids) > _IDS_NAMED)}"
