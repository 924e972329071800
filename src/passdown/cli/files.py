"""`passdown export` and `import`."""

import tempfile
import time
from pathlib import Path

import click

from passdown.briefs import Brief
from passdown.briefs.compiler import compile_brief
from passdown.cli.inputs import redact_option
from passdown.cli.options import Duration, json_option, standard_input
from passdown.cli.output import note, report, say, say_json
from passdown.cli.stores import open_store, store_option
from passdown.contract import UsageError
from passdown.contract.text import count_of
from passdown.extract import extract
from passdown.interchange import export_files, export_handoff, open_handoff, read_files, record_receipt
from passdown.interchange.formats import FOLDER_MARKS, MODULES
from passdown.interchange.importing import detect_format
from passdown.runs import Run
from passdown.server.claim_ids import ids_of
from passdown.storage import TEMPORARY
from passdown.transcripts import read_transcript

_FORMATS = ("run", "handoff", *MODULES)


@click.command("export")
@click.argument("source", metavar="RUN|HANDOFF|LOG")
@click.argument("file", required=False, metavar="[FILE]")
@click.option("--format", "name", type=click.Choice(_FORMATS), default="run", help="The default is the whole run.")
@click.option("--to", metavar="AGENT", help="Include what is meant for this agent alone.")
@click.option("--lease", type=Duration(), default="1d", help="How long a handoff file's receiver holds the work.")
@redact_option
@click.option("--overwrite", is_flag=True, help="Replace files that exist.")
@store_option
@json_option
def export_command(
    source: str,
    file: str | None,
    name: str,
    to: str | None,
    lease: float,
    redact: bool,
    overwrite: bool,
    store_url: str | None,
    as_json: bool,
) -> None:
    """Write a run, whole or in another tool's format, or one handoff as a portable file.

    The format `run` withholds and redacts nothing. `handoff` takes a handoff's id, and claims it. The others also take
    a transcript's path. FILE is the project's folder for aahp and esaa (by default this one), and otherwise a file
    (by default standard output).
    """
    if to and name in ("run", "handoff"):
        raise UsageError(f"--to does not apply to the format {name}")
    if name == "run":
        _export_run(open_store(store_url).run(source), file or "-", overwrite, as_json)
        return
    if name in FOLDER_MARKS and file == "-":
        raise UsageError(f"{name} is a folder of files, so it cannot go to standard output")
    printed = name not in FOLDER_MARKS and file in (None, "-")
    if printed and as_json:
        raise UsageError("--json lists the files that were written: name a FILE")
    target = _scratch_file() if printed else Path(file or ".")
    if name == "handoff":
        exported = export_handoff(
            open_store(store_url), source, target, lease=lease, overwrite=overwrite, redact=redact
        )
    else:
        content = extract(read_transcript(source)) if Path(source).is_file() else open_store(store_url).run(source)
        exported = export_files(content, name, target, to=to, overwrite=overwrite, redact=redact)
    paths = list(map(str, exported.files))
    text = target.read_text("utf-8").removesuffix("\n") if printed else "\n".join(paths)
    report(as_json, {"format": name, "files": paths, "notes": exported.notes}, text)
    for line in exported.notes:
        note(f"{name}: {line}")


def _export_run(run: Run, file: str, overwrite: bool, as_json: bool) -> None:
    if file == "-":
        lines = run.export()
        say(f"[{','.join(lines)}]" if as_json else "\n".join(lines))
        return
    run.export(file, overwrite=overwrite)
    report(as_json, {"format": "run", "files": [file], "notes": []}, "")
    note(f"wrote run {run.id} to {file}")


@click.command("import")
@click.argument("file")
@click.option("--format", "name", type=click.Choice([*_FORMATS, "receipt"]), help="If detection gets it wrong.")
@click.option("--check", is_flag=True, help="Check it and print its brief. No store is used.")
@click.option("--accept", is_flag=True, help="Print the receipt for a handoff file. No store is used.")
@click.option("--readback", metavar="TEXT", help="With --accept: the rules, by their ids or their words.")
@store_option
@json_option
def import_command(
    file: str, name: str | None, check: bool, accept: bool, readback: str | None, store_url: str | None, as_json: bool
) -> None:
    """Read anything that export writes, or a handoff file's receipt, into the store, and print the run's id.

    FILE may be a folder, or - for standard input.
    """
    path = _scratch_file() if file == "-" else Path(file)
    if file == "-":
        path.write_bytes(standard_input())
    name = name or detect_format(path)
    if (readback is not None and not accept) or (accept and check):
        raise UsageError("--readback goes with --accept, and --check goes alone")
    if (accept and name != "handoff") or (check and name in ("run", "receipt")):
        raise UsageError(f"--{'accept' if accept else 'check'} does not apply to the format {name}")
    if accept:
        say_json(open_handoff(path).accept(readback).to_json())
    elif check:
        brief = open_handoff(path).brief if name == "handoff" else _preview(path, name)
        report(as_json, brief.to_json(), brief.text.rstrip())
    elif name == "receipt":
        delivery = record_receipt(open_store(store_url), path)
        ids = ids_of(delivery)
        report(as_json, ids, delivery.run_id)
        note(f"the receipt holds. Finish with: passdown done {ids['claim']} RESULT")
    else:
        summary = _start(path, name, store_url).summary()
        report(as_json, summary.to_json(), summary.id)
        note(f"it has {count_of(summary.events, 'event')} and {count_of(summary.open_handoffs, 'open handoff')}")


def _start(path: Path, name: str, store_url: str | None) -> Run:
    if name == "run":
        return open_store(store_url, create=True).import_run(path)
    if name == "handoff":
        return open_handoff(path).start(open_store(store_url, create=True))
    imported = read_files(path, name)
    for warning in imported.warnings:
        note(f"warning: {warning}")
    return imported.start(open_store(store_url, create=True))


def _preview(path: Path, name: str) -> Brief:
    """With no receiver named, so that it shows every rule. A temporary store checks their conditions."""
    return compile_brief(_start(path, name, TEMPORARY).entries(), pattern="full", now=time.time())


def _scratch_file() -> Path:
    """Stands in for standard input or output until the command ends."""
    return Path(click.get_current_context().with_resource(tempfile.TemporaryDirectory()), "piped")
