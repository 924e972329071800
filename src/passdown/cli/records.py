"""Checking, moving and deleting whole runs."""

import io
import sys

import click

from passdown.cli.output import note, say
from passdown.cli.stores import Duration, json_option, open_store, report, store_option
from passdown.contract import UsageError
from passdown.contract.text import count_of


@click.command("verify")
@click.argument("run_id", metavar="[RUN]", required=False)
@store_option
@json_option
def verify_command(run_id: str | None, store_url: str | None, as_json: bool) -> None:
    """Check every hash, and that replaying the events gives what is stored. Exits with 1 if it finds damage."""
    damage = open_store(store_url).verify(run_id)
    value = {"ok": not damage, "damage": [each.to_json() for each in damage]}
    report(as_json, value, "\n".join(map(str, damage)) or "ok: no damage found")
    if damage:
        raise SystemExit(1)


@click.command("export")
@click.argument("run_id", metavar="RUN")
@click.argument("file", default="-", metavar="[FILE]")
@click.option("--overwrite", is_flag=True, help="Replace FILE if it exists.")
@store_option
@json_option
def export_command(run_id: str, file: str, overwrite: bool, store_url: str | None, as_json: bool) -> None:
    """Write a whole run as JSON Lines, to FILE or standard output. Nothing is withheld or redacted."""
    run = open_store(store_url).run(run_id)
    if file == "-":
        lines = run.export()
        say(f"[{','.join(lines)}]" if as_json else "\n".join(lines))
        return
    run.export(file, overwrite=overwrite)
    report(as_json, {"run": run.id, "file": file}, "")
    note(f"wrote run {run.id} to {file}")


@click.command("import")
@click.argument("file")
@store_option
@json_option
def import_command(file: str, store_url: str | None, as_json: bool) -> None:
    """Read an exported run into the store, and print its id. FILE may be - for standard input."""
    source = io.TextIOWrapper(sys.stdin.buffer, encoding="utf-8-sig") if file == "-" else file
    summary = open_store(store_url, create=True).import_run(source).summary()
    report(as_json, summary.to_json(), summary.id)
    note(f"it has {count_of(summary.events, 'event')} and {count_of(summary.open_handoffs, 'open handoff')}")


@click.command("delete")
@click.argument("run_id", metavar="RUN")
@click.option("--unfinished", is_flag=True, help="Delete it even if it has open handoffs.")
@store_option
@json_option
def delete_command(run_id: str, unfinished: bool, store_url: str | None, as_json: bool) -> None:
    """Delete a run, and the content that no other run uses. This cannot be undone."""
    store = open_store(store_url)
    run = store.run(run_id)
    if not unfinished and (count := run.summary().open_handoffs):
        raise UsageError(f"this run has {count_of(count, 'open handoff')}: add --unfinished to delete it all the same")
    store.delete(run)
    report(as_json, {"deleted": [run.id]}, f"deleted {run.id}")


@click.command("prune")
@click.option("--older-than", type=Duration(needs_unit=True), required=True, help="How long idle, such as 30d.")
@click.option("--unfinished", is_flag=True, help="Include runs with open handoffs or escalations.")
@click.option("--dry-run", is_flag=True, help="List them and delete nothing.")
@store_option
@json_option
def prune_command(older_than: float, unfinished: bool, dry_run: bool, store_url: str | None, as_json: bool) -> None:
    """Delete the runs that have been idle for a long time, and print their ids."""
    pruned = open_store(store_url).prune(older_than, unfinished=unfinished, dry_run=dry_run)
    report(as_json, {"would_delete" if dry_run else "deleted": pruned}, "\n".join(pruned))
    note(f"{'would delete' if dry_run else 'deleted'} {count_of(len(pruned), 'run')}")
