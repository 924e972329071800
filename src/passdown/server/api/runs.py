"""Starting, finding, ending and moving runs."""

from dataclasses import dataclass
from typing import Any

from fastapi import Response

from passdown.journal.listing import Filter
from passdown.rules.rules_file import parse_rules
from passdown.runs import ArchiveError, Damage, RunSummary
from passdown.runs.overview import find_runs
from passdown.server import access
from passdown.server.access import require_authority, require_person, require_whole_store
from passdown.server.api.bodies import Body, Count, Moment, Name, Text
from passdown.server.api.routing import Limit, Page, Routes, Words, page_of, perform
from passdown.server.principal import Principal
from passdown.server.web.caller import Calling

routes = Routes("runs")
_LINES = {"application/x-ndjson": {"schema": {"type": "string"}}}


class NewRun(Body):
    request: Text | None = None
    """The user's own words."""
    rules: str | None = None
    """The text of a rules file."""
    state: dict[str, Any] | None = None
    max_hops: Count | None = None
    max_tokens: Count | None = None
    max_attempts: Count | None = None
    deadline: Moment | None = None
    agents: list[Name] | None = None
    """If any are named, a handoff to another is refused."""
    log_only: bool | None = None
    context: dict[str, Any] | None = None
    key: Name | None = None
    """Your own name for the conversation. Starting it again returns the same run, unchanged."""
    trace_id: Name | None = None


class RunSettings(Body):
    rules: str | None = None
    """The text of a rules file."""
    replace: bool = False
    """Whether `rules` take the place of the run's earlier files, instead of adding to them."""
    log_only: bool | None = None
    context: dict[str, Any] | None = None
    """Values for conditions."""


@dataclass(frozen=True)
class Runs(Page[RunSummary]):
    total: int | None
    """How many runs match, if there is a `query`."""
    not_searched: int
    """How many runs have news that is still being indexed. Ask again for a whole answer."""


@dataclass(frozen=True)
class Verification:
    damage: list[Damage]


@routes.get("/me")
def who_am_i(caller: Calling) -> Principal:
    """Whom the token names."""
    return caller.principal


@routes.post("/runs", 201)
def start_run(caller: Calling, body: NewRun) -> RunSummary:
    """Not with a token limited to one run. Setting aside the server's own rules file takes every authority."""
    standing = caller.request.app.state.settings.rules
    if standing and (body.rules is not None or body.log_only):
        require_authority(caller.principal, "*")
    rules = None if body.rules is None else parse_rules(body.rules)
    return access.start_run(caller.store, caller.principal, **body.given("rules"), rules=rules or standing).summary()


@routes.get("/runs")
def list_runs(
    caller: Calling,
    query: Words = "",
    status: Words = "",
    owner: Words = "",
    key: Words = "",
    cursor: Words = "",
    limit: Limit = 50,
) -> Runs:
    """The newest first. Each word of `query` must be somewhere in the run or, for an agent, in its title or owner."""
    reach: dict[str, Any] = {"only": caller.principal.run_id, "member": caller.principal.only_runs_of}
    wanted = Filter(query, titles_only=not caller.is_person, status=status, owner=owner, key=key, **reach)
    found = find_runs(caller.store, wanted, before=cursor and caller.run(cursor).id, limit=limit + 1)
    page = page_of([each.summary for each in found.runs], limit, lambda summary: summary.id)
    return Runs(page.items, page.next_cursor, found.total, found.not_searched)


@routes.get("/runs/{run}")
def get_run(caller: Calling, run: str) -> RunSummary:
    """Who owns it now, and how it stands."""
    return caller.run(run).summary()


@routes.add("PATCH", "/runs/{run}")
def configure_run(caller: Calling, run: str, body: RunSettings) -> RunSummary:
    """Load rules or switch log-only mode. Either can open the gate, so it takes a person with every authority."""
    require_authority(caller.principal, "*")
    opened = caller.run(run)
    opened.configure(rules=None if body.rules is None else parse_rules(body.rules), **body.given("rules"))
    return opened.summary()


@routes.add("DELETE", "/runs/{run}", 204)
def delete_run(caller: Calling, run: str) -> None:
    """For a person with every authority."""
    require_authority(caller.principal, "*")
    caller.store.delete(caller.run(run))


@routes.post("/runs/{run}/finish")
def finish_run(caller: Calling, run: str) -> RunSummary:
    """Mark it done. It must have no open handoffs."""
    opened = caller.run(run)
    opened.finish()
    return opened.summary()


@routes.get("/runs/{run}/verify")
def verify_run(caller: Calling, run: str) -> Verification:
    """Check that its events are undamaged. For a person."""
    require_person(caller.principal)
    return Verification(caller.store.verify(caller.run(run)))


@routes.get("/runs/{run}/export", response_class=Response, responses={200: {"content": _LINES}})
def export_run(caller: Calling, run: str) -> Response:
    """The whole run as JSON lines, secrets and all. For a person."""
    require_person(caller.principal)
    return Response("".join(f"{line}\n" for line in caller.run(run).export()), media_type="application/x-ndjson")


@routes.post("/import", 201, openapi_extra={"requestBody": {"required": True, "content": _LINES}})
async def import_run(caller: Calling) -> RunSummary:
    """Read an export. For a person with every authority, in every run."""
    require_authority(caller.principal, "*")
    require_whole_store(caller.principal)
    try:
        lines = (await caller.request.body()).decode("utf-8-sig").split("\n")
    except UnicodeDecodeError:
        raise ArchiveError("an exported run is UTF-8 text, and this is not") from None
    summary: RunSummary = await perform(caller, lambda: caller.store.import_run(lines).summary())
    return summary
