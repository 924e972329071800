"""Bounded views for people and servers. None reads a whole run or the whole store, unless it is searching."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from passdown.contract import USER, Budget, Entry, Rule, UnknownEntry
from passdown.contract.entries import readable
from passdown.handoffs import trails
from passdown.handoffs.trails import Stop
from passdown.journal import budgets, decided, due, escalations, ledger, listing, members, rulebook
from passdown.journal import head as heads
from passdown.journal.catalog import RunSummary, summarise, title_of
from passdown.journal.delegation import Attempt, Delegation
from passdown.journal.escalations import Escalation
from passdown.journal.listing import Filter
from passdown.journal.policy import policy_of
from passdown.journal.secrets import redactor_of
from passdown.journal.view import END, View
from passdown.runs.handle import Handle
from passdown.runs.run import Run, RunEvent
from passdown.runs.store import Store
from passdown.storage import Event, StoreDamaged, Transaction, events

if TYPE_CHECKING:
    from passdown.text.redaction import Redactor

NEEDS_CURSOR = r"^([0-9]{1,15}\.[0-9]{1,20}_[0-9]{1,15}_[0-9]{1,15})?$"


class Standing(NamedTuple):
    summary: RunSummary
    budget: Budget
    """What its owner may still spend."""


class Need(NamedTuple):
    """An escalation, with what a person needs in order to decide."""

    escalation: Escalation
    title: str
    entry: Entry | None
    rules: list[Rule]
    """For a denied call, those that still stop it."""
    handoff: Delegation | None
    seen: int
    """The run's last event, for the decision to name."""


@dataclass(frozen=True, kw_only=True)
class Window:
    """A stretch of one run: some handoffs, and what was decided while they were under way."""

    standing: Standing
    handoffs: list[Delegation]
    has_earlier: bool
    decisions: list[RunEvent]
    log_only: bool
    losses: dict[str, list[Stop]]
    """For each handoff, the facts that its last attempt was not shown whole."""


class Found(NamedTuple):
    runs: list[Standing]
    total: int | None
    """How many match, for a search."""
    not_searched: int
    """How many runs have news that is still being indexed."""


def find_runs(store: Store, wanted: Filter, *, before: str = "", limit: int = 50) -> Found:
    """The newest first."""
    searches = bool(wanted.words.strip())
    behind = listing.update_index(store._database, seconds=2) if searches and not wanted.titles_only else 0

    def find(tx: Transaction) -> Found:
        views = listing.newest(tx, store._engine.cache, wanted, before, limit)
        return Found(list(map(_standing, views)), listing.count(tx, wanted) if searches else None, behind)

    return store._database.read(find)


def count_needs(store: Store, only: str | None) -> int:
    if only:
        return store._engine.read(only, lambda view: view.head.counts.escalations)
    return store._database.read(escalations.count)


def find_needs(store: Store, *, only: str | None = None, after: str = "", limit: int = 50) -> list[tuple[str, Need]]:
    """The oldest first, each with the cursor that continues after it."""
    at, key, seq = after.split("_") if after else ("-1", "0", "0")

    def find(tx: Transaction) -> list[tuple[str, Need]]:
        found = escalations.of_store(tx, store._engine.cache, limit, after=(float(at), int(key), int(seq)), only=only)
        return [(f"{each.at!r}_{view.key}_{each.seq}", _need_at(view, each.seq)) for view, each in found]

    return store._database.read(find)


def need_in(store: Store, tx: Transaction, run_key: int, seq: int) -> Need | None:
    """None if the run has been deleted."""
    head = heads.with_key(tx, run_key)
    return _need_at(View(tx, head, store._engine.cache), seq) if head else None


def _need_at(view: View, seq: int) -> Need:
    event = events.get(view.tx, view.key, seq)
    escalation = decided.with_history(view, escalations.of_event(view, event))
    entry = next(iter(view.entries_named([escalation.about])), None)
    handoffs = ledger.named(view, [escalation.about, view.data(event)["subject"]])
    rules = rulebook.still_stopping(view, escalation.about) if escalation.kind == "denied" else []
    return Need(escalation, title_of(view.head), entry, rules, next(iter(handoffs), None), view.head.seq)


def outcome_of_need(run: Run, seq: int) -> str:
    """What closed an escalation. Empty while it is open."""

    def read(view: View) -> str:
        if not 0 < seq <= view.head.seq or view.event(seq).type != "escalated":
            raise UnknownEntry(f"this run has no escalation {seq}")
        if seq in (each.seq for each in escalations.of_run(view)):
            return ""
        raised = view.data_at(seq)
        about = (decided.changes(view, each, seq) for each in (raised["about"], raised["subject"]))
        return next((changes[-1].text for changes in map(list, about) if changes), "it no longer needs anyone")

    return run._read(read)


class Crossing(NamedTuple):
    """What one attempt at a handoff was given, and its place in the run."""

    losses: list[Stop]
    updates: list[tuple[float, str]]
    """What was added to its brief later, and when."""
    earlier: Delegation | None
    later: Delegation | None


def crossing(run: Run, handoff: Delegation, attempt: Attempt | None) -> Crossing:
    def read(view: View) -> Crossing:
        earlier = ledger.before(view, handoff.seq, 1)
        return Crossing(
            next(trails.losses_at(view, [(handoff, attempt)])) if attempt else [],
            [(view.event(seq).at, view.data_at(seq)["text"]) for seq in (attempt.shown[1:] if attempt else ())],
            next(iter(earlier), None),
            next(iter(ledger.page(view, handoff.seq, 1)), None),
        )

    return run._read(read)


def links_of(handle: Handle, entry: Entry) -> list[tuple[str, Entry]]:
    """What it answers or replaces, and what has answered or replaced it, each with the words for that."""

    def words(earlier: Entry, later: Entry) -> tuple[str, str]:
        if earlier.id not in later.settles:
            return "Replaces", "Replaced by"
        return ("Answers", "Answered by") if earlier.kind == "question" else ("Settles", "Settled by")

    def read(view: View) -> list[tuple[str, Entry]]:
        named = view.entries_named([entry.id, *entry.settles, getattr(entry, "replaces", None) or entry.id])
        links = [(words(each, entry)[0], each) for each in named if each.id != entry.id]
        links += [(words(entry, each)[1], each) for each in view.entries_named([view.state.closers.get(entry.id, "")])]
        return [(said, each) for said, each in links if readable(each, handle._reader)]

    return handle._read(read)


def newest_answers(run: Run, most: int) -> list[tuple[Entry, Entry]]:
    """Questions with their answers, the newest first."""

    def read(view: View) -> list[tuple[Entry, Entry]]:
        asked = view.newest_entries(["question"], most, closed=True)
        return [(each, view.entry(view.state.closers[each.id])) for each in asked]

    return run._read(read)


def known_agents(run: Run, *, elsewhere: bool) -> list[str]:
    """Those that work can be given to. `elsewhere` adds the agents of other recent runs."""

    def read(view: View) -> list[str]:
        return list(policy_of(view).settings.agents) or (members.known_near if elsewhere else members.of_run)(view)

    return [name for name in run._read(read) if name != USER]


def rules_stopping(run: Run, call_id: str) -> list[Rule]:
    """The rules that a denied call still needs approval under. None, for any other entry."""

    def find(view: View) -> list[Rule]:
        denied = "$rules" in view.data_at(view.entry(call_id).seq)
        return rulebook.still_stopping(view, call_id) if denied else []

    return run._read(find)


def window(run: Run, *, before: int | None, handoffs: int, decisions: int) -> Window:
    def read(view: View) -> Window:
        end = before or END
        found = ledger.before(view, end, handoffs + 1)
        has_earlier, shown = len(found) > handoffs, found[:handoffs][::-1]
        decided_in = decided.by_people(view, shown[0].seq if has_earlier else 0, end, decisions)
        claimed = {each.id: (each, each.attempts[-1]) for each in shown if each.attempts}
        return Window(
            losses=dict(zip(claimed, trails.losses_at(view, claimed.values()), strict=True)),
            standing=_standing(view),
            handoffs=shown,
            has_earlier=has_earlier,
            decisions=[_with_subject(view, event) for event in decided_in],
            log_only=policy_of(view).settings.log_only,
        )

    return run._read(read)


def newest_entries(run: Run, kind: str, most: int) -> list[Entry]:
    """Those of one kind that nothing has settled or replaced, the newest first."""
    return run._read(lambda view: view.newest_entries([kind], most, closed=False))


def redactor_for(handle: Handle) -> "Redactor":
    """For text that leaves this run."""
    return handle._read(redactor_of)


def entries_named(run: Run, ids: Iterable[str]) -> dict[str, Entry]:
    return {entry.id: entry for entry in run._read(lambda view: view.entries_named(ids))}


def entries_at(run: Run, numbers: list[int]) -> dict[int, Entry]:
    """As those events recorded them, even where a call has since finished."""

    def read(view: View) -> dict[int, Entry]:
        return {seq: view.entry_of(events.get(view.tx, view.key, seq)) for seq in numbers}

    return run._read(read) if numbers else {}


def entry_page(handle: Handle, kind: str | None, after: int, limit: int) -> tuple[list[Entry], int | None]:
    """What the handle may read of the next `limit` entries, and where to go on from if there may be more."""
    found = handle._read(lambda view: view.next_entries(after, limit, kind))
    return [each for each in found if readable(each, handle._reader)], found[-1].seq if len(found) == limit else None


def receivers_with_work(store: Store, receivers: Iterable[str]) -> list[str]:
    """One query for any number of waiting workers. It flags nothing, so sweep as well."""
    names = list(receivers)
    return store._database.read(lambda tx: due.receivers(tx, names))


def _standing(view: View) -> Standing:
    budget = Budget()
    with suppress(StoreDamaged):  # One damaged run must not hide the others.
        budget = _budget_of_owner(view)
    return Standing(summarise(view), budget)


def _budget_of_owner(view: View) -> Budget:
    current = ledger.newest_open(view, 1)
    if not current and (received := view.state.received.get(view.head.owner)):
        current = [ledger.get(view, received)]
    assignment = current[0] if current else None
    budget = budgets.remaining(view, assignment)
    if not view.state.open_handoffs and budget.hops is not None:
        # Work that has come back has used its hops.
        limit = (assignment and assignment.hop_limit) or budget.hops
        used = view.state.hop_reached(view.head.owner, view.state.last_request)
        budget = Budget(**{**vars(budget), "hops": max(0, min(budget.hops, limit - used))})
    return budget


def _with_subject(view: View, event: Event) -> RunEvent:
    data = view.data(event)
    if event.type == "resolved":
        data = {**view.data_at(data["escalation"]), **data}
    return RunEvent(event.seq, event.type, event.at, data, event.hash)
