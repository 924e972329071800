"""`passdown rules report`."""

import time
from collections import defaultdict
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from passdown.cli.options import Duration, json_option
from passdown.cli.output import age, note, report, short, table
from passdown.cli.stores import open_store, store_option
from passdown.contract import Json
from passdown.contract.text import clip, count_of, one_line

if TYPE_CHECKING:
    from passdown.cli.wording import Hide
    from passdown.journal.would_deny import WouldDeny

_EXAMPLES = 3


@click.command("report")
@click.option("--since", type=Duration(needs_unit=True), help="Only the calls of this long ago or less, such as 7d.")
@store_option
@json_option
def report_command(since: float | None, store_url: str | None, as_json: bool) -> None:
    """List, by rule and across runs, the calls that would have been denied. Exits with 1 if there are any."""
    from passdown.journal import would_deny
    from passdown.runs import UnknownRun, internals
    from passdown.text.redaction import Redactor

    store, start = open_store(store_url), 0 if since is None else time.time() - since
    by_rule: dict[tuple[str, str], list[WouldDeny]] = defaultdict(list)
    for run_id in internals.database_of(store).read(lambda tx: would_deny.runs_with_any(tx, start)):
        with suppress(UnknownRun):
            for call in internals.read(store.run(run_id), lambda view: would_deny.in_run(view, start)):
                for rule in call.rules:
                    by_rule[rule.text, rule.when or ""].append(call)
    hide = Redactor().value
    ranked = sorted(by_rule.items(), key=lambda item: -len(item[1]))
    value = [
        {"rule": text, "when": when or None, "runs": _runs(calls), "calls": [call.to_json() for call in calls]}
        for (text, when), calls in ranked
    ]
    report(as_json, hide(value), "\n\n".join(_section(*rule, calls, hide) for rule, calls in ranked))
    if ranked:
        raise SystemExit(1)
    note('no call would have been denied: this reports on runs in mode="observe" or log-only mode')


def call_text(call: "WouldDeny", hide: "Hide") -> str:
    from passdown.storage.events import compact_json

    args: Json = hide(dict(call.args))
    return clip(one_line(f"{call.tool} {compact_json(args)}"), 100)


def _section(text: str, when: str, calls: "list[WouldDeny]", hide: "Hide") -> str:
    latest = sorted(calls, key=lambda call: -call.at)[:_EXAMPLES]
    rows = [("", short(call.run_id), f"{age(call.at)} ago", call.agent, call_text(call, hide)) for call in latest]
    count = f"{count_of(len(calls), 'call')} in {count_of(_runs(calls), 'run')}"
    condition = f", when {one_line(hide(when))}" if when else ""
    return f"{one_line(hide(text))}\n  {count}{condition}{'. The latest' * (len(calls) > _EXAMPLES)}:\n{table(rows)}"


def _runs(calls: "list[WouldDeny]") -> int:
    return len({call.run_id for call in calls})
