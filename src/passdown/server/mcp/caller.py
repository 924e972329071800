"""One caller's way into the store. Every tool and resource gets its handles here, in the caller's own name."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from passdown.contract import Json, UsageError
from passdown.runs import Agent, Delivery, NotAuthorized, Run, Store, UnknownHandoff, UnknownRun
from passdown.server.access import join_if_unstaffed, open_claim, open_run, open_run_of, require_agent
from passdown.server.idempotency import once
from passdown.server.principal import Principal

LEASE = 600.0
"""A model cannot renew a lease while it thinks or runs another tool, so its lease is longer than a worker's."""


@dataclass(frozen=True)
class Caller:
    store: Store
    principal: Principal
    rules: str | os.PathLike[str] | None = None
    """The rules file of the runs that it starts."""
    lease: float = LEASE

    def __post_init__(self) -> None:
        require_agent(self.principal)

    @property
    def name(self) -> str:
        return self.principal.name

    def run(self, run_id: str | None) -> Run:
        chosen = run_id or self.principal.run_id
        if chosen is None:
            raise UsageError("say where: pass `claim` if you are working on a handoff, or else `run` from start_run")
        try:
            return open_run(self.store, self.principal, chosen)
        except UnknownRun:
            raise UnknownRun(f"there is no run {chosen!r}: `status` lists yours, and `start_run` makes one") from None

    def run_of(self, handoff_id: str) -> Run:
        with _pointing_to_status(handoff_id):
            return open_run_of(self.store, self.principal, handoff_id)

    def delivery(self, claim: str) -> Delivery:
        with _pointing_to_status(claim):
            return open_claim(self.store, self.principal, claim)

    def reader(self, run_id: str | None, claim: str | None) -> Agent:
        return self._delivery_in(run_id, claim).agent if claim else self.run(run_id).agent(self.name)

    def author(self, run_id: str | None, claim: str | None) -> Agent:
        """For recording and handing off, with which a run's first agent begins."""
        if run_id and not claim:
            join_if_unstaffed(self.store, self.principal, run_id)
        return self.writer(run_id, claim)

    def writer(self, run_id: str | None, claim: str | None) -> Agent:
        """Work under a claim shows that its holder is alive, so it renews the lease."""
        if not claim:
            return self.run(run_id).agent(self.name)
        delivery = self._delivery_in(run_id, claim)
        delivery.renew(self.lease)
        return delivery.agent

    def brief(self, handoff_id: str) -> str:
        """What this caller was shown. A sender may not read it, since it can hold what is withheld from the sender."""
        run = self.run_of(handoff_id)
        mine = [each.number for each in run.delegation(handoff_id).attempts if each.receiver == self.name]
        if not mine:
            raise NotAuthorized(f"{self.name} has not claimed {handoff_id}, and a brief is for its receiver alone")
        return run.shown(handoff_id, mine[-1]).text

    def once(self, key: str | None, request: Json, work: Callable[[], Json]) -> Json:
        # A replay skips every check, so a token for one run must not share keys with a token for another.
        reach = f"{(self.name, self.principal.run_id)}{' own' * bool(self.principal.only_runs_of)}"
        return once(self.store, f"mcp {reach}", key, request, work) if key else work()

    def _delivery_in(self, run_id: str | None, claim: str) -> Delivery:
        delivery = self.delivery(claim)
        if run_id and not delivery.run_id.startswith(run_id):
            raise UsageError(f"the claim {claim} is in run {delivery.run_id}, not {run_id!r}: pass one or the other")
        return delivery


@contextmanager
def _pointing_to_status(handoff: str) -> Iterator[None]:
    try:
        yield
    except UnknownHandoff:
        raise UnknownHandoff(f"you have no handoff {handoff!r}: `status` lists yours") from None
