"""Needs you, the runs, one run and its record."""

from collections import Counter
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Response

from passdown.journal.listing import Filter
from passdown.runs import overview
from passdown.server.api.routing import Cursor, Words
from passdown.server.board.lanes import lay_out
from passdown.server.board.rendering import render
from passdown.server.web.caller import Calling

router = APIRouter()

NEEDS_SHOWN = 30
RUNS_SHOWN = 30
HANDOFFS_SHOWN = 12
ENTRIES_SHOWN = 12
_ENTRIES_LISTED = 100


@router.get("/")
def needs_page(caller: Calling, after: Annotated[str, Query(pattern=overview.NEEDS_CURSOR)] = "") -> Response:
    only = caller.principal.run_id
    found = overview.find_needs(caller.store, only=only, after=after, limit=NEEDS_SHOWN + 1)
    return render(
        caller,
        "needs",
        needs=[need for _, need in found[:NEEDS_SHOWN]],
        later=found[NEEDS_SHOWN - 1][0] if len(found) > NEEDS_SHOWN else None,
        has_runs=bool(found or overview.find_runs(caller.store, Filter(only=only), limit=1).runs),
    )


@router.get("/runs")
def runs_page(caller: Calling, q: Words = "", status: Words = "", owner: Words = "", before: Words = "") -> Response:
    needing = status == "needs"
    wanted = Filter(q, status="" if needing else status, needing=needing, owner=owner, only=caller.principal.run_id)
    found = overview.find_runs(caller.store, wanted, before=before and caller.run(before).id, limit=RUNS_SHOWN + 1)
    filters = {"q": q, "status": status, "owner": owner}

    def link(**changed: str) -> str:
        return f"/runs?{urlencode({name: value for name, value in (filters | changed).items() if value})}".rstrip("?")

    runs = found.runs[:RUNS_SHOWN]
    older = runs[-1].summary.id if len(found.runs) > RUNS_SHOWN else None
    return render(caller, "runs", runs=runs, found=found, older=older, before=before, link=link, **filters)


@router.get("/runs/{run_id}")
def run_page(caller: Calling, run_id: str, before: Cursor = 0) -> Response:
    run = caller.run(run_id)
    window = overview.window(run, before=before, handoffs=HANDOFFS_SHOWN, decisions=3 * ENTRIES_SHOWN)
    kinds = ("finding", "dead_end", "decision", "question")
    return render(
        caller,
        "run",
        run=window.standing.summary,
        window=window,
        before=before,
        lanes=lay_out(window.handoffs),
        results=overview.entries_named(run, [each.result for each in window.handoffs if each.result]),
        needs=[need for _, need in overview.find_needs(caller.store, only=run.id, limit=NEEDS_SHOWN)],
        rules=run.rules(),
        entries={kind: overview.newest_entries(run, kind, ENTRIES_SHOWN + 1) for kind in kinds},
        answers=overview.newest_answers(run, ENTRIES_SHOWN + 1),
        marks={handoff: Counter(stop.fate for stop in stops) for handoff, stops in window.losses.items()},
        lost_at=Counter(stop.entry for stops in window.losses.values() for stop in stops),
        most=ENTRIES_SHOWN,
    )


@router.get("/runs/{run_id}/entries")
def entries_page(caller: Calling, run_id: str, q: Words = "", kind: Words = "", after: Cursor = 0) -> Response:
    run = caller.run(run_id)
    if q.strip():
        entries, later = [hit.entry for hit in run.search(q, limit=RUNS_SHOWN)], None
    else:
        entries, later = overview.entry_page(run, kind, after, _ENTRIES_LISTED)
    return render(caller, "entries", run=run.summary(), entries=entries, later=later, q=q, kind=kind)
