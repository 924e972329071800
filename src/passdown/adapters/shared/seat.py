"""One agent at work in a conversation: what it is shown, what it says, and whom it hands off to."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeVar

from passdown.adapters.shared.answers import Answer, fault, refusal
from passdown.adapters.shared.errors import UnsupportedSetup
from passdown.adapters.shared.prompts.history import Dialect
from passdown.adapters.shared.prompts.inserts import Inserts
from passdown.briefs import Brief
from passdown.contract import Json
from passdown.runs import Delegation, Delivery, HandoffRefused, IllegalTransition, LeaseLost, internals
from passdown.runs.values.threads import in_thread

if TYPE_CHECKING:
    from passdown.adapters.shared.scope import Scope

M = TypeVar("M")

CARRY_ON = "Carry on with the user's latest request."
LEASE = 900.0
"""Seconds. Model calls renew it, so it runs out only if the process dies or is paused."""
_REFUSALS_BEFORE_WITHDRAWAL = 2


class Seat:
    def __init__(self, scope: "Scope", name: str) -> None:
        self.scope = scope
        self.name = name
        self.agent = scope.run.agent(name)
        self.inserts = Inserts()
        self.working = False
        """Whether it has started and has not yet answered or transferred."""
        self.notices: list[str] = []
        """For its next model call."""
        self.latest_result: str | None = None
        """What a tool returned since the model last replied. Some agents end on that."""
        self._delivery: Delivery | None = None
        self._renewed = 0.0
        self._leaving_for: str | None = None
        self._refusals: Counter[str] = Counter()

    # Model calls

    def prompt(self, messages: Sequence[M], dialect: Dialect[M], *, only_new: bool = False) -> list[M]:
        """The messages to send. `only_new` says that the provider keeps the earlier ones."""
        scope, history = self.scope, [dialect.read(message) for message in messages]
        if only_new and scope.router.brief_tokens:
            raise UnsupportedSetup(
                "brief_tokens cannot replace a history that the provider keeps: turn one of them off"
            )
        with scope.lock:
            scope.listen(self, history)
            if not (self.working or scope.given or self.name in scope.sent):
                scope.send_to(self)
            inserts = scope.inserts = self.inserts
            inserts.follow(history, only_new=only_new)
            arrived = self._take_work()
            brief = self._delivery.brief if self._delivery and (arrived or inserts.empty) else None
            if arrived and brief:
                self._accept(brief)
            added = inserts.add(brief, *internals.standing(self.agent), self.notices)
            self.working, self.notices, self._leaving_for = True, [], None
        self._renew()
        if only_new:
            return [*messages, inserts.latest(dialect)] if added else list(messages)
        return inserts.merged(messages, dialect)

    async def aprompt(self, messages: Sequence[M], dialect: Dialect[M], *, only_new: bool = False) -> list[M]:
        return await in_thread(lambda: self.prompt(messages, dialect, only_new=only_new))

    def own_items(self, messages: Sequence[Json]) -> list[Json]:
        """Messages in a provider's format, without other agents' reasoning."""
        return self.scope.reasoning.only_own(self.name, messages, receiving=self.name in self.scope.sent)

    def replied(self, text: str, *, final: bool, tokens: int | None = None) -> None:
        """Record the model's reply. It is `final` if it calls no tool."""
        self.latest_result = None
        if tokens and self.scope.router.counts_tokens:
            self.agent.spend(tokens)
        if text.strip() and not (final and self._delivery):
            self.agent.say(text)
        if final:
            self.finish(text)

    async def areplied(self, text: str, *, final: bool, tokens: int | None = None) -> None:
        if text or final or self.scope.router.counts_tokens:
            await in_thread(lambda: self.replied(text, final=final, tokens=tokens))
        else:
            self.latest_result = None

    def offers(self, tool: str) -> bool:
        """A model that keeps asking for a refused handoff loses the tool, before the framework's limit ends it."""
        return self._refusals[tool] < _REFUSALS_BEFORE_WITHDRAWAL

    # Handoffs

    def leaves_for(self, receiver: str) -> Answer | None:
        """Of several transfers in one reply, the first to get here counts. The others get this answer."""
        self._leaving_for = self._leaving_for or receiver
        if self._leaving_for == receiver:
            return None
        return refusal(
            f"Not sent to {receiver}: only the first handoff of a turn counts, and that is {self._leaving_for}."
        )

    def check(self, tool: str, args: Mapping[str, Json], *, dry_run: bool = False) -> Answer | None:
        """The gate, for a tool whose record is a handoff and not a call."""
        try:
            verdict = self.agent.check(tool, args, dry_run=dry_run)
        except Exception as error:
            return fault(tool, error)
        return None if verdict else refusal(verdict.message)

    def transfer(
        self, receiver: str, tool: str, args: Mapping[str, Json], *, returns: bool = False, checked: bool = False
    ) -> Answer | None:
        """Hand the conversation over, or say why not. With `returns`, it comes back when the receiver has answered."""
        try:
            with self.scope.lock:
                if not returns and (second := self.leaves_for(receiver)):
                    return second
                if receiver in self.scope.sent:
                    return None
                if not checked and (denial := self.check(tool, args)):
                    return denial
                reason = "; ".join(str(value) for value in args.values() if value and value != receiver)
                self._transfer(receiver, reason.strip(), returns)
        except HandoffRefused as error:
            return self.refused(tool, error)
        except Exception as error:
            return fault(tool, error)
        return None

    async def atransfer(
        self, receiver: str, tool: str, args: Mapping[str, Json], *, returns: bool = False, checked: bool = False
    ) -> Answer | None:
        # Before the first await, calls are still in the order that the model wrote them.
        second = None if returns else self.leaves_for(receiver)
        return second or await in_thread(lambda: self.transfer(receiver, tool, args, returns=returns, checked=checked))

    def send(self, receiver: str, task: str, *, into: "Scope | None" = None, **options: Any) -> Delegation:
        if task == CARRY_ON:
            options["done_when"] = "the user has an answer"
        sent = self.agent.hand_off(receiver, task, max_tokens=self.scope.router.brief_tokens, **options)
        if not sent.duplicate:
            (into or self.scope).sent[receiver] = sent
        return sent

    def refused(self, tool: str, reason: object) -> Answer:
        self._refusals[tool] += 1
        return refusal(reason)

    def hold(self, delivery: Delivery) -> None:
        self._delivery, self.agent, self._renewed = delivery, delivery.agent, time.monotonic()

    def finish(self, result: object) -> None:
        """It has given its answer."""
        with self.scope.lock:
            delivery, was_working = self._release()
            if delivery:
                with suppress(IllegalTransition):
                    delivery.done(result if result is not None and str(result).strip() else "(no text)")
            if was_working:
                self.scope.last = self
                if not self.scope.call:
                    self.scope.router.check_rules(self.scope.run)

    def fail(self, reason: str | BaseException) -> None:
        with self.scope.lock:
            delivery, _ = self._release()
            if delivery:
                with suppress(IllegalTransition):
                    # Work that came from the queue has other attempts. Nobody else can run a native handoff.
                    delivery.fail(reason, retry=delivery is self.scope.claimed)
            self.agent = self.scope.run.agent(self.name)
            self._refusals.clear()

    def _release(self) -> tuple[Delivery | None, bool]:
        held = self._delivery, self.working
        self._delivery, self.working, self.latest_result = None, False, None
        return held

    def _transfer(self, receiver: str, reason: str, returns: bool) -> None:
        if self._delivery and not returns:
            size = self.scope.router.brief_tokens
            self.scope.sent[receiver] = self._delivery.pass_on(receiver, reason=reason, max_tokens=size)
        else:
            self.send(receiver, CARRY_ON, reason=reason, then="return" if returns else "finish", force=True)
        if not returns:
            self._release()

    def _take_work(self) -> bool:
        scope = self.scope
        sent = scope.sent.pop(self.name, None)
        delivery, scope.given = scope.given, None
        scope.task = None
        if not (sent or delivery):
            return False
        if scope.router.brief_tokens:
            self.inserts.replace_history()
        if sent:
            holdings = self.inserts.holdings()
            # The call that it is running inside has no outcome yet, and is not something for it to look into.
            enclosing = scope.call.enclosing() if scope.call else ()
            delivery = internals.take(
                self.agent, sent, has=lambda entry: entry.id in enclosing or entry in holdings, lease=LEASE
            )
            if delivery is None:
                raise LeaseLost(f"{sent.id} was canceled or claimed elsewhere before {self.name} could start on it")
        if self._delivery:
            self.fail("it was given other work before it answered")
        if delivery:
            self.hold(delivery)
        return True

    def _accept(self, brief: Brief) -> None:
        if self._delivery and not self._delivery.receipt:
            self._delivery.accept(digest=brief.digest, first_actions=[self._delivery.handoff.task[:200]])

    def _renew(self) -> None:
        if (
            self._delivery
            and self._delivery is not self.scope.claimed
            and time.monotonic() - self._renewed > LEASE / 10
        ):
            self._renewed = time.monotonic()
            self._delivery.renew(LEASE)
        if self.scope.call:
            self.scope.call.seat._renew()
