"""`passdown audit`."""

import gc
import os
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click

from passdown.audits import Report, Trail, audit
from passdown.audits.reports.findings import count_kinds
from passdown.audits.reports.page import page
from passdown.audits.reports.report import fail_on_terms
from passdown.audits.reports.terminal import Line, many_lines, plain_text, report_lines, trail_lines
from passdown.audits.traces.opening import open_trace
from passdown.audits.traces.trace import Trace
from passdown.cli.inputs import transcript_options
from passdown.cli.models import chosen_model, model_options
from passdown.cli.options import standard_input
from passdown.cli.output import note, say, say_json
from passdown.cli.stores import open_store, store_option
from passdown.contract import VERSION, Json, TranscriptError, UsageError
from passdown.contract.text import printable
from passdown.transcripts import list_conversations
from passdown.transcripts.conversations import EmptySession, pick

_SHOWN = 20
_SHOWN_FOR_A_CAUSE = 2
_BESIDE_A_SESSION = re.compile(r"agent-.*\.(?:jsonl|meta\.json)")
_SUFFIXES = (".json", ".jsonl", ".ndjson", ".txt")
_STYLES: dict[str, dict[str, Any]] = {
    "bold": {"bold": True},
    "dim": {"dim": True},
    "high": {"fg": "red", "bold": True},
    "medium": {"fg": "yellow", "bold": True},
    "low": {"fg": "cyan", "bold": True},
    "good": {"fg": "green"},
    "gone": {"fg": "red"},
    "new": {"fg": "yellow"},
}


@click.command("audit")
@click.argument("sources", nargs=-1, metavar="[FILE|FOLDER|RUN]...")
@click.option("--sent", metavar="FILE", help="What the sender had: a text or a transcript.")
@click.option("--received", metavar="FILE", help="What the receiver got.")
@click.option("--follow", metavar="THING", help="Show one rule, claim or value hop by hop. Give its id or its words.")
@click.option(
    "--fail-on",
    multiple=True,
    metavar="WHAT",
    help="Exit 1 only for these kinds, a severity (high, medium, low), or never.",
)
@click.option(
    "--html", type=click.Path(dir_okay=False, path_type=Path), metavar="FILE", help="Also write the report as one page."
)
@click.option("--possible", is_flag=True, help="Also show what may be a loss. These do not set the exit status.")
@click.option("--all", "show_all", is_flag=True, help=f"Print every loss, not just the worst {_SHOWN}.")
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
@transcript_options
@store_option
@model_options
def audit_command(
    sources: tuple[str, ...],
    sent: str | None,
    received: str | None,
    follow: str | None,
    fail_on: tuple[str, ...],
    html: Path | None,
    possible: bool,
    show_all: bool,
    as_json: bool,
    source_format: str | None,
    conversation: str | None,
    store_url: str | None,
    **model_choice: Any,
) -> None:
    """Show what each handoff lost.

    Give transcripts, folders of them or a run's id; or compare two files with --sent and --received.
    Exits with 1 if anything was lost.
    """
    wanted = fail_on_terms(fail_on or "any")
    model = chosen_model(**model_choice)
    if bool(sources) == bool(sent or received) or bool(sent) != bool(received):
        raise UsageError("give a transcript, a folder or a run, or else both --sent and --received")
    if html and any(
        html.exists() and Path(name).exists() and html.samefile(name) for name in (*sources, sent, received) if name
    ):
        raise UsageError("--html names a file that is being audited")
    unread: list[str] = []
    if sent and received:
        if sent == received == "-":
            raise UsageError("only one of --sent and --received can be standard input")
        sides = [standard_input() if name == "-" else Path(name) for name in (sent, received)]
        reading = {"source_format": source_format, "conversation": conversation}
        name = f"{sent} → {received}"
        reports = [audit(sent=sides[0], received=sides[1], model=model, name=name, possible=possible, **reading)]
    else:
        reports = [
            audit(trace, model=model, possible=possible)
            for trace in _traces(sources, source_format, conversation, store_url, unread)
        ]
    if not reports:
        raise TranscriptError(f"no transcript was found in {', '.join(sources)}")
    if follow and len(reports) > 1:
        raise UsageError("--follow needs one trace: name one file, and pick its conversation with --conversation")
    trail = reports[0].follow(follow) if follow else None
    if html:
        _write_page(html, reports, trail)
    if as_json:
        say_json(_as_json(reports, trail, unread))
    else:
        show(trail_lines(trail, width()) if trail else _lines(reports, show_all))
    for report in reports:
        for warning in report.warnings:
            note(f"warning: {report.source + ': ' if len(reports) > 1 else ''}{warning}")
    sys.exit(2 if unread else int(any(report.failing(wanted) for report in reports)))


def width() -> int:
    return max(50, min(shutil.get_terminal_size((110, 0)).columns, 120))


def show(lines: Iterator[Line]) -> None:
    if not sys.stdout.isatty() or os.environ.get("NO_COLOR"):
        say(plain_text(lines))
        return
    for line in lines:
        # The text is cleaned before it is styled, because `say` would strip the colours too.
        click.echo(
            "".join(
                click.style(printable(text), **_STYLES[style]) if style else printable(text) for text, style in line
            )
        )


def load_trace(source: str, source_format: str | None, conversation: str | None, store_url: str | None) -> Trace:
    """A transcript if the source names a file, and otherwise a run."""
    if source == "-":
        return open_trace(
            standard_input(), name="standard input", source_format=source_format, conversation=conversation
        )
    if _names_a_file(source):
        return open_trace(source, source_format=source_format, conversation=conversation)
    return open_trace(open_store(store_url).run(source))


def _names_a_file(source: str) -> bool:
    return os.path.lexists(source) or any(mark in source for mark in "./\\")


def _traces(
    sources: Sequence[str],
    source_format: str | None,
    conversation: str | None,
    store_url: str | None,
    unread: list[str],
) -> Iterator[Trace]:
    """Each conversation of each source. A file that cannot be read is added to `unread`, unless it is alone."""
    files = [(name, name == source) for source in sources for name in _files_in(source)]
    if len(files) == 1:
        gc.disable()  # Almost everything built here lives until exit.
    with (
        click.progressbar(files, label="Auditing", file=sys.stderr)
        if len(files) > 1 and sys.stderr.isatty()
        else nullcontext(files) as each
    ):
        for name, was_named in each:
            if name != "-" and not _names_a_file(name):
                yield load_trace(name, source_format, conversation, store_url)
                continue
            try:
                found = list_conversations(standard_input() if name == "-" else name, source_format=source_format)
                for one in [pick(found, conversation)] if conversation else found:
                    label = "standard input" if name == "-" else name
                    yield open_trace(one.read(), name=f"{label} #{one.number}" if len(found) > 1 else label)
            except TranscriptError as error:
                if was_named and len(files) == 1:
                    raise
                is_bad = was_named or not isinstance(error, EmptySession)
                note(f"{'error' if is_bad else 'skipped'}: {name}: {error}")
                unread += [name] * is_bad


def _files_in(source: str) -> list[str]:
    if not Path(source).is_dir():
        return [source]
    paths = sorted(
        path for path in Path(source).rglob("*") if path.name.removesuffix(".gz").endswith(_SUFFIXES) and path.is_file()
    )
    # A sub-agent's log is read with the session that started it.
    sessions = [path for path in paths if not _BESIDE_A_SESSION.match(path.name)]
    return [str(path) for path in sessions or paths]


def _lines(reports: list[Report], show_all: bool) -> Iterator[Line]:
    if len(reports) == 1:
        return report_lines(reports[0], width(), None if show_all else _SHOWN)
    return many_lines(reports, width(), None if show_all else _SHOWN_FOR_A_CAUSE)


def _as_json(reports: list[Report], trail: Trail | None, unread: list[str]) -> Json:
    if len(reports) == 1 and not unread:
        return {**reports[0].to_json(), **({"follow": trail.to_json()} if trail else {})}
    return {
        "version": VERSION,
        "losses": [{**loss.to_json(), "source": report.source} for report in reports for loss in report.losses],
        "counts": count_kinds(loss for report in reports for loss in report.losses),
        "traces": [
            {key: value for key, value in report.to_json().items() if key not in ("version", "losses")}
            for report in reports
        ],
        "unread": unread,
    }


def _write_page(path: Path, reports: list[Report], trail: Trail | None) -> None:
    try:
        path.write_text(page(reports, trail), encoding="utf-8")
    except OSError as error:
        raise UsageError(f"{path} cannot be written: {error.strerror}") from None
    note(f"wrote {path}")
