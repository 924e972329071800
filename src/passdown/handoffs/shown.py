"""Recalling exactly what a receiver was shown."""

import base64
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property

from passdown.briefs import Brief, ManifestItem
from passdown.briefs.messages import can_attach
from passdown.briefs.size import Size
from passdown.contract import Artifact, Json, Pattern
from passdown.handoffs import bases, briefing, lifecycle
from passdown.journal import notes
from passdown.journal.delegation import Attempt, Delegation
from passdown.journal.engine import Engine
from passdown.journal.journal import Journal
from passdown.journal.view import View


class _RecordedBrief(Brief):
    """Its manifest covers the whole run. That takes as long as the run is, so it is completed on first use."""

    _complete: Callable[[], tuple[ManifestItem, ...]]

    @cached_property
    def manifest(self) -> tuple[ManifestItem, ...]:
        return self._complete()

    def __reduce__(self) -> tuple[Json, ...]:
        state = {name: value for name, value in vars(self).items() if name != "_complete"}
        return object.__new__, (Brief,), {**state, "manifest": self.manifest}


def brief_of(engine: Engine, view: View, delegation: Delegation, attempt: Attempt, *, with_changes: bool) -> Brief:
    numbers = attempt.shown if with_changes else attempt.shown[:1]
    parts = _parts(view, numbers)
    text = "\n".join(part["text"] for part in parts if part["text"])
    items = _items(parts)
    warnings = [warning for part in parts for warning in part.get("warnings", ())]
    if not with_changes and Size(delegation.max_tokens, delegation.max_chars).share(text) > 1:
        warnings.append("this brief is over its size, because rules are never cut")
    brief = Brief(text=text, manifest=tuple(items.values()), pattern=delegation.pattern, warnings=tuple(warnings))
    return _recorded(engine, view, brief, attempt.receiver, numbers[-1])


def standalone(
    engine: Engine,
    journal: Journal,
    agent: str,
    task: str,
    pattern: Pattern,
    max_tokens: int | None,
    max_chars: int | None,
) -> Brief:
    brief = briefing.compile_standalone(journal, agent, task, pattern, Size(max_tokens, max_chars))
    return _recorded(engine, journal, brief, agent, journal.head.seq)


def show_changes(journal: Journal, hold: lifecycle.Hold) -> Brief | None:
    delegation = lifecycle.held(journal, hold)
    brief = briefing.changes_since(journal, delegation.receiver, delegation.pattern, delegation.attempts[-1].shown[-1])
    if brief:
        journal.append("shown", {"handoff": delegation.id, **bases.brief_data(brief)})
    return brief


def _recorded(engine: Engine, view: View, brief: Brief, receiver: str, through: int) -> Brief:
    run_id, items = view.head.id, brief.manifest
    recorded = _RecordedBrief(**{**vars(brief), "attachments": _attachments(view, items)})
    del vars(recorded)["manifest"]
    vars(recorded)["_complete"] = lambda: engine.read(
        run_id, lambda later: _whole_manifest(later, items, receiver, through)
    )
    return recorded


def text_of(view: View, attempt: Attempt) -> str:
    return "\n".join(part["text"] for part in _parts(view, attempt.shown[:1]) if part["text"])


def rules_in(view: View, attempt: Attempt) -> list[str]:
    items = _items(_parts(view, attempt.shown[:1])).values()
    return [item.id for item in items if item.kind == "rule" and item.fate in ("kept", "shortened")]


def _whole_manifest(view: View, items: Iterable[ManifestItem], receiver: str, through: int) -> tuple[ManifestItem, ...]:
    """The compiler's account, and one for each entry that was too old to be offered to it."""
    accounts = {}
    for entry_id, kind, is_readable in view.contents(through, receiver):
        if not is_readable:
            accounts[entry_id] = ManifestItem(entry_id, kind, "withheld", "meant for another agent")
        else:
            why = "no longer in force" if kind == "rule" else "earlier in the run"
            accounts[entry_id] = ManifestItem(entry_id, kind, "referenced", why)
    return tuple((accounts | {item.id: item for item in items}).values())


def _parts(view: View, numbers: tuple[int, ...]) -> list[dict[str, Json]]:
    blocks = [view.data_at(seq) for seq in numbers]
    return [view.data_at(blocks[0]["base"]), *blocks] if blocks[0]["base"] else blocks


def _items(parts: list[dict[str, Json]]) -> dict[str, ManifestItem]:
    return {item[0]: ManifestItem(*item) for part in parts for item in part["manifest"]}


def _attachments(view: View, items: Iterable[ManifestItem]) -> tuple[Artifact, ...]:
    attached = {}
    kept = (item for item in items if item.kind == "artifact" and item.fate == "kept")
    for entry in view.entries_named(item.id for item in kept if item.why != briefing.IN_HISTORY):
        if isinstance(entry, Artifact) and can_attach(replace(entry, data="any")):
            if "$content" in view.data_at(entry.seq):
                entry = replace(entry, data=base64.b64encode(notes.content_of(view, entry.id, None)).decode())
            if entry.data:
                attached[entry.sha256] = entry
    return tuple(attached.values())
