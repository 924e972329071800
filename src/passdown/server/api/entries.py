"""Writing and reading the record. What is withheld from an agent does not exist for it."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Query, Response

from passdown.contract import USER, Budget, Pattern, Rule, StateChange
from passdown.handoffs.trails import Stop
from passdown.runs import Agent, internals
from passdown.runs.overview import entry_page
from passdown.server.access import require_person
from passdown.server.api.acting import Under, agent_in, writer_in
from passdown.server.api.bodies import Body, Count
from passdown.server.api.new_entries import NewCall, NewEntry, NewRule
from passdown.server.api.replies import AnyEntry, Brief, Hit
from passdown.server.api.routing import Cursor, Limit, Page, Routes, Words
from passdown.server.web.caller import Calling

routes = Routes("record")
_BYTES = "application/octet-stream"


@dataclass(frozen=True)
class State:
    values: dict[str, Any]
    seen: int


class StateUpdate(Body):
    changes: dict[str, Any]
    seen: Count
    """From your last read of the state. The update is refused if one of these fields has changed since."""


class BriefWanted(Body):
    task: str | None = None
    pattern: Pattern | None = None
    max_tokens: Count | None = None
    max_chars: Count | None = None


class Spending(Body):
    tokens: Count


@dataclass(frozen=True)
class Reminder:
    text: str


@routes.post("/runs/{run}/entries", 201)
def record_entry(caller: Calling, run: str, body: NewEntry, claim: Under = None) -> AnyEntry:
    """In the token's name. A rule from a person who holds the authority `user` is the user's own."""
    as_user = isinstance(body, NewRule) and caller.principal.holds(USER)
    author = caller.run(run) if as_user else writer_in(caller, run, claim)
    if isinstance(body, NewCall) and isinstance(author, Agent):
        return internals.record_claimed(author, **body.given("kind"))
    entry: AnyEntry = getattr(author, body.method)(**body.given("kind"))
    return entry


@routes.get("/runs/{run}/entries")
def list_entries(caller: Calling, run: str, kind: Words = "", cursor: Cursor = 0, limit: Limit = 100) -> Page[AnyEntry]:
    """In order. A call that finishes moves to the end."""
    found, last = entry_page(caller.reader(caller.run(run)), kind, cursor, limit)
    return Page[Any](found, None if last is None else str(last))


@routes.get("/runs/{run}/entries/{entry}")
def read_entry(caller: Calling, run: str, entry: str) -> AnyEntry:
    """One entry, whole."""
    return caller.reader(caller.run(run)).read(entry)  # type: ignore[return-value]


@routes.get("/runs/{run}/entries/{entry}/content", response_class=Response, responses={200: {"content": {_BYTES: {}}}})
def read_content(caller: Calling, run: str, entry: str) -> Response:
    """An artifact's bytes, always as a download."""
    return Response(caller.reader(caller.run(run)).content(entry), 200, {"content-disposition": "attachment"}, _BYTES)


@routes.get("/runs/{run}/entries/{entry}/trail")
def read_trail(caller: Calling, run: str, entry: str) -> list[Stop]:
    """Where it was kept, shortened, left out or withheld in the handoffs that followed, and why. For a person."""
    require_person(caller.principal)
    return caller.run(run).trail(entry)


@routes.get("/runs/{run}/search")
def search(caller: Calling, run: str, query: Annotated[str, Query(min_length=1)], limit: Limit = 10) -> list[Hit]:
    """The entries that best match some plain words, the best first."""
    return [Hit(**hit.to_json()) for hit in caller.reader(caller.run(run)).search(query, limit=limit)]


@routes.get("/runs/{run}/rules")
def list_rules(caller: Calling, run: str) -> list[Rule]:
    """The rules in force. An agent gets those that bind it."""
    return caller.reader(caller.run(run)).rules()


@routes.get("/runs/{run}/state")
def read_state(caller: Calling, run: str) -> State:
    reader = caller.reader(caller.run(run))
    values = reader.state()
    return State(values if isinstance(values, dict) else values.model_dump(mode="json"), internals.state_seen(reader))


@routes.add("PATCH", "/runs/{run}/state")
def update_state(caller: Calling, run: str, body: StateUpdate, claim: Under = None) -> list[StateChange]:
    agent = agent_in(caller, run, claim)
    internals.resume_state_seen(agent, body.seen)
    return agent.update_state(**body.changes)


@routes.get("/runs/{run}/reminder")
def read_reminder(caller: Calling, run: str) -> Reminder:
    """The rules that bind the caller, and the ledger, to append to each model call."""
    return Reminder(agent_in(caller, run, None).reminder())


@routes.post("/runs/{run}/brief")
def compile_brief(caller: Calling, run: str, body: BriefWanted, claim: Under = None) -> Brief:
    """A brief of the run as it stands, to replace the caller's own history."""
    return Brief.of(agent_in(caller, run, claim).brief(**body.given()))


@routes.get("/runs/{run}/budget")
def read_budget(caller: Calling, run: str, claim: Under = None) -> Budget:
    """What the caller may still spend."""
    return agent_in(caller, run, claim).budget()


@routes.post("/runs/{run}/spend")
def spend(caller: Calling, run: str, body: Spending, claim: Under = None) -> Budget:
    """Count a model call's tokens, and get what is left."""
    return agent_in(caller, run, claim).spend(body.tokens)
