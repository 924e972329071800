"""`passdown show`."""

import base64
import sys
from pathlib import Path

import click

from passdown.briefs import entry_text
from passdown.briefs.redaction import Redactor
from passdown.cli.inputs import load_transcript, redact_option, transcript_options
from passdown.cli.output import say, say_json
from passdown.cli.stores import open_store, store_option
from passdown.contract import Artifact, Call, Entry, Json, Message, UnknownEntry, UsageError
from passdown.contract.text import clip, one_line
from passdown.extract import call_label, extract

_LINE = 110


@click.command("show")
@click.argument("source", metavar="FILE|RUN")
@click.argument("entry_id", metavar="[ID]", required=False)
@redact_option
@transcript_options
@store_option
@click.option("--bytes", "as_bytes", is_flag=True, help="Write an attachment's own bytes, to redirect to a file.")
@click.option("--json", "as_json", is_flag=True, help="Print entries in the contract's JSON form.")
def show_command(
    source: str,
    entry_id: str | None,
    redact: bool,
    source_format: str | None,
    conversation: str | None,
    store_url: str | None,
    as_bytes: bool,
    as_json: bool,
) -> None:
    """List the entries of a transcript or run, or print one whole.

    ID is what a brief shows in brackets, such as c12.
    """
    if _names_a_run(source):
        if as_bytes:
            _write_bytes(open_store(store_url).run(source).content(entry_id) if entry_id else None)
        else:
            from passdown.cli.runs import show_run

            show_run(store_url, source, entry_id, as_json, redact)
        return
    entries = extract(load_transcript(source, source_format, conversation))
    chosen = [_find(entries, entry_id)] if entry_id else entries
    if as_bytes:
        data = chosen[0].data if entry_id and isinstance(chosen[0], Artifact) else None
        _write_bytes(base64.b64decode(data) if data else None)
        return
    redactor = Redactor()
    for entry in entries if redact else ():
        # A secret is named in one entry and may be repeated in another without its name.
        redactor.text(entry_text(entry))

    def hidden(value: Json) -> Json:
        return redactor.value(value) if redact else value

    if as_json:
        shown = [hidden(entry.to_json()) for entry in chosen]
        say_json(shown[0] if entry_id else shown)
    elif entry_id:
        say(f"{_heading(chosen[0])}\n{hidden(entry_text(chosen[0]))}")
    else:
        for entry in chosen:
            if isinstance(entry, Call):
                gist = f"{call_label(entry.tool, hidden(entry.args), _LINE // 2)} → {entry.outcome}"
            else:
                gist = clip(one_line(hidden(entry_text(entry)[:5000])), _LINE)
            say(f"{entry.id:<6}{_kind(entry):<12}{clip(one_line(entry.author), 15):<16}{gist}")


def _names_a_run(source: str) -> bool:
    """A name with a folder or an ending is a file even if it is missing, so that the error says so."""
    path = Path(source)
    return source != "-" and path.name == source and not path.suffix and not path.exists()


def _find(entries: list[Entry], entry_id: str) -> Entry:
    wanted = entry_id.strip("[] ").lower()
    for entry in entries:
        if entry.id == wanted:
            return entry
    raise UnknownEntry(f"there is no entry {entry_id!r} here: leave the id off to list all {len(entries):,}")


def _kind(entry: Entry) -> str:
    return entry.voice if isinstance(entry, Message) and entry.voice != "agent" else entry.kind.replace("_", " ")


def _heading(entry: Entry) -> str:
    origin = f", from {entry.origin}" if entry.origin else ""
    return f"[{entry.id}] {_kind(entry)} by {one_line(entry.author)}{origin}"


def _write_bytes(content: bytes | None) -> None:
    if content is None:
        raise UsageError("--bytes needs the id of an attachment whose content was recorded")
    if sys.stdout.isatty():
        raise UsageError("--bytes writes raw data: redirect it to a file")
    sys.stdout.buffer.write(content)
