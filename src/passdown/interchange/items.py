"""Entries as plain items, for the kinds that a format has no place of its own for, and as plain sentences."""

from typing import Any, TypeVar, get_args

from passdown.briefs import entry_text
from passdown.contract import (
    ENTRY_TYPES,
    RULE_FIELDS,
    USER,
    Entry,
    Finding,
    Json,
    Request,
    Rule,
    Source,
    Statement,
    thaw,
)
from passdown.interchange.fields import Fields, timestamp
from passdown.rules import forms
from passdown.text.prose import rule_sentences

E = TypeVar("E", bound=Entry)

RULE_LISTS = ("applies_to", *forms.LISTS)
ITEM_FIELDS = {
    "request": ("text",),
    "rule": ("text", "author", *RULE_FIELDS, *RULE_LISTS, *forms.TEXTS),
    "decision": ("text", "author", "because"),
    "dead_end": ("text", "author", "because"),
    "question": ("text", "author", "to"),
    "assumption": ("text", "author"),
    "finding": ("text", "author", "source", "confidence", "expires_at", "verify"),
}
_LABELS = {"request": "The user said", "rule": "Rule", "dead_end": "Dead end", "question": "Open question"}
_QUOTED_FROM = "file"


def first_source(finding: Finding) -> Source:
    return (finding.original_source or "inference") if finding.source == "inherited" else finding.source


def is_first_hand(finding: Finding) -> bool:
    """Whether a call showed it or the user said it. An agent that cites the user is still making its own claim."""
    return not finding.verify and (finding.source == "tool" or (finding.source, finding.author) == ("user", USER))


def as_item(entry: Entry) -> dict[str, Json]:
    item = {name: thaw(getattr(entry, name)) for name in ITEM_FIELDS[entry.kind]}
    if isinstance(entry, Finding):
        expiry = entry.expires_at and timestamp(entry.expires_at)
        item |= {"source": first_source(entry), "expires_at": expiry, "verify": entry.verify or None}
    return {name: value for name, value in item.items() if value not in (None, "", [])}


def as_sentence(entry: Statement) -> str:
    """For a reader who knows nothing of Passdown."""
    label = _LABELS.get(entry.kind, entry.kind.capitalize())
    if isinstance(entry, Rule):
        terms = (f" {name.capitalize()}: {getattr(entry, name)}." for name in RULE_FIELDS if getattr(entry, name))
        scope = f" (for {', '.join(entry.applies_to)})" if entry.applies_to else ""
        return f"{label}{scope}: {entry.text}{''.join(terms)}"
    return f"{label}: {entry_text(entry)}"


class Collector:
    """Numbers the entries that a file holds."""

    def __init__(self, author: str) -> None:
        self.author = author
        """Of the entries for which the file names none."""
        self.entries: list[Entry] = []
        self.warnings: list[str] = []
        self._counts: dict[str, int] = {}

    def add(self, cls: type[E], **fields: Any) -> E:
        return self._keep(self._build(cls, fields))

    def add_request(self, text: str, *, find_rules: bool, **fields: Any) -> None:
        """Rules are found as in a transcript. Our own exports list theirs, and must not bring back a lifted one."""
        request = self.add(Request, text=text, **fields)
        for sentence in rule_sentences(text) if find_rules else ():
            self.add(Rule, text=sentence, author=USER, origin=request.id, at=request.at)

    def add_item(self, kind: str, item: Fields, **more: Any) -> Statement:
        return self._keep(self._from_item(kind, item, more))

    def add_tagged(self, holder: Fields, text: str, **more: Any) -> Statement | None:
        """The entry that `tagged` described, unless another tool has since changed the text that stands for it."""
        if not holder.has("passdown"):
            return None
        item = holder.part("passdown")
        entry = self._from_item(item.choice("kind", ITEM_FIELDS), item, more)
        if text in (as_sentence(entry), entry.text):
            return self._keep(entry)
        fate = "is now plain text"
        if isinstance(entry, Rule):  # Rewording it is not lifting it.
            fate = f"still binds as {self._keep(entry).id}, in its old words"
        self.warnings.append(f"this {entry.kind.replace('_', ' ')} was reworded elsewhere, and {fate}: {text}")
        return None

    def _from_item(self, kind: str, item: Fields, more: dict[str, Any]) -> Statement:
        if unknown := item.raw.keys() - {"kind", *ITEM_FIELDS[kind]}:
            # A mistyped `blocks` would leave a rule that stops nothing.
            raise item.error(min(unknown), f"is not known: choose from {', '.join(ITEM_FIELDS[kind])}")
        fields: dict[str, Any] = {"text": item.text("text"), **more}
        for name in filter(item.has, ITEM_FIELDS[kind]):
            fields[name] = _READERS.get(name, Fields.text)(item, name)
        if kind == "rule" and fields.keys() & {*RULE_FIELDS, *forms.BINDING}:
            fields |= {name: item.text(name) for name in RULE_FIELDS}
        entry = self._build(ENTRY_TYPES[kind], fields)
        assert isinstance(entry, Statement)
        return entry

    def _build(self, cls: type[E], fields: dict[str, Any]) -> E:
        fields.setdefault("author", USER if cls is Request else self.author)
        if cls is Finding:  # Its evidence did not come with it.
            fields |= {"source": "inherited", "original_source": fields.get("source", "inference")}
        if cls is Rule and "authority" not in fields:  # Only a rule that was found in prose lacks the four fields.
            fields.setdefault("origin", _QUOTED_FROM)
        return cls(id=f"{cls.prefix}{self._counts.get(cls.prefix, 0) + 1}", seq=len(self.entries) + 1, **fields)

    def _keep(self, entry: E) -> E:
        self._counts[entry.prefix] = self._counts.get(entry.prefix, 0) + 1
        self.entries.append(entry)
        return entry


def tagged(entry: Entry) -> dict[str, Json]:
    """A field to put beside an entry's sentence, from which it can be read back whole."""
    return {"passdown": {"kind": entry.kind, **as_item(entry)}}


_READERS: dict[str, Any] = {
    **dict.fromkeys(RULE_LISTS, Fields.texts),
    "source": lambda item, name: item.choice(name, get_args(Source)[:-1]),
    "confidence": lambda item, name: item.number(name, 1),
    "expires_at": Fields.time,
    "verify": lambda item, name: str(item.raw[name]).lower() not in ("false", "no"),
}
