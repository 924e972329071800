"""Sending, claiming and finishing handoffs from a shell."""

from typing import Any, get_args

import click

from passdown.cli.options import Duration, json_option, text_argument
from passdown.cli.output import hide, note, redact_with, report, short
from passdown.cli.stores import open_store, store_option
from passdown.cli.wording import standing_text
from passdown.contract import USER, Pattern, UsageError
from passdown.handoffs import sending
from passdown.runs import Delivery, HandoffRefused, Store
from passdown.server.claim_ids import ids_of, split_claim

_CLAIM = "CLAIM is what `passdown claim` printed. For a handoff that was claimed just once, its id will do."
_lease_option = click.option("--lease", type=Duration(), default="10m", show_default=True, help="How long to hold it.")


@click.command("send")
@click.argument("receiver", metavar="AGENT")
@click.argument("task")
@click.option("--run", "run_id", metavar="RUN", help="The run to continue. Without it, a new one is started.")
@click.option("--sender", default=USER, show_default=True, metavar="AGENT", help="Who hands it off.")
@click.option("--request", metavar="TEXT", help="The user's own words. A task that the user sends counts as those.")
@click.option("--rules", metavar="FILE", help="A passdown.toml to load into the run.")
@click.option("--done-when", metavar="TEXT", help="How the receiver knows that it has finished.")
@click.option("--reason", metavar="TEXT", help="Why this agent.")
@click.option("--then", metavar="return|finish|AGENT", help="Where the work goes afterwards. The default is return.")
@click.option("--pattern", type=click.Choice(get_args(Pattern)), help="What the receiver gets. The default is summary.")
@click.option("--max-tokens", type=click.IntRange(1), metavar="N", help="The size of the brief.")
@click.option("--max-attempts", type=click.IntRange(1), metavar="N", help="The default is 3.")
@click.option("--fallback", metavar="AGENT", help="Who gets it when the attempts are used up.")
@click.option("--pickup-within", type=Duration(), help="Flag it if nobody claims it in this time. The default is 10m.")
@click.option("--key", help="An idempotency key: sending twice with it makes one handoff.")
@click.option("--force", is_flag=True, help="Send it even if it repeats an earlier task.")
@store_option
@json_option
def send_command(
    receiver: str,
    task: str,
    run_id: str | None,
    sender: str,
    request: str | None,
    rules: str | None,
    store_url: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Hand a task to an agent, and print the handoff's id. TASK may be - for standard input.

    Exits with 1 if it is refused for a loop or a spent budget.
    """
    task = text_argument(task)
    sending.checked_request(receiver, task, options)  # Before a run is started for it.
    store = open_store(store_url, create=run_id is None)
    if run_id is None:
        key = options["key"] and f"send {options['key']}"
        run = store.start(request or (task if sender == USER else None), rules=rules, key=key)
    else:
        run = store.run(run_id)
        run.configure(rules=rules)
        if request:
            run.request(request)
    try:
        sent = run.agent(sender).hand_off(receiver, task, **options)
    except HandoffRefused as refusal:
        note(str(refusal))
        raise SystemExit(1) from None
    report(as_json, sent.to_json(), sent.id)
    what = f"already sent, and {sent.status}" if sent.duplicate else f"sent to {sent.receiver}"
    alike = f". It is like {sent.similar_to}" if sent.similar_to and not sent.duplicate else ""
    note(f"{what}, in run {short(run.id)}{alike}")


@click.command("claim")
@click.argument("receiver", metavar="AGENT")
@_lease_option
@click.option("--wait", type=Duration(), default="0", help="How long to wait for work.")
@click.option("--run", "run_id", metavar="RUN", help="Take work from this run only.")
@click.option("--worker", default="", metavar="NAME", help="Which worker this is, for the record.")
@store_option
@json_option
def claim_command(
    receiver: str, lease: float, wait: float, run_id: str | None, worker: str, store_url: str | None, as_json: bool
) -> None:
    """Take the next task for an agent, print its brief and record the receipt. Exits with 1 if there is no work."""
    delivery = open_store(store_url, create=wait > 0).claim(receiver, lease=lease, wait=wait, run=run_id, worker=worker)
    if delivery is None:
        report(as_json, None, "")
        note(f"no work for {receiver}")
        raise SystemExit(1)
    delivery.accept()
    claimed = {
        **ids_of(delivery),
        "handoff": hide(delivery.handoff.to_json()),
        "brief": delivery.brief.to_json(),
        "receipt": delivery.receipt and hide(delivery.receipt.to_json()),
    }
    redact_with(None)  # The brief is redacted already, and has a digest.
    report(as_json, claimed, delivery.brief.text.rstrip())
    note(f"run {short(delivery.run_id)}. Finish with: passdown done {claimed['claim']} RESULT")


@click.command("done", epilog=_CLAIM)
@click.argument("claim")
@click.argument("result")
@click.option("--evidence", multiple=True, metavar="ID", help="A recorded call that backs the result. Repeatable.")
@store_option
@json_option
def done_command(claim: str, result: str, evidence: tuple[str, ...], store_url: str | None, as_json: bool) -> None:
    """Finish a claimed handoff with its result. RESULT may be - for standard input."""
    after = _held(open_store(store_url), claim).done(text_argument(result), evidence=evidence)
    report(as_json, after.to_json(), standing_text(after))


@click.command("fail", epilog=_CLAIM)
@click.argument("claim")
@click.argument("reason")
@click.option("--no-retry", is_flag=True, help="Fail the handoff for good.")
@store_option
@json_option
def fail_command(claim: str, reason: str, no_retry: bool, store_url: str | None, as_json: bool) -> None:
    """Report that an attempt failed. REASON may be - for standard input."""
    after = _held(open_store(store_url), claim).fail(text_argument(reason), retry=not no_retry)
    report(as_json, after.to_json(), standing_text(after))


@click.command("renew", epilog=_CLAIM)
@click.argument("claim")
@_lease_option
@store_option
@json_option
def renew_command(claim: str, lease: float, store_url: str | None, as_json: bool) -> None:
    """Extend a claim's lease from now."""
    delivery = _held(open_store(store_url), claim)
    report(as_json, {"until": delivery.renew(lease)}, f"{delivery.id} is held for another {lease:g} s")


def _held(store: Store, claim: str) -> Delivery:
    if ":" in claim:
        return store.delivery(*split_claim(claim))
    # Assuming the latest attempt would let a worker that lost its lease finish its successor's.
    if len(store.run_of(claim).delegation(claim).attempts) > 1:
        raise UsageError(f"{claim} has been claimed more than once: give the claim that you were given, as {claim}:N")
    return store.delivery(claim, 1)
