"""Compiling entries into a brief. The same entries, assignment and size always give the same bytes."""

from collections.abc import Container, Sequence
from typing import get_args

from passdown.briefs.assignment import Assignment
from passdown.briefs.brief import Brief, ManifestItem
from passdown.briefs.framing import Form, Frame
from passdown.briefs.manifest import account_for
from passdown.briefs.messages import can_attach
from passdown.briefs.patterns import Full, Memory, State
from passdown.briefs.ranking.summary import Summary
from passdown.briefs.size import Size
from passdown.briefs.view import View
from passdown.contract import Artifact, Entry, Pattern, UsageError
from passdown.contract.text import count_of

_PATTERNS = get_args(Pattern)
_UNRANKED: dict[str, type[Full | State | Memory]] = {"full": Full, "state": State, "memory": Memory}
_NOBODY, _DEFAULT_SIZE = Assignment(), Size()
_RULES_NAMED = 8


def compile_brief(
    entries: Sequence[Entry],
    assignment: Assignment = _NOBODY,
    *,
    pattern: Pattern = "summary",
    size: Size = _DEFAULT_SIZE,
    redact: bool = True,
    system_rules: bool = False,
    note: bool = False,
    now: float | None = None,
    known: Container[str] = (),
) -> Brief:
    """Compile what one receiver is shown. The entries are in order and hold only the rules in force.

    `system_rules` carries the rules found in the sender's system prompt. `note` sets the brief out as the four-part
    note. Findings that expired before `now` are marked stale. `known` is the ids of entries that the receiver has
    already, which only help to read the others.
    """
    if note and pattern != "summary":
        raise UsageError(f"a note is a summary, so it cannot use the pattern {pattern!r}")
    view = View(entries, assignment.receiver, redact=redact, system_rules=system_rules, known=known)
    brief = _compile(view, assignment, assignment.task, pattern, size, now, "note" if note else "brief")
    if not brief.text and view.visible and pattern in ("summary", "full"):
        raise UsageError("the size limit is too small to hold any part of this conversation")
    return brief


def compile_base(
    entries: Sequence[Entry],
    assignment: Assignment,
    *,
    pattern: Pattern = "summary",
    size: Size = _DEFAULT_SIZE,
    now: float | None = None,
) -> Brief:
    """The part of a brief that receivers can share and a provider can cache: ranked for the task, but without it."""
    view = View(entries, assignment.receiver)
    view.text(assignment.task)  # It may name a secret that the entries repeat bare.
    return _compile(view, Assignment(read_with=assignment.read_with), assignment.task, pattern, size, now, "brief")


def compile_changes(
    entries: Sequence[Entry],
    assignment: Assignment,
    *,
    known: Container[str],
    pattern: Pattern = "summary",
    size: Size = _DEFAULT_SIZE,
    now: float | None = None,
) -> Brief:
    """The entries not yet `known`, then the notices and the task if there is one, to append to an unchanged base."""
    view = View(entries, assignment.receiver, known=known)
    shown = assignment if assignment.task else Assignment(notices=assignment.notices, read_with=assignment.read_with)
    return _compile(view, shown, assignment.task, pattern, size, now, "update")


def _compile(
    view: View, shown: Assignment, task: str, pattern: Pattern, size: Size, now: float | None, form: Form
) -> Brief:
    if pattern not in _PATTERNS:
        raise UsageError(f"there is no pattern {pattern!r}: choose from {', '.join(_PATTERNS)}")
    size = size if pattern == "full" else size.or_default()
    secrets = -1
    # A secret may be named after it was written bare, and perhaps cut in two, so then everything is written again.
    while secrets < view.secrets_found:
        secrets = view.secrets_found
        frame = Frame(view, shown, size, form)
        # Declared rules are part of the frame, so often there is nothing to rank.
        offer = _offer(view, task, pattern, size, now) if view.has_more_than_declared_rules else None
    if offer:
        frame.open(needs_task=pattern == "summary" and not task and form != "update")
        offer.fill(frame.packer)
        frame.packer.recount()
    manifest = account_for(view, frame.packer.chosen)
    return Brief(
        text=frame.close(manifest),
        manifest=manifest,
        pattern=pattern,
        attachments=_attachments(view, manifest),
        warnings=_warnings(manifest),
    )


def _offer(view: View, task: str, pattern: Pattern, size: Size, now: float | None) -> Summary | Full | State | Memory:
    return Summary(view, task, size.rough_chars, now) if pattern == "summary" else _UNRANKED[pattern](view, now)


def _attachments(view: View, manifest: Sequence[ManifestItem]) -> tuple[Artifact, ...]:
    kept = [view.by_id[item.id] for item in manifest if item.kind == "artifact" and item.fate == "kept"]
    return tuple({each.sha256: each for each in kept if isinstance(each, Artifact) and can_attach(each)}.values())


def _warnings(manifest: Sequence[ManifestItem]) -> tuple[str, ...]:
    if not (lost := [item.id for item in manifest if item.kind == "rule" and item.fate == "referenced"]):
        return ()
    ids = ", ".join(lost[:_RULES_NAMED]) + (" …" if len(lost) > _RULES_NAMED else "")
    return (f"{count_of(len(lost), 'advisory rule')} did not fit: {ids}",)
