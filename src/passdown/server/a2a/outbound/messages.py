"""What leaves for a peer. All of it is read as the receiver, so what is withheld from that name stays here."""

from collections.abc import Sequence
from dataclasses import replace

from a2a.types import Message, Role

from passdown.briefs.whole import rule_text
from passdown.contract import RULE_FIELDS, Call, Entry, Json, Request, Rule, Statement
from passdown.contract.values import EMPTY
from passdown.runs import Delivery
from passdown.server.a2a.extension import seal
from passdown.server.a2a.outbound.link import Link
from passdown.server.a2a.outbound.peer import Peer
from passdown.server.a2a.parts import file_part, text_part
from passdown.text.redaction import Redactor

_NO_ANSWER = "No answer can be given. Carry on without one, or report that you cannot."


def contract_to_send(delivery: Delivery) -> Json:
    """A brief has its secrets hidden already. The handoff beside it holds the same words, and has not."""
    handoff, entries = delivery.handoff, delivery.agent.entries()
    hide = _redactor(entries).text
    may_see_intent = any(isinstance(entry, Request) and entry.text == handoff.intent for entry in entries)

    def outgoing(rule: Rule) -> Rule:
        words: Json = {name: hide(getattr(rule, name)) for name in ("text", *RULE_FIELDS)}
        return replace(rule, **words, when=rule.when and hide(rule.when), audience=(), extra=EMPTY)

    return replace(
        handoff,
        intent=hide(handoff.intent if may_see_intent else handoff.task),
        task=hide(handoff.task),
        done_when=hide(handoff.done_when),
        reason=hide(handoff.reason),
        rules=tuple(map(outgoing, handoff.rules)),
    ).to_json()


def opening(first: Delivery, link: Link, peer: Peer) -> Message:
    """The brief as text, which any peer can read, with the files that this one takes."""
    files = [file_part(first.agent, each) for each in first.brief.attachments if peer.takes(each.media_type)]
    message = Message(message_id=f"{first.id}.{first.attempt}", role=Role.ROLE_USER)
    message.parts.extend([text_part(_redactor(first.agent.entries()).known(first.brief.text)), *files])
    if link.contract:
        seal(message, link.contract)
    return message


def answer(delivery: Delivery, link: Link, peer: Peer) -> Message:
    """The answer to the peer's question, with any rule that was set while it waited."""
    entries = delivery.agent.entries()
    question = delivery.agent.delegation(delivery.id).attempts[link.asked_in - 1].reason
    said = next((each.text for each in entries if isinstance(each, Statement) and question in each.settles), _NO_ANSWER)
    if new := [rule_text(rule) for rule in delivery.handoff.rules if rule.id not in link.rules]:
        said = "\n".join([said, "", "These rules also bind you now:", *new])
    message = Message(
        message_id=f"{delivery.id}.{link.asked_in}.answer",
        role=Role.ROLE_USER,
        task_id=link.task,
        context_id=link.context,
        parts=[text_part(_redactor(entries).text(said))],
    )
    if peer.has_extension:
        seal(message, contract_to_send(delivery))
    return message


def _redactor(entries: Sequence[Entry]) -> Redactor:
    """One that knows the run's secrets, so that it finds them where they appear without their names."""
    redactor = Redactor()
    for entry in entries:
        redactor.value([entry.args, entry.result] if isinstance(entry, Call) else getattr(entry, "text", ""))
    return redactor
