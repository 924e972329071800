"""A run, as its operator sees it. Only this handle can lift, approve and settle, so never give it to a model."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, Unpack

from passdown.contract import USER, Call, Finding, Handoff, Json, Receipt, Request, Rule, UsageError
from passdown.rules.fields import RuleTerms, checked_fields
from passdown.rules.rules_file import read_rules
from passdown.runs import notes, starting
from passdown.runs.agent import Agent
from passdown.runs.errors import IllegalTransition
from passdown.runs.handle import Handle
from passdown.runs.handoffs import lifecycle, queue
from passdown.runs.handoffs.parcel import attempt_of, contract_of
from passdown.runs.record import archive, catalog, escalations, ledger
from passdown.runs.record.catalog import RunSummary
from passdown.runs.record.engine import Engine
from passdown.runs.record.escalations import Escalation
from passdown.runs.record.journal import Journal
from passdown.runs.record.view import View
from passdown.runs.rules import finishing, rulebook
from passdown.runs.values import inputs
from passdown.runs.values.delegation import Delegation
from passdown.runs.values.inputs import Ref
from passdown.storage import events

if TYPE_CHECKING:
    from passdown.briefs import Brief


class RunEvent(NamedTuple):
    seq: int
    type: str
    at: float
    data: dict[str, Json]
    hash: str


class Run(Handle):
    def __init__(self, engine: Engine, run_id: str, seen: int) -> None:
        super().__init__(engine, run_id, None, seen)
        self.id = run_id
        """Also its trace id."""

    def __repr__(self) -> str:
        return f"<Run {self.id}>"

    def agent(self, name: str) -> Agent:
        """A handle through which one agent records, calls tools and hands off."""
        seen = max(self._seen, self._engine.state_changed.get(self.id, 0))
        return Agent(self._engine, self.id, inputs.name(name, "an agent's name"), None, seen)

    def request(self, text: str) -> Request:
        """Record a later turn of the user's. It starts the hop count again."""
        return self._write(lambda journal: notes.request(journal, inputs.text(text, "the request")))

    def rule(self, text: str, **terms: Unpack[RuleTerms]) -> Rule:
        """Set a rule. It is enforced if it names tools, commands or paths, and advisory otherwise."""
        fields = checked_fields(text, terms)
        return self._write(lambda journal: rulebook.declare(journal, USER, fields))

    def configure(
        self,
        *,
        rules: str | os.PathLike[str] | None = None,
        replace: bool = False,
        log_only: bool | None = None,
        context: Mapping[str, object] | None = None,
    ) -> None:
        """Add a rules file, or with `replace` put it in place of the earlier ones. `context` is for conditions."""
        loaded = None if rules is None else read_rules(rules)
        self._write(lambda journal: starting.configure(journal, loaded, replace, log_only, context))

    def lift(self, rule: Ref, *, by: str, reason: str = "", person: str = "") -> Rule:
        """End a rule. `by` must be its authority, and `person` records who acted as that."""
        rule_id = inputs.id_of(rule)
        inputs.optional_texts(reason=reason, person=person)
        return self._write(lambda journal: rulebook.lift(journal, rule_id, inputs.name(by, "by"), reason, person))

    def approve(self, call: Ref, *, by: str, reason: str = "", person: str = "") -> Call:
        """Let a denied call through once, with exactly its arguments. `call` is its id, verdict or `Denied` error."""
        call_id = inputs.id_of(call)
        inputs.optional_texts(reason=reason, person=person)
        return self._write(lambda journal: rulebook.approve(journal, call_id, inputs.name(by, "by"), reason, person))

    def settle(self, call: Ref, outcome: Literal["ok", "failed"], *, by: str, result: object = None) -> Call:
        """Say how a call of unknown outcome ended, so that a retry runs or is given its result."""
        if outcome not in ("ok", "failed"):
            raise UsageError(f"a call is settled as ok or failed, not {outcome!r}")
        end = finishing.ending(result, f"{by} found that it had not taken effect", outcome)
        return self._write(
            lambda journal: finishing.finish_started(journal, inputs.id_of(call), end, inputs.name(by, "by"))
        )

    def answer(self, question: Ref, text: str, *, by: str = USER, person: str = "") -> Finding:
        """Answer a question. A handoff that was waiting on it is queued again."""
        inputs.text(text, "the answer")
        inputs.optional_texts(person=person)
        return self._write(
            lambda journal: lifecycle.answer(journal, inputs.id_of(question), text, inputs.name(by, "by"), person)
        )

    def retry(self, handoff: Ref, *, to: str | None = None, by: str = USER) -> Delegation:
        """Queue a stuck handoff again with fresh attempts, or give any open one `to` another agent."""
        receiver = None if to is None else inputs.name(to, "the receiver")
        return self._write(
            lambda journal: lifecycle.retry(journal, inputs.id_of(handoff), inputs.name(by, "by"), receiver)
        )

    def cancel(self, handoff: Ref, *, by: str = USER, reason: str = "") -> Delegation:
        """Withdraw a handoff and whatever was delegated for it."""
        inputs.optional_texts(reason=reason)
        return self._write(
            lambda journal: lifecycle.cancel(journal, inputs.id_of(handoff), inputs.name(by, "by"), reason)
        )

    def finish(self) -> None:
        """Mark the run done. The user's next request opens it again."""

        def finish(journal: Journal) -> None:
            if journal.tally.open_handoffs:
                raise IllegalTransition("this run has open handoffs: finish or cancel them first")
            journal.append("finished", {})

        self._write(finish)

    def summary(self) -> RunSummary:
        """Who owns it now, and how it stands."""
        queue.sweep(self._engine, self.id)
        return self._read(lambda view: catalog.summarise(view.head))

    def escalations(self) -> list[Escalation]:
        """What is waiting for a person."""
        queue.sweep(self._engine, self.id)
        return self._read(escalations.of_run)

    def dismiss(self, escalation: Escalation | int, *, by: str, reason: str = "", person: str = "") -> None:
        """Close an escalation without granting anything. This is how a rule's authority refuses a denied call."""
        seq, by = escalation if isinstance(escalation, int) else escalation.seq, inputs.name(by, "by")
        inputs.optional_texts(reason=reason, person=person)

        def dismiss(journal: Journal) -> None:
            found = next((each for each in escalations.of_run(journal) if each.seq == seq), None)
            if found is None:
                raise IllegalTransition(f"escalation {seq} is not open")
            if found.kind == "exhausted":  # Nobody else owns that handoff, so it cannot just be left.
                lifecycle.move(
                    journal, ledger.get(journal, found.about), "failed", None, reason or f"{by} gave up", by=by
                )
            else:
                if found.kind == "denied":
                    rulebook.refuse(journal, found.about, by, reason, person)
                escalations.close(journal, seq, person or by, reason, dismissed=True)

        self._write(dismiss)

    def handoff(self, handoff: Ref) -> Handoff:
        """A handoff's contract, with the rules in force and the budget left now."""
        return self._read(lambda view: contract_of(view, ledger.get(view, inputs.id_of(handoff))))

    def shown(self, handoff: Ref, attempt: int | None = None) -> "Brief":
        """Exactly what an attempt was shown: its brief and any changes appended later. The default is the latest."""
        from passdown.runs.handoffs.shown import brief_of

        def recall(view: View) -> "Brief":
            delegation = ledger.get(view, inputs.id_of(handoff))
            return brief_of(self._engine, view, delegation, attempt_of(delegation, attempt), with_changes=True)

        return self._read(recall)

    def receipt(self, handoff: Ref, attempt: int | None = None) -> Receipt | None:
        from passdown.runs.handoffs.receipts import receipt_of

        def recall(view: View) -> Receipt | None:
            delegation = ledger.get(view, inputs.id_of(handoff))
            return receipt_of(view, delegation, attempt_of(delegation, attempt)) if delegation.attempts else None

        return self._read(recall)

    def events(self, *, after: int = 0, limit: int = 1000) -> list[RunEvent]:
        """The log itself. Numbers have no gaps, so a reader can resume from the last one that it saw."""
        inputs.count(after, "after", least=0)
        inputs.count(limit, "limit")

        def page(view: View) -> list[RunEvent]:
            found = zip(range(limit), events.scan(view.tx, view.key, after), strict=False)
            return [RunEvent(*each[:3], events.unpack(view.tx, view.key, each)[0], each.hash) for _, each in found]

        return self._read(page)

    def export(self, path: str | os.PathLike[str] | None = None, *, overwrite: bool = False) -> list[str]:
        """The whole run as JSON lines, secrets and all. With a path, they also go to a file that only you can read."""
        lines = self._read(lambda view: list(archive.lines(view)))
        if path is not None:
            archive.write(Path(path), lines, overwrite)
        return lines
