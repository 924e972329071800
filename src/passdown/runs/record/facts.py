"""Small values derived from a run's events, kept by topic and name so that nothing has to read the whole log."""

import json
from hashlib import sha256
from typing import Literal, TypeAlias

from passdown.contract import Json
from passdown.storage import Transaction
from passdown.storage.events import compact_json

Topic: TypeAlias = Literal[
    "approval",  # A call's key: the unused approvals of it, as {rule id: who}.
    "approved",  # A denied call's id: the rules that have been approved for it.
    "base",  # A receiver, or "" for anyone: the event of the last base compiled.
    "call",  # A call's key: the last time that it ran.
    "denial",  # A call's key: the id of its last denial, until that is approved.
    "from_file",  # A rule's digest: it has been loaded from a rules file.
    "granted",  # A call's key: the denied call that may now run once, and who said so.
    "hop",  # An agent: the highest hop whose result has come back to it, and in which user turn.
    "key",  # An idempotency key: its handoff and a digest of the request.
    "lifted",  # A rule's id: when it was lifted, and by whom.
    "pinned",  # An entry's id: every brief must consider it.
    "received",  # An agent: the last handoff sent to it.
    "rule",  # A rule's id: it is in force.
    "settings",  # "": the run's settings.
    "spent",  # A handoff's id, or "" for the run: tokens spent under it.
    "state",  # A field: the entry that last changed it.
    "tool",  # A tool: how its last finished call ended.
    "unmet",  # A handoff's id: its result was declined and no follow-up has been accepted.
]


class Facts:
    def __init__(self, tx: Transaction, run: int) -> None:
        self._tx = tx
        self._run = run

    def get(self, topic: Topic, name: str = "", default: Json = None) -> Json:
        row = self._tx.one(
            "SELECT value FROM facts WHERE run = ? AND topic = ? AND name = ?", self._run, topic, _storable(name)
        )
        return json.loads(row[0]) if row else default

    def put(self, topic: Topic, name: str, value: Json) -> None:
        self._tx.run(
            "INSERT INTO facts VALUES (?, ?, ?, ?) ON CONFLICT (run, topic, name) DO UPDATE SET value = excluded.value",
            *(self._run, topic, _storable(name), compact_json(value)),
        )

    def drop(self, topic: Topic, name: str) -> None:
        self._tx.run("DELETE FROM facts WHERE run = ? AND topic = ? AND name = ?", self._run, topic, _storable(name))

    def values(self, topic: Topic) -> list[Json]:
        stored = self._tx.column("SELECT value FROM facts WHERE run = ? AND topic = ?", self._run, topic)
        found: list[Json] = json.loads(f"[{','.join(stored)}]")
        return found


def _storable(name: str) -> str:
    if len(name) <= 200 and name.isprintable():
        return name
    return sha256(name.encode(errors="surrogatepass")).hexdigest()
