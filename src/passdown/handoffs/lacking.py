"""Briefs for an agent that keeps a history of its own. They hold only what that history lacks."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from passdown.briefs import Brief, ManifestItem
from passdown.briefs.assignment import Assignment
from passdown.briefs.compiler import compile_brief
from passdown.briefs.framing import Form
from passdown.briefs.size import Size
from passdown.contract import Entry, Message
from passdown.contract.text import clip
from passdown.handoffs import working_set
from passdown.handoffs.briefing import IN_HISTORY
from passdown.journal.delegation import Delegation
from passdown.journal.journal import Journal

NOTHING = Brief(text="", manifest=())
_TASK_REPEATED = 160
_READ_WITH = "passdown_read, or passdown_search to find one"


class Reader(NamedTuple):
    name: str
    has: Callable[[Entry], bool]
    hides: Callable[[Entry], bool]
    """What to leave out as if it did not exist."""
    task: str = ""
    has_task: bool = False
    """Whether the task is in its history, and so is repeated only after something else."""
    max_tokens: int | None = None


def for_handoff(journal: Journal, reader: Reader, delegation: Delegation) -> Brief:
    # A filter that removed anything may have removed the call that gave the reason.
    said = reader.has(Message(id="reason", author=delegation.sender, text=delegation.reason or "-"))
    filtered = any(reader.name in names or "*" in names for names in journal.state.withheld.values())
    return brief(journal, reader, "" if said or filtered else delegation.reason)


def brief(journal: Journal, reader: Reader, reason: str = "") -> Brief:
    offered = working_set.for_base(journal, reader.name, reader.task, "summary", journal.head.seq)
    entries = [entry for entry in offered if entry.readable_by(reader.name) and not reader.hides(entry)]
    known = {entry.id: entry.kind for entry in entries if reader.has(entry)}
    compiled, task = NOTHING, reader.task
    if reader.has_task and len(task) > _TASK_REPEATED:
        task = f"{clip(task, _TASK_REPEATED)} (in full above)"
    if len(known) < len(entries) or (task and not reader.has_task):
        assignment = Assignment(task=task, receiver=reader.name, reason=reason, read_with=_READ_WITH)
        form: Form = "brief" if task else "base"
        size = Size(reader.max_tokens)
        compiled = compile_brief(entries, assignment, size=size, form=form, now=journal.now, known=known, stretch=True)
    kept = (ManifestItem(entry_id, kind, "kept", IN_HISTORY) for entry_id, kind in known.items())
    return replace(compiled, manifest=(*compiled.manifest, *kept))
