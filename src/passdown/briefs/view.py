"""The entries as one receiver may see them."""

from collections.abc import Container, Sequence
from functools import cached_property
from typing import TypeVar

from passdown.briefs.whole import result_text
from passdown.contract import Call, Decision, Entry, Json, Message, Request, Rule, Step
from passdown.contract.text import printable
from passdown.text.redaction import Redactor
from passdown.text.remembering import remembered
from passdown.text.second_thoughts import SecondThought, about_rules

E = TypeVar("E", bound=Entry)

_PRIVATE_VOICES = {"system": "the sender's system prompt", "reasoning": "the sender's reasoning"}
_LONGEST_CORRECTION = 1000
_REQUESTS_SCANNED, _CALLS_SCANNED = 200, 5000
_RESULTS_SCANNED = 300_000  # characters
_printable = remembered(printable)


class View:
    """Sorts entries into visible and withheld, and hands out their text with secrets and control characters gone."""

    def __init__(
        self,
        entries: Sequence[Entry],
        receiver: str | None,
        *,
        redact: bool = True,
        system_rules: bool = False,
        known: Container[str] = (),
    ) -> None:
        self.receiver = receiver
        self.by_id = {entry.id: entry for entry in entries}
        self.withheld: dict[str, str] = {}
        self.settled_by = {settled: entry for entry in entries for settled in entry.settles}
        self.replaced_by = {e.replaces: e for e in entries if isinstance(e, (Decision, Step)) and e.replaces}
        self.entries = [entry for entry in entries if entry.id not in known]
        self.readable: list[Entry] = []
        self.visible: list[Entry] = []
        """Those of the readable entries that the receiver does not have yet."""
        self._by_type: dict[type, list[Entry]] = {}
        self._redactor = Redactor() if redact else None
        self._results: dict[tuple[str, int], str] = {}
        self._args: dict[tuple[str, int], Json] = {}

        if self._redactor:
            _learn_secrets(self._redactor, entries)
        for entry in entries:
            why = self._why_withheld(entry, system_rules)
            if why:
                self.withheld[entry.id] = why
                continue
            self.readable.append(entry)
            if entry.id not in known:
                self.visible.append(entry)
                self._by_type.setdefault(type(entry), []).append(entry)
        self.declared_texts = {rule.text for rule in self.of(Rule) if rule.declared}
        """A rule found in prose is not shown again if it has the words of one of these."""
        self.has_more_than_declared_rules = len(self.visible) > sum(rule.declared for rule in self.of(Rule))

    @cached_property
    def _corrections(self) -> set[str]:
        return _corrections(list(self.by_id.values()))

    @cached_property
    def second_thoughts(self) -> dict[str, SecondThought]:
        """The user's later words on each rule that was quoted from them."""
        rules = [entry for entry in self.readable if isinstance(entry, Rule)]
        return about_rules(rules, [entry for entry in self.readable if isinstance(entry, Request)])

    def _why_withheld(self, entry: Entry, system_rules: bool) -> str:
        source = self.by_id.get(entry.origin) if entry.origin else None
        if not entry.visible_to(self.receiver) or (source and not source.visible_to(self.receiver)):
            return "meant for another agent"
        if isinstance(entry, Rule):
            if not entry.binds(self.receiver):
                return "binds another agent"
            if source and is_voice(source, "system") and not system_rules:
                return _PRIVATE_VOICES["system"]
        if isinstance(entry, Message):
            if entry.voice == "harness" and entry.id not in self._corrections:
                return "added by the sender's harness"
            return _PRIVATE_VOICES.get(entry.voice, "")
        return ""

    def may_read(self, entry: Entry) -> bool:
        return entry.id not in self.withheld

    def of(self, kind: type[E]) -> list[E]:
        return self._by_type.get(kind, [])  # type: ignore[return-value]

    def text(self, text: str) -> str:
        text = _printable(text)
        return self._redactor.text(text) if self._redactor else text

    def value(self, value: Json, name: str = "") -> Json:
        return self._redactor.value(value, name) if self._redactor else value

    def args(self, call: Call) -> Json:
        key = call.id, self.secrets_found
        if key not in self._args:
            self._args[key] = self.value(call.args)
        return self._args[key]

    def result(self, call: Call) -> str:
        key = call.id, self.secrets_found
        if key not in self._results:
            self._results[key] = self.text(result_text(call))
        return self._results[key]

    @property
    def has_hidden(self) -> bool:
        return bool(self._redactor and self._redactor.has_hidden)

    @property
    def secrets_found(self) -> int:
        """When this grows, text that was handed out earlier may hold one of them bare."""
        return len(self._redactor.found) if self._redactor else 0


def is_voice(entry: Entry, voice: str) -> bool:
    return isinstance(entry, Message) and entry.voice == voice


def _learn_secrets(redactor: Redactor, entries: Sequence[Entry]) -> None:
    """A secret may be named in a request or a call that this brief neither shows nor reads closely."""
    for request in [entry for entry in entries if isinstance(entry, Request)][-_REQUESTS_SCANNED:]:
        redactor.text(_printable(request.text))
    for call in [entry for entry in entries if isinstance(entry, Call)][-_CALLS_SCANNED:]:
        redactor.learn(call.args)
    allowance = _RESULTS_SCANNED
    for entry in reversed(entries):
        if isinstance(entry, Call) and allowance > 0:
            allowance -= len(text := result_text(entry)[:_RESULTS_SCANNED]) + 200
            redactor.text(text)


def _corrections(entries: Sequence[Entry]) -> set[str]:
    """A harness's short replies to an agent, such as a rejected format. The next agent will meet them too."""
    turns = [entry for entry in entries if isinstance(entry, (Request, Message, Call))]
    return {
        turn.id
        for before, turn, after in zip(turns, turns[1:], [*turns[2:], None], strict=False)
        if isinstance(turn, Message)
        and turn.voice == "harness"
        and is_voice(before, "agent")
        and not (after and (isinstance(after, Request) or is_voice(after, "harness")))
        and len(turn.text) <= _LONGEST_CORRECTION
        and not turn.text.startswith(("<", "/"))
    }
