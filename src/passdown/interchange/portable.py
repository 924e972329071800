"""One handoff as one file, which a receiver with no store can check and accept."""

import base64
import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import timedelta
from functools import cached_property
from pathlib import Path

from passdown.briefs import Brief, ManifestItem
from passdown.briefs.brief import FATES
from passdown.contract import (
    VERSION,
    Artifact,
    Entry,
    Handoff,
    Json,
    Receipt,
    Rule,
    Step,
    UsageError,
    digest,
    entry_from_json,
)
from passdown.contract.record import check_version
from passdown.interchange import disk
from passdown.interchange.errors import InterchangeError, located
from passdown.interchange.exporting import Exported
from passdown.interchange.fields import Fields
from passdown.interchange.snapshot import without_secrets
from passdown.runs import Agent, Delegation, Delivery, Run, Store, Verdict, connect

FORMAT = "passdown-handoff"
_PARTS = ("attempt", "handoff", "brief", "entries")
_WORKER = "handoff file"


def export_handoff(
    store: Store,
    handoff: Delegation | str,
    path: str | os.PathLike[str],
    *,
    lease: float | timedelta = timedelta(days=1),
    overwrite: bool = False,
    redact: bool = True,
) -> Exported:
    """Claim a handoff for its receiver, so that no worker takes it too, and write all that the receiver may see."""
    disk.require_free([Path(path)], overwrite)
    delivery = _claim(store, handoff, lease)
    agent, contract = delivery.agent, delivery.handoff
    notes = ["cannot hold the ledger or the run's settings, nor hear of a rule that is set or lifted from now on"]
    entries = [_with_content(agent, entry) for entry in agent.entries() if not isinstance(entry, Rule)]
    entries = sorted([*entries, *contract.rules], key=lambda entry: entry.seq)
    if redact:
        contract, entries = _without_secrets(contract, entries, notes)
    parts = {
        "attempt": delivery.attempt,
        "handoff": contract.to_json(),
        "brief": {name: value for name, value in delivery.brief.to_json().items() if name in ("text", "manifest")},
        "entries": [entry.to_json() for entry in entries if not isinstance(entry, Rule)],
    }
    checksums = {name: digest(part) for name, part in parts.items()}
    disk.write_files(
        {Path(path): disk.json_text({"format": FORMAT, "version": VERSION, **parts, "checksums": checksums})}, overwrite
    )
    return Exported((Path(path),), tuple(notes))


class HandoffFile:
    """A handoff whose checksums hold. They show damage, not who wrote it."""

    def __init__(self, content: Json) -> None:
        file = Fields(content)
        if file.raw.get("format") != FORMAT:
            raise file.error("format", f"must be {FORMAT}")
        check_version(file.text("version"))
        for name in _PARTS:
            if digest(file.raw.get(name)) != file.part("checksums").text(name):
                raise file.error(name, "does not match its checksum: it was changed or damaged on the way")
        self.attempt = int(file.number("attempt") or 1)
        self.handoff = Handoff.from_json(file.raw["handoff"])
        manifest = tuple(
            ManifestItem(each.text("id"), each.text("kind"), each.choice("fate", FATES), each.text("why", ""))  # type: ignore[arg-type]
            for each in file.part("brief").parts("manifest")
        )
        self.brief = Brief(text=file.part("brief").text("text"), manifest=manifest, pattern=self.handoff.pattern)
        entries: list[Entry] = list(self.handoff.rules)
        for place, entry in enumerate(file.listed("entries")):
            with located(f"entries[{place}]"):
                entries.append(entry_from_json(entry))
        self.entries = tuple(sorted(entries, key=lambda entry: entry.seq))

    @cached_property
    def agent(self) -> Agent:
        """The receiver's handle, to gate tools, read and search. What it records lasts as long as this object."""
        return connect(":memory:").start_from(self.entries).agent(self.handoff.receiver)

    def check(self, tool: str, args: Mapping[str, object] | None = None) -> Verdict:
        return self.agent.check(tool, args, dry_run=True)

    def accept(self, readback: str | Iterable[str] | None = None, *, first_actions: Iterable[str] = ()) -> Receipt:
        """The receipt to send back. A `readback` must give every rule's id or words."""
        shown = {item.id for item in self.brief.manifest if item.fate in ("kept", "shortened")}
        entries = [entry for entry in self.entries if isinstance(entry, (Rule, Step)) and entry.id in shown]
        # The same check as for any other receiver, in a run that lasts for this one call.
        with connect(":memory:") as store:
            sender = store.start_from(entries).agent(self.handoff.sender)
            delivery = sender.delegate(self.handoff.receiver, self.handoff.task, pattern="full")
            delivery.accept(readback, first_actions=first_actions)
        assert delivery.receipt
        return replace(
            delivery.receipt, handoff_id=self.handoff.id, attempt=self.attempt, brief_digest=self.brief.digest
        )

    def start(self, store: Store) -> Run:
        """A run in another store, with the handoff queued for its receiver. Doing this again gives the same run."""
        handoff, budget = self.handoff, self.handoff.budget
        run = store.start_from(
            self.entries,
            key=f"handoff:{handoff.id}:{self.attempt}",
            max_hops=None if budget.hops is None else budget.hops + 1,
            max_tokens=None if budget.tokens is None else max(budget.tokens, 1),
            max_attempts=None if budget.retries is None else budget.retries + 1,
            deadline=budget.deadline,
        )
        run.agent(handoff.sender).hand_off(
            handoff.receiver,
            handoff.task,
            done_when=handoff.done_when,
            reason=handoff.reason,
            then=handoff.continuation.to or handoff.continuation.then,
            pattern=handoff.pattern,
            key=handoff.id,
        )
        return run


def open_handoff(path: str | os.PathLike[str]) -> HandoffFile:
    with located(path):
        return HandoffFile(disk.parse_json(disk.text_of_file(Path(path))))


def record_receipt(store: Store, receipt: Receipt | str | os.PathLike[str]) -> Delivery:
    """Check the receipt, or its file, against what was sent. Finish the handoff through the delivery returned."""
    if not isinstance(receipt, Receipt):
        with located(receipt):
            receipt = Receipt.from_json(disk.parse_json(disk.text_of_file(Path(receipt))))
    delivery = store.delivery(receipt.handoff_id, receipt.attempt)
    if receipt.receiver != delivery.agent.name:
        raise InterchangeError(f"the receipt's receiver is {receipt.receiver}, and {delivery.agent.name} was sent it")
    delivery.accept(receipt.rules, digest=receipt.brief_digest, first_actions=receipt.first_actions)
    return delivery


def _claim(store: Store, handoff: Delegation | str, lease: float | timedelta) -> Delivery:
    """A file that was lost can be written again, as a new attempt with the rules as they are now."""
    run = store.run_of(handoff)
    standing = run.delegation(handoff)
    if standing.status in ("delivered", "processing") and standing.attempts[-1].worker == _WORKER:
        run.retry(standing, to=standing.receiver)
    delivery = store.claim(standing.receiver, handoff=standing, lease=lease, worker=_WORKER)
    if delivery is None:
        raise InterchangeError(f"{standing.id} is {standing.status} and cannot be claimed now, so it was not exported")
    return delivery


def _with_content(agent: Agent, entry: Entry) -> Entry:
    if not isinstance(entry, Artifact) or entry.data or not entry.sha256:
        return entry
    try:
        return replace(entry, data=base64.b64encode(agent.content(entry)).decode())
    except UsageError:  # The run knows only its hash.
        return entry


def _without_secrets(contract: Handoff, entries: list[Entry], notes: list[str]) -> tuple[Handoff, list[Entry]]:
    terms = ("intent", "task", "done_when", "reason")
    asked = Entry(
        kind="handoff", id=contract.id, author=contract.sender, extra={t: getattr(contract, t) for t in terms}
    )
    *entries, asked = without_secrets([*entries, asked], notes)
    return replace(contract, rules=tuple(each for each in entries if isinstance(each, Rule)), **asked.extra), entries
