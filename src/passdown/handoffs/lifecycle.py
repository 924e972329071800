"""The moves of a handoff once it is sent. Each checks that it is legal, then writes one `moved` event."""

from collections.abc import Sequence
from typing import NamedTuple

from passdown.contract import Finding, Json, Message, Question, Rule, UsageError
from passdown.contract.text import clip, count_of, one_line
from passdown.handoffs import cards, sending
from passdown.journal import budgets, escalations, ledger, members, notes
from passdown.journal.delegation import HELD, Delegation, Ending, Status
from passdown.journal.errors import HandoffRefused, IllegalTransition, LeaseLost, NotAuthorized
from passdown.journal.journal import Journal
from passdown.journal.policy import policy_of
from passdown.journal.rulebook import authority_of, same_words
from passdown.journal.view import View

_LONGEST_BACKOFF = 300.0


class Hold(NamedTuple):
    """A claim on a handoff. The attempt's number is what fences off an earlier holder."""

    handoff: str
    attempt: int


def held(view: View, hold: Hold, *, or_done: bool = False) -> Delegation:
    """A lease that has run out still counts until something else happens to the handoff."""
    delegation = ledger.get(view, hold.handoff)
    attempts = delegation.attempts
    if not 1 <= hold.attempt <= len(attempts):
        raise IllegalTransition(f"{hold.handoff} has no attempt {hold.attempt}: claim it first")
    ending = attempts[hold.attempt - 1].ending
    if ending is None or (or_done and ending == "done"):
        return delegation
    if ending in ("expired", "canceled", "reassigned"):
        raise LeaseLost(
            f"attempt {hold.attempt} no longer holds {hold.handoff} ({ending}; it is now {delegation.status}): "
            "stop work on it"
        )
    raise IllegalTransition(f"attempt {hold.attempt} at {hold.handoff} has already ended as {ending}")


def require_in_time(view: View, delegation: Delegation) -> None:
    if budgets.out_of_time(view, delegation):
        raise LeaseLost(f"the deadline of {delegation.id} has passed: stop work on it, and report what you have")


def move(
    journal: Journal, delegation: Delegation, status: Status, ending: Ending | None, note: str = "", **changes: Json
) -> Delegation:
    if not delegation.open:
        raise IllegalTransition(f"{delegation.id} is {delegation.status}, and a finished handoff never reopens")
    journal.append("moved", {"handoff": delegation.id, "status": status, "ending": ending, "note": note, **changes})
    escalations.resolve(journal, delegation.id, changes.get("by", delegation.receiver), status)
    return ledger.get(journal, delegation.id)


def renew(journal: Journal, hold: Hold, lease: float) -> float:
    require_in_time(journal, held(journal, hold))
    journal.append("renewed", {"handoff": hold.handoff, "until": journal.now + lease})
    escalations.resolve(journal, hold.handoff, "its holder", "renewed")
    return journal.now + lease


def done(journal: Journal, hold: Hold, result: str, evidence: Sequence[str], inherited: bool) -> Delegation:
    delegation = held(journal, hold)
    finding = notes.note(
        journal, Finding, delegation.receiver, text=result, evidence=tuple(evidence), **notes.from_outside(inherited)
    )
    finished = move(journal, delegation, "done", "done", result=finding.id)
    if finished.then not in ("return", "finish"):
        onward = {
            "receiver": finished.then,
            "task": f"Carry on from {finished.receiver}'s result, {finding.id}. Their task was: {finished.task}",
            "done_when": sending.DEFAULT_DONE_WHEN,
            "return_to": finished.requester,
            "force": True,
        }
        carried = ("pattern", "max_tokens", "max_chars", "backoff", "pickup_within")
        onward |= {name: value for name in carried if (value := getattr(finished, name)) is not None}
        # If the budget refuses it, the result still stands and a person has been told.
        sending.send(journal, finished.receiver, finished, onward)
    return finished


def pass_on(journal: Journal, hold: Hold, request: dict[str, Json]) -> Delegation | HandoffRefused:
    delegation = held(journal, hold)
    inherited = {"then": delegation.then, "return_to": delegation.requester, "force": True}
    sent = sending.send(journal, delegation.receiver, delegation, inherited | request)
    if isinstance(sent, Delegation):
        move(journal, delegation, "done", "done", f"passed on to {sent.receiver}", passed_to=sent.id, seen=True)
    return sent


def fail(journal: Journal, delegation: Delegation, reason: str, ending: Ending, *, retry: bool = True) -> Delegation:
    """Try again, then try the fallback receiver, then ask a person."""
    if not retry:
        return move(journal, delegation, "failed", ending, reason)
    in_time = not budgets.out_of_time(journal, delegation)
    if in_time and delegation.tries < delegation.max_attempts:
        # A dead worker says nothing about the task, so its successor need not wait.
        pause = min(delegation.backoff * 2 ** min(delegation.tries - 1, 30), max(_LONGEST_BACKOFF, delegation.backoff))
        return move(journal, delegation, "sent", ending, reason, due=journal.now + pause * (ending != "expired"))
    if in_time and delegation.fallback not in (None, delegation.receiver):
        return move(journal, delegation, "sent", ending, reason, due=journal.now, receiver=delegation.fallback, tries=0)
    why = f"after {count_of(len(delegation.attempts), 'attempt')}" if in_time else "by its deadline"
    return set_aside(journal, delegation, ending, reason, f"{why}. The last said: {gist(reason)}")


def set_aside(journal: Journal, delegation: Delegation, ending: Ending | None, note: str, why: str) -> Delegation:
    """Take it out of the queue, and ask a person."""
    stuck = move(journal, delegation, "waiting", ending, note)
    text = f'{stuck.receiver} has not done "{gist(stuck.task)}" {why}'
    escalations.escalate(journal, "exhausted", stuck.id, text, about=stuck.id, chain=(*stuck.chain, stuck.receiver))
    return stuck


def abandon(journal: Journal, hold: Hold, reason: str) -> None:
    """Fail an attempt whose worker stopped without saying how it went, keeping its last words."""
    delegation = ledger.get(journal, hold.handoff)
    if delegation.status in HELD and len(delegation.attempts) == hold.attempt:
        said = [
            entry
            for entry in journal.entries_between(delegation.attempts[-1].shown[0], journal.head.seq, 200)
            if isinstance(entry, Message) and entry.voice == "agent" and entry.author == delegation.receiver
        ]
        fail(journal, delegation, reason + (f" (its last words are {said[-1].id})" if said else ""), "failed")


def ask(journal: Journal, hold: Hold, text: str) -> Question:
    delegation = held(journal, hold)
    question = journal.add(Question, delegation.receiver, text=text, to=delegation.requester)
    # Asking is not failing, so it uses up no attempt.
    move(journal, delegation, "waiting", "asked", question.id, question=question.id, tries=delegation.tries - 1)
    asked = f"{delegation.receiver} asks {delegation.requester}: {gist(text)}"
    escalations.escalate(journal, "question", delegation.id, asked, about=question.id, chain=delegation.chain)
    return question


def answer(journal: Journal, question_id: str, text: str, by: str, person: str = "") -> Finding:
    question = journal.entry(question_id)
    if not isinstance(question, Question):
        raise UsageError(f"{question_id} is a {question.kind}, not a question")
    if question.id in journal.state.closers:
        raise IllegalTransition(f"{question.id} has been answered already, in {journal.state.closers[question.id]}")
    audience = (question.author, *question.audience) if question.audience else ()
    source = "user" if by == "user" else "inference"
    signed = {"$person": person} if person else None
    reply = journal.add(Finding, by, notes=signed, text=text, source=source, settles=(question.id,), audience=audience)
    escalations.resolve(journal, question.id, person or by)
    resume_answered(journal, reply.settles, person or by)
    return reply


def resume_answered(journal: Journal, settled: Sequence[str], by: str) -> None:
    for waiting in ledger.out_of_the_queue(journal) if settled else ():
        if waiting.question in settled:
            move(journal, waiting, "sent", None, due=journal.now, by=by)


def retry(
    journal: Journal, handoff_id: str, receiver: str | None, authorities: Sequence[str], person: str
) -> Delegation:
    """Queue it again with fresh attempts. Given to another receiver, it is taken from whoever holds it."""
    delegation, by = ledger.get(journal, handoff_id), person or authorities[0]
    if delegation.status in HELD and receiver is None and (delegation.due or 0) > journal.now:
        raise IllegalTransition(f"{delegation.receiver} is working on {handoff_id}: name another receiver, or cancel")
    if delegation.open and budgets.out_of_time(journal, delegation):
        raise IllegalTransition(f"the deadline of {handoff_id} has passed: cancel it, and send the task again")
    receiver = receiver or delegation.receiver
    if delegation.open and receiver != delegation.receiver:
        _check_new_receiver(journal, delegation, receiver, authorities)
        cards.withdraw_denials(journal, delegation, by, f"{by} gave its handoff to {receiver}")
    changes = {"due": journal.now, "receiver": receiver, "tries": 0, "by": by}
    queued = move(journal, delegation, "sent", "reassigned", f"queued again by {by}", **changes)
    cards.keep_question(journal, delegation)
    return queued


def rules_left_behind(view: View, delegation: Delegation, receiver: str) -> list[Rule]:
    return [rule for rule in policy_of(view).binding(delegation.receiver) if not rule.binds(receiver)]


def _check_new_receiver(view: View, delegation: Delegation, receiver: str, authorities: Sequence[str]) -> None:
    sending.check_agent(view, receiver)
    known = members.known_near(view)
    if receiver not in known and (meant := [each for each in known if each.casefold() == receiver.casefold()]):
        raise UsageError(f"no agent is called {receiver!r}, so nobody would claim it: did you mean {meant[0]!r}?")
    for rule in rules_left_behind(view, delegation, receiver):
        if not any(same_words(each, authority_of(rule)) for each in authorities):
            raise NotAuthorized(
                f"rule {rule.id} binds {delegation.receiver} and would not bind {receiver}, so only "
                f"{authority_of(rule)} can give this work to it: {gist(rule.text)}"
            )


def cancel(journal: Journal, handoff_id: str, by: str, reason: str) -> Delegation:
    """Whatever its receiver delegated for it is canceled too."""
    canceled = end(journal, ledger.get(journal, handoff_id), "canceled", by, reason)
    gone = {handoff_id}
    for each in ledger.all_open(journal):
        if each.parent in gone:
            gone.add(end(journal, each, "canceled", by, f"{handoff_id} was canceled").id)
    return canceled


def end(journal: Journal, delegation: Delegation, status: Status, by: str, reason: str) -> Delegation:
    """End a handoff from outside, with the requests and questions that it left open."""
    if delegation.open:
        why = f"{by} {'canceled' if status == 'canceled' else 'gave up on'} its handoff"
        cards.withdraw_denials(journal, delegation, by, why)
        cards.withdraw_questions(journal, delegation, by, why)
    return move(journal, delegation, status, "canceled" if status == "canceled" else None, reason, by=by)


def review(journal: Journal, delegation: Delegation, by: str, unmet: Sequence[str]) -> Delegation:
    require_requester(delegation, by)
    if delegation.open:
        raise IllegalTransition(f"{delegation.id} is {delegation.status}, so it has no result to review yet")
    if delegation.seen:
        raise IllegalTransition(f"{delegation.id} has been reviewed already")
    accepted = not unmet if delegation.status == "done" else None
    journal.append("reviewed", {"handoff": delegation.id, "by": by, "accepted": accepted, "unmet": list(unmet)})
    return ledger.get(journal, delegation.id)


def require_requester(delegation: Delegation, agent: str) -> None:
    if agent not in (delegation.sender, delegation.requester):
        raise NotAuthorized(f"{delegation.id} is {delegation.requester}'s to decide on, not {agent}'s")


def gist(text: str, most: int = 200) -> str:
    from passdown.text.redaction import redact

    return clip(one_line(redact(text[:4000])), most)
