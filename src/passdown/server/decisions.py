"""What a person can do to a run, under their own name. The API and the board both come here."""

from typing import Literal

from passdown.contract import USER, Call, Finding, Request, Rule, UsageError, inputs
from passdown.journal.rulebook import authority_of
from passdown.runs import Delegation, Run
from passdown.runs.overview import rules_stopping
from passdown.server.access import require_authority, require_person
from passdown.server.principal import Principal


class Decisions:
    def __init__(self, run: Run, principal: Principal, seen: int | None = None) -> None:
        """`seen` is the run's last event when the person looked."""
        require_person(principal)
        self._run = run
        self._principal = principal
        self._name = principal.name
        self._seen = seen

    def approve(self, call: str, reason: str = "") -> Call:
        """Approve under each authority that the call needs and this person holds."""
        needed = list(
            {
                rule.authority.casefold(): rule.authority for rule in rules_stopping(self._run, inputs.id_of(call))
            }.values()
        )
        # With none, the run itself says why the call cannot be approved.
        held = [each for each in needed if self._principal.holds(each)] if needed else [self._name]
        if not held:
            require_authority(self._principal, needed[0])
        approved = self._run.approve(call, by=held[0], reason=reason, person=self._name, seen=self._seen)
        for each in held[1:]:
            self._run.approve(call, by=each, reason=reason, person=self._name)
        return approved

    def lift(self, rule: str, reason: str = "") -> Rule:
        found = self._run.read(rule)
        if not isinstance(found, Rule):
            raise UsageError(f"{found.id} is a {found.kind}, not a rule")
        require_authority(self._principal, authority_of(found))
        return self._run.lift(found, by=authority_of(found), reason=reason, person=self._name, seen=self._seen)

    def dismiss(self, escalation: int, reason: str = "") -> None:
        denied = [each.about for each in self._run.escalations() if (each.seq, each.kind) == (escalation, "denied")]
        needed = [rule.authority for call in denied for rule in rules_stopping(self._run, call)]
        by = next(filter(self._principal.holds, needed), None)
        if needed and by is None:
            require_authority(self._principal, needed[0])
        self._run.dismiss(escalation, by=by or self._name, reason=reason, person=self._name, seen=self._seen)

    def answer(self, question: str, text: str) -> Finding:
        return self._run.answer(question, text, person=self._name, seen=self._seen)

    def settle(self, call: str, outcome: Literal["ok", "failed"], result: object = None) -> Call:
        return self._run.settle(call, outcome, by=self._name, result=result, seen=self._seen)

    def retry(self, handoff: str, to: str | None = None) -> Delegation:
        held = [each for each in map(authority_of, self._run.rules()) if self._principal.holds(each)]
        # Not the person's own name, which might happen to be an authority's.
        return self._run.retry(handoff, to=to, by=held or "no authority", person=self._name, seen=self._seen)

    def cancel(self, handoff: str, reason: str = "") -> Delegation:
        return self._run.cancel(handoff, by=self._name, reason=reason, seen=self._seen)

    def request(self, text: str) -> Request:
        require_authority(self._principal, USER)
        return self._run.request(text)
