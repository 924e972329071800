"""`passdown runs`, `escalations` and `search`."""

import click

from passdown.cli.options import json_option
from passdown.cli.output import age, hide, note, report, short, table
from passdown.cli.stores import open_store, store_option
from passdown.cli.wording import escalation_text, kind_of

_STATUSES = ("open", "sent", "delivered", "processing", "expired", "waiting", "done", "failed")


@click.command("runs")
@click.argument("words", nargs=-1)
@click.option("--status", type=click.Choice(_STATUSES), help="Only the runs with this status.")
@click.option("--owner", metavar="AGENT", help="Only the runs that this agent owns now.")
@click.option("--limit", type=click.IntRange(1), default=50, show_default=True, metavar="N", help="The most to list.")
@click.option("--before", metavar="RUN", help="Continue the list after this run.")
@store_option
@json_option
def runs_command(
    words: tuple[str, ...],
    status: str | None,
    owner: str | None,
    limit: int,
    before: str | None,
    store_url: str | None,
    as_json: bool,
) -> None:
    """List the runs and who owns each one now, the newest first. With WORDS, those that hold them all, anywhere."""
    store = open_store(store_url)
    runs = store.runs(
        query=" ".join(words), status=status, owner=owner, limit=limit, before=before and store.run(before).id
    )
    rows = [
        (
            short(run.id),
            ", ".join(run.owners),
            run.status,
            run.escalations or "",
            run.handoffs,
            age(run.updated_at),
            run.title,
        )
        for run in runs
    ]
    heading = ("RUN", "OWNER", "STATUS", "NEEDS YOU", "HANDOFFS", "IDLE", "REQUEST")
    report(as_json, [run.to_json() for run in runs], table([heading, *rows]) if rows else "")
    if not runs:
        note("no runs" + (" match" if words or status or owner or before else " yet: `passdown send` starts one"))
    elif any(run.escalations for run in runs) and not as_json:
        note("`passdown escalations` lists what is waiting for you")


@click.command("escalations")
@click.argument("run_id", metavar="[RUN]", required=False)
@store_option
@json_option
def escalations_command(run_id: str | None, store_url: str | None, as_json: bool) -> None:
    """List what is waiting for a person, and the command that deals with each. Exits with 1 if anything is."""
    store = open_store(store_url)
    waiting = store.run(run_id).escalations() if run_id else store.escalations()
    report(
        as_json,
        [each.to_json() for each in waiting],
        "\n\n".join(escalation_text(each, hide) for each in waiting),
    )
    if waiting:
        raise SystemExit(1)
    note("nothing is waiting for a person")


@click.command("search")
@click.argument("run_id", metavar="RUN")
@click.argument("words", nargs=-1, required=True)
@click.option("--agent", metavar="AGENT", help="Find only what this agent may see.")
@click.option("--limit", type=click.IntRange(1), default=10, show_default=True, metavar="N", help="The most to list.")
@store_option
@json_option
def search_command(
    run_id: str, words: tuple[str, ...], agent: str | None, limit: int, store_url: str | None, as_json: bool
) -> None:
    """Search a run's entries. The best match comes first; `passdown show RUN ID` prints one whole."""
    run = open_store(store_url).run(run_id)
    hits = (run.agent(agent) if agent else run).search(" ".join(words), limit=limit)
    rows = [(hit.id, kind_of(hit.entry), hit.entry.author, hit.snippet) for hit in hits]
    report(as_json, [hit.to_json() for hit in hits], table(rows))
    if not hits:
        note("nothing matches")
