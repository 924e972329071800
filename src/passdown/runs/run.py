"""A run, as its operator sees it. Only this handle can lift, approve and settle, so never give it to a model."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeVar, Unpack

from passdown.contract import USER, Call, Finding, Handoff, Json, Receipt, Request, Rule, UsageError, inputs
from passdown.contract.inputs import Names, Ref
from passdown.gate import finishing
from passdown.handoffs import lifecycle, queue, trails
from passdown.handoffs.parcel import attempt_of, contract_of
from passdown.handoffs.trails import Stop
from passdown.journal import archive, catalog, decided, escalations, ledger, notes, rulebook
from passdown.journal.catalog import RunSummary
from passdown.journal.delegation import Delegation
from passdown.journal.engine import Engine
from passdown.journal.errors import IllegalTransition
from passdown.journal.escalations import Escalation
from passdown.journal.journal import Journal
from passdown.journal.view import View
from passdown.rules.fields import RuleTerms, checked_fields
from passdown.rules.rules_file import RulesFile, read_rules
from passdown.runs import deciding, starting
from passdown.runs.agent import Agent
from passdown.runs.handle import Handle
from passdown.storage import events

if TYPE_CHECKING:
    from passdown.briefs import Brief

T = TypeVar("T")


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
        seen = max(self._seen, self._engine.state_changed.get(self.id) or 0)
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
        rules: str | os.PathLike[str] | RulesFile | None = None,
        replace: bool = False,
        log_only: bool | None = None,
        context: Mapping[str, object] | None = None,
    ) -> None:
        """Add a rules file, or with `replace` put it in place of the earlier ones. `context` is for conditions."""
        loaded = None if rules is None else read_rules(rules)
        self._write(lambda journal: starting.configure(journal, loaded, replace, log_only, context))

    # Each decision takes `seen`: the number of the run's last event, `summary().events`, when the person looked.
    # It is refused if what it is about has changed since.

    def lift(self, rule: Ref, *, by: str, reason: str = "", person: str = "", seen: int | None = None) -> Rule:
        """End a rule. `by` must be its authority, and `person` records who acted as that."""
        rule_id, by = inputs.id_of(rule), inputs.name(by, "by")
        inputs.optional_texts(reason=reason, person=person)
        return self._decide(rule_id, seen, lambda journal: rulebook.lift(journal, rule_id, by, reason, person))

    def approve(self, call: Ref, *, by: str, reason: str = "", person: str = "", seen: int | None = None) -> Call:
        """Let a denied call through once, with exactly its arguments. `call` is its id, verdict or `Denied` error."""
        call_id, by = inputs.id_of(call), inputs.name(by, "by")
        inputs.optional_texts(reason=reason, person=person)
        return self._decide(call_id, seen, lambda journal: deciding.approve(journal, call_id, by, reason, person))

    def settle(
        self, call: Ref, outcome: Literal["ok", "failed"], *, by: str, result: object = None, seen: int | None = None
    ) -> Call:
        """Say how a call of unknown outcome ended, so that a retry runs or is given its result."""
        if outcome not in ("ok", "failed"):
            raise UsageError(f"a call is settled as ok or failed, not {outcome!r}")
        call_id, by = inputs.id_of(call), inputs.name(by, "by")
        end = finishing.ending(result, f"{by} found that it had not taken effect", outcome)
        return self._decide(call_id, seen, lambda journal: finishing.finish_started(journal, call_id, end, by))

    def answer(self, question: Ref, text: str, *, by: str = USER, person: str = "", seen: int | None = None) -> Finding:
        """Answer a question. A handoff that was waiting on it is queued again."""
        asked, by = inputs.id_of(question), inputs.name(by, "by")
        inputs.text(text, "the answer")
        inputs.optional_texts(person=person)
        return self._decide(asked, seen, lambda journal: lifecycle.answer(journal, asked, text, by, person))

    def retry(
        self, handoff: Ref, *, to: str | None = None, by: Names = USER, person: str = "", seen: int | None = None
    ) -> Delegation:
        """Queue a stuck handoff again with fresh attempts, or give any open one `to` another agent.

        If a rule binds its receiver and not the new one, `by` must name that rule's authority.
        """
        handoff_id, authorities = inputs.id_of(handoff), inputs.names(by, "by") or (USER,)
        receiver = None if to is None else inputs.name(to, "the receiver")
        inputs.optional_texts(person=person)
        return self._decide(
            handoff_id, seen, lambda journal: lifecycle.retry(journal, handoff_id, receiver, authorities, person)
        )

    def cancel(self, handoff: Ref, *, by: str = USER, reason: str = "", seen: int | None = None) -> Delegation:
        """Withdraw a handoff and whatever was delegated for it."""
        handoff_id, by = inputs.id_of(handoff), inputs.name(by, "by")
        inputs.optional_texts(reason=reason)
        return self._decide(handoff_id, seen, lambda journal: lifecycle.cancel(journal, handoff_id, by, reason))

    def finish(self) -> None:
        """Mark the run done. The user's next request opens it again."""

        def finish(journal: Journal) -> None:
            if journal.state.open_handoffs:
                raise IllegalTransition("this run has open handoffs: finish or cancel them first")
            journal.append("finished", {})

        self._write(finish)

    def summary(self) -> RunSummary:
        """Who owns it now, and how it stands."""
        queue.sweep(self._engine, self.id)
        return self._read(catalog.summarise)

    def escalations(self) -> list[Escalation]:
        """What is waiting for a person."""
        queue.sweep(self._engine, self.id)
        return self._read(lambda view: [decided.with_history(view, each) for each in escalations.of_run(view)])

    def dismiss(
        self, escalation: Escalation | int, *, by: str, reason: str = "", person: str = "", seen: int | None = None
    ) -> None:
        """Close an escalation without granting anything. This is how a rule's authority refuses a denied call."""
        seq, by = escalation if isinstance(escalation, int) else escalation.seq, inputs.name(by, "by")
        inputs.optional_texts(reason=reason, person=person)
        inputs.optional_count(seen, "seen", least=0)
        self._write(lambda journal: deciding.dismiss(journal, seq, by, reason, person, seen))

    def handoff(self, handoff: Ref) -> Handoff:
        """A handoff's contract, with the rules in force and the budget left now."""
        return self._read(lambda view: contract_of(view, ledger.get(view, inputs.id_of(handoff))))

    def shown(self, handoff: Ref, attempt: int | None = None) -> "Brief":
        """Exactly what an attempt was shown: its brief and any changes appended later. The default is the latest."""
        from passdown.handoffs.shown import brief_of

        def recall(view: View) -> "Brief":
            delegation = ledger.get(view, inputs.id_of(handoff))
            return brief_of(self._engine, view, delegation, attempt_of(delegation, attempt), with_changes=True)

        return self._read(recall)

    def receipt(self, handoff: Ref, attempt: int | None = None) -> Receipt | None:
        from passdown.handoffs.receipts import receipt_of

        def recall(view: View) -> Receipt | None:
            delegation = ledger.get(view, inputs.id_of(handoff))
            return receipt_of(view, delegation, attempt_of(delegation, attempt)) if delegation.attempts else None

        return self._read(recall)

    def trail(self, entry: Ref) -> list[Stop]:
        """Where an entry was kept, shortened, left out or withheld in the handoffs that followed it, and why."""
        return self._read(lambda view: trails.of_entry(view, view.entry(inputs.id_of(entry))))

    def events(self, *, after: int = 0, limit: int = 1000) -> list[RunEvent]:
        """The log itself. Numbers have no gaps, so a reader can resume from the last one that it saw."""
        inputs.count(after, "after", least=0)
        inputs.count(limit, "limit")

        def page(view: View) -> list[RunEvent]:
            found = zip(range(limit), events.scan(view.tx, view.key, after), strict=False)
            return [RunEvent(*each[:3], events.unpack(view.tx, view.key, each), each.hash) for _, each in found]

        return self._read(page)

    def export(self, path: str | os.PathLike[str] | None = None, *, overwrite: bool = False) -> list[str]:
        """The whole run as JSON lines, secrets and all. With a path, they also go to a file that only you can read."""
        lines = self._read(lambda view: list(archive.lines(view)))
        if path is not None:
            archive.write(Path(path), lines, overwrite)
        return lines

    def _decide(self, about: str, seen: int | None, work: Callable[[Journal], T]) -> T:
        inputs.optional_count(seen, "seen", least=0)

        def decide(journal: Journal) -> T:
            with deciding.as_seen(journal, about, seen):
                return work(journal)

        return self._write(decide)
