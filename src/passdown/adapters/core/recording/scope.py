"""Who has the work. A conversation has one scope, and each tool call opens another for any agent that it runs."""

import threading
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from passdown.adapters.core.coverage import Roster
from passdown.adapters.core.history import Said
from passdown.adapters.core.options import Settings
from passdown.adapters.core.recording.memory import Memory
from passdown.adapters.core.recording.shifts import Branch, Calling, Shift
from passdown.briefs import Brief
from passdown.contract import Json
from passdown.handoffs.lacking import Reader
from passdown.runs import Delegation, Delivery, IllegalTransition, LeaseLost, Run, Store, attaching

CARRY_ON = "Carry on with the user's latest request."
_LEASE = 900.0
"""Seconds. Model calls renew it, so it runs out only if the process dies."""
_LEASE_WHILE_PAUSED = 30 * 86400.0


class Opened(NamedTuple):
    store: Store
    run: Run
    memory: Memory


@dataclass(eq=False)
class Sent:
    """A handoff that has not yet been put before a model."""

    delegation: Delegation
    sender: Shift
    branch: Branch | None
    passes_history: bool
    filtered: bool = False


@dataclass
class Turn:
    """What has happened since the user last spoke."""

    request: str | None = None
    heard: Said | None = None
    first_seq: int = 0
    earlier_attempt: tuple[int, int] | None = None
    refusals: Counter[tuple[str, str]] = field(default_factory=Counter)
    answers: dict[tuple[str, str, str], list[str]] = field(default_factory=lambda: defaultdict(list))
    """By sender, receiver and task, what came of each delegation."""


class Session:
    """What the scopes of one conversation share. It touches the store only when it is first used."""

    def __init__(
        self, open_run: Callable[[], Opened], settings: Settings, roster: Roster, lock: "threading.RLock | None" = None
    ) -> None:
        self.settings, self.roster = settings, roster
        self.lock = lock or threading.RLock()
        self.turn = Turn()
        self.on_server: dict[str, list[Said]] = defaultdict(list)
        """By name, what this process has sent to each history that a provider keeps."""
        self.unanswered: list[tuple[str, str]] = []
        """The notes in requests that have had no reply."""
        self.put_off: deque[Callable[[], object]] = deque()
        """Work to do before the next job."""
        self._open_run = open_run
        self._opened: Opened | None = None

    @property
    def opened(self) -> Opened:
        return self._opened or self.reopen()

    def save(self) -> None:
        if self._opened:
            self._opened.memory.save(self._opened.run)

    def reopen(self) -> Opened:
        """The run may have been deleted, and its key used again."""
        self._opened = self._open_run()
        return self._opened


class Scope:
    def __init__(
        self,
        session: Session,
        *,
        in_block: bool = False,
        claimed: Delivery | None = None,
        outer: "Scope | None" = None,
        call: Calling | None = None,
    ) -> None:
        self.session, self.settings, self.lock = session, session.settings, session.lock
        self.in_block = in_block
        """Whether the application says where the turn begins and ends."""
        self.outer, self.call = outer, call
        """The tool call that these agents are running inside, and its scope."""
        self.claimed = claimed
        """Work that the application claimed from the store."""
        self.given = claimed
        """That work, until an agent starts on it."""
        self.shifts: list[Shift] = []
        self.sent: list[Sent] = []
        self.last: Shift | None = None
        """The last agent to finish. One that starts after it, with no handoff, is taking over from it."""
        self.rejected: list[Hashable] = []
        """The lines whose input the application has turned down."""
        self._branch: Branch | None = None

    @property
    def run(self) -> Run:
        return self.session.opened.run

    @property
    def memory(self) -> Memory:
        return self.session.opened.memory

    @property
    def caller(self) -> Shift | None:
        return self.call.shift if self.call else None

    @property
    def branch(self) -> Branch | None:
        """That of the call, beside the others of the same reply."""
        if self.caller and not self._branch:
            self._branch = Branch(self.caller.branch, self.caller.delegated)
        return self._branch

    def enclosing(self) -> Iterator[Calling]:
        if self.call and self.outer:
            yield self.call
            yield from self.outer.enclosing()

    def running(self, *, but: Shift | None = None) -> list[Shift]:
        return [each for each in self.shifts if each.working and not each.waiting and each is not but]

    def sent_to(self, name: str) -> Sent | None:
        return next((each for each in self.sent if each.delegation.receiver == name), None)

    # Starting

    def at_work(self, name: str, line: Hashable, history: Sequence[Said] = ()) -> Shift | None:
        """The shift that a model call with this history continues."""
        working = [each for each in self.shifts if each.name == name and each.working]
        found = [each for each in working if each.line == line] or [
            each for each in working if each.waiting or not each.prompted or _continues(history, each.stored)
        ]
        if not found:
            return None
        found[0].line = line
        return found[0]

    def start(self, name: str, line: Hashable) -> Shift:
        if not (self.call or self.in_block or self.running()):
            self.session.reopen()
        beside = self.running()
        sent = self.sent_to(name)
        branch = (sent and sent.branch) or Branch(self.branch, beside[0].branch.group if beside else None)
        shift = Shift(self.run.agent(name), line, branch)
        self.shifts = [*(each for each in self.shifts if each.working or each.name != name), shift]
        return shift

    def shift(self, name: str, line: Hashable) -> Shift:
        """For a call or a reply. Its model may have been prompted by another process, or have transferred since."""
        own = [each for each in reversed(self.shifts) if each.name == name]
        same = [each for each in own if each.line == line]
        if found := next((each for each in (*same, *own) if each.working or each in same), None):
            found.line = line
            return found
        shift = self.start(name, line)
        self.resume(shift)
        return shift

    def resume(self, shift: Shift, task: str | None = None) -> bool:
        """Take up a handoff that was left open, here or in another process."""
        held = {each.delivery.id for each in self.shifts if each.delivery}
        for each in self.open_handoffs(shift.name, task):
            if each.id not in held:
                shift.hold(self.session.opened.store.delivery(each, len(each.attempts)))
                if each.id in self.memory.paused:
                    self.memory.add("resumed", each.id)
                return True
        return False

    def open_handoffs(self, receiver: str, task: str | None = None) -> list[Delegation]:
        """With a task, only those that are paused on it."""
        if task is not None and not self.memory.paused:
            return []
        held = [each for each in self.run.ledger() if each.status in ("delivered", "processing")]
        mine = [each for each in held if each.receiver == receiver]
        return [each for each in mine if task is None or (each.task == task and each.id in self.memory.paused)]

    def send(self, sender: Shift, receiver: str, task: str, *, then: str, reason: str = "", **how: bool) -> Delegation:
        """Record a handoff to an agent that is about to start here."""
        terms: dict[str, Json] = {"reason": self.settings.scrub(reason), "max_tokens": self.settings.brief_tokens}
        terms |= {"force": not how.get("once"), "happened": how.get("happened", False)}
        if sender.delivery and sender.working and how.get("transfers"):
            sent = sender.delivery.pass_on(receiver, **terms)
        else:
            terms |= {"done_when": "the user has an answer"} if task == CARRY_ON else {}
            sent = sender.agent.hand_off(receiver, task, then=then, **terms)
        if sent.duplicate:
            return sent
        if sender is self.caller:
            branch: Branch | None = Branch(self.branch)
        elif then == "return":
            branch = Branch(sender.branch, sender.delegated)
        elif how.get("transfers"):
            branch = sender.branch.parent if sender.branch.isolated and sender.branch.parent else sender.branch
        else:
            branch = None
        self.sent.append(Sent(sent, sender, branch, how.get("passes_history", False)))
        return sent

    def take(self, shift: Shift, reader: Reader | None) -> Brief | None:
        """Start on the work that is waiting for this agent, if there is any."""
        if sent := self.sent_to(shift.name):
            self.sent.remove(sent)
            if shift.delivery:
                self.fail(shift, "it was given other work before it answered")
            shift.working, shift.sender = True, sent.sender
            # Without a block, nothing shows that the framework has paused between a reply and its calls.
            lease = _LEASE if self.in_block or self.call else _LEASE_WHILE_PAUSED
            taken = attaching.take(shift.agent, sent.delegation.id, reader, lease)
            if taken is None:
                raise LeaseLost(f"{sent.delegation.id} was canceled or claimed before {shift.name} could start on it")
            shift.hold(taken[0])
            return taken[1]
        delivery, self.given = self.given, None
        if delivery:
            shift.hold(delivery)
        if delivery is None or reader is None or shift.branch.isolated:
            return None
        if not delivery.receipt:
            delivery.accept(digest=delivery.brief.digest, first_actions=[delivery.handoff.task[:200]])
        return delivery.brief

    def renew(self, shift: Shift) -> None:
        stale = time.monotonic() - shift.renewed > _LEASE / 10
        if stale and shift.delivery and shift.delivery is not self.claimed and (self.in_block or self.call):
            shift.renewed = time.monotonic()
            shift.delivery.renew(_LEASE)
        if self.outer and self.caller:
            self.outer.renew(self.caller)

    # Ending

    def finish(self, shift: Shift, result: Json) -> None:
        """It has given its answer."""
        if shift.working:
            self.last = shift
        shift.finish(self.settings.scrub(result))

    def fail(self, shift: Shift, reason: str) -> None:
        if delivery := shift.release():
            with suppress(IllegalTransition):
                # Work that came from the queue has other attempts. Nobody else can run a native handoff.
                delivery.fail(self.settings.scrub(reason), retry=delivery is self.claimed)
        shift.agent = self.run.agent(shift.name)

    def pause(self) -> None:
        """The framework waits for a person. Each open handoff stays open, for whichever process goes on."""
        for shift in self.shifts:
            if shift.working and shift.delivery and shift.delivery is not self.claimed:
                with suppress(IllegalTransition):
                    shift.delivery.renew(_LEASE_WHILE_PAUSED)
                    self.memory.add("paused", shift.delivery.id)
            shift.waiting = True

    def close(self, reason: str | None, result: Json = None) -> None:
        """End the handoffs that are still open here: with the result, or else for the reason."""
        for shift in [each for each in self.shifts if each.working]:
            if reason is None:
                self.finish(shift, result)
            else:
                self.fail(shift, reason)
        self.cancel_unstarted(reason)

    def cancel_unstarted(self, reason: str | None) -> None:
        roster = self.session.roster
        while self.sent:
            sent = self.sent.pop().delegation
            with suppress(IllegalTransition):
                why = self.settings.scrub(reason or f"{sent.receiver} never called a guarded model")
                self.run.cancel(sent, by=sent.sender, reason=why)
            if sent.receiver not in roster and reason is None:
                roster.add_unguarded(sent.receiver)
                roster.warn(f"{sent.receiver} was handed work, but Passdown is not attached to it")


def _continues(history: Sequence[Said], earlier: Sequence[Said]) -> bool:
    """Whether a history is another with the model's reply, and perhaps more, after it."""
    if len(history) <= len(earlier) or history[len(earlier)].role != "other":
        return False
    return all(one.text == other.text for one, other in zip(history, earlier, strict=False))
