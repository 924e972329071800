"""Keeping what waits for a person in step with the handoff that it arose from."""

from passdown.calls import call_label
from passdown.contract import Finding
from passdown.handoffs import results
from passdown.journal import calls, escalations
from passdown.journal.delegation import Delegation
from passdown.journal.journal import Journal


def ask_about_unknown_calls(journal: Journal, delegation: Delegation) -> None:
    """Its worker has gone quiet, so nobody else will say how these ended."""
    for call in calls.unsettled_writes(journal):
        if call.author == delegation.receiver and journal.data_at(call.seq).get("$handoff") in (delegation.id, None):
            from passdown.text.redaction import Redactor

            label = call_label(call.tool, Redactor().value(call.args), 200)
            text = f"{call.author}'s lease ended during {label}, and the outcome of {call.id} is unknown."
            escalations.escalate(journal, "unknown_call", call.id, text, about=call.id)


def withdraw_denials(journal: Journal, delegation: Delegation, by: str, why: str) -> None:
    """The agent that asked no longer has the work, so there is nothing to approve."""
    for waiting in escalations.of_run(journal):
        if waiting.kind == "denied" and _arose_from(journal, delegation, waiting.about):
            key = journal.data_at(journal.entry(waiting.about).seq)["$key"]
            journal.append("withdrawn", {"call": waiting.about, "key": key, "why": why})
            escalations.close(journal, waiting.seq, by, why)


def withdraw_questions(journal: Journal, delegation: Delegation, by: str, why: str) -> None:
    """They are settled too, or every later brief would show them as open."""
    asked = [each.about for each in escalations.of_run(journal) if each.kind == "question"]
    for question in (journal.entry(each) for each in asked if _arose_from(journal, delegation, each)):
        text = f"{question.id} needs no answer: {why}"
        journal.add(Finding, delegation.sender, text=text, settles=(question.id,), audience=question.readers)
        escalations.resolve(journal, question.id, by, why)


def keep_question(journal: Journal, before: Delegation) -> None:
    """Whoever has the work next needs the answer as well."""
    if before.question:
        question = journal.entry(before.question)
        text = f"{question.author} asked {before.requester}: {getattr(question, 'text', '')}"
        escalations.escalate(journal, "question", question.id, text, about=question.id, chain=before.chain)


def _arose_from(journal: Journal, delegation: Delegation, entry_id: str) -> bool:
    return bool(results.recorded_for(journal, [delegation], [journal.entry(entry_id)]))
