"""The calls that rules would have stopped, had the gate been enforcing them."""

from collections.abc import Mapping
from typing import NamedTuple

from passdown.contract import Json, Rule
from passdown.journal.view import View
from passdown.storage import Event, Transaction, events

_IN_RUN = f"SELECT {events.COLUMNS} FROM events WHERE run = ? AND type = 'would_deny' AND at >= ? ORDER BY seq"
_RUNS = (
    "SELECT id FROM runs WHERE updated_at >= ? AND EXISTS"
    " (SELECT 1 FROM events WHERE events.run = runs.key AND type = 'would_deny') ORDER BY key"
)


class WouldDeny(NamedTuple):
    run_id: str
    at: float
    agent: str
    tool: str
    args: Mapping[str, Json]
    rules: tuple[Rule, ...]

    def to_json(self) -> dict[str, Json]:
        return {**self._asdict(), "args": dict(self.args), "rules": [rule.id for rule in self.rules]}


def in_run(view: View, since: float = 0) -> list[WouldDeny]:
    found = []
    for event in map(Event._make, view.tx.all(_IN_RUN, view.key, since)):
        data = view.data(event)
        rules = tuple(each for each in view.entries_named(data["rules"]) if isinstance(each, Rule))
        found.append(WouldDeny(view.head.id, event.at, data["agent"], data["tool"], data["args"], rules))
    return found


def runs_with_any(tx: Transaction, since: float) -> list[str]:
    return tx.column(_RUNS, since)
