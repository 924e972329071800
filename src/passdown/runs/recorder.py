"""The part of an agent's handle that writes down what it knows."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, Unpack

from passdown.contract import (
    USER,
    Artifact,
    Assumption,
    DeadEnd,
    Decision,
    Entry,
    Finding,
    Message,
    Question,
    Rule,
    StateChange,
    Step,
    StepStatus,
    Voice,
    inputs,
)
from passdown.contract.inputs import Moment, Names, Ref, Refs
from passdown.handoffs import lifecycle
from passdown.handoffs.lifecycle import Hold
from passdown.journal import escalations, ledger, notes, rulebook, typed_state
from passdown.journal.delegation import Delegation
from passdown.journal.engine import Engine
from passdown.journal.journal import Journal
from passdown.journal.view import View
from passdown.rules.fields import RuleTerms, checked_fields
from passdown.runs.handle import Handle

T = TypeVar("T")
E = TypeVar("E", bound=Entry)


class Recorder(Handle):
    def __init__(self, engine: Engine, run_id: str, name: str, hold: Hold | None, seen: int) -> None:
        super().__init__(engine, run_id, name, seen)
        self.name = name
        self._hold = hold
        self._written: dict[str, int] = {}

    def find(
        self,
        text: str,
        *,
        evidence: Refs = (),
        confidence: float | None = None,
        expires: Moment | None = None,
        verify: bool = False,
        inherited: bool = False,
        settles: Refs = (),
        audience: Names = (),
    ) -> Finding:
        """Record a claim. Its source follows from its evidence, and only a recorded call makes it verified.

        An `inherited` claim came from outside the record, such as from a remote agent.
        """
        fields = {"text": text, "confidence": confidence, "verify": bool(verify), **notes.from_outside(inherited)}
        return self._note(Finding, fields, audience, settles, evidence, expires)

    def decide(
        self, text: str, *, because: str = "", replaces: Ref | None = None, settles: Refs = (), audience: Names = ()
    ) -> Decision:
        fields = {"text": text, "because": str(because), "replaces": inputs.id_of(replaces) if replaces else None}
        return self._note(Decision, fields, audience, settles)

    def dead_end(self, text: str, *, because: str = "", evidence: Refs = (), audience: Names = ()) -> DeadEnd:
        """Record what was tried and why it failed. It goes into every later brief until an entry settles it."""
        return self._note(DeadEnd, {"text": text, "because": str(because)}, audience, (), evidence)

    def assume(self, text: str, *, audience: Names = ()) -> Assumption:
        return self._note(Assumption, {"text": text}, audience)

    def ask(self, text: str, *, to: str | None = None, audience: Names = ()) -> Question:
        """Record an open question. One that is `to="user"` is escalated to a person."""
        return self._note(Question, {"text": text, "to": inputs.name(to, "to") if to else None}, audience)

    def answer(self, question: Ref, text: str) -> Finding:
        """Settle a question. A handoff that was waiting on it is queued again."""
        return self.find(text, settles=question)

    def step(
        self,
        text: str,
        *,
        status: StepStatus = "pending",
        evidence: Refs = (),
        replaces: Ref | None = None,
        audience: Names = (),
    ) -> Step:
        """Plan an action, or give an earlier step a new status by replacing it."""
        fields = {"text": text, "status": status, "replaces": inputs.id_of(replaces) if replaces else None}
        return self._note(Step, fields, audience, (), evidence)

    def say(self, text: str, *, voice: Voice = "agent", to: str | None = None, audience: Names = ()) -> Message:
        """Record a turn of the conversation. Nothing said here has the user's authority."""
        return self._note(
            Message, {"text": text, "voice": voice, "to": inputs.name(to, "to") if to else None}, audience
        )

    def attach(
        self,
        content: bytes | Path | None = None,
        *,
        name: str = "",
        media_type: str | None = None,
        uri: str | None = None,
        position: str | None = None,
        audience: Names = (),
    ) -> Artifact:
        """Store a file or image once by its hash, or just record its address."""
        fields = notes.load_attachment(content, name, media_type, uri)
        fields["position"] = None if position is None else str(position)
        fields["audience"] = inputs.names(audience, "each of audience")
        return self._write(lambda journal: notes.attach(journal, self.name, **fields))

    def rule(self, text: str, **terms: Unpack[RuleTerms]) -> Rule:
        """Add a rule in this agent's name."""
        fields = checked_fields(text, terms)
        return self._write(lambda journal: rulebook.declare(journal, self.name, fields))

    def update_state(self, /, **changes: object) -> list[StateChange]:
        """Change fields of the state. Raises `StateConflict` if another agent changed one since this one read it."""
        models = self._engine.models
        entries = self._write(
            lambda journal: typed_state.update(journal, models, self.name, changes, self._written, self._seen)
        )
        self._written |= {name: entry.seq for entry in entries for name in entry.changes}
        for entry in entries:
            self._engine.state_changed.put(self.run_id, entry.seq)
        return entries

    def _note(
        self,
        cls: type[E],
        fields: dict[str, Any],
        audience: Names,
        settles: Refs = (),
        evidence: Refs = (),
        expires: Moment | None = None,
    ) -> E:
        fields |= {"audience": inputs.names(audience, "each of audience"), "settles": inputs.ids_of(settles)}
        if cited := inputs.ids_of(evidence):
            fields["evidence"] = cited

        def note(journal: Journal) -> E:
            notes.check_settling(journal, self.name, fields["settles"], cited)
            expiry = {} if expires is None else {"expires_at": inputs.moment(expires, "expires", journal.now)}
            entry = notes.note(journal, cls, self.name, **fields, **expiry)
            lifecycle.resume_answered(journal, entry.settles, self.name)
            if isinstance(entry, Question) and entry.to == USER:
                escalations.escalate(journal, "question", entry.id, f"{self.name} asks: {entry.text}", about=entry.id)
            return entry

        return self._write(note)

    def _write(self, work: Callable[[Journal], T]) -> T:
        def fenced(journal: Journal) -> T:
            self._fence(journal)
            journal.under = self._hold and self._hold.handoff
            return work(journal)

        return super()._write(fenced)

    def _fence(self, view: View) -> None:
        if self._hold:
            lifecycle.held(view, self._hold, or_done=True)

    def _assignment(self, view: View) -> Delegation | None:
        """The handoff that it is working on. A handle that came from no claim continues the last one sent to it."""
        handoff_id = self._hold.handoff if self._hold else view.state.received.get(self.name)
        return ledger.get(view, handoff_id) if handoff_id else None
