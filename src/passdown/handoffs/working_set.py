"""The entries that a brief is compiled from. The set has a bound, so hop 1,000 costs what hop 100 did.

It is always drawn from the record. An earlier brief only says which entries to look at again.
"""

from collections import Counter
from collections.abc import Iterable

from passdown.contract import Call, Entry, Json, Request, Rule
from passdown.journal import searching, typed_state
from passdown.journal.delegation import Delegation
from passdown.journal.journal import Journal
from passdown.journal.policy import policy_of
from passdown.journal.view import View

_ALL_UP_TO = 40
_MOST_NEW = 2000
_SHOWN_CARRIED = 200
_NEWEST_CARRIED = {"call": 12, "message": 4}
_BULKY = 1000
_BULKY_CARRIED = 2


def seed_for(view: View, through: int) -> int | None:
    """The last base before this point in the run. Siblings get the same one, whichever of them claims first."""
    seed = view.state.last_base or None
    while seed and view.data_at(seed)["through"] >= through:
        seed = view.data_at(seed)["seed"]
    return seed


def is_whole(view: View, entries: list[Entry]) -> bool:
    """Whether these have all of the run's calls."""
    return sum(isinstance(entry, Call) for entry in entries) >= view.state.ids.get(Call.prefix, 0)


def for_base(journal: Journal, receiver: str, task: str, pattern: str, through: int) -> list[Entry]:
    if pattern == "full" or journal.state.entries <= _ALL_UP_TO:
        found = journal.entries_between(0, through)
    else:
        seed = seed_for(journal, through)
        earlier: dict[str, Json] = journal.data_at(seed) if seed else {"through": 0, "manifest": []}
        found = [
            *policy_of(journal).rules,
            *journal.entries_named(journal.state.pinned),
            *_without_old_bulk(journal.entries_named(_carried(earlier["manifest"]))),
            *typed_state.last_changes(journal).values(),
            *journal.entries_between(earlier["through"], through, _MOST_NEW),
            *(searching.recall(journal, task, receiver, through) if task and seed else ()),
        ]
    return [entry for entry in _with_references(journal, found) if entry.seq <= through]


def _carried(manifest: list[list[str]]) -> list[str]:
    """What the last base showed, and the newest of each kind besides, since that base may have been small or narrow."""
    counts: Counter[str] = Counter()
    carried = []
    for entry_id, kind, fate, _ in reversed(manifest):
        counts[kind] += 1
        if counts[kind] <= (_SHOWN_CARRIED if fate in ("kept", "shortened") else _NEWEST_CARRIED.get(kind, 30)):
            carried.append(entry_id)
    return carried


def for_task(journal: Journal, delegation: Delegation, base: dict[str, Json]) -> list[Entry]:
    """The earlier entries that a base does not show whole, and that the task may need."""
    if delegation.pattern != "summary":
        return []
    fates = {item[0]: item[2] for item in base["manifest"]}
    if journal.state.entries <= _ALL_UP_TO:
        return journal.entries_named(id for id, fate in fates.items() if fate in ("shortened", "referenced"))
    found = searching.recall(journal, delegation.task, delegation.receiver, base["through"])
    return [entry for entry in found if fates.get(entry.id) != "kept"]


def for_changes(view: View, since: int, recalled: Iterable[Entry] = ()) -> list[Entry]:
    new = view.entries_between(since, view.head.seq, _MOST_NEW)
    if len(new) == _MOST_NEW:
        binding = (*policy_of(view).rules, *view.entries_named(view.state.pinned))
        new += [entry for entry in binding if entry.seq > since]
    # These are not shown again, but a secret that they name has to stay hidden in the task.
    latest = view.state.ids.get(Request.prefix, 0)
    new += view.entries_named({f"{Request.prefix}{number}" for number in (1, latest - 1, latest)})
    if any(isinstance(entry, Request) and entry.seq > since for entry in new):
        new += [rule for rule in policy_of(view).rules if not rule.declared]  # The new words may take one back.
    return _with_references(view, [*new, *recalled])


def _without_old_bulk(entries: list[Entry]) -> list[Entry]:
    """Long results cost the most to rank. An old one returns if it is cited, or if the task names it."""
    bulky = [
        entry.id
        for entry in entries
        if isinstance(entry, Call) and entry.outcome == "ok" and not entry.changed and len(str(entry.result)) > _BULKY
    ]
    dropped = set(bulky[:-_BULKY_CARRIED])
    return [entry for entry in entries if entry.id not in dropped]


def _with_references(view: View, entries: Iterable[Entry]) -> list[Entry]:
    """Add what is needed to read them rightly: their evidence, their source, and whatever has closed them."""
    found = {entry.id: entry for entry in entries}
    cited = {
        each
        for entry in found.values()
        for each in (entry.origin, *entry.settles, *getattr(entry, "evidence", ()))
        if each
    }
    found |= {entry.id: entry for entry in view.entries_named(cited - found.keys())}
    while missing := {view.state.closers[each] for each in found.keys() & view.state.closers.keys()} - found.keys():
        found |= {entry.id: entry for entry in view.entries_named(missing)}
    in_force = {rule.id for rule in policy_of(view).rules}
    kept = (entry for entry in found.values() if not isinstance(entry, Rule) or entry.id in in_force)
    return sorted(kept, key=lambda entry: entry.seq)
