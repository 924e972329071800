"""Sending, claiming and finishing handoffs from a shell."""

from typing import Any, get_args

import click

from passdown.cli.output import note
from passdown.cli.stores import Duration, json_option, open_store, report, short, store_option, text_argument
from passdown.contract import USER, Pattern, UsageError
from passdown.runs import Delegation, Delivery, HandoffRefused, Store
from passdown.runs.handoffs import sending

_attempt_option = click.option(
    "--attempt", type=click.IntRange(1), metavar="N", help="The attempt that `claim` printed. The default is 1."
)
_by_option = click.option("--by", default=USER, show_default=True, metavar="WHO", help="Who is acting, for the record.")
_lease_option = click.option("--lease", type=Duration(), default="10m", show_default=True, help="How long to hold it.")


@click.command("send")
@click.argument("receiver", metavar="AGENT")
@click.argument("task")
@click.option("--run", "run_id", metavar="RUN", help="The run to continue. Without it, a new one is started.")
@click.option("--from", "sender", default=USER, show_default=True, metavar="AGENT", help="The sender.")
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
    note(f"{what}, in run {short(run.id)}")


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
        "id": delivery.id,
        "run_id": delivery.run_id,
        "attempt": delivery.attempt,
        "handoff": delivery.handoff.to_json(),
        "brief": delivery.brief.to_json(),
        "receipt": delivery.receipt and delivery.receipt.to_json(),
    }
    report(as_json, claimed, delivery.brief.text.rstrip())
    note(f"run {short(delivery.run_id)}. Finish with: passdown done {delivery.id} RESULT --attempt {delivery.attempt}")


@click.command("done")
@click.argument("handoff")
@click.argument("result")
@_attempt_option
@click.option("--evidence", multiple=True, metavar="ID", help="A recorded call that backs the result.")
@store_option
@json_option
def done_command(
    handoff: str, result: str, attempt: int | None, evidence: tuple[str, ...], store_url: str | None, as_json: bool
) -> None:
    """Finish a claimed handoff with its result. RESULT may be - for standard input."""
    _moved(_held(open_store(store_url), handoff, attempt).done(text_argument(result), evidence=evidence), as_json)


@click.command("fail")
@click.argument("handoff")
@click.argument("reason")
@_attempt_option
@click.option("--retry/--no-retry", default=True, help="Whether another attempt may follow. By default one may.")
@store_option
@json_option
def fail_command(
    handoff: str, reason: str, attempt: int | None, retry: bool, store_url: str | None, as_json: bool
) -> None:
    """Report that an attempt failed."""
    _moved(_held(open_store(store_url), handoff, attempt).fail(text_argument(reason), retry=retry), as_json)


@click.command("renew")
@click.argument("handoff")
@_attempt_option
@_lease_option
@store_option
@json_option
def renew_command(handoff: str, attempt: int | None, lease: float, store_url: str | None, as_json: bool) -> None:
    """Extend a claim's lease from now."""
    until = _held(open_store(store_url), handoff, attempt).renew(lease)
    report(as_json, {"id": handoff, "until": until}, f"{handoff} is held for another {lease:g} s")


@click.command("answer")
@click.argument("run_id", metavar="RUN")
@click.argument("question", metavar="ID")
@click.argument("text")
@_by_option
@store_option
@json_option
def answer_command(run_id: str, question: str, text: str, by: str, store_url: str | None, as_json: bool) -> None:
    """Answer a question. A handoff that was waiting on it is queued again."""
    reply = open_store(store_url).run(run_id).answer(question, text_argument(text), by=by)
    report(as_json, reply.to_json(), f"{question} is answered in {reply.id}")


@click.command("retry")
@click.argument("handoff")
@click.option("--to", metavar="AGENT", help="Give it to this agent instead.")
@_by_option
@store_option
@json_option
def retry_command(handoff: str, to: str | None, by: str, store_url: str | None, as_json: bool) -> None:
    """Queue a stuck handoff again with fresh attempts, or give it to another agent."""
    _moved(open_store(store_url).run_of(handoff).retry(handoff, to=to, by=by), as_json)


@click.command("cancel")
@click.argument("handoff")
@click.option("--reason", default="", metavar="TEXT")
@_by_option
@store_option
@json_option
def cancel_command(handoff: str, reason: str, by: str, store_url: str | None, as_json: bool) -> None:
    """Withdraw a handoff, and whatever was delegated for it."""
    _moved(open_store(store_url).run_of(handoff).cancel(handoff, by=by, reason=reason), as_json)


def _held(store: Store, handoff: str, attempt: int | None) -> Delivery:
    # Assuming the latest attempt would let a worker that lost its lease finish its successor's.
    if attempt is None and len(store.run_of(handoff).delegation(handoff).attempts) > 1:
        raise UsageError(f"{handoff} has been claimed more than once: give the --attempt that `claim` printed")
    return store.delivery(handoff, attempt or 1)


def _moved(delegation: Delegation, as_json: bool) -> None:
    owner = "" if delegation.then != "return" and delegation.status == "done" else f", and with {delegation.owner}"
    status = "queued again" if delegation.status == "sent" else delegation.status
    report(as_json, delegation.to_json(), f"{delegation.id} is {status}{owner}")
