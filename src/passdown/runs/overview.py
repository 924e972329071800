"""Bounded views for people and servers. None reads a whole run or the whole store, unless it is searching."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from passdown.contract import Budget, Entry, Rule
from passdown.runs.handle import Handle
from passdown.runs.record import budgets, escalations, ledger, members
from passdown.runs.record import head as heads
from passdown.runs.record.catalog import RunSummary, summarise, title_of
from passdown.runs.record.escalations import Escalation
from passdown.runs.record.policy import policy_of
from passdown.runs.record.secrets import redactor_of
from passdown.runs.record.view import View, readable
from passdown.runs.rules import rulebook
from passdown.runs.run import Run, RunEvent
from passdown.runs.store import Store
from passdown.runs.values.delegation import Delegation
from passdown.storage import Event, Transaction, events

if TYPE_CHECKING:
    from passdown.briefs.redaction import Redactor

NEEDS_CURSOR = r"^([0-9]{1,15}\.[0-9]{1,20}_[0-9]{1,15}_[0-9]{1,15})?$"
_END = 2**53
_STEPS_IN = ("approved", "lifted", "resolved", "moved")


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


@dataclass(frozen=True, kw_only=True)
class Window:
    """A stretch of one run: some handoffs, and what was decided while they were under way."""

    standing: Standing
    handoffs: list[Delegation]
    has_earlier: bool
    decisions: list[RunEvent]
    log_only: bool


def find_runs(
    store: Store,
    *,
    words: str = "",
    status: str = "",
    owner: str = "",
    key: str = "",
    only: str | None = None,
    member: str | None = None,
    needing: bool = False,
    before: str = "",
    limit: int = 50,
) -> list[Standing]:
    """The newest first. Each of `words` must be in the title or the owner, or start the id."""

    def find(tx: Transaction) -> list[Standing]:
        equal = {"status": status, "owner": owner, "conversation": key, "runs.id": only}
        conditions = [f"{column} = ?" for column, value in equal.items() if value]
        params: list[object] = [value for value in equal.values() if value]
        for word in words.split()[:8]:
            literal = word.replace("!", "!!").replace("%", "!%").replace("_", "!_")
            conditions.append("(lower(title || ' ' || owner) LIKE lower(?) ESCAPE '!' OR runs.id LIKE ? ESCAPE '!')")
            params += [f"%{literal}%", f"{literal}%"]
        if member:
            conditions.append(f"key IN ({members.RUNS_OF})")
            params.append(member)
        if needing:
            conditions.append("key IN (SELECT run FROM escalations)")
        if before:
            conditions.append("key < ?")
            params.append(heads.load(tx, before).key)
        query = (
            f"SELECT {heads.COLUMNS} FROM runs WHERE {' AND '.join(conditions) or '1 = 1'} ORDER BY key DESC LIMIT ?"
        )
        return [_standing(View(tx, heads.from_row(row), store._engine.memo)) for row in tx.all(query, *params, limit)]

    return store._database.read(find)


def count_needs(store: Store, only: str | None) -> int:
    if only:
        return store._engine.read(only, lambda view: view.tally.escalations)
    return int(store._database.read(lambda tx: tx.column("SELECT count(*) FROM escalations"))[0])


def find_needs(store: Store, *, only: str | None = None, after: str = "", limit: int = 50) -> list[tuple[str, Need]]:
    """The oldest first, each with the cursor that continues after it."""
    at, key, seq = after.split("_") if after else ("-1", "0", "0")
    query = (
        f"SELECT at, escalations.seq, {heads.COLUMNS} FROM escalations JOIN runs ON key = run"
        f" WHERE (at, run, escalations.seq) > (?, ?, ?){' AND runs.id = ?' if only else ''}"
        " ORDER BY at, run, escalations.seq LIMIT ?"
    )

    def find(tx: Transaction) -> list[tuple[str, Need]]:
        found = []
        for row in tx.all(query, float(at), int(key), int(seq), *([only] if only else []), limit):
            view = View(tx, heads.from_row(row[2:]), store._engine.memo)
            found.append((f"{row[0]!r}_{view.key}_{row[1]}", _need_at(view, row[1])))
        return found

    return store._database.read(find)


def need_in(store: Store, tx: Transaction, run_key: int, seq: int) -> Need | None:
    """None if the run has been deleted."""
    row = tx.one(f"SELECT {heads.COLUMNS} FROM runs WHERE key = ?", run_key)
    return _need_at(View(tx, heads.from_row(row), store._engine.memo), seq) if row else None


def _need_at(view: View, seq: int) -> Need:
    event = events.get(view.tx, view.key, seq)
    escalation = escalations.of_event(view, event)
    entry = next(iter(view.entries_named([escalation.about])), None)
    handoffs = ledger.where(view, "id IN (?, ?)", escalation.about, view.data(event)["subject"])
    rules = rulebook.still_stopping(view, escalation.about) if escalation.kind == "denied" else []
    return Need(escalation, title_of(view.head), entry, rules, next(iter(handoffs), None))


def rules_stopping(run: Run, call_id: str) -> list[Rule]:
    """The rules that a denied call still needs approval under. None, for any other entry."""

    def find(view: View) -> list[Rule]:
        denied = "$rules" in view.data_at(view.entry(call_id).seq)
        return rulebook.still_stopping(view, call_id) if denied else []

    return run._read(find)


def window(run: Run, *, before: int | None, handoffs: int, decisions: int) -> Window:
    def read(view: View) -> Window:
        end = before or _END
        found = ledger.where(view, "handoffs.seq < ? ORDER BY handoffs.seq DESC LIMIT ?", end, handoffs + 1)
        has_earlier, shown = len(found) > handoffs, found[:handoffs][::-1]
        rows = view.tx.all(
            f"SELECT {events.COLUMNS} FROM events WHERE run = ? AND seq > ? AND seq < ? AND type IN {_STEPS_IN}"
            " AND body LIKE '%\"by\":%' ORDER BY seq DESC LIMIT ?",
            *(view.key, shown[0].seq if has_earlier else 0, end, decisions),
        )
        return Window(
            standing=_standing(view),
            handoffs=shown,
            has_earlier=has_earlier,
            decisions=[_with_subject(view, Event._make(row)) for row in rows],
            log_only=policy_of(view).settings.log_only,
        )

    return run._read(read)


def newest_entries(run: Run, kind: str, most: int) -> list[Entry]:
    """Those of one kind that nothing has settled or replaced, the newest first."""
    condition = "kind = ? AND closed_by IS NULL ORDER BY entries.seq DESC LIMIT ?"
    return run._read(lambda view: view.entries_where(condition, kind, most))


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
    condition = f"entries.seq > ?{' AND kind = ?' if kind else ''} ORDER BY entries.seq LIMIT ?"
    found = handle._read(lambda view: view.entries_where(condition, after, *([kind] if kind else []), limit))
    return [each for each in found if readable(each, handle._reader)], found[-1].seq if len(found) == limit else None


def receivers_with_work(store: Store, receivers: Iterable[str]) -> list[str]:
    """One query for any number of waiting workers. It flags nothing, so sweep as well."""
    names = events.compact_json(list(receivers))

    def find(tx: Transaction) -> list[str]:
        query = f"SELECT DISTINCT receiver FROM handoffs WHERE due <= ? AND receiver IN {tx.dialect.each_text}"
        return tx.column(query, tx.now, names)

    return store._database.read(find)


def _standing(view: View) -> Standing:
    current = ledger.newest_open(view, 1)
    if not current and (received := view.tally.handoffs and view.facts.get("received", view.head.owner)):
        current = [ledger.get(view, received)]
    assignment = current[0] if current else None
    budget = budgets.remaining(view, assignment)
    if not view.tally.open_handoffs and budget.hops is not None:
        # Work that has come back has used its hops.
        limit = (assignment and assignment.hop_limit) or budget.hops
        used = ledger.hop_reached(view, view.head.owner, view.tally.last_request)
        budget = Budget(**{**vars(budget), "hops": max(0, min(budget.hops, limit - used))})
    return Standing(summarise(view.head), budget)


def _with_subject(view: View, event: Event) -> RunEvent:
    data = view.data(event)
    if event.type == "resolved":
        data = {**view.data_at(data["escalation"]), **data}
    return RunEvent(event.seq, event.type, event.at, data, event.hash)
