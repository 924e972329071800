"""A whole run as JSON Lines: a header, its blobs, then its events exactly as they were hashed."""

import base64
import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from passdown.contract import Json, PassdownError, VersionError, inputs
from passdown.journal import head as heads
from passdown.journal.cache import Cache
from passdown.journal.errors import ArchiveError, Conflict
from passdown.journal.head import Head
from passdown.journal.journal import Journal
from passdown.journal.view import View
from passdown.storage import Event, StoreDamaged, StoreError, Transaction, blobs, events
from passdown.storage.events import compact_json

FORMAT = "passdown-run"
VERSION = 1
_MALFORMED = (PassdownError, ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError)


def lines(view: View) -> Iterator[str]:
    head = view.head
    yield compact_json({"format": FORMAT, "version": VERSION, "run": head.id, "events": head.seq, "hash": head.hash})
    for name in blobs.used_by(view.tx, view.key):
        yield compact_json({"blob": name, "base64": base64.b64encode(blobs.get(view.tx, view.key, name)).decode()})
    for event in events.scan(view.tx, view.key):
        yield compact_json(event._asdict())


def read(source: str | os.PathLike[str] | Iterable[str]) -> list[str]:
    """The lines of an export, which may also be one JSON list of them."""
    try:
        if isinstance(source, (str, os.PathLike)):
            content = Path(source).read_bytes()
            text = content.decode(json.detect_encoding(content))  # PowerShell's `>` writes UTF-16.
        else:
            text = "\n".join(line.rstrip("\r\n") for line in source)
        return [compact_json(item) for item in json.loads(text)] if text.startswith("[") else text.split("\n")
    except OSError as error:
        raise ArchiveError(f"cannot read {error.filename}: {error.strerror}") from None
    except (ValueError, RecursionError):
        raise ArchiveError("this is not an exported run, or it was cut short") from None


def restore(tx: Transaction, source: Iterable[str]) -> Head:
    """Check every hash and replay the events. A copy that the store has already is brought up to date."""
    numbered = ((number, line) for number, line in enumerate(source, 1) if line.strip())
    header = _header(next(numbered, (1, ""))[1])
    head = heads.create(tx, header["run"], None) or heads.load(tx, header["run"], lock=True)
    journal = Journal(tx, head, Cache())
    seq, previous = 0, head.id
    for number, line in numbered:
        try:
            item = json.loads(line)
            if "blob" in item:
                if blobs.put(tx, head.key, base64.b64decode(item["base64"], validate=True)) != item["blob"]:
                    raise ArchiveError(f"line {number}: the content does not match its hash; export the run again")
                continue
            event, seq = Event(**item), seq + 1
            if event.seq != seq or event.hash != events.chain_hash(previous, *event[:4]):
                raise ArchiveError(f"line {number}: event {seq} is missing or was changed; export the run again")
            if not (
                isinstance(event.type, str) and isinstance(event.body, str) and 0 <= event.at < inputs.MOST_SECONDS
            ):
                raise ValueError("its type, body or time is not valid")
            previous = event.hash
            _restore_event(journal, event)
        except _MALFORMED as error:
            if isinstance(error, (ArchiveError, Conflict, StoreError)) and not isinstance(error, StoreDamaged):
                raise
            raise ArchiveError(f"line {number} is cut short or is not part of an exported run ({error})") from None
    if not seq or (seq, previous) != (header["events"], header["hash"]):
        raise ArchiveError(f"the file ends after {seq:,} of {header['events']} events: copy it again, whole")
    journal.save()
    return head


def _restore_event(journal: Journal, event: Event) -> None:
    from passdown.journal import shapes  # Loads Pydantic.

    tx, head = journal.tx, journal.head
    if event.seq <= head.seq:
        if events.get(tx, head.key, event.seq).hash != event.hash:
            raise Conflict(f"this store's copy of run {head.id} differs from event {event.seq} on: delete it first")
        return
    data = journal.data(event)
    shapes.check(journal, event.type, data)
    if "$content" in data:
        blobs.get(tx, head.key, data["$content"])
    if event.type == "started" and data["key"] is not None:
        heads.name_conversation(tx, head, data["key"])
    if event.type == "sent" and tx.one("SELECT 1 FROM handoffs WHERE id = ?", data["id"]):
        raise Conflict(f"another run in this store has the handoff {data['id']}")
    journal.restore(event, data)


def _header(line: str) -> dict[str, Json]:
    try:
        header: dict[str, Json] = json.loads(line.lstrip("\ufeff"))
        newer = header["format"] == FORMAT and header["version"] > VERSION
        known = header["format"] == FORMAT and inputs.name(header["run"], "run") and {"events", "hash"} <= header.keys()
    except (ValueError, TypeError, KeyError, RecursionError):
        newer = known = False
    if newer:
        raise VersionError(f"this export has version {header['version']}, and this Passdown reads {VERSION}: upgrade")
    if not known:
        raise ArchiveError("this is not an exported run: make one with `passdown export RUN`")
    return header


def write(path: Path, lines: Iterable[str], overwrite: bool) -> None:
    """The file appears whole or not at all."""
    import tempfile

    if path.exists() and not (overwrite and path.is_file()):
        raise ArchiveError(f"{path} exists already: choose another name, or say to overwrite it")
    try:
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, "draft")
            draft.touch(mode=0o600)
            with draft.open("w", encoding="ascii", newline="\n") as file:
                file.writelines(line + "\n" for line in lines)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
    except OSError as error:
        raise ArchiveError(f"cannot write {path}: {error.strerror}") from None
