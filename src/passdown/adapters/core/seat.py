"""What an adapter's hooks call. Each method is one job for the clerk, which runs the parts that the mode has chosen."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from typing import Any, Generic, NamedTuple, TypedDict, TypeVar, Unpack

from passdown.adapters.core import gating, restoring
from passdown.adapters.core.answers import Answer, fault, log
from passdown.adapters.core.history import NOTHING_NEW, Dialect, History, Said
from passdown.adapters.core.jobs import Job, Pace
from passdown.adapters.core.json_messages import read_message
from passdown.adapters.core.recording import following, outcomes
from passdown.adapters.core.recording.shifts import Calling, Shift
from passdown.adapters.core.restoring import reasoning
from passdown.adapters.core.router import Router
from passdown.contract import Json
from passdown.contract.recordable import recordable

M = TypeVar("M")
T = TypeVar("T")


class Context(TypedDict, total=False):
    """What else a framework tells of a model call. See `History`."""

    stored: Sequence[Any] | None
    """The framework's messages, or each as it was read at the time."""
    opening: Said | None
    kept: bool | None
    isolated: bool
    work: str
    on_server: str | None


class Request(NamedTuple, Generic[M]):
    """What to send to the model."""

    messages: list[M]
    offers: Callable[[str], bool] = lambda tool: True


class Seat:
    """One agent, in the conversation that the running code belongs to. `line` tells its parallel runs apart."""

    def __init__(self, router: Router, name: str, key: str | None = None, line: Hashable = None) -> None:
        self.router, self.scope = router.place(key)
        self.name, self.line = name, line
        self._hands_off_in_code = router.hands_off_in_code

    def prompt(self, messages: Sequence[M], dialect: Dialect[M], **context: Unpack[Context]) -> Job[Request[M]]:
        given, scope, router = list(messages), self.scope, self.router
        try:
            history = self._history(given, dialect, context)
        except Exception as error:
            if router.restores:
                raise
            return self.recording(partial(_raise, error), Request(given))

        def work() -> Request[M]:
            shift, implied = following.follow(
                scope, self.name, self.line, history, hands_off_in_code=self._hands_off_in_code
            )
            if implied:
                try:
                    gating.send_implied(scope, shift, implied, can_stop=self._hands_off_in_code)
                except Exception:
                    shift.release()
                    raise
            following.notice_removals(scope, shift, history)
            request = Request(given)
            if router.restores:
                restored, reads = restoring.restore(scope, shift, history, given, dialect)
                request = Request(restored, partial(self._offers, reads))
            else:
                scope.take(shift, None)
            shift.prompted = True
            scope.renew(shift)
            return request

        if router.restores:
            return Job(router.clerk, scope.session, work, Request(given))
        return self.recording(work, Request(given))

    def replied(self, text: str, *, final: bool, tokens: int | None = None, items: Sequence[Json] = ()) -> Job[None]:
        """Record the model's reply. It is `final` if it calls no tool. `items` are in a provider's format."""
        scope, restores = self.scope, self.router.restores
        thoughts = reasoning.marks_of(items) if restores else []

        def work() -> None:
            if thoughts:
                scope.memory.add("reasoning", dict.fromkeys(thoughts, self.name))
            if restores and items:
                scope.session.on_server[""] += map(read_message, items)
            outcomes.replied(scope, self.shift(), text, final=final, tokens=tokens)
            if final and not scope.call:
                self.router.check_rules(scope.run)

        if not (final or thoughts or text.strip() or scope.settings.max_tokens is not None):
            return self.recording(work, None, "with_the_next")
        return self.recording(work, None, "settled" if final and not (scope.in_block or scope.call) else "now")

    def answered(self, output: object) -> Job[None]:
        """The agent's work has ended, if not on a reply then on this."""
        value = recordable(output).value

        def work() -> None:
            if (shift := self.shift()).working:
                outcomes.replied(self.scope, shift, Answer(value).text, final=True, tokens=None)
                self.router.check_rules(self.scope.run)

        return self.recording(work, None)

    def stopped(self, *, may_have_ended: bool = False) -> Job[None]:
        """It is no longer running, as after an error. It may be run again, or the turn may end on a tool's result."""

        def work() -> None:
            shift = self.shift()
            shift.waiting = True
            if may_have_ended:
                self.scope.last = shift

        return self.recording(work, None, "with_the_next")

    def failed(self, reason: str) -> Job[None]:
        return self.recording(lambda: self.scope.fail(self.shift(), reason), None)

    def turn_ended(self, error: BaseException | None) -> Job[None]:
        """The framework's run has returned. Inside a block or a tool, that is not yet the end."""
        scope, cause = self.scope, None if error is None else outcomes.described(error)
        if scope.call or scope.in_block:
            return self.recording(lambda: None, None, "with_the_next")
        return self.recording(lambda: following.end_turn(scope, cause), None, "settled")

    def handoff_filtered(self) -> Job[None]:
        """The application chooses what the receiver of the latest transfer is to see."""

        def work() -> None:
            for sent in self.scope.sent:
                sent.filtered = True

        return self.recording(work, None, "with_the_next")

    def input_rejected(self) -> Job[None]:
        return self.recording(lambda: following.reject_turn(self.scope, self.line), None)

    def answer_rejected(self) -> Job[None]:
        return self.recording(lambda: outcomes.answer_rejected(self.scope, self.name), None)

    def call_rejected(self, call_id: str, tool: str, args: Mapping[str, Json]) -> Job[None]:
        return self.recording(lambda: outcomes.rejected(self.scope, self.shift(), call_id, tool, args), None)

    def ran_hosted(self, tool: str, args: Mapping[str, Json], result: object, error: str | None = None) -> Job[None]:
        value = recordable(result).value
        return self.recording(lambda: outcomes.ran_ungated(self.scope, self.shift(), tool, args, value, error), None)

    def check(
        self, tool: str, args: Mapping[str, Json], *, approved: bool = False, dry_run: bool = False
    ) -> Job[Answer | None]:
        """The rules alone, for a tool whose record is a handoff and not a call."""
        call = Calling(tool, dict(args), approved=approved)
        return self.gating(tool, lambda: gating.check(self.scope, self.shift(), call, dry_run=dry_run))

    def needs_approver(self, tool: str, args: Mapping[str, Json]) -> Job[bool]:
        call = Calling(tool, dict(args))
        return self.recording(lambda: gating.needs_approver(self.scope, self.shift(), call), False)

    def first_to_leave(self, receiver: str) -> Job[Answer | None]:
        """Say which of a reply's transfers counts, before they run side by side. For any other, this is its answer."""
        return self.recording(lambda: gating.leaves_for(self.scope, self.shift(), receiver), None)

    def transfer(
        self,
        receiver: str,
        tool: str,
        args: Mapping[str, Json],
        *,
        returns: bool = False,
        checked: bool = False,
        **how: bool,
    ) -> Job[Answer | None]:
        """Hand the conversation over, or say why not. With `returns`, it comes back when the receiver has answered."""
        call = Calling(tool, dict(args))
        return self.gating(
            tool,
            lambda: gating.transfer(self.scope, self.shift(), receiver, call, returns=returns, checked=checked, **how),
        )

    def shift(self) -> Shift:
        """For use inside a job."""
        return self.scope.shift(self.name, self.line)

    def recording(self, work: Callable[[], T], otherwise: T, pace: Pace = "now") -> Job[T]:
        """A record that cannot be written does not stop the application."""

        def attempt() -> T:
            try:
                return work()
            except Exception:
                if not self.router.enforces:
                    raise
                log.exception("Passdown could not record the work of %s", self.name)
                return otherwise

        return Job(self.router.clerk, self.scope.session, attempt, otherwise, pace)

    def gating(self, tool: str, work: Callable[[], Answer | None]) -> Job[Answer | None]:
        """A fault blocks the call. It is never raised, because some frameworks run the tool when a hook raises."""

        def attempt() -> Answer | None:
            try:
                return work()
            except Exception as error:
                if not self.router.enforces:
                    raise
                return fault(tool, error)

        return Job(self.router.clerk, self.scope.session, attempt, None)

    def _offers(self, reads: bool, tool: str) -> bool:
        return reads if tool in self.router.record_tools else gating.offers(self.scope, self.name, tool)

    def _history(self, messages: list[M], dialect: Dialect[M], context: Context) -> History:
        settings = self.router.settings

        def scrubbed(said: Said) -> Said:
            if settings.scrubber is None:
                return said
            return said._replace(text=settings.scrub(said.text), results=settings.scrub(said.results))

        sent = [scrubbed(dialect.read(message)) for message in messages]
        stored, opening = context.get("stored"), context.get("opening")
        read = {id(message): said for message, said in zip(messages, sent, strict=True)}
        before = [
            read.get(id(each)) or scrubbed(each if isinstance(each, Said) else dialect.read(each))
            for each in stored or ()
        ]
        return History(
            sent=sent,
            stored=sent if stored is None or before == sent else before,
            opening=opening and (opening if opening is NOTHING_NEW else scrubbed(opening)),
            kept=context.get("kept"),
            isolated=context.get("isolated", False),
            work=context.get("work", ""),
            on_server=context.get("on_server"),
        )


def _raise(error: Exception) -> Any:
    raise error
