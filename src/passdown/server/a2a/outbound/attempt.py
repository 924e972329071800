"""One attempt at a handoff, told in the peer's terms and recorded in ours. Each method is synchronous store work."""

from a2a.types import Message, Task, TaskState
from a2a.utils.constants import INTERRUPTED_TASK_STATES, TERMINAL_TASK_STATES
from google.protobuf.json_format import MessageToDict

from passdown.contract import ContractError, digest
from passdown.runs import Delivery, ReceiptRefused, Store
from passdown.server.a2a.extension import EXTENSION, receipt_in
from passdown.server.a2a.outbound import messages
from passdown.server.a2a.outbound.link import Link
from passdown.server.a2a.outbound.peer import Peer
from passdown.server.a2a.parts import attach_files, text_of


class RemoteAttempt:
    def __init__(self, store: Store, delivery: Delivery, peer: Peer) -> None:
        self.delivery = delivery
        self._peer = peer
        # The link is kept even after the lease is lost, because the remote task does exist.
        self._keeper = store.run(delivery.run_id).agent(delivery.agent.name)
        found = Link.find(self._keeper, delivery.id, peer.url)
        # A message with no known task is sent again as it was, unless it lacks a rule that has been set since.
        usable = found and (found.task or all(rule.id in found.rules for rule in delivery.handoff.rules))
        self.link = found if found and usable else self._new_link()
        self._first = store.delivery(delivery.id, self.link.attempt)
        attempts = self._keeper.delegation(delivery.id).attempts
        if self.link.asked_in and attempts[self.link.asked_in - 1].ending != "asked":
            self.link.question = ""  # That attempt died before it could pass the question on.
        self._confirmed = False
        self.has_answered = False
        if unsent := [] if self.link.question else self._unsent_rules():
            self._note(f"{peer.url} has not been sent {', '.join(unsent)}: its task began before they were set.")

    def opening(self) -> Message:
        message = messages.opening(self._first, self.link, self._peer)
        self.link.brief_digest = digest(message.parts[0].text)
        return message

    def answer(self) -> Message:
        return messages.answer(self.delivery, self.link, self._peer)

    def shows_old_question(self, task: Task) -> bool:
        """Whether the task still shows the question that has been answered here."""
        return task.status.state in INTERRUPTED_TASK_STATES and _mark(task) == self.link.question

    def answered(self) -> None:
        self.has_answered = True
        self.link.rules += self._unsent_rules()
        self.link.save(self._keeper)

    def observe(self, task: Task) -> bool:
        """Record how the remote task stands, and return whether that ends this attempt."""
        if task.id and not self.link.task:
            self.link.task, self.link.context = task.id, task.context_id
            self.link.save(self._keeper)
        state = task.status.state
        if self.shows_old_question(task):
            return False
        if state not in (
            TaskState.TASK_STATE_SUBMITTED,
            TaskState.TASK_STATE_REJECTED,
            TaskState.TASK_STATE_UNSPECIFIED,
        ):
            self._accept(task)
        if state in INTERRUPTED_TASK_STATES:
            self._ask(task)
        elif state in TERMINAL_TASK_STATES:
            self._finish(task)
            self.close()
        return state in INTERRUPTED_TASK_STATES or state in TERMINAL_TASK_STATES

    def close(self) -> None:
        """Let the next attempt, if there is one, start a new remote task."""
        self.link.closed = True
        self.link.save(self._keeper)

    def _new_link(self) -> Link:
        delivery, peer = self.delivery, self._peer
        link = Link(
            handoff=delivery.id,
            url=peer.url,
            attempt=delivery.attempt,
            contract=messages.contract_to_send(delivery) if peer.has_extension else None,
            rules=[rule.id for rule in delivery.handoff.rules],
        )
        link.save(self._keeper)
        if link.rules and not peer.has_extension:
            self._note(_unenforced(link, "does not have Passdown's extension"))
        if left := [each.id for each in delivery.brief.attachments if not peer.takes(each.media_type)]:
            self._note(f"{peer.url} was not sent {', '.join(left)}: its card does not list their media types.")
        return link

    def _accept(self, task: Task) -> None:
        if self._confirmed or (self._peer.has_extension and not self._check_receipt(task)):
            return
        self._confirmed = True
        # A receipt here lists this attempt's rules, and would be untrue of any that never went.
        if not self._unsent_rules():
            self.delivery.accept()

    def _check_receipt(self, task: Task) -> bool:
        """Whether the peer has confirmed the brief and its rules. A wrong receipt is refused."""
        link = self.link
        try:
            receipt = receipt_in(task)
        except ContractError as error:
            raise ReceiptRefused(f"its receipt cannot be read: {error}") from None
        if receipt and (receipt.handoff_id, receipt.brief_digest) != (link.handoff, link.brief_digest):
            raise ReceiptRefused("its receipt is not for the brief that was sent")
        missing = [rule for rule in link.rules if not receipt or rule not in receipt.rules]
        if receipt and not missing:
            self._note(
                f"{link.url} gave a receipt for {link.handoff}, with the rules: {', '.join(link.rules) or 'none'}."
            )
        elif missing and task.status.state == TaskState.TASK_STATE_COMPLETED:
            self._note(_unenforced(link, "gave no receipt for them", missing))
        return bool(receipt) and not missing

    def _ask(self, task: Task) -> None:
        self.link.asked_in, self.link.question = self.delivery.attempt, _mark(task)
        self.link.save(self._keeper)
        needs = "authorisation" if task.status.state == TaskState.TASK_STATE_AUTH_REQUIRED else "more input"
        said = text_of(task.status.message.parts)
        self.delivery.ask(said if said and needs == "more input" else f"The remote agent needs {needs}. {said}".strip())

    def _finish(self, task: Task) -> None:
        said, state = text_of(task.status.message.parts), task.status.state
        if state == TaskState.TASK_STATE_COMPLETED:
            self.delivery.done(self._result(task, said), inherited=True)
        elif state == TaskState.TASK_STATE_REJECTED:
            self.delivery.reject(said or "the remote agent rejected it")
        elif state == TaskState.TASK_STATE_FAILED:
            self.delivery.fail(said or "the remote agent failed")
        else:
            # Only a sender cancels here. As a failure, it reaches the sender's inbox.
            self.delivery.fail(f"it was canceled at the remote agent. {said}".strip(), retry=False)

    def _result(self, task: Task, said: str) -> str:
        outputs = [each.parts for each in task.artifacts if EXTENSION not in each.extensions]
        # Text that was streamed arrives as many parts of one artifact.
        texts = [text_of(parts, "" if all(part.HasField("text") for part in parts) else "\n") for parts in outputs]
        every_part = [part for parts in (*outputs, task.status.message.parts) for part in parts]
        files = [f"Attached: {each.id}" for each in attach_files(self.delivery.agent, every_part)]
        return "\n\n".join(dict.fromkeys(filter(None, [*texts, said, *files]))) or "Completed, with no result given."

    def _unsent_rules(self) -> list[str]:
        return [rule.id for rule in self.delivery.handoff.rules if rule.id not in self.link.rules]

    def _note(self, text: str) -> None:
        if not any(getattr(entry, "text", None) == text for entry in self._keeper.report(self.delivery.id).entries):
            self.delivery.agent.find(text)


def _unenforced(link: Link, why: str, rules: list[str] | None = None) -> str:
    listed = ", ".join(rules or link.rules)
    return f"The rules of {link.handoff} ({listed}) went as text and are unenforced at {link.url}, which {why}."


def _mark(task: Task) -> str:
    return digest(MessageToDict(task.status))[7:39]
