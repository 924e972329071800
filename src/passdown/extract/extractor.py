"""Walking a transcript and writing its entries."""

import binascii
from collections.abc import Iterator
from typing import Any, TypeVar

from passdown.calls import Description, Ending, call_label, describe
from passdown.contract import (
    USER,
    Artifact,
    Assumption,
    Call,
    DeadEnd,
    Decision,
    Entry,
    Finding,
    Message,
    Question,
    Request,
    Rule,
    Step,
)
from passdown.contract.entries import PRIVATE_VOICES
from passdown.extract.claims import Claim, claims, is_hedged
from passdown.extract.failures import Failures
from passdown.extract.todos import Todo, Todos
from passdown.text.prose import rule_sentences
from passdown.transcripts.model import DEFAULT_AGENT, Attachment, ToolCall, Transcript, Turn

E = TypeVar("E", bound=Entry)

_PRIVATE_PREFIX = "p"


def extract(transcript: Transcript) -> list[Entry]:
    """The entries of a transcript, in order. An entry keeps its id as the transcript grows."""
    extractor = _Extractor(transcript.turns)
    for turn in transcript.turns:
        extractor.read_turn(turn, transcript.cwd, delegated=False)
    return extractor.entries


def _calls_in(turns: list[Turn]) -> Iterator[ToolCall]:
    for turn in turns:
        for call in turn.calls:
            yield call
            if call.subagent:
                yield from _calls_in(call.subagent.turns)


def describe_call(call: ToolCall) -> Description:
    return describe(
        call.name, call.args, Ending(call.result, call.failed, call.exit_code, None, call.result is not None)
    )


class _Extractor:
    def __init__(self, turns: list[Turn]) -> None:
        # One kind of work at a time suits the processor's caches, and takes a fifth less time than turn by turn.
        self._facts = {call: describe_call(call) for call in _calls_in(turns)}
        self._claims = {
            turn: list(claims(turn.text.strip(), waits_for_reply=not turn.calls))
            for turn in turns
            if turn.role == "agent"
        }
        self._counts: dict[str, int] = {}
        self.entries: list[Entry] = []
        self._failures = Failures()
        self._todos = Todos()
        self._step_ids: dict[str, str] = {}
        self._rules: set[tuple[str, str]] = set()
        self._awaiting_user: list[str] = []
        self._work_began = False

    def _add(self, kind: type[E], turn: Turn, author: str = "", **fields: Any) -> E:
        # What stays with the sender is numbered apart, so two logs of one conversation give the same ids.
        prefix = _PRIVATE_PREFIX if turn.role in PRIVATE_VOICES and kind in (Message, Rule) else kind.prefix
        number = self._counts[prefix] = self._counts.get(prefix, 0) + 1
        author = author or turn.author.strip() or DEFAULT_AGENT
        entry = kind(id=f"{prefix}{number}", author=author, seq=len(self.entries) + 1, at=turn.at, **fields)
        self.entries.append(entry)
        return entry

    def read_turn(self, turn: Turn, cwd: str | None, delegated: bool) -> None:
        origin = self._read_text(turn, delegated).id if turn.text.strip() else None
        for attachment in turn.attachments:
            self._add_artifact(turn, attachment, origin)
        for call in turn.calls:
            if call.subagent:  # Its entries come just before the call that started it.
                for inner in call.subagent.turns:
                    self.read_turn(inner, call.subagent.cwd or cwd, delegated=True)
            self._add_call(turn, call, cwd, delegated)

    def _read_text(self, turn: Turn, delegated: bool) -> Entry:
        text = turn.text.strip()
        if turn.role == "user" and not delegated:
            request = self._add(Request, turn, author=USER, text=text, settles=tuple(self._awaiting_user))
            self._awaiting_user = []
            self._add_rules(turn, request, text)
            return request
        voice = "instruction" if turn.role == "user" else turn.role
        message = self._add(Message, turn, text=text, voice=voice, to=turn.to)
        opens_the_work = voice == "instruction" and not self._work_began
        self._work_began |= voice == "agent"
        if (voice == "system" or opens_the_work) and not delegated:
            self._add_rules(turn, message, text)
        elif voice == "agent" and not delegated:
            for claim in self._claims[turn]:
                self._add_claim(turn, claim, message.id)
            self._add_steps(turn, self._todos.from_text(text), message.id)
        return message

    def _add_rules(self, turn: Turn, source: Entry, text: str) -> None:
        for sentence in rule_sentences(text):
            key = (sentence, turn.role)
            if key not in self._rules:
                self._rules.add(key)
                self._add(Rule, turn, author=source.author, text=sentence, origin=source.id)

    def _add_claim(self, turn: Turn, claim: Claim, origin: str) -> None:
        match claim.kind:
            case "decision":
                self._add(Decision, turn, text=claim.text, because=claim.because, origin=origin)
            case "dead_end":
                self._add(DeadEnd, turn, text=claim.text, origin=origin)
            case "assumption":
                self._add(Assumption, turn, text=claim.text, origin=origin)
            case "open":
                self._add(Question, turn, text=claim.text, origin=origin)
            case "question":
                self._awaiting_user.append(self._add(Question, turn, text=claim.text, to=turn.to, origin=origin).id)
            case "finding":
                self._add(Finding, turn, text=claim.text, verify=is_hedged(claim.text), origin=origin)

    def _add_call(self, turn: Turn, call: ToolCall, cwd: str | None, delegated: bool) -> None:
        self._work_began = True
        facts = self._facts[call]
        entry = self._add(
            Call,
            turn,
            tool=call.name.strip() or "unnamed tool",
            args=call.args,
            result=call.result,
            outcome=facts.outcome,
            error=facts.error,
            unproven=facts.unproven,
            changed=facts.changed,
            files_read=facts.files_read,
            files_changed=facts.files_changed,
            folder=cwd or facts.folder,
            settles=self._failures.overcome_by(call.name, call.args) if facts.proven else (),
        )
        if facts.outcome in ("failed", "denied"):
            tried = call_label(entry.tool, entry.args)
            dead_end = self._add(DeadEnd, turn, text=tried, because=facts.error, evidence=(entry.id,), origin=entry.id)
            self._failures.add(dead_end.id, call.name, call.args)
        elif not delegated:
            self._add_steps(turn, self._todos.from_call(call.name, call.args, call.result), entry.id)
        for attachment in call.attachments:
            self._add_artifact(turn, attachment, entry.id)

    def _add_steps(self, turn: Turn, changes: Iterator[Todo], origin: str) -> None:
        for text, status, _ in changes:
            step = self._add(Step, turn, text=text, status=status, replaces=self._step_ids.get(text), origin=origin)
            self._step_ids[text] = step.id

    def _add_artifact(self, turn: Turn, attachment: Attachment, origin: str | None) -> None:
        import hashlib

        try:
            content = (
                binascii.a2b_base64(attachment.data.replace("-", "+").replace("_", "/")) if attachment.data else b""
            )
        except ValueError:
            content = b""  # The log kept a placeholder where the bytes were.
        self._add(
            Artifact,
            turn,
            name=attachment.name,
            media_type=attachment.media_type,
            uri=attachment.uri,
            data=binascii.b2a_base64(content, newline=False).decode() if content else None,
            sha256=hashlib.sha256(content).hexdigest() if content else None,
            size=len(content) or None,
            origin=origin,
        )
