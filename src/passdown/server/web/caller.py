"""One request's caller, and the handles that it is allowed."""

from typing import Annotated

from fastapi import Depends, Request
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from passdown.contract import Entry
from passdown.contract.entries import readable
from passdown.runs import Agent, Delivery, Run, Store
from passdown.server import access, tokens
from passdown.server.decisions import Decisions
from passdown.server.principal import Principal
from passdown.server.web.guard import SLASH, TOKEN_KEY
from passdown.server.web.problems import unauthenticated
from passdown.server.web.waiting import Waiting


class Caller:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.store: Store = request.app.state.store
        self.waiting: Waiting = request.app.state.waiting
        self.token: tokens.Token = request.scope[TOKEN_KEY]
        self.principal: Principal = self.token.principal
        self.name = self.principal.name
        self.is_person = self.principal.kind == "person"

    def run(self, run_id: str) -> Run:
        """The operator's handle, which sees everything. What it returns must not reach an agent unchecked."""
        return access.open_run(self.store, self.principal, run_id.replace(SLASH, "/"))

    def run_of(self, handoff_id: str) -> Run:
        return access.open_run_of(self.store, self.principal, handoff_id)

    def delivery(self, claim: str) -> Delivery:
        return access.open_claim(self.store, self.principal, claim)

    def reader(self, run: Run) -> Run | Agent:
        return run if self.is_person else run.agent(self.name)

    def may_read(self, entry: Entry) -> bool:
        return self.is_person or readable(entry, self.name)

    def decisions(self, run: Run, seen: int | None = None) -> Decisions:
        return Decisions(run, self.principal, seen)

    async def check_still_there(self) -> None:
        """For a request that has been waiting. Work given to a caller that has gone would sit out its lease."""
        if await self.request.is_disconnected():
            raise ClientDisconnect
        if not await run_in_threadpool(tokens.is_active, self.store, self.token.id):
            raise unauthenticated("bad_token", "this token has expired or been revoked")


async def _caller(request: Request) -> Caller:
    return Caller(request)


Calling = Annotated[Caller, Depends(_caller)]
