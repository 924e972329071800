"""A run's log, by the page or as a stream that can be resumed on any server."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Header, Response
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect
from starlette.responses import StreamingResponse

from passdown.contract import PassdownError
from passdown.runs import Run
from passdown.runs.overview import entries_at
from passdown.server.api.routing import Cursor, Limit, Page, Routes
from passdown.server.web.caller import Caller, Calling
from passdown.server.web.problems import Refusal
from passdown.server.web.waiting import LOOK_EVERY

routes = Routes("events")

# Briefs, escalations and settings can quote what is withheld, so an agent is given only what is listed here.
_FOR_AGENTS = {
    "sent": ("id", "sender", "receiver", "task", "done_when", "parent", "hop"),
    "claimed": ("handoff", "worker", "until"),
    "accepted": ("handoff", "digest"),
    "renewed": ("handoff", "until"),
    "moved": ("handoff", "status", "ending", "note", "receiver", "result", "question", "passed_to", "by"),
    "overdue": ("handoff",),
    "lapsed": ("handoff",),
    "reviewed": ("handoff", "by", "accepted", "unmet"),
    "approved": ("call", "rules", "by", "person"),
    "lifted": ("rule", "by", "person"),
    "spent": ("agent", "tokens"),
    "finished": (),
}
_BATCH = 200
_QUIET_LOOKS = round(15 / LOOK_EVERY)


@dataclass(frozen=True)
class Event:
    seq: int
    type: str
    at: float
    data: dict[str, Any]


@routes.get("/runs/{run}/events")
def list_events(caller: Calling, run: str, cursor: Cursor = 0, limit: Limit = 100) -> Page[Event]:
    """Those after the number `cursor`. An agent's view has gaps where something is not for it."""
    found, last, more = _next_events(caller, caller.run(run), cursor, limit)
    return Page(found, str(last) if more else None)


@routes.get("/runs/{run}/stream", response_class=Response, responses={200: {"content": {"text/event-stream": {}}}})
def stream_events(
    caller: Calling, run: str, cursor: Cursor = 0, last_event_id: Annotated[int | None, Header(ge=0, lt=2**53)] = None
) -> Response:
    """The same as server-sent events, from `Last-Event-ID` or `cursor` on. It stays open for new ones."""
    following = _follow(caller, caller.run(run), cursor if last_event_id is None else last_event_id)
    return StreamingResponse(following, media_type="text/event-stream", headers={"x-accel-buffering": "no"})


async def _follow(caller: Caller, run: Run, after: int) -> AsyncIterator[str]:
    yield "retry: 1000\n\n"
    quiet = 0
    # The reply has begun, so a fault just ends it. The client learns why when it reconnects.
    with suppress(PassdownError, Refusal, ClientDisconnect):
        while not caller.waiting.stopping:
            found, after, more = await run_in_threadpool(_next_events, caller, run, after, _BATCH)
            quiet += 1
            if found or quiet >= _QUIET_LOOKS:
                await caller.check_still_there()
                quiet = 0
                yield "".join(map(_as_message, found)) or ": still here\n\n"
            await asyncio.sleep(0 if more else LOOK_EVERY)


def _as_message(event: Event) -> str:
    return f"id: {event.seq}\ndata: {json.dumps(vars(event))}\n\n"


def _next_events(caller: Caller, run: Run, after: int, limit: int) -> tuple[list[Event], int, bool]:
    """What the caller may see of the next events, the number of the last one, and whether there may be more."""
    logged = run.events(after=after, limit=limit)
    entries = entries_at(run, [each.seq for each in logged if each.type == "entry"])
    found = []
    for each in logged:
        if each.seq in entries:
            data = entries[each.seq].to_json() if caller.may_read(entries[each.seq]) else None
        elif caller.is_person:
            data = each.data
        elif each.type in _FOR_AGENTS:
            data = {name: each.data[name] for name in _FOR_AGENTS[each.type] if name in each.data}
        else:
            data = None
        if data is not None:
            found.append(Event(each.seq, each.type, each.at, data))
    return found, logged[-1].seq if logged else after, len(logged) == limit
