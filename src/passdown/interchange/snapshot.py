"""A run as it stands now, with only what may leave."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from passdown.briefs import entry_text
from passdown.contract import Entry, Message, Request, Rule, Step, digest
from passdown.contract.entries import PRIVATE_VOICES
from passdown.contract.text import clip, count_of, one_line
from passdown.runs import Delegation, Run
from passdown.text.redaction import Redactor

E = TypeVar("E", bound=Entry)

_PROSE = ("text", "because", "error", "args", "result", "changes", "name", "uri", "position", "extra")
_RULE_PROSE = ("text", "prerequisite", "fallback", "consequence")


@dataclass(kw_only=True)
class Snapshot:
    run_id: str
    entries: list[Entry]
    now: float
    notes: list[str] = field(default_factory=list)
    """What was left out or changed, for the person who exports."""

    def of(self, kind: type[E]) -> list[E]:
        return [entry for entry in self.entries if isinstance(entry, kind)]

    @property
    def title(self) -> str:
        return next((clip(one_line(each.text), 100) for each in self.of(Request) if one_line(each.text)), "Handoff")

    @property
    def open_steps(self) -> list[Step]:
        return [step for step in self.of(Step) if step.status != "done"]

    @property
    def outline(self) -> str:
        """Under 500 characters."""
        lines = [f"Request: {self.title}", *(f"Next: {clip(one_line(s.text), 200)}" for s in self.open_steps[:1])]
        return " | ".join([*lines, f"{count_of(len(self.of(Rule)), 'rule')} in force."])


def take(source: Run | Sequence[Entry], receiver: str | None) -> Snapshot:
    """With no receiver named, anyone may read the files, so nothing with an audience goes into them."""
    if isinstance(source, Run):
        run_id, everything, ledger = source.id, source.entries(), source.ledger()
        in_force = {rule.id for rule in source.rules()}
    else:
        everything, ledger = list(source), []
        run_id = digest([entry_text(entry) for entry in everything[:20]])[7:39]
        in_force = {entry.id for entry in everything}
    private = {each.id for each in everything if not each.readable_by(receiver)}
    # Files can be read by more than the agent that they are for, so its own prompts and reasoning stay out too.
    private |= {each.id for each in everything if isinstance(each, Message) and each.voice in PRIVATE_VOICES}
    private |= {each.id for each in everything if each.origin in private}
    ended = {closed for each in everything for closed in (*each.settles, getattr(each, "replaces", None))}
    ended |= {each.id for each in everything if isinstance(each, Step) and each.status == "dropped"}
    # Nothing but being lifted ends a rule.
    ended -= {each.id for each in everything if isinstance(each, Rule)}
    ended |= {each.id for each in everything if isinstance(each, Rule) and each.id not in in_force}

    entries = [each for each in everything if each.id not in private and each.id not in ended]
    past = sum(each.id in ended and each.id not in private for each in everything)
    notes = [f"withheld {count_of(len(private), 'entry', 'entries')}, private or meant for one agent"] * bool(private)
    if others := [each.id for each in everything if isinstance(each, Rule) and each.id in (private & in_force)]:
        notes.append(
            f"left out {some_of(others)}, which bind only some agents: name one with --to to include its rules"
        )
    notes += [f"left out {count_of(past, 'entry', 'entries')}, since replaced, settled or lifted"] * bool(past)
    if ledger:
        entries += [_as_step(each) for each in ledger if each.open and receiver in (None, each.receiver)]
        notes.append(f"cannot hold the ledger of {count_of(len(ledger), 'handoff')}: the open ones went as tasks")
    return Snapshot(run_id=run_id, entries=entries, now=time.time(), notes=notes)


def without_secrets(entries: Sequence[Entry], notes: list[str], others: Iterable[Entry] = ()) -> list[Entry]:
    """A secret may be named in one entry, or in one of the `others` that stay behind, and stand alone in another.

    A rule's condition is left alone, since changing it would change what the rule stops.
    """
    redactor = Redactor()

    def hide(entry: Entry) -> Entry:
        names = _RULE_PROSE if isinstance(entry, Rule) else (name for name in _PROSE if hasattr(entry, name))
        return replace(entry, **{name: redactor.value(getattr(entry, name)) for name in names})

    for entry in (*others, *entries):
        hide(entry)
    hidden = list(map(hide, entries))
    if changed := [before.id for before, after in zip(entries, hidden, strict=True) if before != after]:
        notes.append(f"hid secrets in {some_of(changed)}")
    return hidden


def some_of(ids: Iterable[str]) -> str:
    listed = list(ids)
    return ", ".join(listed[:4]) + (f" and {len(listed) - 4:,} more" if len(listed) > 4 else "")


def _as_step(delegation: Delegation) -> Step:
    return Step(
        id=delegation.id,
        author=delegation.sender,
        at=delegation.sent_at,
        text=f"{delegation.task} (for {delegation.receiver}; done when {delegation.done_when})",
        status="pending" if delegation.status == "sent" else "in_progress",
    )
