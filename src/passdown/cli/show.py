"""`passdown show`."""

import base64
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from passdown.briefs import entry_text
from passdown.cli.inputs import load_transcript, redact_option, transcript_options
from passdown.cli.output import hide, redact_with, report, say, say_json, table
from passdown.cli.stores import open_store, store_option
from passdown.cli.wording import entry_row, trail_text, whole_entry
from passdown.contract import Artifact, Entry, Json, UnknownEntry, UsageError
from passdown.extract import extract

if TYPE_CHECKING:
    from passdown.runs import Run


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

    ID is what a brief shows in brackets, such as c12. In a run it can also be a handoff's id, for what its
    receiver was shown. A run's entry comes with what became of it in each handoff.
    """
    wanted = entry_id and entry_id.strip("[] ").lower()
    if _names_a_run(source, store_url):
        from passdown.cli import show_run
        from passdown.runs.overview import redactor_for

        run = open_store(store_url).run(source)
        if as_bytes:
            _write_bytes(run.content(wanted) if wanted else None)
            return
        redact_with(redactor_for(run))
        value, text = show_run.entry_or_handoff(run, wanted, hide) if wanted else show_run.overview(run, hide)
        if wanted and "kind" in value:
            value, text = _with_trail(run, wanted, value, text)
        report(as_json, hide(value), hide(text))
        return
    entries = extract(load_transcript(source, source_format, conversation))
    chosen = _find(entries, wanted) if wanted else None
    if as_bytes:
        _write_bytes(base64.b64decode(chosen.data) if isinstance(chosen, Artifact) and chosen.data else None)
        return
    for entry in entries if redact else ():
        # A secret is named in one entry and may be repeated in another without its name.
        hide([entry_text(entry), getattr(entry, "args", None)])
    if chosen:
        report(as_json, hide(chosen.to_json()), whole_entry(chosen, hide))
    elif as_json:
        say_json([hide(entry.to_json()) for entry in entries])
    else:
        say(table([entry_row(entry, hide) for entry in entries]))


def _with_trail(run: "Run", entry_id: str, value: Json, text: str) -> tuple[Json, str]:
    """Add what followed from an entry, and what became of it in each handoff."""
    from passdown.runs.overview import links_of

    stops, links = run.trail(entry_id), links_of(run, run.read(entry_id))
    blocks = [text, *(f"{said} [{each.id}]: {entry_text(each)}" for said, each in links)]
    blocks += [f"In the handoffs that followed:\n{trail_text(stops)}"] if stops else []
    return value | ({"trail": [stop.to_json() for stop in stops]} if stops else {}), "\n\n".join(blocks)


def _names_a_run(source: str, store_url: str | None) -> bool:
    """With no `--store`, a name with a folder or an ending is a file even if it is missing, so the error says so."""
    path = Path(source)
    return source != "-" and bool(store_url or (path.name == source and not path.suffix)) and not path.exists()


def _find(entries: list[Entry], wanted: str) -> Entry:
    for entry in entries:
        if entry.id == wanted:
            return entry
    raise UnknownEntry(f"there is no entry {wanted!r} here: leave the id off to list all {len(entries):,}")


def _write_bytes(content: bytes | None) -> None:
    if content is None:
        raise UsageError("--bytes needs the id of an attachment whose content was recorded")
    if sys.stdout.isatty():
        raise UsageError("--bytes writes raw data: redirect it to a file")
    sys.stdout.buffer.write(content)
