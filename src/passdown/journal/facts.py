"""Small values derived from a run's events, kept by topic and name so that nothing has to read the whole log."""

import json
from hashlib import sha256
from typing import Literal, TypeAlias

from passdown.contract import Json
from passdown.journal.known import Known
from passdown.storage import Transaction
from passdown.storage.events import compact_json

Topic: TypeAlias = Literal[
    "approval",  # A call's key: the unused approvals of it, as {rule id: who}.
    "approved",  # A denied call's id: the rules that have been approved for it.
    "base",  # A receiver, or "" for anyone: the event of the last base compiled.
    "call",  # A call's key: the ids of its latest runs.
    "denial",  # A call's key: the id of its last denial, until that is approved.
    "from_file",  # A rule's digest: it has been loaded from a rules file.
    "granted",  # A call's key: the denied call that may now run once, and who said so.
    "hop",  # An agent: the highest hop whose result has come back to it, and in which user turn.
    "key",  # An idempotency key: its handoff and a digest of the request.
    "lifted",  # A rule's id: when it was lifted, and by whom.
    "member",  # An agent: it has work in the run.
    "pinned",  # An entry's id: every brief must consider it.
    "received",  # An agent: the last handoff sent to it.
    "refusal",  # A call's key: who refused it, and why.
    "replayed",  # A write's id: the last event at which its result answered a repeat.
    "rule",  # A rule's id: it is in force.
    "settings",  # "": the run's settings.
    "spent",  # A handoff's id, or "" for the run: tokens spent under it.
    "state",  # A field: the entry that last changed it.
    "unmet",  # A handoff's id: its result was declined and no follow-up has been accepted.
    "withheld",  # "": by entry, the agents that it is kept from.
    "worded",  # A rule's words: the rules that have had them.
]

_ALL = "SELECT topic, name, value FROM facts WHERE run = ?"
_PUT = "INSERT INTO facts VALUES (?, ?, ?, ?) ON CONFLICT (run, topic, name) DO UPDATE SET value = excluded.value"


class Facts:
    def __init__(self, tx: Transaction, run: int, known: Known) -> None:
        self._tx = tx
        self._run = run
        self._known = known

    def get(self, topic: Topic, name: str = "", default: Json = None) -> Json:
        name = storable(name)
        if name not in (stored := self._topic(topic)) and not self._is_whole(topic):
            row = self._tx.one(
                "SELECT value FROM facts WHERE run = ? AND topic = ? AND name = ?", self._run, topic, name
            )
            self._known.add_fact(topic, name, row[0] if row else None)
        return json.loads(value) if (value := stored.get(name)) else default

    def put(self, topic: Topic, name: str, value: Json) -> None:
        self._change(topic, storable(name), compact_json(value))

    def drop(self, topic: Topic, name: str) -> None:
        self._change(topic, storable(name), None)

    def values(self, topic: Topic) -> list[Json]:
        """In the order of their names."""
        stored = self._topic(topic)
        if not self._is_whole(topic):
            for row in self._tx.all(f"{_ALL} AND topic = ?", self._run, topic):
                self._known.add_fact(*row)
            self._known.whole_topics.add(topic)
        return json.loads(f"[{','.join(value for _, value in sorted(stored.items()) if value)}]") if stored else []

    def _change(self, topic: Topic, name: str, value: str | None) -> None:
        stored, row = self._topic(topic), ("facts", topic, name)
        if value is None:
            self._tx.later(row, "DELETE FROM facts WHERE run = ? AND topic = ? AND name = ?", self._run, topic, name)
        elif stored.get(name) != value:
            self._tx.later(row, _PUT, self._run, topic, name, value)
        self._known.add_fact(topic, name, value)

    def _topic(self, topic: Topic) -> dict[str, str | None]:
        return self._known.facts.setdefault(topic, {})

    def _is_whole(self, topic: Topic) -> bool:
        """Whether all of a topic is known, which a short run's first question makes so."""
        known = self._known
        if known.short and not known.all_facts:
            for row in self._tx.all(_ALL, self._run):
                known.add_fact(*row)
            known.all_facts = True
        return known.all_facts or topic in known.whole_topics


def storable(name: str) -> str:
    if len(name) <= 200 and name.isprintable():
        return name
    return sha256(name.encode(errors="surrogatepass")).hexdigest()
