"""Who has the work. A conversation has one scope, and each tool call opens another for any agent that it runs."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from contextvars import ContextVar
from typing import TYPE_CHECKING

from passdown.adapters.shared.prompts.history import Said, bytes_of, latest_from_user
from passdown.adapters.shared.prompts.inserts import Inserts
from passdown.adapters.shared.prompts.reasoning import Reasoning
from passdown.adapters.shared.seat import CARRY_ON, Seat
from passdown.runs import Delegation, Delivery, HandoffRefused, IllegalTransition, Run
from passdown.transcripts import Attachment

if TYPE_CHECKING:
    from passdown.adapters.shared.calls import ToolCall
    from passdown.adapters.shared.router import Router

CURRENT: ContextVar["Scope | None"] = ContextVar("passdown_scope", default=None)


class Scope:
    def __init__(
        self,
        router: "Router",
        run: Run,
        call: "ToolCall | None" = None,
        *,
        claimed: Delivery | None = None,
        paused: dict[str, Delegation] | None = None,
    ) -> None:
        self.router = router
        self.run = run
        self.call = call
        """The tool call that these agents are running inside."""
        self.lock = threading.RLock()
        self.seats: dict[str, Seat] = {}
        self.sent: dict[str, Delegation] = {}
        """By receiver, the handoffs that have not yet been put before a model."""
        self.claimed = claimed
        """Work that the application claimed from the store."""
        self.given = claimed
        """That work, until an agent starts on it."""
        self.last: Seat | None = None
        """The last agent to finish. One that starts after it, with no handoff, is taking over from it."""
        self.task: str | None = None
        """What the next agent to start was told, if that did not come from the user."""
        self.inserts: Inserts | None = None
        """Those of the latest model call."""
        self.reasoning = Reasoning()
        self.in_block = False
        self._heard: set[object] = set()
        self._paused = paused or {}
        """By receiver, the handoffs that an earlier process left open. The same agent running here resumes one."""

    def seat(self, name: str) -> Seat:
        seat = self.seats.get(name) or self.seats.setdefault(name, Seat(self, name))
        if paused := self._paused.pop(name, None):
            seat.hold(self.router.store.delivery(paused, len(paused.attempts)))
        return seat

    def begin_block(self) -> None:
        self.in_block, self.last, self.task = True, None, None
        self._heard = {key for key in self._heard if isinstance(key, str)}
        for seat in self.seats.values():
            seat.working = False

    def hear(self, text: str, files: Sequence[Attachment] = (), *, to: str) -> None:
        """Take what an agent was run with. It is the user's unless a tool, or code between two agents, wrote it."""
        with self.lock:
            between_agents = self.router.hands_off_in_code and self.in_block and self.last and self.last.name != to
            if self.call or self.given or between_agents:
                self.task = text.strip() or None
            else:
                self.close("the user spoke before it answered")
                self.last = None
                if text.strip():
                    self.run.request(text)
            for file in files:
                if (content := bytes_of(file)) or file.uri:
                    self.run.agent(to).attach(content, name=file.name, media_type=file.media_type or None, uri=file.uri)

    def listen(self, seat: Seat, history: Sequence[Said]) -> None:
        """Hear the user's messages at the end of a prompt, once each."""
        new = []
        for place, said in latest_from_user(history):
            key = said.id or (place, said.text)
            # In the middle of an agent's work it is the harness speaking, but only a block shows where a turn ends.
            if key not in self._heard and (not seat.working or (said.id and not self.in_block)):
                self._heard.add(key)
                new.append(said)
        if new and seat.name not in self.sent:
            text = "\n\n".join(said.text for said in new)
            self.hear(text, [file for said in new for file in said.files], to=seat.name)

    def send_to(self, seat: Seat) -> None:
        """Record the handoff behind an agent's starting, where no transfer announced it."""
        task, self.task = self.task, None
        if self.call and (not self.last or (task and self.last is seat)):
            self.call.delegate(seat.name, task or self.call.task)
        elif self.last and (task or self.last is not seat):
            try:
                self.last.send(seat.name, task or CARRY_ON, then="finish", force=True)
            except HandoffRefused as refusal:
                if self.router.hands_off_in_code:
                    raise
                # The graph has already moved on, so only the receiver can be told.
                seat.notices.append(str(refusal))

    def end(self, error: BaseException | None = None) -> None:
        """The framework has returned. An agent that is waiting on a tool keeps its handoff, as it may be resumed."""
        if error is None:
            self.close("the turn ended before it answered", keep_paused=True)
            return
        self.close(f"{type(error).__name__}: {error}")
        for seat in self.seats.values():
            # A provider that keeps the history may not have got the last request.
            seat.inserts.clear()

    def close(self, reason: str, *, result: object = None, keep_paused: bool = False) -> None:
        """End the handoffs that are still open here: with the result if there is one, and otherwise for the reason."""
        with self.lock:
            for seat in list(self.seats.values()):
                outcome = seat.latest_result if result is None and keep_paused else result
                if outcome is not None:
                    seat.finish(outcome)
                elif not (keep_paused and seat.working):
                    seat.fail(reason)
            while self.sent:
                _, sent = self.sent.popitem()
                ended_well = keep_paused or result is not None
                why = f"{sent.receiver} never called a guarded model" if ended_well else reason
                with suppress(IllegalTransition):
                    self.run.cancel(sent, by=sent.sender, reason=why)
                if sent.receiver not in self.router.roster and ended_well:
                    self.router.roster.add_unguarded(sent.receiver)
                    self.router.roster.warn(f"{sent.receiver} was handed work, but Passdown is not attached to it")
