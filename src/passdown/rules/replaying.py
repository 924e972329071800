"""Trying a policy on work that has already been done."""

import time
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from passdown.contract import USER, Call, Entry, Json, Rule
from passdown.rules.judging import Objection, judge
from passdown.rules.policy import Policy, Settings
from passdown.rules.proposal import Proposal, Replayed
from passdown.rules.rules_file import RulesFile


class Judged(NamedTuple):
    call: Call
    objections: list[Objection]


def policy_in(file: RulesFile, context: Mapping[str, Json]) -> Policy:
    rules = [Rule(id=f"r{number}", author=USER, **fields) for number, fields in enumerate(file.rules, 1)]
    return Policy(Settings(**file.settings, context=context, files={file.path: {}}), rules)


def replay(policy: Policy, entries: Iterable[Entry], now: float | None = None) -> Iterator[Judged]:
    """Each call, judged at its own time or at `now`. One that is stopped does not count towards later ones."""
    history = Replayed(time.time() if now is None else now)
    for entry in entries:
        if now is None and entry.at is not None:
            history.now = entry.at
        objections = []
        if isinstance(entry, Call):
            objections = judge(policy, Proposal(entry.author, entry.tool, entry.args, entry.folder), history)
            yield Judged(entry, objections)
        if not objections:
            history.add(entry)
