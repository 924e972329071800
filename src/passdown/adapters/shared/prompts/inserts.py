"""The messages that Passdown adds to one agent's prompts.

Each goes at the end of the history as it then stands, and is put back in the same place on every later call, so each
request begins with the one before it. The framework's own history never holds them, and cannot summarise them away.
"""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from passdown.adapters.shared.prompts.history import Dialect, Said, Visible
from passdown.briefs import Brief
from passdown.briefs.whole import rule_text
from passdown.contract import Artifact, Entry, Rule
from passdown.runs.handoffs.notices import LEDGER, listing
from passdown.transcripts import Attachment

M = TypeVar("M")

HEADING = "[From Passdown, not from the user]"


class Insert(NamedTuple):
    place: int
    text: str
    files: Sequence[Artifact]


class Inserts:
    def __init__(self) -> None:
        self.history: list[Said] = []
        """The framework's messages that the model can see."""
        self.clear()

    def clear(self) -> None:
        self._inserts: list[Insert] = []
        self._length = 0
        self._beginning: int | None = None
        self._replaced = 0
        self._rules: dict[str, Rule] = {}
        self._ledger: Sequence[str] = ()

    @property
    def empty(self) -> bool:
        return not self._inserts

    def follow(self, history: list[Said], *, only_new: bool) -> None:
        """Take the next call's history. If it has been trimmed or rewritten, everything is said afresh."""
        if only_new:
            self.history, self._beginning = self.history + history, None
            return
        if self._beginning != _fingerprint(history[: self._length]):
            self.clear()
        self.history, self._length, self._beginning = history, len(history), _fingerprint(history)

    def replace_history(self) -> None:
        """Leave out every message so far, but for the system prompt."""
        self._inserts, self._rules, self._ledger, self._replaced = [], {}, (), len(self.history)

    def holdings(self) -> "Holdings":
        own = [Said("other", each.text, [_attached(file) for file in each.files]) for each in self._inserts]
        return Holdings(Visible([*self.history[self._replaced :], *own]), set(self._rules))

    def add(self, brief: Brief | None, rules: list[Rule], ledger: Sequence[str], notices: Sequence[str]) -> bool:
        """Append whatever of these the model has not been told. Returns whether there was anything."""
        briefed = brief.text if brief else ""
        in_force = {rule.id: rule for rule in rules}
        unsaid = [rule for rule in rules if rule.id not in self._rules and f"[{rule.id}] " not in briefed]
        holdings = self.holdings() if unsaid else ()
        changed = [line for line in ledger if line not in self._ledger and line not in briefed]
        standing = listing(
            ("Rules in force", [rule_text(rule) for rule in unsaid if rule not in holdings]),
            ("No longer in force", [f"[{id}] {rule.text}" for id, rule in self._rules.items() if id not in in_force]),
            ("Ledger update" if self._ledger or LEDGER in briefed else LEDGER, changed),
            ("Notices", notices),
        )
        self._rules, self._ledger = in_force, ledger
        if not (briefed or standing):
            return False
        # The brief ends with the task, which should be the last thing that the model reads.
        text = "\n\n".join(filter(None, [HEADING, standing, briefed]))
        self._inserts.append(Insert(len(self.history), text, brief.attachments if brief else ()))
        return True

    def latest(self, dialect: Dialect[M]) -> M:
        return dialect.write(self._inserts[-1].text, self._inserts[-1].files)

    def merged(self, messages: Sequence[M], dialect: Dialect[M]) -> list[M]:
        start = self._replaced
        merged = [each for each, said in zip(messages[:start], self.history, strict=False) if said.role == "system"]
        for place, text, files in self._inserts:
            merged += [*messages[start:place], dialect.write(text, files)]
            start = place
        return [*merged, *messages[start:]]


class Holdings(NamedTuple):
    """What the model has in front of it."""

    visible: Visible
    rules: set[str]

    def __contains__(self, entry: object) -> bool:
        # A declared rule is more than its sentence: the four fields have to be there too.
        if isinstance(entry, Rule) and (entry.declared or entry.id in self.rules):
            return entry.id in self.rules
        return isinstance(entry, Entry) and entry in self.visible


def _fingerprint(history: Sequence[Said]) -> int:
    return hash(tuple((said.text, len(said.files)) for said in history))


def _attached(file: Artifact) -> Attachment:
    return Attachment(file.media_type, file.name, file.data, file.uri)
