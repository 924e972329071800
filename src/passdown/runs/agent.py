"""One agent's handle on a run, and its attempt at a handoff. Each leads to the other.

An agent sees only what is meant for it, and can add a rule but never lift one.
"""

import json
import threading
from collections.abc import Callable, Iterable, Mapping
from datetime import timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, TypeVar, Unpack

from passdown.contract import Budget, Handoff, Json, Pattern, Question, Receipt, inputs
from passdown.contract.inputs import Ref, Refs
from passdown.contract.recordable import recordable
from passdown.handoffs import lifecycle, queue, results, sending
from passdown.handoffs.parcel import Parcel
from passdown.handoffs.queue import DEFAULT_LEASE
from passdown.handoffs.results import Report
from passdown.handoffs.sending import HandoffOptions
from passdown.journal import budgets, ledger
from passdown.journal.delegation import Delegation
from passdown.journal.engine import Engine, warn
from passdown.journal.errors import DuplicateTask, HandoffRefused, IllegalTransition
from passdown.journal.journal import Journal
from passdown.runs.caller import Caller
from passdown.storage import StoreClosed, StoreError

if TYPE_CHECKING:
    from passdown.briefs import Brief

T = TypeVar("T")


class Agent(Caller):
    def __repr__(self) -> str:
        return f"<Agent {self.name} in run {self.run_id}>"

    # Handing off

    def hand_off(self, receiver: str, task: str, **options: Unpack[HandoffOptions]) -> Delegation:
        """Queue a task for another agent. A repeat of an earlier task returns that one, with `duplicate` set."""
        request = sending.checked_request(receiver, task, options)
        return self._write(lambda journal: self._send(journal, [request]))[0]

    def fan_out(
        self, tasks: Mapping[str, str] | Iterable[tuple[str, str]], **options: Unpack[HandoffOptions]
    ) -> list[Delegation]:
        """Queue a task for each of several receivers, all or none. Their briefs share one base."""
        pairs = list(tasks.items() if isinstance(tasks, Mapping) else tasks)
        requests = [sending.checked_request(receiver, task, options) for receiver, task in pairs]
        return self._write(lambda journal: self._send(journal, sending.as_siblings(requests)))

    def delegate(
        self,
        receiver: str,
        task: str,
        *,
        lease: float | timedelta = DEFAULT_LEASE,
        **options: Unpack[HandoffOptions],
    ) -> "Delivery":
        """Hand off and claim in one step, for a receiver in this process. A repeat raises `DuplicateTask`."""
        request = sending.checked_request(receiver, task, options)
        wanted = queue.Claim(request["receiver"], inputs.seconds(lease, "lease"))

        def send_and_take(journal: Journal) -> Any:
            for sent in self._send(journal, [request]):
                parcel = queue.take(self._engine, journal, sent, wanted)
                journal.refusal = None if parcel else DuplicateTask(sent)
                return parcel
            return None

        return Delivery(self._engine, self._write(send_and_take), wanted.lease)

    def inbox(self) -> list[Report]:
        """Its handoffs that need it: results to review, failures, questions, and work that is stuck or overdue."""
        queue.sweep(self._engine, self.run_id)
        return self._read(
            lambda view: [results.report(view, each.id, self.name) for each in ledger.inbox(view, self.name)]
        )

    def review(self, handoff: Ref, *, unmet: str | Iterable[str] = ()) -> Delegation:
        """Accept a result, or decline it by naming what is `unmet`. For a failure, this just clears the inbox."""
        criteria = [inputs.text(each, "each of unmet") for each in ([unmet] if isinstance(unmet, str) else unmet)]
        return self._write(
            lambda journal: lifecycle.review(
                journal, results.line_of(journal, inputs.id_of(handoff))[-1], self.name, criteria
            )
        )

    def cancel(self, handoff: Ref, *, reason: str = "") -> Delegation:
        """Withdraw a handoff that this agent sent."""
        inputs.optional_texts(reason=reason)

        def cancel(journal: Journal) -> Delegation:
            current = results.line_of(journal, inputs.id_of(handoff))[-1]
            lifecycle.require_requester(current, self.name)
            return lifecycle.cancel(journal, current.id, self.name, reason)

        return self._write(cancel)

    # Context and budget

    def reminder(self) -> str:
        """The rules that bind this agent and the ledger, to append to each model call. Empty if there are neither."""
        from passdown.handoffs.notices import reminder

        return self._read(lambda view: reminder(view, self.name))

    def brief(
        self,
        task: str = "",
        *,
        pattern: Pattern = "summary",
        max_tokens: int | None = None,
        max_chars: int | None = None,
    ) -> "Brief":
        """A brief of the run as it stands, to replace this agent's own history."""
        from passdown.handoffs.shown import standalone

        inputs.optional_texts(task=task)
        return self._write(
            lambda journal: standalone(self._engine, journal, self.name, task, pattern, max_tokens, max_chars)
        )

    def budget(self) -> Budget:
        """What it may still spend."""
        return self._read(lambda view: budgets.remaining(view, self._assignment(view)))

    def spend(self, tokens: int) -> Budget:
        """Count a model call's tokens against the budget, and return what is left."""
        inputs.count(tokens, "tokens", least=0)
        return self._write(lambda journal: budgets.spend(journal, self.name, self._assignment(journal), tokens))

    def _send(self, journal: Journal, requests: list[dict[str, Json]]) -> list[Delegation]:
        return sending.send_all(journal, self.name, self._assignment(journal), requests)


class Delivery:
    """Inside `with delivery:` the lease is renewed for you, and leaving without a result counts as a failure."""

    def __init__(self, engine: Engine, parcel: Parcel, lease: float) -> None:
        self._engine = engine
        self._delegation = parcel.delegation
        self._hold = lifecycle.Hold(parcel.delegation.id, parcel.attempt.number)
        self._lease = lease
        self._stop_renewing = threading.Event()
        self.id = parcel.delegation.id
        self.run_id = parcel.delegation.run_id
        self.attempt = parcel.attempt.number
        self._contract = parcel.contract
        self.brief = parcel.brief
        self.agent = Agent(engine, self.run_id, parcel.attempt.receiver, self._hold, parcel.attempt.shown[0])
        """The receiver's handle. Its writes are refused once another attempt has the handoff."""
        self.receipt: Receipt | None = None

    def __repr__(self) -> str:
        return f"<Delivery {self.id} to {self.agent.name}, attempt {self.attempt}>"

    @cached_property
    def handoff(self) -> Handoff:
        """The contract, with the rules and the budget as they were at the claim."""
        return self._contract()

    def __enter__(self) -> Self:
        threading.Thread(target=self._keep_renewing, name="passdown-lease", daemon=True).start()
        return self

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        ended = self._stop_renewing.is_set()
        self._stop_renewing.set()
        if not ended:
            reason = f"{type(error).__name__}: {error}" if error else "it ended without a result"
            self._write(lambda journal: lifecycle.abandon(journal, self._hold, reason))

    def accept(
        self,
        readback: str | Iterable[str] | None = None,
        *,
        digest: str | None = None,
        first_actions: Iterable[str] = (),
    ) -> Agent:
        """Record the receipt and return the receiver's handle.

        A `readback` must give every rule's id or words. A `digest` must be that of the brief as the model got it.
        """
        from passdown.handoffs.receipts import accept

        said = readback if readback is None or isinstance(readback, str) else "\n".join(readback)
        listed = [first_actions] if isinstance(first_actions, str) else first_actions
        actions = [inputs.text(each, "each first action") for each in listed]
        self.receipt = self._write(lambda journal: accept(journal, self._hold, said, digest, actions))
        return self.agent

    @property
    def acknowledgement(self) -> str:
        """The `[HANDOFF RECEIVED]` block."""
        from passdown.handoffs.receipts import acknowledgement

        if self.receipt is None:
            raise IllegalTransition(f"{self.id} has no receipt yet: call accept() first")
        return acknowledgement(self._delegation, self.receipt)

    def changes(self) -> "Brief | None":
        """What others have added since this attempt was last shown anything, to append to its prompt."""
        from passdown.handoffs.shown import show_changes

        return self._write(lambda journal: show_changes(journal, self._hold))

    def renew(self, lease: float | timedelta | None = None) -> float:
        """Extend the lease from now, and return when it will end."""
        seconds = self._lease if lease is None else inputs.seconds(lease, "lease")
        return self._write(lambda journal: lifecycle.renew(journal, self._hold, seconds))

    def done(self, result: object, *, evidence: Refs = (), inherited: bool = False) -> Delegation:
        """Finish with a result. It counts as verified only if `evidence` names a call that succeeded."""
        value = recordable(result).value
        text = inputs.text(
            value if isinstance(value, str | None) else json.dumps(value, ensure_ascii=False), "the result"
        )
        return self._end(lambda journal: lifecycle.done(journal, self._hold, text, inputs.ids_of(evidence), inherited))

    def fail(self, reason: str | BaseException, *, retry: bool = True) -> Delegation:
        """End this attempt. With `retry=False`, the handoff fails for good."""
        text = inputs.text(reason if isinstance(reason, str) else f"{type(reason).__name__}: {reason}", "the reason")
        return self._end(
            lambda journal: lifecycle.fail(journal, lifecycle.held(journal, self._hold), text, "failed", retry=retry)
        )

    def reject(self, reason: str) -> Delegation:
        """Turn the task down. It goes back to its sender."""
        inputs.text(reason, "the reason")
        return self._end(
            lambda journal: lifecycle.move(journal, lifecycle.held(journal, self._hold), "rejected", "rejected", reason)
        )

    def ask(self, question: str) -> Question:
        """Ask the sender, and give up the lease. The handoff is queued again once the question is answered."""
        return self._end(lambda journal: lifecycle.ask(journal, self._hold, inputs.text(question, "the question")))

    def pass_on(self, receiver: str, task: str | None = None, **options: Unpack[HandoffOptions]) -> Delegation:
        """Give this work to another agent for good. Its result goes wherever this one's would have gone."""
        options.setdefault("done_when", self._delegation.done_when)
        request = sending.checked_request(receiver, self._delegation.task if task is None else task, options)

        def pass_on(journal: Journal) -> Delegation:
            sent = lifecycle.pass_on(journal, self._hold, request)
            if isinstance(sent, HandoffRefused):
                journal.refusal = sent
                return self._delegation
            return sent

        return self._end(pass_on)

    def _write(self, work: Callable[[Journal], T]) -> T:
        return self._engine.write(self.run_id, work, self.id)

    def _end(self, work: Callable[[Journal], T]) -> T:
        result = self._write(work)
        self._stop_renewing.set()
        return result

    def _keep_renewing(self) -> None:
        while not self._stop_renewing.wait(self._lease / 3):
            try:
                self.renew()
            except (IllegalTransition, LookupError, StoreClosed):
                return  # The holder finds out at its next write.
            except StoreError:
                warn(f"the lease on {self.id} could not be renewed; trying again")
