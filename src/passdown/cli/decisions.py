"""A person's decisions. None of these commands should be in a model's reach."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from passdown.calls import call_label
from passdown.cli.options import json_option, text_argument
from passdown.cli.output import hide, note, report
from passdown.cli.stores import open_store, store_option
from passdown.cli.wording import standing_text
from passdown.contract import USER, Call, UsageError, thaw
from passdown.contract.text import printable

if TYPE_CHECKING:
    from passdown.runs import Run

_authority_option = click.option("--by", required=True, metavar="WHO", help="The authority that you act as.")
_actor_option = click.option("--by", default=USER, show_default=True, metavar="WHO", help="Who acts, for the record.")
_reason_option = click.option("--reason", default="", metavar="TEXT", help="Why, for the record.")
_seen_option = click.option(
    "--seen", type=click.IntRange(0), metavar="N", help="Refuse if it has changed since the run's event N."
)


@click.command("approve")
@click.argument("run_id", metavar="[RUN", required=False)
@click.argument("call_id", metavar="CALL]", required=False)
@click.option("--by", metavar="WHO", help="The authority that you act as.")
@click.option("--yes", is_flag=True, help="Approve the latest denied call without asking.")
@_reason_option
@_seen_option
@store_option
@json_option
def approve_command(
    run_id: str | None,
    call_id: str | None,
    by: str | None,
    yes: bool,
    reason: str,
    seen: int | None,
    store_url: str | None,
    as_json: bool,
) -> None:
    """Let one denied call through, once, with exactly the same arguments. --by must be the rule's authority.

    With no arguments, it offers the latest denied call, and you act as the authority of the rules that stopped it.
    """
    if run_id is None:
        run, call_id, authorities = _offer_latest(store_url, by, yes)
        *others, by = authorities
        for other in others:
            run.approve(call_id, by=other, reason=reason)
    elif call_id is None or by is None:
        raise click.UsageError("give RUN, CALL and --by, or nothing for the latest denied call")
    else:
        run = open_store(store_url).run(run_id)
    call = run.approve(call_id, by=by, reason=reason, seen=seen)
    pending = any(each.about == call.id for each in run.escalations())
    effect = "still needs another authority's approval" if pending else "may now run once"
    report(as_json, call.to_json(), f"{by} approved {call.id}: {_label(call)} {effect}")


def _offer_latest(store_url: str | None, by: str | None, yes: bool) -> tuple["Run", str, list[str]]:
    from passdown.hosts.denials import latest_waiting, store_of_latest
    from passdown.hosts.project import Project, find_root

    location = store_url or store_of_latest(Project(find_root(".")))
    exists = store_url or "://" in location or Path(location).exists()
    if not (denial := latest_waiting(open_store(location)) if exists else None):
        raise UsageError("no denied call is waiting for approval")
    call, authorities = denial.call, [by] if by else denial.authorities
    # Whole, since the part that is cut could be the part that matters.
    note(f"{call.author} tried {call.tool} {json.dumps(hide(thaw(call.args)), ensure_ascii=False)}")
    note(f"in {call.folder}, stopped by {call.error}" if call.folder else f"stopped by {call.error}")
    try:
        agreed = yes or click.confirm(printable(f"Let it run once, as {' and '.join(authorities)}?"), err=True)
    except click.Abort:
        raise UsageError("nothing was approved: answer in a terminal, or add --yes") from None
    if not agreed:
        raise SystemExit(1)
    return denial.run, call.id, authorities


@click.command("lift")
@click.argument("run_id", metavar="RUN")
@click.argument("rule_id", metavar="RULE")
@_authority_option
@_reason_option
@_seen_option
@store_option
@json_option
def lift_command(
    run_id: str, rule_id: str, by: str, reason: str, seen: int | None, store_url: str | None, as_json: bool
) -> None:
    """Lift a rule for the rest of the run. --by must be its authority."""
    rule = open_store(store_url).run(run_id).lift(rule_id, by=by, reason=reason, seen=seen)
    report(as_json, rule.to_json(), f"{by} lifted {rule.id}: {rule.text}")


@click.command("settle")
@click.argument("run_id", metavar="RUN")
@click.argument("call_id", metavar="CALL")
@click.argument("outcome", type=click.Choice(["ok", "failed"]))
@click.option("--by", required=True, metavar="WHO", help="Who found out, for the record.")
@click.option("--result", metavar="TEXT", help="What the call returned, if that is known.")
@_seen_option
@store_option
@json_option
def settle_command(
    run_id: str,
    call_id: str,
    outcome: Literal["ok", "failed"],
    by: str,
    result: str | None,
    seen: int | None,
    store_url: str | None,
    as_json: bool,
) -> None:
    """Say whether an interrupted call took effect (ok) or not (failed). Until then, a retry is held."""
    call = open_store(store_url).run(run_id).settle(call_id, outcome, by=by, result=result, seen=seen)
    report(as_json, call.to_json(), f"{by} settled {call.id}: {_label(call)} → {call.outcome}")


@click.command("dismiss")
@click.argument("run_id", metavar="RUN")
@click.argument("seq", type=click.IntRange(1), metavar="ESCALATION")
@_actor_option
@_reason_option
@_seen_option
@store_option
@json_option
def dismiss_command(
    run_id: str, seq: int, by: str, reason: str, seen: int | None, store_url: str | None, as_json: bool
) -> None:
    """Close an escalation without granting anything. This is how a denied call is refused.

    ESCALATION is the number that `passdown escalations` shows.
    """
    open_store(store_url).run(run_id).dismiss(seq, by=by, reason=reason, seen=seen)
    report(as_json, {"dismissed": seq}, f"{by} dismissed escalation {seq}")


@click.command("answer")
@click.argument("run_id", metavar="RUN")
@click.argument("question", metavar="ID")
@click.argument("text")
@_actor_option
@_seen_option
@store_option
@json_option
def answer_command(
    run_id: str, question: str, text: str, by: str, seen: int | None, store_url: str | None, as_json: bool
) -> None:
    """Answer a question. A handoff that was waiting on it is queued again."""
    reply = open_store(store_url).run(run_id).answer(question, text_argument(text), by=by, seen=seen)
    report(as_json, reply.to_json(), f"{question} is answered in {reply.id}")


@click.command("retry")
@click.argument("handoff")
@click.option("--to", metavar="AGENT", help="Give it to this agent instead.")
@_actor_option
@_seen_option
@store_option
@json_option
def retry_command(
    handoff: str, to: str | None, by: str, seen: int | None, store_url: str | None, as_json: bool
) -> None:
    """Queue a stuck handoff again with fresh attempts, or give it to another agent.

    If a rule binds its receiver and not the new one, --by must be that rule's authority.
    """
    after = open_store(store_url).run_of(handoff).retry(handoff, to=to, by=by, seen=seen)
    report(as_json, after.to_json(), standing_text(after))


@click.command("cancel")
@click.argument("handoff")
@_reason_option
@_actor_option
@_seen_option
@store_option
@json_option
def cancel_command(handoff: str, reason: str, by: str, seen: int | None, store_url: str | None, as_json: bool) -> None:
    """Withdraw a handoff, and whatever was delegated for it."""
    after = open_store(store_url).run_of(handoff).cancel(handoff, by=by, reason=reason, seen=seen)
    report(as_json, after.to_json(), standing_text(after))


def _label(call: Call) -> str:
    return call_label(call.tool, hide(call.args), 200)
