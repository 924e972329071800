"""`passdown approve`, `lift` and `settle`: what only a person should do."""

from typing import Literal

import click

from passdown.briefs.redaction import Redactor
from passdown.cli.stores import json_option, open_store, report, store_option
from passdown.contract import Call
from passdown.extract import call_label

_by_option = click.option("--by", required=True, metavar="WHO", help="Who is acting. It is checked and recorded.")
_reason_option = click.option("--reason", default="", metavar="TEXT", help="Why, for the record.")


@click.command("approve")
@click.argument("run_id", metavar="RUN")
@click.argument("call_id", metavar="CALL")
@_by_option
@_reason_option
@store_option
@json_option
def approve_command(run_id: str, call_id: str, by: str, reason: str, store_url: str | None, as_json: bool) -> None:
    """Let one denied call through, once, with exactly the same arguments. --by must be the rule's authority."""
    run = open_store(store_url).run(run_id)
    call = run.approve(call_id, by=by, reason=reason)
    pending = any(each.about == call.id for each in run.escalations())
    effect = "still needs another authority's approval" if pending else "may now run once"
    value = {"call": Redactor().value(call.to_json()), "by": by, "pending": pending}
    report(as_json, value, f"{by} approved {call.id}: {_label(call)} {effect}")


@click.command("lift")
@click.argument("run_id", metavar="RUN")
@click.argument("rule_id", metavar="RULE")
@_by_option
@_reason_option
@store_option
@json_option
def lift_command(run_id: str, rule_id: str, by: str, reason: str, store_url: str | None, as_json: bool) -> None:
    """Lift a rule for the rest of the run. --by must be its authority."""
    rule = open_store(store_url).run(run_id).lift(rule_id, by=by, reason=reason)
    report(as_json, {"rule": rule.to_json(), "by": by}, f"{by} lifted {rule.id}: {rule.text}")


@click.command("settle")
@click.argument("run_id", metavar="RUN")
@click.argument("call_id", metavar="CALL")
@click.argument("outcome", type=click.Choice(["ok", "failed"]))
@click.option("--by", required=True, metavar="WHO", help="Who found out, for the record.")
@click.option("--result", metavar="TEXT", help="What the call returned, if that is known.")
@store_option
@json_option
def settle_command(
    run_id: str,
    call_id: str,
    outcome: Literal["ok", "failed"],
    by: str,
    result: str | None,
    store_url: str | None,
    as_json: bool,
) -> None:
    """Say whether an interrupted call took effect (ok) or not (failed). Until then, a retry is held."""
    call = open_store(store_url).run(run_id).settle(call_id, outcome, by=by, result=result)
    report(as_json, Redactor().value(call.to_json()), f"{by} settled {call.id}: {_label(call)} → {call.outcome}")


def _label(call: Call) -> str:
    return call_label(call.tool, Redactor().value(call.args), 200)
