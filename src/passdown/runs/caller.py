"""The part of an agent's handle that puts its tool calls through the gate."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from passdown.contract import Call, Outcome, UsageError, inputs
from passdown.contract.inputs import Names
from passdown.contract.recordable import recordable
from passdown.gate import admitting, checking, finishing, identity, tools
from passdown.gate.asking import GatedCall
from passdown.journal.policy import policy_of
from passdown.journal.telemetry import gate_span
from passdown.journal.view import View
from passdown.rules import RuleError, unknown_arguments
from passdown.rules.verdict import Verdict
from passdown.runs.recorder import Recorder

F = TypeVar("F", bound=Callable[..., Any])


class Caller(Recorder):
    def tool(
        self,
        function: F,
        *,
        name: str | None = None,
        read_only: bool | None = None,
        fresh_for: float | None = None,
        audience: Names = (),
        on_warning: Callable[[Verdict], object] | None = None,
    ) -> F:
        """Wrap a function, sync or async, so that each call is gated and recorded. A denial raises `Denied`."""
        tool = inputs.name(name or tools.name_of(function), "a tool's name")
        allowed = inputs.names(audience, "each of audience")
        inputs.optional_flag(read_only, "read_only")
        self._check_arguments(tool, tools.parameters_of(function))
        source, bound = identity.source_of(function), identity.bound_arguments(function)

        def begin(args: Mapping[str, object], dry_run: bool) -> Verdict:
            call = self._gated(tool, args, read_only, fresh_for, allowed)
            call.source, call.fingerprint = source, call.fingerprint + bound
            return self._decide(call, starts=True, dry_run=dry_run)

        halves = tools.Halves(begin, self._finish, self._abandon, on_warning)
        return tools.guard(function, halves)

    def check(self, tool: str, args: Mapping[str, object] | None = None, *, dry_run: bool = False) -> Verdict:
        """Whether a call may go ahead. A denial is recorded, so that it can be approved, and an approval is used up.

        With `dry_run`, nothing changes.
        """
        return self._decide(self._gated(tool, args), starts=False, dry_run=dry_run)

    def begin_call(
        self,
        tool: str,
        args: Mapping[str, object] | None = None,
        *,
        read_only: bool | None = None,
        fresh_for: float | None = None,
        audience: Names = (),
    ) -> Verdict:
        """The first half of a call that you run yourself. If `should_run`, run it and then use `finish_call`."""
        return self._decide(self._gated(tool, args, read_only, fresh_for, audience), starts=True)

    def finish_call(
        self,
        call: Verdict | str,
        result: object = None,
        *,
        error: BaseException | str | None = None,
        outcome: Outcome | None = None,
    ) -> Call:
        """Record how a call ended. This works even after the lease is lost, because the call did happen."""
        return self._finish(call, finishing.ending(result, error, outcome))

    def record_call(
        self,
        tool: str,
        args: Mapping[str, object] | None = None,
        result: object = None,
        *,
        error: BaseException | str | None = None,
        outcome: Outcome | None = None,
        read_only: bool | None = None,
        audience: Names = (),
    ) -> Call:
        """Record a call that has already run without passing the gate, such as a provider's hosted tool."""
        call, end = self._gated(tool, args, read_only, None, audience), finishing.ending(result, error, outcome)
        return self._write(lambda journal: finishing.record(journal, call, end))

    def _check_arguments(self, tool: str, parameters: list[str] | None) -> None:
        if parameters is None:
            return
        policy = self._read(policy_of)
        for problem in unknown_arguments(policy.binding(self.name), tool, parameters):
            if not policy.settings.log_only:
                raise RuleError(problem)
            tools.log(tool, problem)

    def _gated(
        self,
        tool: str,
        args: Mapping[str, object] | None,
        read_only: bool | None = None,
        fresh_for: float | None = None,
        audience: Names = (),
    ) -> GatedCall:
        if args is not None and not isinstance(args, (dict, Mapping)):
            raise UsageError(f"a call's arguments must be a mapping of names to values, not {type(args).__name__}")
        given = dict(args or {})
        value, exact = recordable(given)
        return GatedCall(
            agent=self.name,
            tool=inputs.name(tool, "a tool's name"),
            args=value if exact else recordable(identity.labelled(given)).value,
            store=self._engine.database.location,
            exact=exact,
            fingerprint="" if exact else identity.unseen_part(given, value),
            read_only=inputs.optional_flag(read_only, "read_only"),
            fresh_for=None if fresh_for is None else inputs.seconds(fresh_for, "fresh_for", or_zero=True),
            audience=inputs.names(audience, "each of audience"),
            handoff=self._hold.handoff if self._hold else None,
        )

    @gate_span
    def _decide(self, call: GatedCall, *, starts: bool, dry_run: bool = False) -> Verdict:
        def by_reading(view: View) -> Verdict | None:
            if not dry_run:
                self._fence(view)
            return admitting.decide_by_reading(view, call, starts=starts, dry_run=dry_run)

        will_write = starts and not dry_run and self._is_a_write(call)
        verdict = None if will_write else self._read(by_reading)
        if verdict is None:
            verdict = self._write(lambda journal: admitting.decide(journal, call, starts=starts, dry_run=dry_run))
        return verdict

    def _is_a_write(self, call: GatedCall) -> bool:
        """As far as this process knows. It saves a read, and decides nothing."""
        policy = self._engine.last_policy(self.run_id)
        return checking.is_recorded_first(policy, call) if policy else call.read_only is False

    def _finish(self, call: Verdict | str, end: finishing.End) -> Call:
        if isinstance(call, Verdict):
            under = self._hold and self._hold.handoff
            return self._engine.write(
                self.run_id, lambda journal: finishing.finish(journal, self.name, call, end), under
            )
        return self._engine.write(self.run_id, lambda journal: finishing.finish_own(journal, self.name, call, end))

    def _abandon(self, verdict: Verdict) -> None:
        if verdict.should_run and verdict.id:
            self._engine.write(self.run_id, lambda journal: finishing.abandon(journal, self.name, verdict.id))
