"""`passdown runs`, `needs` and `search`, and `show` for a run."""

import shlex
import time

import click

from passdown.briefs import entry_text, rule_text
from passdown.briefs.redaction import Redactor
from passdown.cli.output import note
from passdown.cli.stores import age, json_option, open_store, report, short, store_option, table
from passdown.contract import Call, Entry, Json, UnknownEntry
from passdown.contract.text import clip, count_of, one_line
from passdown.extract import call_label
from passdown.runs import Delegation, Escalation, Run, UnknownHandoff
from passdown.runs.record.ledger import standing

_STATUSES = ("open", "sent", "delivered", "processing", "waiting", "done")
_REMEDIES = {
    "denied": "passdown approve {run} {about} --by WHO",
    "unknown_call": "passdown settle {run} {about} ok|failed --by WHO",
    "question": "passdown answer {run} {about} TEXT",
    "overdue": "passdown retry {about} --to AGENT, or passdown cancel {about}",
    "exhausted": "passdown retry {about}, or passdown cancel {about}",
}
_SPEAK = "passdown send AGENT TASK --run {run} --request TEXT"


@click.command("runs")
@click.option("--status", type=click.Choice(_STATUSES), help="Only the runs with this status.")
@click.option("--owner", metavar="AGENT", help="Only the runs that this agent owns now.")
@click.option("--limit", type=click.IntRange(1), default=50, show_default=True)
@click.option("--before", metavar="RUN", help="Continue the list after this run.")
@store_option
@json_option
def runs_command(
    status: str | None, owner: str | None, limit: int, before: str | None, store_url: str | None, as_json: bool
) -> None:
    """List the runs and who owns each one now, the newest first."""
    store = open_store(store_url)
    runs = store.runs(status=status, owner=owner, limit=limit, before=before and store.run(before).id)
    hide = Redactor().text
    rows = [
        (
            short(run.id),
            run.owner,
            run.status,
            run.escalations or "",
            run.handoffs,
            age(run.updated_at),
            hide(run.title),
        )
        for run in runs
    ]
    heading = ("RUN", "OWNER", "STATUS", "NEEDS YOU", "HANDOFFS", "IDLE", "REQUEST")
    report(
        as_json, [{**run.to_json(), "title": hide(run.title)} for run in runs], table([heading, *rows]) if rows else ""
    )
    if not runs:
        note("no runs" + (" match" if status or owner or before else " yet: `passdown send` starts one"))
    elif any(run.escalations for run in runs) and not as_json:
        note("`passdown needs` lists what is waiting for you")


@click.command("needs")
@click.argument("run_id", metavar="[RUN]", required=False)
@store_option
@json_option
def needs_command(run_id: str | None, store_url: str | None, as_json: bool) -> None:
    """List what is waiting for a person, and the command that deals with each. Exits with 1 if anything is."""
    store = open_store(store_url)
    waiting = store.run(run_id).escalations() if run_id else store.escalations()
    report(as_json, Redactor().value([each.to_json() for each in waiting]), "\n\n".join(map(_need, waiting)))
    if waiting:
        raise SystemExit(1)
    note("nothing is waiting for a person")


@click.command("search")
@click.argument("run_id", metavar="RUN")
@click.argument("words", nargs=-1, required=True)
@click.option("--as", "agent", metavar="AGENT", help="Find only what this agent may see.")
@click.option("--limit", type=click.IntRange(1), default=10, show_default=True)
@store_option
@json_option
def search_command(
    run_id: str, words: tuple[str, ...], agent: str | None, limit: int, store_url: str | None, as_json: bool
) -> None:
    """Search a run's entries. The best match comes first; `passdown show RUN ID` prints one whole."""
    run = open_store(store_url).run(run_id)
    hits = (run.agent(agent) if agent else run).search(" ".join(words), limit=limit)
    rows = [(hit.id, _kind(hit.entry), hit.entry.author, hit.snippet) for hit in hits]
    report(as_json, [hit.to_json() for hit in hits], table(rows))
    if not hits:
        note("nothing matches")


def show_run(store_url: str | None, run_id: str, entry_id: str | None, as_json: bool, redact: bool = True) -> None:
    """A run's overview, one entry whole, or a handoff with exactly what its receiver was shown."""
    run = open_store(store_url).run(run_id)
    redactor = Redactor()

    def hidden(value: Json) -> Json:
        return redactor.value(value) if redact else value

    if entry_id is None:
        value, text = _overview(run, redactor if redact else None)
    else:
        value, text = _one(run, entry_id.strip("[] "))
    report(as_json, hidden(value), hidden(text))


def _one(run: Run, wanted: str) -> tuple[Json, str]:
    try:
        entry = run.read(wanted)
    except UnknownEntry:
        try:
            return _handoff(run, run.delegation(wanted))
        except UnknownHandoff:
            raise UnknownEntry(f"this run has no entry or handoff {wanted!r}: leave the id off to list them") from None
    return entry.to_json(), f"[{entry.id}] {_kind(entry)} by {one_line(entry.author)}\n{entry_text(entry)}"


def _handoff(run: Run, delegation: Delegation) -> tuple[Json, str]:
    brief = run.shown(delegation) if delegation.attempts else None
    receipt = run.receipt(delegation)
    lines = [table([_ledger_row(delegation)])]
    for attempt in delegation.attempts:
        ending = ": ".join(filter(None, (attempt.ending or "under way", one_line(attempt.reason))))
        lines.append(f"Attempt {attempt.number} by {attempt.receiver}, {age(attempt.started_at)} ago, {ending}")
    if brief:
        counts = ", ".join(f"{number:,} {fate}" for fate, number in brief.counts().items())
        lines += [
            f"Receipt: {receipt.brief_digest if receipt else 'none'}",
            f"Shown ({counts}):",
            "",
            brief.text.rstrip(),
        ]
    value = {**delegation.to_json(), "brief": brief and brief.to_json(), "receipt": receipt and receipt.to_json()}
    return value, "\n".join(lines)


def _overview(run: Run, redactor: Redactor | None) -> tuple[Json, str]:
    summary, waiting, rules, ledger, entries = (
        run.summary(),
        run.escalations(),
        run.rules(),
        run.ledger(),
        run.entries(),
    )
    sections = {
        "Needs you": "\n".join(map(_need, waiting)),
        "Rules in force": "\n".join(map(rule_text, rules)),
        "Ledger": table([_ledger_row(each) for each in ledger]),
        "Entries": table([(each.id, _kind(each), clip(each.author, 20), _gist(each, redactor)) for each in entries]),
    }
    heading = f"Run {run.id}: {summary.status}, with {summary.owner}, {count_of(summary.handoffs, 'handoff')}"
    value = {
        **summary.to_json(),
        "escalations": [each.to_json() for each in waiting],
        "rules": [rule.to_json() for rule in rules],
        "handoffs": [each.to_json() for each in ledger],
        "entries": [entry.to_json() for entry in entries],
    }
    return value, "\n\n".join([heading, *(f"{title}\n{body}" for title, body in sections.items() if body)])


def _ledger_row(delegation: Delegation) -> tuple[str, ...]:
    route = f"{delegation.sender} → {delegation.receiver}"
    return delegation.id, route, standing(delegation, time.time()), clip(Redactor().text(delegation.task), 70)


def _need(escalation: Escalation) -> str:
    run = shlex.quote(short(escalation.run_id))
    remedy = _REMEDIES.get(escalation.kind, _SPEAK).format(run=run, about=escalation.about)
    heading = f"{run}  {escalation.kind.replace('_', ' ')}, {age(escalation.at)} ago"
    return f"{heading}\n  {one_line(Redactor().text(escalation.text))}\n  {remedy}"


def _gist(entry: Entry, redactor: Redactor | None) -> str:
    # Secrets go before the text is cut, as half of one is not recognised.
    if isinstance(entry, Call):
        return f"{call_label(entry.tool, redactor.value(entry.args) if redactor else entry.args, 60)} → {entry.outcome}"
    text = getattr(entry, "text", None) or entry_text(entry)
    return clip(one_line(redactor.text(text[:5000]) if redactor else text[:5000]), 100)


def _kind(entry: Entry) -> str:
    return entry.kind.replace("_", " ")
