"""A message becomes a handoff, an answer to its receiver's question, or something more for it to read."""

from collections.abc import Collection
from typing import Any

from a2a.types import Message, Part, Role
from a2a.utils.errors import InvalidParamsError, TaskNotFoundError, UnsupportedOperationError
from google.protobuf.json_format import MessageToDict

from passdown.contract import RULE_FIELDS, USER, Handoff, Json, digest
from passdown.rules.forms import BINDING
from passdown.runs import Agent, Run
from passdown.server.a2a.extension import EXTENSION, unseal
from passdown.server.a2a.inbound.caller import MESSAGE_MEMO, Caller
from passdown.server.a2a.inbound.tasks import latest_of, memos_by_task
from passdown.server.a2a.memos import write_memo
from passdown.server.a2a.parts import as_json_text, attach_files, text_of
from passdown.server.idempotency import once

# A loop between stores shows in no one run, so a task from outside always has a limit.
_HOPS = 10
_MOST_REFERENCES = 100
_FOREIGN_BRIEF = "This is the sender's brief. Its ids name entries in the sender's record, which cannot be read here."
# A sentence that was found in the user's words has none of a declared rule's fields.
_TERMS_OF_A_QUOTED_RULE = {
    "prerequisite": "whoever set it lifts it",
    "fallback": "ask the sender",
    "consequence": "the action does not go ahead",
}


def take_in(caller: Caller, message: Message) -> str:
    """Act on a message once, however often it arrives, and return its task's id."""
    if message.role != Role.ROLE_USER:
        raise InvalidParamsError("a message to an agent has the role ROLE_USER")
    if not any(part.raw or part.url for part in message.parts) and not text_of(message.parts):
        raise InvalidParamsError("the message is empty")
    handoff = unseal(message)
    # Some clients reuse an id for other content. That is no retry, and dropping it would lose work.
    key = digest([caller.principal.run_id, caller.agent, MessageToDict(message)])[7:39]
    act = _continue if message.task_id else _start
    task_id: str = once(caller.store, f"a2a {caller.name}", key, None, lambda: act(caller, message, handoff, key))
    return task_id


def _start(caller: Caller, message: Message, handoff: Handoff | None, key: str) -> str:
    context_id = message.context_id or digest([caller.name, key])[7:39]
    run = caller.open_context(context_id)
    sender = run.agent(caller.name)
    for task_id, memos in memos_by_task(sender.entries()).items():
        if memos[0][1]["key"] == key:  # The record remembers for longer than an idempotency key does.
            return task_id

    # All that the receiver needs is recorded first, since a worker may claim the handoff at once.
    rules = _adopt_rules(sender, caller.agent, handoff, ())
    text = _text_with_files(sender, message)
    _record_the_rest(caller, sender, message, caller.agent)
    if handoff:
        sender.say(f"{_FOREIGN_BRIEF}\n{text}", voice="instruction", to=caller.agent)
        sent = sender.hand_off(caller.agent, handoff.task, key=key, force=True, **_terms(caller, handoff))
    else:
        if caller.principal.holds(USER):
            run.request(text)
        sent = sender.hand_off(caller.agent, text, key=key, force=True, max_hops=_HOPS)
    memo = {"task": sent.id, "agent": caller.agent, "context": context_id, "key": key, "rules": rules}
    if handoff:
        origin = {"trace_id": handoff.trace_id, "chain": handoff.chain}
        memo |= {"handoff": handoff.id, "brief_digest": digest(message.parts[0].text), **origin}
    write_memo(sender, MESSAGE_MEMO, memo | {"message": _for_history(message)})
    return sent.id


def _continue(caller: Caller, message: Message, handoff: Handoff | None, key: str) -> str:
    run = caller.run_of(message.task_id)
    sender = run.agent(caller.name)
    memos = [memo for _, memo in memos_by_task(sender.entries()).get(message.task_id, ())]
    if any(memo["key"] == key for memo in memos):
        return message.task_id
    context_id = memos[0]["context"] if memos else run.id
    if message.context_id not in ("", context_id):
        raise InvalidParamsError("contextId is not that of this task: leave it out, or send the task's own")
    latest = latest_of(run, message.task_id)
    if not latest.open:
        raise UnsupportedOperationError(f"this task is {latest.status}: for more work, send a message with no taskId")

    # A rule is taken once, so that sending it again does not bring back one that was lifted here.
    rules = _adopt_rules(sender, latest.receiver, handoff, [rule for memo in memos for rule in memo["rules"]])
    _record_the_rest(caller, sender, message, latest.receiver)
    _tell(caller, run, _text_with_files(sender, message), latest.question, latest.receiver)
    memo = {"task": message.task_id, "agent": caller.agent, "context": context_id, "key": key, "rules": rules}
    write_memo(sender, MESSAGE_MEMO, memo | {"message": _for_history(message)})
    return message.task_id


def _tell(caller: Caller, run: Run, text: str, question: str | None, receiver: str) -> None:
    if question:
        run.agent(caller.name).find(text, settles=question, inherited=caller.principal.kind != "person")
    elif caller.principal.holds(USER):
        run.request(text)
    else:
        run.agent(caller.name).say(text, voice="instruction", to=receiver)


def _text_with_files(sender: Agent, message: Message) -> str:
    files = [f"Attached: {each.id}, {each.name or each.media_type}" for each in attach_files(sender, message.parts)]
    return "\n".join(filter(None, [text_of(message.parts), *files]))


def _record_the_rest(caller: Caller, sender: Agent, message: Message, receiver: str) -> None:
    """The earlier tasks that a message refers to, and its metadata."""
    if len(message.reference_task_ids) > _MOST_REFERENCES:
        raise InvalidParamsError(f"a message can refer to at most {_MOST_REFERENCES} tasks")
    for task_id in dict.fromkeys(message.reference_task_ids):
        sender.say(_reference(caller, task_id), voice="instruction", to=receiver)
    if metadata := {name: value for name, value in MessageToDict(message.metadata).items() if EXTENSION not in name}:
        sender.say(f"The message's metadata: {as_json_text(metadata)}", voice="instruction", to=receiver)


def _reference(caller: Caller, task_id: str) -> str:
    try:
        report = caller.run_of(task_id).agent(caller.name).report(task_id)
    except TaskNotFoundError:
        return f"This refers to the task {task_id:.200}, which is not known here."
    return f"This refers to the earlier task {task_id}: {report.delegation.task}\nIt is {report.status}: {report.text}"


def _adopt_rules(sender: Agent, receiver: str, handoff: Handoff | None, known: Collection[str]) -> dict[str, str]:
    """Declare a handoff's rules in the caller's name. Returns each one's id here, by its id there."""
    adopted = {}
    for rule in handoff.rules if handoff else ():
        if rule.id not in known:
            stated = {name: value for name in RULE_FIELDS if (value := getattr(rule, name))}
            terms: Any = {**_TERMS_OF_A_QUOTED_RULE, "authority": rule.author, **stated}
            # The sender knows this agent by a name of its own choosing.
            terms |= {"applies_to": [receiver] if rule.applies_to else []}
            terms |= {name: getattr(rule, name) for name in BINDING}
            adopted[rule.id] = sender.rule(rule.text, **terms).id
    return adopted


def _terms(caller: Caller, handoff: Handoff) -> dict[str, Any]:
    budget = handoff.budget
    return {
        "done_when": handoff.done_when,
        "reason": handoff.reason,
        # The sender's brief is shown whole, not summarised again. A run that is shared with others may be too long.
        "pattern": "summary" if caller.principal.run_id else "full",
        "max_hops": _HOPS if budget.hops is None else min(budget.hops, _HOPS),
        "token_budget": None if budget.tokens is None else max(budget.tokens, 1),
        "deadline": budget.deadline,
    }


def _for_history(message: Message) -> Json:
    """A file's bytes are stored once, as an attachment."""
    parts = [Part(text=f"[file: {part.filename or part.media_type}]") if part.raw else part for part in message.parts]
    return MessageToDict(Message(message_id=message.message_id, role=message.role, parts=parts))
