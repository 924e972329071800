"""Checking and deleting whole runs."""

import click

from passdown.cli.options import Duration, json_option
from passdown.cli.output import note, report
from passdown.cli.stores import open_store, store_option
from passdown.contract import UsageError
from passdown.contract.text import count_of


@click.command("verify")
@click.argument("run_id", metavar="[RUN]", required=False)
@store_option
@json_option
def verify_command(run_id: str | None, store_url: str | None, as_json: bool) -> None:
    """Check every hash, and that replaying the events gives what is stored. Exits with 1 if it finds damage."""
    damage = open_store(store_url).verify(run_id)
    value = {"damage": [each.to_json() for each in damage]}
    report(as_json, value, "\n".join(map(str, damage)) or "ok: no damage found")
    if damage:
        raise SystemExit(1)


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
@click.option("--unfinished", is_flag=True, help="Include runs with open handoffs, escalations or unknown calls.")
@click.option("--dry-run", is_flag=True, help="List them and delete nothing.")
@store_option
@json_option
def prune_command(older_than: float, unfinished: bool, dry_run: bool, store_url: str | None, as_json: bool) -> None:
    """Delete the runs that have been idle for a long time, and print their ids."""
    pruned = open_store(store_url).prune(older_than, unfinished=unfinished, dry_run=dry_run)
    report(as_json, {"would_delete" if dry_run else "deleted": pruned}, "\n".join(pruned))
    note(f"{'would delete' if dry_run else 'deleted'} {count_of(len(pruned), 'run')}")
